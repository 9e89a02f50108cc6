"""What the overhypothesis learner is given, and the averages that it takes over kinds."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from numbers import Real
from typing import NamedTuple

import numpy as np

from blicketlab.model_backend.errors import InputError
from blicketlab.model_backend.overhypotheses.dimension import Dimension, Ints, tabulate
from blicketlab.model_backend.overhypotheses.polynomials import Floats


@dataclass(frozen=True)
class OverhypothesisParameters:
    """The thesis's λ, the prior mean of α, and its γ, the readiness to form a new kind."""

    alpha_mean: float = 1.0
    concentration: float = 0.5

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if not (isinstance(value, Real) and 0.001 <= float(value) <= 1000):
                raise InputError(f"{name}: expected a number from 0.001 to 1000, found {value!r}.")


class Candidate(NamedTuple):
    """An object that may belong to a category: {dimension: value}. Any unseen value is -1."""

    category: int
    values: Mapping[int, int]


@dataclass(frozen=True)
class Problem:
    """By dimension: (categories, values seen) counts, and K, the number of possible values.

    Arrays over all dimensions have a *column* for each value seen on a dimension, then one that
    stands for any one of its unseen values.
    """

    counts: Sequence[Ints]
    values: Sequence[int]
    parameters: OverhypothesisParameters = OverhypothesisParameters()
    candidates: Sequence[Candidate] = ()

    @property
    def categories(self) -> int:
        return len(self.counts[0])

    @cached_property
    def dimensions(self) -> list[Dimension]:
        return [
            tabulate(np.ascontiguousarray(counts, np.int64), values, self.parameters.alpha_mean)
            for counts, values in zip(self.counts, self.values, strict=True)
        ]

    @cached_property
    def starts(self) -> Ints:
        """Each dimension's first column, then the number of columns."""
        return np.cumsum([0, *(counts.shape[1] + 1 for counts in self.counts)])

    @cached_property
    def prior_beta(self) -> Floats:
        return np.repeat(1 / np.array(self.values), np.diff(self.starts))

    @cached_property
    def _cells(self) -> Ints:
        """Rows of candidate, category and column, one column for each feature of a candidate."""
        cells = [
            (index, candidate.category, self.starts[dimension + (value < 0)] + value)
            for index, candidate in enumerate(self.candidates)
            for dimension, value in candidate.values.items()
        ]
        return np.array(cells, np.int64).reshape(-1, 3).T

    def log_chances(self, theta: Floats) -> Floats:
        """The log chance of each candidate's features, given (categories, columns) θ."""
        candidate, category, column = self._cells
        with np.errstate(divide="ignore"):
            logs = np.log(theta[category, column])
        return np.bincount(candidate, logs, len(self.candidates)).astype(float)

    def fixed_prior(self) -> Floats:
        """The rival's θ (figure 4-5): α and β stay at their prior means, so nothing transfers."""
        alpha = self.parameters.alpha_mean
        return np.hstack(
            [
                (np.pad(counts, ((0, 0), (0, 1))) + alpha / values)
                / (counts.sum(axis=1, keepdims=True) + alpha)
                for counts, values in zip(self.counts, self.values, strict=True)
            ]
        )


class Averages:
    """Weighted sums, for each category, over the kinds that it may belong to."""

    def __init__(self, problem: Problem) -> None:
        self._problem = problem
        self._owners = np.array([one.category for one in problem.candidates], np.int64)
        self.weights = np.zeros(problem.categories)
        self.alpha = np.zeros((problem.categories, len(problem.counts)))
        self.beta = np.zeros((problem.categories, problem.starts[-1]))
        self.theta = np.zeros_like(self.beta)
        self.log_chances = np.full(len(problem.candidates), -math.inf)

    def add(self, members: Ints, weight: float, alpha: Floats, beta: Floats, theta: Floats) -> None:
        """Count one state of these categories, within which the dimensions are independent."""
        self.weights[members] += weight
        self.alpha[members] += weight * alpha
        self.beta[members] += weight * beta
        self.theta[members] += weight * theta
        if len(self._owners):
            everyone = np.zeros_like(self.theta)
            everyone[members] = theta
            logs = self._problem.log_chances(everyone) + math.log(weight)
            self.log_chances = np.logaddexp(self.log_chances, logs)

    def means(self) -> "Means":
        weights = self.weights[:, None]
        return Means(
            self.alpha / weights,
            self.beta / weights,
            self.theta / weights,
            self.log_chances - np.log(self.weights[self._owners]),
        )


class Means(NamedTuple):
    """Posterior means for each category. α and β are those of its kind."""

    alpha: Floats  # (categories, dimensions)
    beta: Floats  # (categories, columns)
    theta: Floats  # (categories, columns)
    log_chances: Floats  # (candidates,)
