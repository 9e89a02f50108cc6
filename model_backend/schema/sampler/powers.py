"""Metropolis-Hastings moves on the groups' powers and on b, with the states summed out."""

import math
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from blicketlab.model_backend.schema.sampler.arrays import (
    ARROW,
    DEVIATION,
    GENERATIVE,
    INERT,
    MEAN,
    POLARITY,
    PREVENTIVE,
    Likelihoods,
    Powers,
    Problem,
    inner,
)
from blicketlab.model_backend.schema.sampler.likelihood import marginal, set_background, set_powers
from blicketlab.model_backend.schema.sampler.seating import pick, strength_posterior

Values = tuple[float, float, float, float]  # one group's powers

MOST_LOGIT = 300.0  # of b: beyond it, the exponential would overflow


class Census(NamedTuple):
    """The groups that have trials, and their members."""

    groups: np.ndarray
    entries: np.ndarray  # (entries, 3): a group, a kind, and how many members are of that kind


@inner
def draw_powers(problem: Problem, tally: np.ndarray, random: Generator) -> Values:
    """From the posterior given a group's states, which for an empty tally is the prior."""
    priors, active = problem.priors, tally[GENERATIVE] + tally[PREVENTIVE]
    centre, worth, scale = strength_posterior(problem, tally)
    deviation = math.sqrt(scale / random.standard_gamma(priors.variance_shape + active / 2))
    return (
        random.beta(priors.arrow_present + active, priors.arrow_absent + tally[INERT]),
        random.beta(priors.generative + tally[GENERATIVE], priors.preventive + tally[PREVENTIVE]),
        centre + deviation / math.sqrt(worth) * random.standard_normal(),
        deviation,
    )


@inner
def score_groups(likelihoods: Likelihoods, powers: Powers, census: Census) -> None:
    for group in census.groups:
        powers.scores[group] = 0.0
    for entry in census.entries:
        group, kind, repeats = entry[0], entry[1], entry[2]
        powers.scores[group] += repeats * math.log(marginal(likelihoods, powers, kind, group))


@inner
def _values(powers: Powers, group: int) -> Values:
    row = powers.values[group]
    return row[ARROW], row[POLARITY], row[MEAN], row[DEVIATION]


@inner
def _log_prior(problem: Problem, values: Values) -> float:
    """The density of the mean and the log deviation."""
    priors, deviation = problem.priors, values[DEVIATION]
    squares = priors.variance_scale + (values[MEAN] - priors.strength_mean) ** 2 / (
        2 * priors.mean_spread
    )
    return -(2 * priors.variance_shape + 1) * math.log(deviation) - squares / deviation**2


@inner
def _step(random: Generator, largest: float, smallest: float) -> float:
    """A normal step on a random scale, which spares us tuning one."""
    return largest * (smallest / largest) ** random.random() * random.standard_normal()


@inner
def _adopt(problem: Problem, powers: Powers, proposed: Powers, group: int) -> None:
    set_powers(problem, powers, group, _values(proposed, group))
    powers.scores[group] = proposed.scores[group]


@inner
def move_powers(
    problem: Problem,
    likelihoods: Likelihoods,
    powers: Powers,
    proposed: Powers,
    census: Census,
    nothing: np.ndarray,
    random: Generator,
) -> None:
    """Propose to every group: new powers, then only new rates, then a step in its strengths."""
    for move in range(3):
        for group in census.groups:
            values = _values(powers, group)
            if move == 2:
                mean = values[MEAN] + values[DEVIATION] * _step(random, 3.0, 0.2)
                values = (values[ARROW], values[POLARITY], mean, values[DEVIATION])
                if random.random() < 0.5:
                    deviation = values[DEVIATION] * math.exp(_step(random, 0.8, 0.2))
                    values = (
                        values[ARROW],
                        values[POLARITY],
                        powers.values[group, MEAN],
                        deviation,
                    )
            else:
                fresh = draw_powers(problem, nothing, random)
                values = fresh if move == 0 else fresh[:2] + values[2:]
            set_powers(problem, proposed, group, values)
        score_groups(likelihoods, proposed, census)
        for group in census.groups:
            gain = proposed.scores[group] - powers.scores[group]
            if move == 2:
                gain += _log_prior(problem, _values(proposed, group))
                gain -= _log_prior(problem, _values(powers, group))
            if random.random() < math.exp(gain):
                _adopt(problem, powers, proposed, group)


