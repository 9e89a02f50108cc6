"""One independent search for one form: choose a start, then anneal.

The search is a generator that yields the work it has done since it last yielded, so that its
caller can stop between short pieces.
"""

import math
from collections.abc import Generator, Iterator
from dataclasses import dataclass

import numpy as np

from blicketlab.model_backend.forms.features import starts
from blicketlab.model_backend.forms.features.anneal import (
    Schedule,
    Terrain,
    Walker,
    anneal,
    refit_work,
)
from blicketlab.model_backend.forms.features.data import FeatureData
from blicketlab.model_backend.forms.features.draft import (
    CONNECTED,
    CYLINDER,
    GRID,
    HIERARCHY,
    Draft,
    edges_of,
    size_of,
)
from blicketlab.model_backend.forms.features.embed import dependence, embed
from blicketlab.model_backend.forms.features.gaps import expected_moments, no_gaps
from blicketlab.model_backend.forms.features.linear import Floats
from blicketlab.model_backend.forms.features.newton import Goal
from blicketlab.model_backend.forms.features.whole import Sample, fit_lengths
from blicketlab.model_backend.forms.prior import CLUSTER_COST

Steps = Generator[float, None, Walker]

_PIECE = 1e6  # the most work between two yields
P = dict(T=1.0, share=0.3, slack=1.0, embed=0.35, steps=1500, Tend=0.3, R=4, fin=0.2)
STATS = np.zeros(8)


@dataclass(frozen=True)
class Survey:
    """What is worked out once from the data, for every form."""

    data: FeatureData
    complete: Sample  # stands in for data with missing cells, favouring no structure
    distances: Floats

    @classmethod
    def of(cls, data: FeatureData) -> "Survey":
        complete = _completed(data.sample) if len(data.sample.gaps.counts) else data.sample
        distances = starts.cluster_distances(complete.gaps.moments, complete.features)
        return cls(data, complete, distances)

    def terrain(self, shape: int, sample: Sample) -> Terrain:
        n, gaps = len(self.distances), sample.gaps
        order = np.argsort(self.distances - np.diag(np.full(n, np.inf)), axis=1, kind="stable")
        missing, rows = np.diff(gaps.missing_starts), np.diff(gaps.row_starts)
        gap_work = (0.3 + 3e-4 * missing * (missing**2 + 2 * n * rows)).sum()
        exact_work = (2.0 + 2e-4 * (10 + missing + rows) * (2 * n) ** 2).sum()
        exact = bool(exact_work < 1000)
        return Terrain(
            shape=shape,
            sample=sample,
            no_gaps=self.complete.gaps,
            neighbours=np.ascontiguousarray(order[:, 1:]),
            vertices=n + (2 * n + min(2 * n, 100) if shape in (GRID, CYLINDER) else 2 * n + 2),
            most_edges=3 * n + 400,
            cluster_cost=CLUSTER_COST,
            gap_work=float(gap_work + exact * exact_work / 2),
            exact=exact,
        )


def _completed(sample: Sample) -> Sample:
    """Fill the gaps by EM for an unconstrained covariance, shrunk a little towards its diagonal."""
    gaps, n = sample.gaps, len(sample.barrier)
    absent = gaps.counts @ np.diff(gaps.missing_starts) / (n * sample.features)
    moments, shrinkage = gaps.moments.copy(), 0.002 + 0.1 * n / sample.features
    for _ in range(20):
        ridge = shrinkage * (moments.diagonal() + moments.diagonal().mean()) / 2
        precision = np.ascontiguousarray(np.linalg.inv(moments + np.diag(ridge)))
        expected_moments(gaps, precision, sample.features, moments)
    return Sample(sample.features * (1.0 - absent), sample.barrier, no_gaps(moments))


def restart(survey: Survey, shape: int, work: float, rng: np.random.Generator) -> Steps:
    """Search from scratch."""
    terrain = survey.terrain(shape, survey.complete)
    if shape in (GRID, CYLINDER):
        walker = yield from _lattice_start(survey, terrain, P["embed"] * work, rng)
        work *= 1 - P["embed"]
    else:
        walker = yield from _classical_start(survey, terrain, rng)
    if survey.complete is not survey.data.sample:
        work /= 2
        walker = yield from walk(terrain, walker, work, 1.0, rng)
        terrain = survey.terrain(shape, survey.data.sample)
    return (yield from walk(terrain, walker, work, 1.0, rng))


