import math
from functools import cache

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import gammaln, logsumexp, roots_legendre

from blicketlab.model_backend.errors import InputError
from blicketlab.model_backend.overhypotheses import kinds
from blicketlab.model_backend.overhypotheses.dimension import log_evidence
from blicketlab.model_backend.overhypotheses.learner import learn
from blicketlab.model_backend.overhypotheses.problem import (
    Candidate,
    OverhypothesisParameters,
    Problem,
)


def quiet(done, total):
    pass


class Grid:
    """The model integrated directly, on a grid over log α and β, for two or three values."""

    def __init__(self, counts, alpha_mean=1.0, points=40):
        counts = np.array(counts)
        share, weight = roots_legendre(points)
        share, weight = (share + 1) / 2, weight / 2
        if counts.shape[1] == 3:
            first, second = share.repeat(points), np.tile(share, points)
            beta = np.stack([first, (1 - first) * second, (1 - first) * (1 - second)], axis=1)
            weight = 2 * (1 - first) * np.outer(weight, weight).ravel()
        else:
            beta = np.stack([share, 1 - share], axis=1)
        step = 0.1
        alpha = alpha_mean * np.exp(np.arange(-25, 6, step))[:, None]
        logs = np.log(step * weight * alpha / alpha_mean) - alpha / alpha_mean
        scaled = alpha[..., None] * beta
        for row in counts:
            logs += (gammaln(scaled + row) - gammaln(scaled)).sum(axis=2)
            logs += gammaln(alpha) - gammaln(alpha + row.sum())
        self.log_evidence = logsumexp(logs)
        chance = np.exp(logs - self.log_evidence)
        self.alpha, self.beta = (chance * alpha).sum(), chance.sum(axis=0) @ beta
        self.beta_square = chance.sum(axis=0) @ beta**2
        self.log_alpha = (chance * np.log(alpha)).sum()
        self.theta = np.array(
            [np.einsum("ab,abk", chance / (alpha + row.sum()), scaled + row) for row in counts]
        )


def partitions(items):
    if not items:
        yield []
        return
    for rest in partitions(items[1:]):
        yield [(items[0],), *rest]
        for at, block in enumerate(rest):
            yield [*rest[:at], (items[0], *block), *rest[at + 1 :]]


rows = st.lists(st.tuples(st.integers(0, 6), st.integers(0, 6)), min_size=1, max_size=5)


@given(rows, st.sampled_from([0.05, 1.0, 30.0]))
def test_one_kind_agrees_with_direct_integration(counts, alpha_mean):
    problem = Problem([np.array(counts)], [2], OverhypothesisParameters(alpha_mean))
    means, grid = learn(problem).means, Grid(counts, alpha_mean)
    evidence = log_evidence(problem.dimensions[0], np.arange(len(counts)))
    assert evidence == pytest.approx(grid.log_evidence, abs=1e-7)
    assert means.alpha[0, 0] == pytest.approx(grid.alpha, rel=1e-6)
    assert means.beta[0, :2] == pytest.approx(grid.beta, abs=1e-7)
    assert means.theta[:, :2] == pytest.approx(grid.theta, abs=1e-7)


def test_an_unseen_value_keeps_its_share():
    means = learn(Problem([np.array([[4, 1], [0, 3], [1, 0]])], [3])).means
    grid = Grid([[4, 1, 0], [0, 3, 0], [1, 0, 0]], points=12)
    assert means.theta == pytest.approx(grid.theta, abs=1e-8)
    assert means.beta[0] == pytest.approx(grid.beta, abs=1e-8)


def test_large_counts_neither_overflow_nor_lose_precision():
    counts = [[900, 2100], [1000, 2000], [2950, 50], [1, 0]]
    means, grid = learn(Problem([np.array(counts)], [2])).means, Grid(counts, points=80)
    assert means.theta[:, :2] == pytest.approx(grid.theta, abs=1e-7)


def test_the_curves_are_the_posterior_densities():
    counts = [[4, 1, 0], [0, 3, 2], [1, 0, 0], [3, 3, 1]]
    posterior, grid = learn(Problem([np.array(counts)], [3])), Grid(counts, points=16)
    points, density = posterior.log_alpha_curve(0)
    density = density * (points[1] - points[0])
    assert (density.sum(), density @ points) == pytest.approx((1, grid.log_alpha), abs=1e-3)
    for value in range(3):
        points, density = posterior.beta_curve(0, value)
        assert density.mean() == pytest.approx(1, abs=1e-4)
        assert (density * points**2).mean() == pytest.approx(grid.beta_square[value], abs=1e-4)


