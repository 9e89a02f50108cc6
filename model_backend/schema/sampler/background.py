"""Moves on the background rate b, which drag every group's powers along.

Trials fix a group's rate, not its strength, and an inert group pins b to that rate. So the
posterior can have a narrow mode at each group's rate. To pass between them, a move keeps the rates:
strengths shift, polarities flip, and a group becomes inert or active as b reaches or leaves it.
"""

import math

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
    Values,
    any_int,
    inner,
)
from blicketlab.model_backend.schema.sampler.likelihood import set_background, set_powers
from blicketlab.model_backend.schema.sampler.powers import (
    Census,
    adopt,
    draw_powers,
    log_prior,
    random_step,
    score_groups,
    values_of,
)

MEMBERS, FIRED, FAILED = range(3)  # a group's pooled trials

_MOST_LOGIT = 300.0  # beyond it, exponentials would overflow
_BROAD_SHARE = 0.3  # of jumps: these go by the empty machine alone


@inner
def move_background(
    problem: Problem,
    old: float,
    likelihoods: Likelihoods,
    powers: Powers,
    proposed: Powers,
    census: Census,
    random: Generator,
    jump: bool,
) -> bool:
    """Step or jump from logit b = `old`. If accepted, `likelihoods` are those at the new b."""
    if jump:
        new = _draw_jump(problem, census, random)
        gain = _log_jump_density(problem, census, old) - _log_jump_density(problem, census, new)
    else:
        trials = problem.empty[0] + problem.empty[1] + problem.trials
        new, gain = old + random_step(random, 2.0, 4 / math.sqrt(trials + 16)), 0.0
    if not abs(new) < _MOST_LOGIT:
        return False
    gain += _background_score(problem, new) - _background_score(problem, old)

    keeps_rate = (random.random() < 0.9, random.random() < 0.8)  # by polarity
    stretch = min(max(1.5 * random.random() - 0.25, 0.0), 1.0)
    for group in census.groups:
        values, pooled = values_of(powers, group), census.pooled[group]
        category = _usual_category(values)
        inert_before, inert_after = _inert_chance(pooled, old), _inert_chance(pooled, new)
        # One uniform number stands for the choice at both ends, so few groups switch needlessly.
        if category == INERT:
            ends_inert = random.random() * inert_before < inert_after
            gain += math.log(inert_before)
        else:
            ends_inert = random.random() * (1 - inert_before) < inert_after - inert_before
            gain += math.log(1 - inert_before)
        gain -= math.log(inert_after if ends_inert else 1 - inert_after)
        if ends_inert != (category == INERT):
            gain -= _switch_weight(problem, pooled, values, old, category == INERT)
            values = _switched(problem, pooled, new, ends_inert, random)
            gain += _switch_weight(problem, pooled, values, new, ends_inert)
        elif category != INERT and keeps_rate[category]:
            values, weight = _shifted(problem, pooled, values, old, new, stretch, random)
            gain += weight
            if not keeps_rate[_usual_category(values)]:
                return False
        if not math.isfinite(gain):  # there is no way back
            return False
        set_powers(problem, proposed, group, values)

    set_background(problem, likelihoods, new)
    score_groups(likelihoods, proposed, census)
    for group in census.groups:
        gain += proposed.scores[group] - powers.scores[group]
    if not random.random() < math.exp(gain):
        return False
    for group in census.groups:
        adopt(problem, powers, proposed, group)
    return True


@inner
def _log_logistic(logit: float) -> float:
    return min(logit, 0.0) - math.log1p(math.exp(-abs(logit)))


@inner
def _log_trials(fired: float, failed: float, logit: float) -> float:
    return fired * _log_logistic(logit) + failed * _log_logistic(-logit)


@inner
def _background_score(problem: Problem, logit: float) -> float:
    priors = problem.priors
    width = 2 * priors.variance_scale * (1 + priors.mean_spread)
    spread = math.log1p((logit - priors.background_mean) ** 2 / width)
    empty = _log_trials(problem.empty[0], problem.empty[1], logit)
    return empty - (priors.variance_shape + 0.5) * spread


