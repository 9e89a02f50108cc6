"""Ontological kinds (figure 4-1b): the average over all partitions of the categories."""

import math
import os
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import NamedTuple

import numpy as np

from blicketlab.model_backend.overhypotheses import sampler
from blicketlab.model_backend.overhypotheses.dimension import Ints, belief, log_evidence
from blicketlab.model_backend.overhypotheses.polynomials import Floats
from blicketlab.model_backend.overhypotheses.problem import Averages, Means, Problem
from blicketlab.model_backend.partitions import (
    Partition,
    PartitionPosterior,
    crp_log_weights,
    members,
)

Progress = Callable[[int, int], None]

TARGET_ERROR = 0.01
_MOST_EXACT = 15
_EXACT_WORK = 6e8  # some seconds
_LEFT_OUT = 1e-6  # the total chance of the blocks that predictions skip
_CHAINS = 8
_FIRST_SWEEPS = 50
_MOST_SWEEPS = 3_200
_SAMPLER_WORK = 8e8  # per chain: no round starts that would end after some 20 s of CPU
_SHORTLIST = 10


class Kinds(NamedTuple):
    """`error` is the largest Monte Carlo standard error of a probability, or None if exact."""

    means: Means
    same_kind: Floats
    best: Partition
    probability: float
    error: float | None


def can_be_exact(problem: Problem) -> bool:
    """Whether scoring every subset of the categories takes no more than some seconds."""
    per_subset = sum(700 + float(counts.sum()) ** 1.5 for counts in problem.counts)
    return problem.categories <= min(_MOST_EXACT, max(3, math.log2(_EXACT_WORK / per_subset)))


def one_kind(problem: Problem, block: Ints) -> tuple[Floats, Floats, Floats]:
    """The exact means of α, β and the members' θ, given that these categories are a kind."""
    alpha, beta, theta = zip(*(belief(one, block) for one in problem.dimensions), strict=True)
    return np.array(alpha), np.concatenate(beta), np.concatenate(theta, axis=1)


def exact_kinds(problem: Problem, progress: Progress) -> Kinds:
    blocks = [np.array(members(mask), np.int64) for mask in range(1 << problem.categories)]
    log_weights = crp_log_weights(problem.categories, problem.parameters.concentration)
    log_weights[1:] += [_block_evidence(problem, block) for block in blocks[1:]]
    partitions = PartitionPosterior(log_weights)
    chances = partitions.block_probabilities[:, 0]
    order = np.argsort(chances)
    needed = order[np.cumsum(chances[order]) > _LEFT_OUT]
    averages = Averages(problem)
    for done, mask in enumerate(needed):
        averages.add(blocks[mask], chances[mask], *one_kind(problem, blocks[mask]))
        progress(done + 1, len(needed))
    return Kinds(averages.means(), partitions.same_block(), *partitions.best(1)[0], None)


def sampled_kinds(problem: Problem, seed: int, progress: Progress) -> Kinds:
    """Run independent chains, longer and longer until they agree or the work allowed is done."""
    data = sampler.pack(problem)
    generators = np.random.default_rng(seed).spawn(_CHAINS)
    chains = [_Chain(problem, data, rng, apart=bool(n % 2)) for n, rng in enumerate(generators)]
    sweeps = _FIRST_SWEEPS
    chains[0].run(1)  # compiles on this thread, where Ctrl-C works
    _run_all(chains, sweeps, progress)
    while True:
        # All that came before is the burn-in of this round.
        sweeps *= 2
        _run_all(chains, sweeps, progress)
        means = [chain.averages.means() for chain in chains]
        together = [chain.together / sweeps for chain in chains]
        spread = (np.std(one, axis=0, ddof=1).max() for one in ([m.theta for m in means], together))
        error = float(max(spread) / math.sqrt(_CHAINS))
        work = 4 * sweeps * np.mean([sampler.work(data, chain.state) for chain in chains])
        if error < TARGET_ERROR or sweeps >= _MOST_SWEEPS or work > _SAMPLER_WORK:
            break
    alpha, beta, theta, log_chances = (np.array(field) for field in zip(*means, strict=True))
    log_chances = np.logaddexp.reduce(log_chances) - math.log(_CHAINS)
    pooled = Means(alpha.mean(axis=0), beta.mean(axis=0), theta.mean(axis=0), log_chances)
    visits = sum((chain.visits for chain in chains), Counter[bytes]())
    same_kind = np.mean(together, axis=0)
    best, count = _best_visited(problem, visits, same_kind)
    return Kinds(pooled, same_kind, best, count / visits.total(), error)


class _Chain:
    """One chain, and what it saw in its last run. It starts from one kind, or from many."""

    def __init__(
        self, problem: Problem, data: sampler.Data, rng: np.random.Generator, apart: bool
    ) -> None:
        self._problem, self._data, self._rng = problem, data, rng
        self.state = sampler.start(data, rng.permutation(problem.categories) % (12 if apart else 1))

    def run(self, sweeps: int) -> None:
        everyone = np.arange(self._problem.categories)
        self.averages = Averages(self._problem)
        self.together = np.zeros((len(everyone), len(everyone)))
        self.visits = Counter[bytes]()
        for _ in range(sweeps):
            slots, alpha, beta, theta = sampler.sweep(self._data, self.state, self._rng)
            self.averages.add(everyone, 1.0, alpha, beta, theta)
            same = slots[:, None] == slots
            self.together += same
            self.visits[same.argmax(axis=1).astype(np.uint16).tobytes()] += 1


def _run_all(chains: list[_Chain], sweeps: int, progress: Progress) -> None:
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        for done, _ in enumerate(pool.map(lambda chain: chain.run(sweeps), chains), start=1):
            progress(done, len(chains))


def _block_evidence(problem: Problem, block: Ints) -> float:
    return sum(log_evidence(dimension, block) for dimension in problem.dimensions)


def _best_visited(
    problem: Problem, visits: Counter[bytes], same_kind: Floats
) -> tuple[Partition, int]:
    """The best by exact score among the most visited and the most typical, and its visits."""

    def distance(key: bytes) -> float:
        firsts = np.frombuffer(key, np.uint16)
        return float(np.abs((firsts[:, None] == firsts) - same_kind).sum())

    def blocks(key: bytes) -> Partition:
        firsts = np.frombuffer(key, np.uint16)
        return tuple(tuple(np.flatnonzero(firsts == first).tolist()) for first in np.unique(firsts))

    @cache
    def score(block: tuple[int, ...]) -> float:
        prior = math.log(problem.parameters.concentration) + math.lgamma(len(block))
        return prior + _block_evidence(problem, np.array(block, np.int64))

    frequent = [key for key, _ in visits.most_common(100 * _SHORTLIST)]
    shortlist = frequent[:_SHORTLIST] + sorted(frequent, key=distance)[:_SHORTLIST]
    best = max(shortlist, key=lambda key: sum(map(score, blocks(key))))
    return blocks(best), visits[best]
