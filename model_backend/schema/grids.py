"""Quadrature rules for the schema learner's continuous variables, spaced to suit the data.

All but the Beta rule are trapezoid rules, whose error on a bump of standard deviation sd is about
2 exp(-2π² sd² / step²). Each step is therefore set from the narrowest bump that the counts allow.
"""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from blicketlab.model_backend.compiled import kernel
from blicketlab.model_backend.schema.parameters import SchemaParameters

STEP = 1.6  # in standard deviations
# The five intervals vary with the rate as sharply as the likelihood of 100 trials does.
PREDICTED_TRIALS = 100


class TypeGrid(NamedTuple):
    """Nodes for a type's mean strength and variance."""

    weights: np.ndarray  # (nodes,)
    strengths: np.ndarray  # (nodes, strengths): the distribution of a member's strength


def logistic(logits: np.ndarray) -> np.ndarray:
    return 1 / (1 + np.exp(-logits))


@lru_cache(maxsize=256)
def beta_rule(a: float, b: float, degree: int) -> tuple[np.ndarray, np.ndarray]:
    """Gauss-Jacobi nodes and weights, exact for polynomials of this degree under Beta(a, b)."""
    # Golub and Welsch (1969), from the continued fraction of the Beta distribution's moments.
    # SciPy has this rule, but takes longer to import than a whole command takes to run.
    k = np.arange(1, degree // 2 + 1)
    total = a + b + 2 * k
    odd = np.append(a / (a + b), (a + k) * (a + b + k - 1) / (total * (total - 1)))
    even = k * (b + k - 1) / ((total - 1) * (total - 2))
    jacobi = np.diag(odd + np.append(0.0, even)) + np.diag(np.sqrt(odd[:-1] * even), -1)
    nodes, vectors = np.linalg.eigh(jacobi)
    return nodes, vectors[0] ** 2


def lone_strength_log_density(offsets: np.ndarray, parameters: SchemaParameters) -> np.ndarray:
    """The Student t prior of a lone object's logit strength, at these offsets from its centre."""
    shape = parameters.variance_shape
    width = 2 * parameters.variance_scale * (1 + parameters.mean_spread)
    constant = math.lgamma(shape + 0.5) - math.lgamma(shape) - 0.5 * math.log(math.pi * width)
    return constant - (shape + 0.5) * np.log1p(offsets**2 / width)


def background_grid(
    counts: np.ndarray, parameters: SchemaParameters
) -> tuple[np.ndarray, np.ndarray]:
    """Nodes in logit b, and their log prior weights.

    `counts` (rows, 2) holds the empty machine and every cause: any cause may be inert, and then
    pins b to its own frequency.
    """
    trials = counts.sum(axis=1)
    angles = np.arcsin(np.sqrt(counts[:, 0] / np.maximum(trials, 1)))
    width = 2 * parameters.variance_scale * (1 + parameters.mean_spread)
    logits, steps = _walk_background(
        trials, angles, parameters.background_mean, width, 2 * parameters.variance_shape + 1
    )
    offsets = logits - parameters.background_mean
    weights = steps * np.exp(lone_strength_log_density(offsets, parameters))
    # Beyond the edge, b is as good as 0 or 1.
    edge = math.log(trials.sum() + PREDICTED_TRIALS) + 8
    logits, merged = np.unique(np.clip(logits, -edge, edge), return_inverse=True)
    return logits, np.log(np.bincount(merged, weights) / weights.sum())


@kernel()
def _background_step(
    logit: float, trials: np.ndarray, angles: np.ndarray, centre: float, width: float, power: float
) -> float:
    """The spacing that logit b needs here. It must vary smoothly for the rule to converge."""
    rate = 1 / (1 + math.exp(-logit))
    angle = math.asin(math.sqrt(rate))
    near, total = float(PREDICTED_TRIALS), float(PREDICTED_TRIALS)
    for row in range(len(trials)):
        deviations_squared = 4 * trials[row] * (angle - angles[row]) ** 2
        near += trials[row] / (1 + deviations_squared / 9)
        total += trials[row]
    prior = 2 * (power + 2) / (width + (logit - centre) ** 2)
    shoulders = 2 / (1 + (logit / (math.log(total) + 2)) ** 4)  # where (1 - b)^trials falls off
    return STEP / math.sqrt(prior + shoulders + near * rate * (1 - rate))


@kernel()
def _walk_background(
    trials: np.ndarray, angles: np.ndarray, centre: float, width: float, power: float
) -> tuple[np.ndarray, np.ndarray]:
    """Solve d logit / d node = step by Runge-Kutta, from one far tail to the other."""
    logits, steps = [], []
    logit = -1e4
    while logit < 1e4:
        logits.append(logit)
        steps.append(_background_step(logit, trials, angles, centre, width, power))
        for _ in range(2):
            slope, change = 0.0, 0.0
            for reach, share in ((0.0, 1.0), (0.25, 2.0), (0.25, 2.0), (0.5, 1.0)):
                slope = _background_step(
                    logit + reach * slope, trials, angles, centre, width, power
                )
                change += share * slope / 12
            logit += change
    return np.array(logits), np.array(steps)


def strength_grid(trials: np.ndarray, parameters: SchemaParameters) -> np.ndarray:
    """Evenly spaced logit strengths. Each end stands for the whole tail beyond it."""
    most = trials.max(initial=0.0)
    shape = parameters.variance_shape + min(len(trials), 15) / 2
    precision = (shape + math.sqrt(shape)) / parameters.variance_scale
    step = min(STEP / math.sqrt(precision + (most + PREDICTED_TRIALS) / 4), 0.25)
    reach = math.ceil((math.log(most + 25) + 7) / step)
    return step * np.arange(-reach, reach + 1)


def lone_strengths(logits: np.ndarray, parameters: SchemaParameters) -> np.ndarray:
    """The prior (strengths,) of an object that is a type of its own."""
    step = logits[1] - logits[0]
    centre = parameters.strength_mean
    weights = step * np.exp(lone_strength_log_density(logits - centre, parameters))
    beyond = np.exp(np.arange(-12, 12, 0.5))  # a trapezoid rule in the log of the distance
    for end, sign in ((0, -1), (-1, 1)):
        offsets = logits[end] + sign * (step / 2 + beyond) - centre
        weights[end] += 0.5 * beyond @ np.exp(lone_strength_log_density(offsets, parameters))
    return weights / weights.sum()


def type_grid(
    trials: np.ndarray, logits: np.ndarray, parameters: SchemaParameters, coarseness: float = 1.0
) -> TypeGrid:
    """Rows of log σ², each with its own nodes for the mean strength."""
    shape, scale = parameters.variance_shape, parameters.variance_scale
    centre, spread = parameters.strength_mean, parameters.mean_spread
    # The least variance with which trials measure a logit strength; the last is the prediction's.
    noise = 4 / np.append(trials[trials > 0], PREDICTED_TRIALS)
    farthest = math.log(trials.max(initial=0.0) + 25) + 2
    step = coarseness * min(STEP / math.sqrt(shape + len(noise) / 2), 0.8)
    largest = max(scale * 1e5 ** (1 / shape) / shape, 2 * (farthest + abs(centre)) ** 2)
    variances = np.exp(np.arange(math.log(largest), math.log(scale / 60), -step))

    # Whatever a type's members are, scale / σ² + z² / 2 is about Gamma(posterior shape).
    informed = (variances[:, None] / (variances[:, None] + noise)).sum(axis=1)
    posterior_shape = shape + 0.5 + informed / 2
    room = posterior_shape + 4 * np.sqrt(posterior_shape) + 4 - scale / variances
    deviations, informed, room = np.sqrt(variances[room > 0]), informed[room > 0], room[room > 0]

    z_steps = coarseness * STEP / np.sqrt(1 + spread * informed)
    reaches = (np.sqrt(2 * room) / z_steps).astype(int)
    row = np.repeat(np.arange(len(room)), 2 * reaches + 1)
    z = (np.arange(len(row)) - (np.cumsum(2 * reaches + 1) - reaches - 1)[row]) * z_steps[row]
    log_rows = -2 * shape * np.log(deviations) - scale / deviations**2 + np.log(z_steps)
    weights = np.exp(log_rows[row] - z**2 / 2)

    # Means so far out that every member's strength is as good as 0 or 1 become one node.
    deviation = deviations[row]
    limit = farthest + 4 + 3 * deviation
    means = np.clip(centre + math.sqrt(spread) * deviation * z, -limit, limit)
    first = np.flatnonzero(np.diff(means, prepend=np.inf) != 0)
    weights = np.add.reduceat(weights, first)
    return TypeGrid(weights / weights.sum(), _normal_rows(means[first], deviation[first], logits))


@kernel()
def spread_normal(
    mean: float, deviation: float, reach: float, logits: np.ndarray, weights: np.ndarray
) -> tuple[int, int]:
    """Write a normal distribution into `weights`, and return the slice of strengths that it fills.

    `logits` is a `strength_grid`. The distribution is cut off at `reach` deviations.
    """
    step, last = logits[1] - logits[0], len(logits) - 1
    position, width = (mean - logits[0]) / step, max(deviation / step, 0.3)
    start = int(min(max(position - reach * width, 0.0), last))
    stop = int(min(max(position + reach * width + 1, 0.0), last)) + 1
    if stop - start == 1:
        weights[start] = 1.0
        return start, stop
    # Each density is the one before times a ratio, which saves an exponential at every node.
    offset = (start - position) / width
    density = math.exp(-0.5 * offset**2) / (width * math.sqrt(2 * math.pi))
    ratio, bend = math.exp(-(offset + 0.5 / width) / width), math.exp(-1 / width**2)
    total = 0.0
    for node in range(start, stop):
        weights[node] = density
        total += density
        density *= ratio
        ratio *= bend
    if start == 0:
        tail = 0.5 * math.erfc((position + 0.5) / (width * math.sqrt(2)))
        weights[0] += tail
        total += tail
    if stop > last:
        tail = 0.5 * math.erfc((last + 0.5 - position) / (width * math.sqrt(2)))
        weights[last] += tail
        total += tail
    for node in range(start, stop):
        weights[node] /= total
    return start, stop


@kernel()
def _normal_rows(means: np.ndarray, deviations: np.ndarray, logits: np.ndarray) -> np.ndarray:
    rows = np.zeros((len(means), len(logits)))
    for node in range(len(means)):
        spread_normal(means[node], deviations[node], 7.0, logits, rows[node])
    return rows
