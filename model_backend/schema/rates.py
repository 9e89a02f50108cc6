"""A belief about how often a cause activates the machine."""

import math
from dataclasses import dataclass, field

import numpy as np

from blicketlab.model_backend.compiled import kernel
from blicketlab.model_backend.schema.evidence import INTERVALS

RATES = np.linspace(0.0, 1.0, 401)
UNSMOOTHED = 10**6  # as a number of trials, for a prediction that has no quadrature nodes

_COUNTS = np.arange(101)
_WAYS = np.array([float(math.comb(100, count)) for count in range(101)])
# A count on a boundary goes half to each side.
_SHARES = np.array([(low <= _COUNTS) & (high >= _COUNTS) for low, high in INTERVALS], float)
_SHARES /= _SHARES.sum(axis=0)


def interval_probabilities(rates: np.ndarray) -> np.ndarray:
    """The chance (rates, 5) that Binomial(100, rate) falls in each interval."""
    rate = rates[:, None]
    return (_WAYS * rate**_COUNTS * (1 - rate) ** (100 - _COUNTS)) @ _SHARES.T


# Weights on RATES, times this, give the mean and the five intervals.
SUMMARIES = np.column_stack([RATES, interval_probabilities(RATES)])


@dataclass(frozen=True, slots=True)
class RatePrediction:
    """The mean rate, and the chance of each of `INTERVALS` in 100 further trials."""

    mean: float
    intervals: tuple[float, ...]
    _weights: np.ndarray = field(repr=False, compare=False)  # on RATES
    _trials: int = field(repr=False, compare=False)  # behind it: more make finer quadrature nodes

    @classmethod
    def from_histogram(cls, weights: np.ndarray, trials: int) -> "RatePrediction":
        """From weights on `RATES`, which need not sum to 1."""
        weights = weights / weights.sum()
        mean, *intervals = np.minimum(weights @ SUMMARIES, 1.0).tolist()
        return cls(mean, tuple(intervals), weights.astype(np.float32), trials)

    @classmethod
    def from_nodes(cls, rates: np.ndarray, weights: np.ndarray, trials: int) -> "RatePrediction":
        """From weights on any rates, in arrays of one shape."""
        return cls.from_histogram(histogram(rates.ravel(), weights.ravel()), trials)

    @classmethod
    def certain(cls, rate: float) -> "RatePrediction":
        rates = np.array([rate])
        intervals = tuple(interval_probabilities(rates)[0].tolist())
        return cls(rate, intervals, histogram(rates, np.ones(1)).astype(np.float32), UNSMOOTHED)

    def quantiles(self, *levels: float) -> list[float]:
        """The rates below which these shares of the belief lie, to within about 0.01."""
        below = np.cumsum(self.density()[1]) / 100
        return np.interp(levels, np.append(0.0, below), RATES[::4]).tolist()

    def density(self) -> tuple[list[float], list[float]]:
        """The centres of 100 equal bins, and the mean density in each.

        For plotting: the quadrature nodes are smoothed just enough not to show as ripples.
        """
        from scipy.special import ndtr  # only charts need it, and it is slow to import

        # Nodes are about evenly spaced in arcsin √rate, and so is the smoothing.
        angles = np.arcsin(np.sqrt(RATES))
        width = 0.45 / math.sqrt(100 + self._trials)
        held = np.flatnonzero(self._weights > 1e-7)
        below = ndtr((angles[4:-1:4, None] - angles[held]) / width)  # each node, each inner edge
        weights = self._weights[held].astype(float)
        masses = np.diff(below @ (weights / weights.sum()), prepend=0.0, append=1.0)
        return RATES[2::4].round(3).tolist(), (100 * np.maximum(masses, 0.0)).tolist()


@kernel()
def add_rate(weights: np.ndarray, rate: float, weight: float) -> None:
    """Share a weight between the two nearest `RATES`, which keeps the mean."""
    position = rate * (len(weights) - 1)
    below = min(int(position), len(weights) - 2)
    above_share = min(position - below, 1.0)
    weights[below] += weight * (1 - above_share)
    weights[below + 1] += weight * above_share


@kernel()
def histogram(rates: np.ndarray, weights: np.ndarray) -> np.ndarray:
    binned = np.zeros(len(RATES))
    for node in range(len(rates)):
        add_rate(binned, rates[node], weights[node])
    return binned
