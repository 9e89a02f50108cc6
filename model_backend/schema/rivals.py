"""The two rivals that go by empirical powers (thesis Figures 5-12 and 5-13)."""

from collections.abc import Sequence
from functools import cache, lru_cache

import numpy as np

from blicketlab.model_backend.schema.evidence import Counts
from blicketlab.model_backend.schema.rates import UNSMOOTHED, RatePrediction, histogram

_BINS = 11


@lru_cache(maxsize=1024)
def revolutionary(counts: Counts) -> RatePrediction | None:
    """The object's own activation frequency. None before its first trial."""
    return RatePrediction.certain(counts[0] / sum(counts)) if sum(counts) else None


def reactionary(
    counts: Sequence[Counts], features: Sequence[Sequence[int | None]], first: int | None = None
) -> list[RatePrediction | None]:
    """Equation 5.5: an object is just like one of the others. None if no other was tried.

    It predicts the `first` so many objects, or all. The share of matching features multiplies
    each weight. Weights are equal before the first trial, and when all are zero.
    """
    activations, failures = np.array(counts, np.int64).reshape(-1, 2).T
    trials = activations + failures
    powers = activations / np.maximum(trials, 1)
    bins = np.minimum(_BINS * activations // np.maximum(trials, 1), _BINS - 1)
    signs = 2 * np.array(features, float) - 1 if features and features[0] else None
    if signs is not None:
        signs[np.isnan(signs)] = 0.0
        known = np.abs(signs)

    predictions: list[RatePrediction | None] = []
    for index in range(len(counts))[:first]:
        equal = (trials > 0).astype(float)
        equal[index] = 0.0
        weights = equal * (1 - np.abs(powers - powers[index])) if trials[index] else equal
        if signs is not None:
            compared = known @ known[index]
            mismatches = (compared - signs @ signs[index]) / 2
            weights = weights * (1 - mismatches / np.maximum(compared, 1))
        by_bin = np.bincount(bins, weights if weights.any() else equal, _BINS)
        predictions.append(
            RatePrediction.from_histogram(by_bin @ _uniform_bins(), UNSMOOTHED)
            if equal.any()
            else None
        )
    return predictions


@cache
def _uniform_bins() -> np.ndarray:
    """A histogram for the uniform distribution on each of the eleven bins."""
    within = (np.arange(1000) + 0.5) / 1000
    return np.array([histogram((k + within) / _BINS, np.ones(len(within))) for k in range(_BINS)])
