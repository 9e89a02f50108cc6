"""One independent search for one form: choose a start, then anneal."""

import math
from collections.abc import Generator, Sequence

import numpy as np

from blicketlab.model_backend.forms.features import starts
from blicketlab.model_backend.forms.features.anneal import Terrain, Walker, refit_work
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
from blicketlab.model_backend.forms.features.newton import Goal
from blicketlab.model_backend.forms.features.survey import Survey
from blicketlab.model_backend.forms.features.walks import Steps, walk
from blicketlab.model_backend.forms.features.whole import fit_lengths
from blicketlab.model_backend.forms.structure import Structure

# Shares of a restart's work that go to choosing its start.
_CLASSICAL_SHARE = 0.1
_LATTICE_SHARE = 0.35
# No one value suits all data, so each is drawn from a range.
_HEATS = (1.5, 7.5)
_JITTERS = (0.04, 0.24)
_MOST_EMPTY = 0.7  # cells of a starting lattice, per cluster
_PLACEMENT_STEPS = 1000  # of `embed`, per cluster
_PLACEMENT_WORK = 0.04  # of one step


def restart(survey: Survey, shape: int, work: float, flat: bool, rng: np.random.Generator) -> Steps:
    """Search from scratch. If `flat`, a grid or cylinder starts as a single row."""
    terrain = survey.terrain(shape, survey.complete)
    if shape in (GRID, CYLINDER) and not flat:
        share, start = _LATTICE_SHARE, _lattice_start
    else:
        share, start = _CLASSICAL_SHARE, _classical_start
    walker = yield from start(survey, terrain, share * work, rng)
    work *= 1.0 - share
    heat = _log_uniform(*_HEATS, rng)
    if survey.complete is not survey.data.sample:
        work /= 2
        walker = yield from walk(terrain, walker, work, heat, rng)
        terrain = survey.terrain(shape, survey.data.sample)
    return (yield from walk(terrain, walker, work, heat, rng))


def borrow(
    survey: Survey, shape: int, structures: Sequence[Structure]
) -> Generator[float, None, Walker | None]:
    """The best that the structures of other forms give when recast in this one."""
    terrain, best = survey.terrain(shape, survey.data.sample), None
    for structure in structures:
        for draft in starts.recast(shape, structure, survey.distances, terrain.vertices):
            if len(edges_of(shape, draft)) <= terrain.most_edges:
                best, spent = _challenge(survey, terrain, best, draft)
                yield spent
    return best


def _log_uniform(low: float, high: float, rng: np.random.Generator) -> float:
    return low * (high / low) ** rng.random()


def _most_clusters(terrain: Terrain) -> int:
    n = len(terrain.neighbours)
    return min(n, math.isqrt(2 * (terrain.most_edges - n))) if terrain.shape == CONNECTED else n


def _challenge(
    survey: Survey, terrain: Terrain, best: Walker | None, draft: Draft
) -> tuple[Walker, float]:
    """Roughly fit a draft. Returns the better of it and `best`, and the work that this took."""
    edges = edges_of(terrain.shape, draft)
    cost = terrain.cluster_cost * size_of(terrain.shape, draft)
    goal = Goal(0.5, 15, float(best.score + cost) if best else -np.inf, False)
    fit = fit_lengths(terrain.sample, edges, survey.data.first_lengths(len(edges)), goal)
    if best is None or fit.evidence - cost > best.score:
        best = Walker(draft, fit.lengths, fit.evidence - cost)
    return best, 150.0 + fit.evaluations * refit_work(len(fit.field.prior), len(edges))


def _classical_start(
    survey: Survey, terrain: Terrain, work: float, rng: np.random.Generator
) -> Steps:
    """The best of many clusterings of jittered distances, each joined up in the form."""
    best: Walker | None = None
    sizes = np.unique(np.geomspace(2, _most_clusters(terrain), 9).round().astype(int)).tolist()
    while best is None or work > 0:
        distances = starts.jittered(survey.distances, _log_uniform(*_JITTERS, rng), rng)
        tree, declines = starts.dendrogram(distances), 0
        for size in sizes:
            draft = starts.skeleton(
                terrain.shape, starts.cut(tree, size), distances, terrain.vertices
            )
            best, spent = _challenge(survey, terrain, best, draft)
            work -= spent
            yield spent
            declines = 0 if best.draft is draft else declines + 1
            if declines == 2:
                break
        assert best
        nearby = len(np.unique(best.draft.home)) * _log_uniform(0.75, 1.3, rng)
        sizes = [min(max(round(nearby), 2), _most_clusters(terrain))]
    return best


def _lattice_start(
    survey: Survey, terrain: Terrain, work: float, rng: np.random.Generator
) -> Steps:
    """The best of many lattices on the clusters of a hierarchy."""
    branching = survey.terrain(HIERARCHY, survey.complete)
    guide = yield from _classical_start(survey, branching, 0.0, rng)
    guide = yield from walk(branching, guide, 0.3 * work, 0.0, rng)
    work *= 0.7
    labels = np.unique(guide.draft.home, return_inverse=True)[1]
    clusters, n = int(labels.max()) + 1, len(labels)
    if clusters < 3:
        return (yield from _classical_start(survey, terrain, work, rng))
    moments = starts.averaged(survey.complete.gaps.moments, labels, 1.0 / guide.lengths[:n])
    affinity, wraps = dependence(moments), terrain.shape == CYLINDER
    best: Walker | None = None
    tries = 0
    while best is None or work > 0:
        if best and tries > 3 and rng.random() < 0.5:
            rows, columns = _similar_shape(clusters, best.draft.layout.shape, rng)
        else:
            rows, columns = _random_shape(clusters, wraps, rng)
        if n + rows * columns > terrain.vertices:
            continue
        steps = _PLACEMENT_STEPS * clusters
        cells = embed(affinity, rows, columns, wraps, steps, rng)
        draft = starts.on_lattice(labels, cells, rows, columns)
        best, spent = _challenge(survey, terrain, best, draft)
        spent += _PLACEMENT_WORK * steps
        work, tries = work - spent, tries + 1
        yield spent
    return best


def _random_shape(clusters: int, wraps: bool, rng: np.random.Generator) -> tuple[int, int]:
    cells = clusters * (1.0 + _MOST_EMPTY * rng.random() ** 2)
    short = int(rng.integers(2, max(2, round(math.sqrt(cells))) + 1))
    long = max(round(cells / short), math.ceil(clusters / short))
    return (long, short) if wraps and rng.random() < 0.5 else (short, long)


def _similar_shape(
    clusters: int, shape: tuple[int, ...], rng: np.random.Generator
) -> tuple[int, int]:
    rows, columns = (max(2, side + int(rng.integers(-1, 2))) for side in shape)
    return rows, max(columns, math.ceil(clusters / rows))