@inner
def _estimate(fired: float, failed: float) -> tuple[float, float]:
    """A logit rate and its standard error."""
    fired, failed = fired + 0.5, failed + 0.5
    return math.log(fired / failed), math.sqrt(1 / fired + 1 / failed)


@inner
def _draw_near(estimate: tuple[float, float], random: Generator) -> float:
    """From a logistic distribution: a little wider than the normal, with heavier tails."""
    level = random.random()
    return estimate[0] + 0.6 * estimate[1] * math.log(level / (1 - level))


@inner
def _log_density_near(estimate: tuple[float, float], value: float) -> float:
    scale = 0.6 * estimate[1]
    return _log_trials(1.0, 1.0, (value - estimate[0]) / scale) - math.log(scale)


@inner
def _draw_jump(problem: Problem, census: Census, random: Generator) -> float:
    """Near the pooled rate of a random cause's group, or near the empty machine's rate."""
    left = random.random()
    for group in census.groups:
        pooled = census.pooled[group]
        left -= (1 - _BROAD_SHARE) * pooled[MEMBERS] / len(problem.tried)
        if left < 0:
            return _draw_near(_estimate(pooled[FIRED], pooled[FAILED]), random)
    return _draw_near(_estimate(problem.empty[0], problem.empty[1]), random)


@inner
def _log_jump_density(problem: Problem, census: Census, logit: float) -> float:
    estimate = _estimate(problem.empty[0], problem.empty[1])
    density = _BROAD_SHARE * math.exp(_log_density_near(estimate, logit))
    for group in census.groups:
        pooled = census.pooled[group]
        near = math.exp(_log_density_near(_estimate(pooled[FIRED], pooled[FAILED]), logit))
        density += (1 - _BROAD_SHARE) * pooled[MEMBERS] / len(problem.tried) * near
    return math.log(density)


@inner
def _usual_category(values: Values) -> int:
    if values[ARROW] < 0.5:
        return INERT
    return GENERATIVE if values[POLARITY] > 0.5 else PREVENTIVE


@inner
def _inert_chance(pooled: np.ndarray, logit: float) -> float:
    """How often to propose that a group is inert: by how well b fits its pooled trials."""
    fired, failed = pooled[FIRED], pooled[FAILED]
    fit = _log_trials(fired, failed, logit)
    fit -= _log_trials(fired, failed, _estimate(fired, failed)[0])
    return 0.001 + 0.9 / (1 + math.exp(min(-fit, 50.0)) * math.sqrt(1 / (fired + failed)))


@inner
def _strength_for(rate: float, background: float) -> tuple[int, float, float]:
    """The polarity and logit strength that give a logit rate, and the log of the slope."""
    sign = 1 if rate > background else -1
    log_not_s = min(_log_logistic(-sign * rate) - _log_logistic(-sign * background), -1e-12)
    log_s = math.log(-math.expm1(log_not_s))
    polarity = GENERATIVE if sign > 0 else PREVENTIVE
    return polarity, log_s - log_not_s, _log_logistic(sign * rate) - log_s


@inner
def _draw_leaning(
    first: float, second: float, members: float, up: bool, random: Generator
) -> float:
    """A rate from its Beta prior, as if all members had gone one way."""
    return random.beta(first + up * members, second + (not up) * members)


@inner
def _leaning_weight(problem: Problem, which: int, rate: float, members: float, up: bool) -> float:
    """The log of the prior over `_draw_leaning`'s density, for the arrow or the polarity."""
    if up != (rate > 0.5):
        return np.nan
    row, count = 3 if which == ARROW else 0, int(members)
    evidence = problem.log_gammas[row + (not up), count] - problem.log_gammas[row + 2, count]
    return evidence - members * math.log(rate if up else 1 - rate)