def walk(
    terrain: Terrain, walker: Walker, work: float, heat: float, rng: np.random.Generator
) -> Steps:
    """Anneal, and return the best structure met."""
    features = terrain.sample.features
    hottest = max(P["T"] * heat * (features / 100) ** P.get("Tp", 0.7), P["Tend"])
    slack = (
        P["slack"] * (1.0 + 0.01 * features) * (10.0 if len(terrain.sample.gaps.counts) else 1.0)
    )
    pieces = math.ceil(work / _PIECE)
    temperatures = np.geomspace(hottest, P["Tend"], pieces + 1).tolist()
    best = walker._replace(score=-np.inf)
    for piece in range(pieces):
        schedule = Schedule(work / pieces, *temperatures[piece : piece + 2], P["share"], slack)
        walker, found, stats = anneal(terrain, walker, schedule, rng)
        STATS[:] += stats
        best = found if found.score >= best.score else best
        yield work / pieces
    return best


def appraise(survey: Survey, terrain: Terrain, draft: Draft, rival: float = -np.inf) -> Steps:
    """Roughly fit a new draft, giving up if it cannot reach the rival score."""
    edges = edges_of(terrain.shape, draft)
    cost = terrain.cluster_cost * size_of(terrain.shape, draft)
    lengths = survey.data.first_lengths(len(edges))
    fit = fit_lengths(terrain.sample, edges, lengths, Goal(0.5, 15, float(rival + cost), False))
    yield 100.0 + fit.evaluations * refit_work(len(fit.field.prior), len(edges))
    return Walker(draft, fit.lengths, fit.evidence - cost)


def _classical_start(survey: Survey, terrain: Terrain, rng: np.random.Generator) -> Steps:
    """The best of ever finer clusterings, each joined up in the form."""
    distances = starts.jittered(survey.distances, 0.1, rng)
    tree, n = starts.dendrogram(distances), len(distances)
    best, declines = None, 0
    most = min(n, math.isqrt(2 * (terrain.most_edges - n))) if terrain.shape == CONNECTED else n
    for clusters in np.unique(np.geomspace(2, most, 9).round().astype(int)):
        draft = starts.skeleton(
            terrain.shape, starts.cut(tree, clusters), distances, terrain.vertices
        )
        walker = yield from appraise(survey, terrain, draft)
        if best is None or walker.score > best.score:
            best, declines = walker, 0
        elif (declines := declines + 1) == 2:
            break
    assert best
    return best


def _lattice_start(
    survey: Survey, terrain: Terrain, work: float, rng: np.random.Generator
) -> Steps:
    """The best of a single row and of many lattices on the clusters of a hierarchy."""
    best = yield from _classical_start(survey, terrain, rng)
    branching = survey.terrain(HIERARCHY, survey.complete)
    guide = yield from _classical_start(survey, branching, rng)
    guide = yield from walk(branching, guide, 0.3 * work, 0.0, rng)
    labels = np.unique(guide.draft.home, return_inverse=True)[1]
    clusters, n = labels.max() + 1, len(labels)
    if clusters < 3:
        return best
    moments = starts.averaged(survey.complete.gaps.moments, labels, 1.0 / guide.lengths[:n])
    affinity = dependence(moments)
    spent = 0.3 * work
    for rows, columns in _shapes(clusters, terrain, rng):
        if spent > work:
            break
        steps = int(P["steps"] * clusters)
        cells = embed(affinity, rows, columns, terrain.shape == CYLINDER, steps, rng)
        spent += 0.05 * steps
        yield 0.05 * steps
        draft = starts.on_lattice(labels, cells, rows, columns)
        steps_ = appraise(survey, terrain, draft, best.score)
        done = next(steps_)
        spent += done
        yield done
        try:
            next(steps_)
        except StopIteration as stop:
            walker = stop.value
        best = walker if walker.score > best.score else best
    return best


def _shapes(clusters: int, terrain: Terrain, rng: np.random.Generator) -> Iterator[tuple[int, int]]:
    while True:
        cells = clusters * (1.0 + 0.5 * rng.random() ** 2)
        short = int(rng.integers(2, max(2, round(math.sqrt(cells))) + 1))
        long = math.ceil(cells / short - 0.5)
        long += short * long < clusters
        yield (long, short) if terrain.shape == CYLINDER and rng.random() < 0.5 else (short, long)
