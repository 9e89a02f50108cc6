"""The score by the book: one dense inverse per block, and a Hessian by finite differences.

It shares no code with the package.
"""

import numpy as np
from scipy.optimize import minimize

MEAN = 0.4


def feature_blocks(values):
    """(observed entities, number of features, moments) for each pattern of missing cells."""
    centred, groups = values - np.nanmean(values), {}
    for column in centred.T:
        seen = np.flatnonzero(~np.isnan(column))
        groups.setdefault(tuple(seen), []).append(column[seen])
    blocks = [
        (list(seen), len(columns), np.array(columns).T @ np.array(columns) / len(columns))
        for seen, columns in groups.items()
    ]
    largest, runner_up = [*sorted(blocks, key=lambda block: -block[1]), ((), 0)][:2]
    assert largest[1] > runner_up[1]
    scale = largest[2].max()
    return [(seen, count, moments / scale) for seen, count, moments in blocks]


def similarity_blocks(matrix, features=1000):
    spectrum, axes = np.linalg.eigh(matrix)
    return [(list(range(len(matrix))), features, axes @ np.diag(spectrum.clip(0)) @ axes.T)]


def log_joint(x, structure, blocks):
    """h and its gradient at x = log(1/sigma, the entities' lengths, the links' lengths)."""
    n = len(structure.assignment)
    edges = [(i, n + cluster) for i, cluster in enumerate(structure.assignment)]
    edges += [(n + a, n + b) for a, b in structure.edges]
    unit = np.eye(n + structure.cluster_count)
    terms = [np.exp(2 * x[0]) * unit[:n].T @ unit[:n]]
    for (a, b), log_length in zip(edges, x[1:], strict=True):
        terms.append(np.exp(-log_length) * np.outer(unit[a] - unit[b], unit[a] - unit[b]))
    covariance = np.linalg.inv(sum(terms))
    ratios = np.exp(x) / MEAN
    total, slope = (np.log(ratios) - ratios).sum(), np.zeros_like(covariance)
    for seen, count, moments in blocks:
        part = covariance[np.ix_(seen, seen)]
        inverse = np.linalg.inv(part)
        total -= count / 2 * (np.linalg.slogdet(2 * np.pi * part)[1] + (inverse * moments).sum())
        slope[np.ix_(seen, seen)] += count / 2 * (inverse - inverse @ moments @ inverse)
    by_term = np.einsum("ij,eij->e", covariance @ slope @ covariance, np.array(terms))
    return total, by_term * np.array([2.0] + [-1.0] * len(edges)) + 1 - ratios


def evidence(structure, blocks):
    """log P(D|S) by Laplace's approximation."""

    def loss(x):
        value, gradient = log_joint(x, structure, blocks)
        return -value, -gradient

    size = 1 + len(structure.assignment) + len(structure.edges)
    starts = np.random.default_rng(0).normal(-1.5, 0.7, (4, size))
    peaks = [minimize(loss, start, jac=True, bounds=[(-12, 4)] * size) for start in starts]
    x = min(peaks, key=lambda peak: peak.fun).x
    for _ in range(4):
        hessian = np.array([loss(x + h)[1] - loss(x - h)[1] for h in 1e-4 * np.eye(size)]) / 2e-4
        x = x - np.linalg.solve(hessian, loss(x)[1])
    assert np.abs(loss(x)[1]).max() < 1e-5
    return -loss(x)[0] + (size * np.log(2 * np.pi) - np.linalg.slogdet(hessian)[1]) / 2
