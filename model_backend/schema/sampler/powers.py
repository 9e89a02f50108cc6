"""Metropolis-Hastings moves on the groups' powers, with the states summed out."""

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
    Values,
    inner,
)
from blicketlab.model_backend.schema.sampler.likelihood import marginal, set_powers
from blicketlab.model_backend.schema.sampler.seating import strength_posterior


class Census(NamedTuple):
    """The groups that have trials, and their members."""

    groups: np.ndarray
    entries: np.ndarray  # (entries, 3): a group, a kind, and how many members are of that kind
    pooled: np.ndarray  # (all groups, 3): the members tried, their activations and failures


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
def values_of(powers: Powers, group: int) -> Values:
    row = powers.values[group]
    return row[ARROW], row[POLARITY], row[MEAN], row[DEVIATION]


@inner
def log_prior(problem: Problem, values: Values) -> float:
    """The density of the mean and the log deviation."""
    priors, deviation = problem.priors, values[DEVIATION]
    squares = priors.variance_scale + (values[MEAN] - priors.strength_mean) ** 2 / (
        2 * priors.mean_spread
    )
    return -(2 * priors.variance_shape + 1) * math.log(deviation) - squares / deviation**2


@inner
def random_step(random: Generator, largest: float, smallest: float) -> float:
    """A normal step on a random scale, which spares us tuning one."""
    return largest * (smallest / largest) ** random.random() * random.standard_normal()


@inner
def adopt(problem: Problem, powers: Powers, proposed: Powers, group: int) -> None:
    set_powers(problem, powers, group, values_of(proposed, group))
    powers.scores[group] = proposed.scores[group]


@inner
def move_powers(
    problem: Problem,
    likelihoods: Likelihoods,
    powers: Powers,
    proposed: Powers,
    census: Census,
    random: Generator,
) -> None:
    """Propose to every group: new powers, then only new rates, then a step in its strengths."""
    for move in range(3):
        for group in census.groups:
            values = values_of(powers, group)
            if move == 2:
                mean = values[MEAN] + values[DEVIATION] * random_step(random, 3.0, 0.2)
                values = (values[ARROW], values[POLARITY], mean, values[DEVIATION])
                if random.random() < 0.5:
                    deviation = values[DEVIATION] * math.exp(random_step(random, 0.8, 0.2))
                    values = (
                        values[ARROW],
                        values[POLARITY],
                        powers.values[group, MEAN],
                        deviation,
                    )
            else:
                fresh = draw_powers(problem, problem.no_states, random)
                values = fresh if move == 0 else fresh[:2] + values[2:]
            set_powers(problem, proposed, group, values)
        score_groups(likelihoods, proposed, census)
        for group in census.groups:
            gain = proposed.scores[group] - powers.scores[group]
            if move == 2:
                gain += log_prior(problem, values_of(proposed, group))
                gain -= log_prior(problem, values_of(powers, group))
            if random.random() < math.exp(gain):
                adopt(problem, powers, proposed, group)
