"""The unstructured form: any number of links is as likely, and so is any set of that number."""

import math
from functools import cache

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]


@cache
def system_prior(size: int) -> Floats:
    """P(system | unstructured) for any one system with 0, 1, 2... links."""
    pairs = size * (size - 1)
    return np.array([1 / ((pairs + 1) * math.comb(pairs, links)) for links in range(pairs + 1)])


def sum_over_systems(log_weights: Floats) -> tuple[Floats, Floats]:
    """Sum a product of weights over all systems of L links, for every L.

    `log_weights` (pairs, pairs + 1) is each pair's weight in a system of L links. The sum is the
    elementary symmetric polynomial e_L of column L. Returns log e_L, and (pairs, pairs + 1) the
    share of it that comes from systems with each pair.
    """
    pairs = len(log_weights)
    lengths = np.arange(pairs + 1)
    # partial[p, j, L] is log e_j of the first p pairs' weights.
    partial = np.full((pairs + 1, pairs + 1, pairs + 1), -np.inf)
    partial[:, 0] = 0
    for p, weights in enumerate(log_weights):
        partial[p + 1, 1 : p + 2] = np.logaddexp(
            partial[p, 1 : p + 2], partial[p, : p + 1] + weights
        )
    # Going back, `wanted[j, L]` is the chance that j links lie among the pairs not yet decided.
    wanted = np.eye(pairs + 1)
    shares = np.empty_like(log_weights)
    for p in reversed(range(pairs)):
        odds = np.exp(log_weights[p] + partial[p, : p + 1] - partial[p + 1, 1 : p + 2])
        taken = wanted[1 : p + 2] * odds
        wanted[1 : p + 2] -= taken
        wanted[: p + 1] += taken
        shares[p] = taken.sum(axis=0)
    return partial[pairs, lengths, lengths], shares
