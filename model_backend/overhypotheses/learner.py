"""The overhypothesis learner: the posterior for a problem, with or without ontological kinds."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from blicketlab.model_backend.errors import InputError
from blicketlab.model_backend.overhypotheses import dimension, kinds
from blicketlab.model_backend.overhypotheses.kinds import Kinds
from blicketlab.model_backend.overhypotheses.polynomials import Floats
from blicketlab.model_backend.overhypotheses.problem import Averages, Means, Problem
from blicketlab.model_backend.partitions import Partition

MAX_KIND_CATEGORIES = 300
MAX_KIND_CELLS = 3_000  # categories times dimensions
_CURVE_POINTS = 240


class Curve(NamedTuple):
    """A density at evenly spaced points."""

    points: Floats
    density: Floats

    def quantiles(self, *shares: float) -> Floats:
        below = np.cumsum(self.density) - self.density / 2
        return np.interp(np.array(shares) * self.density.sum(), below, self.points)


@dataclass(frozen=True)
class Posterior:
    """`kinds` is None if all categories were taken to be of one kind."""

    problem: Problem
    means: Means
    kinds: Kinds | None

    @property
    def partition(self) -> Partition:
        """The most probable kinds."""
        return self.kinds.best if self.kinds else (tuple(range(self.problem.categories)),)

    def new_category(self) -> Floats:
        """θ, by column, of a category with no exemplars yet. It may start a kind of its own."""
        fresh = self.problem.parameters.concentration if self.kinds else 0.0
        total = self.means.beta.sum(axis=0) + fresh * self.problem.prior_beta
        return total / (self.problem.categories + fresh)

    def hyperparameters(self, kind: int = 0) -> tuple[Floats, Floats]:
        """The means of α (dimensions,) and β (columns,), given one of the most probable kinds."""
        if not self.kinds:
            return self.means.alpha[0], self.means.beta[0]
        return kinds.one_kind(self.problem, np.array(self.partition[kind]))[:2]

    def log_alpha_curve(self, index: int, kind: int = 0) -> Curve:
        """The density of log α on one dimension, across the range where it has any mass."""
        data, block = self.problem.dimensions[index], np.array(self.partition[kind])
        nodes = dimension.alpha_probabilities(data, block)
        low, high = np.flatnonzero(nodes > 1e-5 * nodes.max())[[0, -1]]
        first, last = data.log_alpha[[max(low - 1, 0), min(high + 1, len(nodes) - 1)]]
        points = np.linspace(first, last, _CURVE_POINTS)
        alpha_mean = self.problem.parameters.alpha_mean
        return Curve(points, dimension.alpha_density(data, block, points, alpha_mean))

    def beta_curve(self, index: int, value: int, kind: int = 0) -> Curve:
        """The density of one seen value's β."""
        data, block = self.problem.dimensions[index], np.array(self.partition[kind])
        points = (np.arange(_CURVE_POINTS) + 0.5) / _CURVE_POINTS
        return Curve(points, dimension.beta_density(data, block, value, points))


def learn(
    problem: Problem,
    with_kinds: bool = False,
    *,
    seed: int = 0,
    progress: kinds.Progress | None = None,
) -> Posterior:
    """Exact, except for kinds among many categories, which are sampled."""
    if not with_kinds:
        averages = Averages(problem)
        everyone = np.arange(problem.categories)
        averages.add(everyone, 1.0, *kinds.one_kind(problem, everyone))
        return Posterior(problem, averages.means(), None)
    most = min(MAX_KIND_CATEGORIES, MAX_KIND_CELLS // len(problem.counts))
    if problem.categories > most:
        raise InputError(
            f"Kinds can be learned for at most {most} categories on {len(problem.counts)}"
            f" dimension(s), not {problem.categories:,}."
        )
    progress = progress or (lambda done, total: None)
    if kinds.can_be_exact(problem):
        found = kinds.exact_kinds(problem, progress)
    else:
        found = kinds.sampled_kinds(problem, seed, progress)
    return Posterior(problem, found.means, found)
