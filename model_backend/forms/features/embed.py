"""Lay clusters out on a grid or cylinder, as a start for the search.

Moves that the likelihood can judge seldom untangle a lattice. So first find which clusters depend
directly on which, then anneal their places by a far cheaper cost: dependence times distance.
"""

import math

import numpy as np

from blicketlab.model_backend.forms.features.draft import pick
from blicketlab.model_backend.forms.features.linear import Floats, Ints, entry

_PARTNERS = 8  # dependences kept per cluster


def dependence(moments: Floats) -> Floats:
    """(k, k) partial correlations under the best-fitting graph with every link allowed."""
    k = len(moments)
    squares = squared_distances(moments)
    squares += 1e-3 * squares.mean() + 1e-12
    weights = (1.0 - np.eye(k)) / (k * squares)
    leak = np.eye(k) / (k * max(moments.mean(), 0.05 * moments.diagonal().mean()))
    for _ in range(60):  # multiplicative ascent: a link grows while its ends are too far apart
        precision = np.diag(weights.sum(axis=1)) - weights + leak
        covariance = np.linalg.inv(precision)
        weights *= squared_distances(covariance) / squares
        leak *= np.trace(covariance) / np.trace(moments)
    scale = np.sqrt(precision.diagonal())
    return weights / np.outer(scale, scale)


def squared_distances(moments: Floats) -> Floats:
    own = moments.diagonal()
    return np.maximum(own[:, None] + own - 2.0 * moments, 0.0)


def embed(
    affinity: Floats, rows: int, columns: int, wraps: bool, steps: int, rng: np.random.Generator
) -> Ints:
    """A cell, counted row by row, for each cluster; no two share one."""
    row, column = np.divmod(np.arange(rows * columns), columns)
    across = np.abs(column[:, None] - column)
    if wraps:
        across = np.minimum(across, columns - across)
    apart = np.abs(row[:, None] - row) + across
    partners = np.argsort(-affinity, axis=1)[:, :_PARTNERS]
    listed = np.zeros(affinity.shape, dtype=bool)
    np.put_along_axis(listed, partners, True, axis=1)
    weights = np.take_along_axis(affinity * (listed & listed.T), partners, axis=1)
    weights /= weights.sum(axis=1).mean() or 1.0
    return _place(
        np.ascontiguousarray(partners),
        np.ascontiguousarray(weights),
        apart.astype(float),
        np.ascontiguousarray(np.argsort(apart, axis=1, kind="stable")[:, :5]),
        rng.permutation(rows * columns),
        steps,
        rng,
    )


@entry
def _place(
    partners: Ints,
    weights: Floats,
    apart: Floats,
    beside: Ints,
    cell: Ints,
    steps: int,
    rng: np.random.Generator,
) -> Ints:
    """Anneal `cell` by swaps. Its items past the clusters stand for the empty cells."""
    clusters, width = partners.shape
    tenant = cell.copy()
    for item in range(len(cell)):
        tenant[cell[item]] = item
    temperature = 0.12 * math.sqrt(clusters)
    cooling = (0.04 / temperature) ** (1.0 / steps)
    for _ in range(steps):
        temperature *= cooling
        a = pick(rng, clusters)
        friend = partners[a, pick(rng, min(width, 4))]
        there, here = beside[cell[friend], pick(rng, beside.shape[1])], cell[a]
        b = tenant[there]
        rise = 0.0
        for mover, other, sign in ((a, b, 1.0), (b, a, -1.0)):
            for p in range(width if mover < clusters else 0):
                if partners[mover, p] != other:
                    at = cell[partners[mover, p]]
                    rise += sign * weights[mover, p] * (apart[there, at] - apart[here, at])
        if rise <= 0.0 or rng.random() < math.exp(-rise / temperature):
            cell[a], cell[b], tenant[there], tenant[here] = there, here, a, b
    return cell[:clusters]