@inner
def _shifted(
    problem: Problem,
    pooled: np.ndarray,
    values: Values,
    old: float,
    new: float,
    stretch: float,
    random: Generator,
) -> tuple[Values, float]:
    """The powers that keep an active group's rate at a new b, and the move's log weight."""
    before = _usual_category(values)
    sign = 1 if before == GENERATIVE else -1
    log_rest = _log_logistic(-sign * old) + _log_logistic(-values[MEAN])
    rate = sign * (math.log(-math.expm1(log_rest)) - log_rest)
    after, mean, log_slope = _strength_for(rate, new)
    log_slope -= _strength_for(rate, old)[2]
    if not (abs(log_slope) < 10 and min(mean, values[MEAN]) > -15):  # too weak to be resolved
        return values, np.nan
    polarity, weight, members = values[POLARITY], log_slope, pooled[MEMBERS]
    if after != before:
        priors, up = problem.priors, after == GENERATIVE
        weight -= _leaning_weight(problem, any_int(POLARITY), polarity, members, not up)
        polarity = _draw_leaning(priors.generative, priors.preventive, members, up, random)
        weight += _leaning_weight(problem, any_int(POLARITY), polarity, members, up)
    shifted = (values[ARROW], polarity, mean, values[DEVIATION] * math.exp(stretch * log_slope))
    return shifted, weight + log_prior(problem, shifted) - log_prior(problem, values)


@inner
def _likely_strength(pooled: np.ndarray, background: float) -> tuple[bool, float, float]:
    """For an active group: whether it is generative, its mean strength, and that mean's error."""
    rate, error = _estimate(pooled[FIRED], pooled[FAILED])
    polarity, mean, log_slope = _strength_for(rate, background)
    return polarity == GENERATIVE, mean, min(error * math.exp(log_slope), 2.0)


@inner
def _likely_log_deviation(problem: Problem, members: float, error: float) -> tuple[float, float]:
    """Its mode and spread, if the members differ no more than inert ones would."""
    shape, scale = problem.priors.variance_shape, problem.priors.variance_scale
    variance, curvature = scale / (shape + members / 2), 1.0
    for _ in range(6):  # Newton's method, in the log variance
        share = variance / (variance + members * error**2)
        pull = shape + (members - 1) * share**2 / 2
        curvature = scale / variance + (members - 1) * share**2 * (1 - share)
        variance *= math.exp((scale / variance - pull) / curvature)
    return math.log(variance) / 2, 0.6 / math.sqrt(curvature)


@inner
def _switched(
    problem: Problem, pooled: np.ndarray, background: float, inert: bool, random: Generator
) -> Values:
    """New powers for a group that becomes inert, or active."""
    priors, members = problem.priors, pooled[MEMBERS]
    arrow = _draw_leaning(priors.arrow_present, priors.arrow_absent, members, not inert, random)
    if inert:
        _, polarity, mean, deviation = draw_powers(problem, problem.no_states, random)
        return arrow, polarity, mean, deviation
    up, mean, error = _likely_strength(pooled, background)
    polarity = _draw_leaning(priors.generative, priors.preventive, members, up, random)
    deviation = math.exp(_draw_near(_likely_log_deviation(problem, members, error), random))
    mean = _draw_near((mean, math.sqrt(error**2 + deviation**2 / members)), random)
    return arrow, polarity, mean, deviation


@inner
def _switch_weight(
    problem: Problem, pooled: np.ndarray, values: Values, background: float, inert: bool
) -> float:
    """The log of the prior over `_switched`'s density."""
    members, deviation = pooled[MEMBERS], values[DEVIATION]
    weight = _leaning_weight(problem, any_int(ARROW), values[ARROW], members, not inert)
    if inert:
        return weight
    up, mean, error = _likely_strength(pooled, background)
    weight += _leaning_weight(problem, any_int(POLARITY), values[POLARITY], members, up)
    weight -= _log_density_near(_likely_log_deviation(problem, members, error), math.log(deviation))
    weight -= _log_density_near((mean, math.sqrt(error**2 + deviation**2 / members)), values[MEAN])
    shape, scale = problem.priors.variance_shape, problem.priors.variance_scale
    normaliser = shape * math.log(scale) - math.lgamma(shape)
    normaliser -= math.log(math.pi * problem.priors.mean_spread / 2) / 2
    return weight + normaliser + log_prior(problem, values)
