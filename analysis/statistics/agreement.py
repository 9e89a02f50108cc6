"""How well a model predicts a group's mean answers.

Arrays are (participants, items), with NaN where a participant did not meet an item.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from blicketlab.analysis.statistics import NotComputable

BASELINE = "constant"
RESAMPLES = 2000
SPLITS = 500
MIN_PARTICIPANTS = 4  # fewer have too few distinct resamples for an interval, or halves


class Estimate(NamedTuple):
    """With a 95% bootstrap interval. Any of them is NaN where it is undefined."""

    value: float
    low: float
    high: float


class Agreement(NamedTuple):
    r: Estimate
    rmse: Estimate
    r_difference: Estimate  # from the first model's


def agreements(
    answers: np.ndarray, predictions: Mapping[str, np.ndarray], *, rescale: bool
) -> dict[str, Agreement]:
    """Each model's, and the constant baseline's. Resampling is over participants.

    With `rescale`, the error is that left by the best line of positive slope, for predictions
    that are not in the answers' units.
    """
    people = len(answers)
    weights = np.ones((1, people))
    if people >= MIN_PARTICIPANTS:
        drawn = np.random.default_rng(0).multinomial(people, weights[0] / people, RESAMPLES)
        weights = np.vstack([weights, drawn])
    means = _means(weights, answers)
    spread = np.sqrt(_average(_centred(means) ** 2))
    scores = {}
    for model, predicted in predictions.items():
        expected = _means(weights, predicted)
        r = correlation(means, expected)
        if rescale:
            scores[model] = r, spread * np.sqrt(1 - np.fmax(r, 0) ** 2)
        else:
            scores[model] = r, np.sqrt(_average((means - expected) ** 2))
    scores[BASELINE] = np.full(len(weights), np.nan), spread
    first = next(iter(scores.values()))[0]
    return {
        model: Agreement(
            _estimate(r, -1, 1), _estimate(rmse, 0, np.inf), _estimate(r - first, -2, 2)
        )
        for model, (r, rmse) in scores.items()
    }


def noise_ceiling(answers: np.ndarray) -> tuple[float, float]:
    """The means' split-half reliability, and its root: what a perfect model's r would be."""
    people = len(answers)
    if people < MIN_PARTICIPANTS:
        raise NotComputable(f"it needs at least {MIN_PARTICIPANTS} participants")
    half = np.tile(np.arange(people) % 2, (SPLITS, 1)).astype(float)
    half = np.random.default_rng(0).permuted(half, axis=1)
    between = correlation(_means(half, answers), _means(1 - half, answers))
    if np.isnan(between).all():
        raise NotComputable("the mean answers of half the participants do not vary")
    if (r := float(np.nanmean(between))) <= 0:
        raise NotComputable("two halves of the participants do not agree in their mean answers")
    reliability = 2 * r / (1 + r)  # Spearman and Brown
    return reliability, reliability**0.5


def correlation(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Along the last axis, where both are known. NaN if either is constant, or under 3 long."""
    missing = np.isnan(first + second)
    first, second = (_centred(np.where(missing, np.nan, values)) for values in (first, second))
    variances = _average(first**2), _average(second**2)
    defined = (np.minimum(*variances) > 1e-18) & (np.sum(~missing, axis=-1) > 2)
    scale = np.sqrt(np.where(defined, variances[0] * variances[1], np.nan))
    return np.clip(_average(first * second) / scale, -1, 1)


def _means(weights: np.ndarray, values: np.ndarray) -> np.ndarray:
    counts = weights @ ~np.isnan(values)
    return weights @ np.nan_to_num(values) / np.where(counts > 0, counts, np.nan)


def _average(values: np.ndarray) -> np.ndarray:
    return np.nansum(values, axis=-1) / np.maximum(1, np.sum(~np.isnan(values), axis=-1))


def _centred(values: np.ndarray) -> np.ndarray:
    return values - _average(values)[..., None]


def _estimate(values: np.ndarray, least: float, most: float) -> Estimate:
    """The first value is the sample's own, and the rest are resamples'.

    A resample's means are noisier than the sample's, so every model fits them worse. Their
    percentiles are therefore moved to lie around the sample's value.
    """
    resampled = values[1:][~np.isnan(values[1:])]
    if np.isnan(values[0]) or not len(resampled):
        return Estimate(float(values[0]), np.nan, np.nan)
    ends = values[0] + np.quantile(resampled, [0.025, 0.975]) - np.median(resampled)
    return Estimate(float(values[0]), *np.clip(ends, least, most).tolist())