@inner
def _usual_category(values: Values) -> int:
    if values[ARROW] < 0.5:
        return INERT
    return GENERATIVE if values[POLARITY] > 0.5 else PREVENTIVE


@inner
def _log_logistic(logit: float) -> float:
    return min(logit, 0.0) - math.log1p(math.exp(-abs(logit)))


@inner
def _shrink(logit: float, log_factor: float) -> tuple[float, float]:
    """Multiply 1 - logistic(logit) by a factor: the new logit, and the log of its derivative.

    Both are NaN if the product reaches 1.
    """
    log_rest = _log_logistic(-logit) + log_factor
    log_share = math.log(-math.expm1(log_rest)) if log_rest < 0 else np.nan
    return log_share - log_rest, _log_logistic(logit) - log_share


@inner
def _through(values: Values, logit: float, direction: float) -> tuple[float, float]:
    """From logit b to the logit rate of a group's usual member (direction 1), or back (-1)."""
    category = _usual_category(values)
    if category == INERT:
        return logit, 0.0
    sign = 1 if category == GENERATIVE else -1
    result, log_slope = _shrink(sign * logit, direction * _log_logistic(-values[MEAN]))
    return sign * result, log_slope


@inner
def _background_score(problem: Problem, logit: float) -> float:
    priors = problem.priors
    width = 2 * priors.variance_scale * (1 + priors.mean_spread)
    prior = -(priors.variance_shape + 0.5) * math.log1p(
        (logit - priors.background_mean) ** 2 / width
    )
    return (
        prior + problem.empty[0] * _log_logistic(logit) + problem.empty[1] * _log_logistic(-logit)
    )


@inner
def move_background(
    problem: Problem,
    likelihoods: Likelihoods,
    proposed_likelihoods: Likelihoods,
    powers: Powers,
    proposed: Powers,
    census: Census,
    nothing: np.ndarray,
    random: Generator,
    jump: bool,
) -> bool:
    """Move b. If this returns True, `proposed_likelihoods` are the current ones.

    Trials fix a group's rate, not its strength, so strengths may shift to keep the rates. A jump
    gives one group new powers, and b the value that keeps that group's rate: this is how an inert
    group, which pins b, can become an active one.
    """
    old, jumper, fresh, gain = likelihoods.background[0], -1, (0.0, 0.0, 0.0, 1.0), 0.0
    if jump and len(census.groups):
        jumper = census.groups[pick(random, len(census.groups))]
        fresh = draw_powers(problem, nothing, random)
        rate, log_slope = _through(_values(powers, jumper), old, 1.0)
        new, gain = _through(fresh, rate, -1.0)
        gain += log_slope
    else:
        trials = problem.empty[0] + problem.empty[1] + problem.trials
        new = old + _step(random, 3.0, 4 / math.sqrt(trials + 16))
    if not abs(new) < MOST_LOGIT or new == old:
        return False
    gain += _background_score(problem, new) - _background_score(problem, old)

    shifts = (random.random() < 0.8, random.random() < 0.8, False)  # by category
    stretches = random.random() < 0.5
    for group in census.groups:
        values = _values(powers, group)
        category = _usual_category(values)
        if group == jumper:
            values = fresh
        elif shifts[category]:
            sign = -1 if category == GENERATIVE else 1
            log_factor = _log_logistic(sign * old) - _log_logistic(sign * new)
            mean, log_slope = _shrink(values[MEAN], log_factor)
            if not abs(log_slope) < 20:
                return False
            gain += log_slope - _log_prior(problem, values)
            deviation = values[DEVIATION] * math.exp(stretches * log_slope)
            values = (values[ARROW], values[POLARITY], mean, deviation)
            gain += _log_prior(problem, values)
        set_powers(problem, proposed, group, values)
    set_background(problem, proposed_likelihoods, new)
    score_groups(proposed_likelihoods, proposed, census)
    for group in census.groups:
        gain += proposed.scores[group] - powers.scores[group]
    if not random.random() < math.exp(gain):
        return False
    for group in census.groups:
        _adopt(problem, powers, proposed, group)
    return True