@pytest.mark.parametrize(
    ("seen", "skin", "obesity"), [(1, 0.9871, 0.3939), (3, 0.9956, 0.5482), (20, 0.9994, 0.8920)]
)
def test_barratos(seen, skin, obesity):
    colours = [[20, 0]] * 10 + [[0, 20]] * 10 + [[seen, 0]]
    weights = [[obese, 20 - obese] for obese in (2, 4, 6, 8)] * 5 + [[seen, 0]]
    problem = Problem([np.array(colours), np.array(weights)], [2, 2])
    assert learn(problem).means.theta[-1, [0, 3]] == pytest.approx([skin, obesity], abs=6e-5)
    assert problem.fixed_prior()[-1, [0, 3]] == pytest.approx((seen + 0.5) / (seen + 1))


KINDS = Problem(
    [
        np.array([[3, 0], [0, 4], [2, 2], [1, 2], [1, 0]]),
        np.array([[3, 0], [3, 1], [0, 4], [0, 0], [0, 1]]),
    ],
    [2, 2],
    OverhypothesisParameters(concentration=1.5),
    [Candidate(4, {0: 0, 1: 1}), Candidate(3, {1: 0})],
)


def test_kinds_agree_with_listing_every_partition():
    @cache
    def grids(block):
        return [Grid(counts[list(block)], points=12) for counts in KINDS.counts]

    listed = list(partitions(range(5)))
    logs = [
        sum(
            math.log(1.5) + math.lgamma(len(block)) + sum(g.log_evidence for g in grids(block))
            for block in blocks
        )
        for blocks in listed
    ]
    chances = np.exp(logs - logsumexp(logs))
    same, theta, new = np.zeros((5, 5)), np.zeros((5, 4)), np.full(4, 0.5 * 1.5 / 6.5)
    both = 0.0
    for blocks, chance in zip(listed, chances, strict=True):
        for block in blocks:
            same[np.ix_(block, block)] += chance
            own = np.hstack([grid.theta for grid in grids(block)])
            theta[list(block)] += chance * own
            new += chance * len(block) / 6.5 * np.hstack([grid.beta for grid in grids(block)])
            both += chance * own[-1, 0] * own[-1, 3] * (4 in block)

    posterior = learn(KINDS, with_kinds=True)
    assert posterior.kinds.error is None
    assert posterior.kinds.same_kind == pytest.approx(same, abs=1e-6)
    assert posterior.means.theta[:, [0, 1, 3, 4]] == pytest.approx(theta, abs=2e-6)
    assert posterior.new_category()[[0, 1, 3, 4]] == pytest.approx(new, abs=2e-6)
    assert np.exp(posterior.means.log_chances) == pytest.approx([both, theta[3, 2]], abs=2e-6)
    assert sorted(posterior.partition) == sorted(listed[chances.argmax()])
    assert posterior.kinds.probability == pytest.approx(chances.max())


def test_the_sampler_agrees_with_the_exact_sum():
    problem = Problem(KINDS.counts, [4, 3], KINDS.parameters, [Candidate(4, {0: -1, 1: 1})])
    exact, sampled = kinds.exact_kinds(problem, quiet), kinds.sampled_kinds(problem, 0, quiet)
    assert sampled.error < kinds.TARGET_ERROR
    assert sampled.same_kind == pytest.approx(exact.same_kind, abs=0.03)
    assert sampled.means.theta == pytest.approx(exact.means.theta, abs=0.01)
    assert sampled.means.alpha == pytest.approx(exact.means.alpha, rel=0.08)
    assert sampled.means.log_chances == pytest.approx(exact.means.log_chances, abs=0.08)
    assert sampled.best == exact.best


def test_many_categories_are_sampled_and_their_kinds_found():
    alike, mixed = np.eye(3, dtype=int)[np.arange(15) % 3] * 9, np.full((15, 3), 3)
    problem = Problem([np.vstack([alike, mixed]), np.vstack([mixed, alike])], [3, 3])
    posterior = learn(problem, with_kinds=True, seed=1)
    assert posterior.kinds.error < kinds.TARGET_ERROR
    assert posterior.partition == (tuple(range(15)), tuple(range(15, 30)))
    assert np.array_equal(learn(problem, True, seed=1).means.theta, posterior.means.theta)


def test_too_many_categories_for_kinds_are_refused():
    with pytest.raises(InputError, match="at most 300 categories"):
        learn(Problem([np.ones((301, 2), int)], [2]), with_kinds=True)
