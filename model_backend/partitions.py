"""Exact sums over all partitions of a few items, by the 3ⁿ subset recursion.

A subset is a bit mask: item i is bit i. A partition's weight is the product of its blocks'.
"""

import heapq
import math
from collections.abc import Iterable
from functools import cached_property

import numpy as np

from blicketlab.model_backend.compiled import kernel

Partition = tuple[tuple[int, ...], ...]


def subset_sums(values: np.ndarray) -> np.ndarray:
    """The sum of `values` (items, ...) over each subset: (2ⁿ, ...)."""
    sums = np.zeros((1 << len(values), *values.shape[1:]), values.dtype)
    for item, value in enumerate(values):
        np.add(sums[: 1 << item], value, out=sums[1 << item : 2 << item])
    return sums


def crp_log_weights(items: int, concentration: float) -> np.ndarray:
    """Block weights (2ⁿ,) whose product over a partition is its CRP probability."""
    # The CRP's normaliser is shared out among the items.
    share = (math.lgamma(concentration + items) - math.lgamma(concentration)) / max(items, 1)
    by_size = [math.log(concentration) + math.lgamma(k) - k * share for k in range(1, items + 1)]
    return np.array([0.0, *by_size])[subset_sums(np.ones(items, np.int64))]


def members(mask: int) -> tuple[int, ...]:
    return tuple(item for item in range(mask.bit_length()) if mask >> item & 1)


def mask_of(items: Iterable[int]) -> int:
    return sum(1 << item for item in set(items))


class PartitionPosterior:
    """The distribution over partitions, given the weight of every possible block.

    `log_weights` is (2ⁿ,), prior included; -inf forbids a block. When all blocks depend on one
    shared variable, give (2ⁿ, nodes), with `log_node_weights` (nodes,) for its quadrature rule.
    """

    def __init__(self, log_weights: np.ndarray, log_node_weights: np.ndarray | None = None) -> None:
        by_node = log_weights.reshape(len(log_weights), -1)
        self._everything = len(by_node) - 1
        # A block's weight is exp(scale) times a factor of at most 1 for each node. The scales may
        # differ by thousands, so they stay logarithms.
        self._scale = by_node.max(axis=1)
        finite_scale = np.where(np.isfinite(self._scale), self._scale, 0.0)
        self._factors = np.ascontiguousarray(np.exp(by_node - finite_scale[:, None]))
        self._best_scale = _best_scales(self._scale)
        self._sums = self._over_partitions(maximum=False)

        log_nodes = np.zeros(1) if log_node_weights is None else log_node_weights
        with np.errstate(divide="ignore"):
            log_joint = log_nodes + np.log(self._sums[-1])
        log_sum = np.logaddexp.reduce(log_joint)
        self.log_evidence = float(log_sum + self._best_scale[-1])
        self.node_probabilities: np.ndarray = np.exp(log_joint - log_sum)
        self._node_weights = np.divide(
            self.node_probabilities,
            self._sums[-1],
            out=np.zeros_like(log_joint),
            where=self._sums[-1] > 1e-300,
        )

    def _over_partitions(self, maximum: bool) -> np.ndarray:
        """Only the whole set and the subsets without item 0 are filled in: a third of the work."""
        totals = np.zeros(self._factors.shape)
        totals[0] = 1.0
        subsets = np.arange(2, self._everything, 2)
        subsets = np.append(subsets, self._everything) if self._everything else subsets
        _combine(self._scale, self._best_scale, self._factors, maximum, subsets, totals)
        return totals

    @cached_property
    def block_probabilities(self) -> np.ndarray:
        """The joint probability (2ⁿ, nodes) of each node and of each subset being one block."""
        with_first = np.arange(1, self._everything, 2)
        _combine(self._scale, self._best_scale, self._factors, False, with_first, self._sums)
        scale = np.exp(self._scale + self._best_scale[::-1] - self._best_scale[-1])
        scale[0] = 0.0
        return scale[:, None] * self._factors * self._sums[::-1] * self._node_weights

    def same_block(self) -> np.ndarray:
        """The probability (n, n) that two items share a block."""
        contains = subset_sums(np.eye(self._everything.bit_length()))
        together = (contains.T * self.block_probabilities.sum(axis=1)) @ contains
        np.fill_diagonal(together, 1.0)
        return np.clip((together + together.T) / 2, 0.0, 1.0)

    def two_block_probabilities(self) -> np.ndarray:
        """By mask (2ⁿ,): the chance of {subset, the rest} among all partitions into two blocks.

        Each split appears twice. All are zero if there is no such partition.
        """
        with np.errstate(divide="ignore"):
            log_split = np.log((self._factors * self._factors[::-1]) @ self._node_weights)
        log_split += self._scale + self._scale[::-1]
        log_split[[0, -1]] = -np.inf
        if not np.isfinite(log_split.max()):
            return np.zeros_like(log_split)
        split = np.exp(log_split - log_split.max())
        return 2 * split / split.sum()

    def best(self, count: int) -> list[tuple[Partition, float]]:
        """The `count` most probable partitions and their probabilities, by branch and bound."""
        ceilings = self._over_partitions(maximum=True)
        masks = np.arange(self._everything + 1)
        found: list[tuple[float, tuple[int, ...]]] = []

        def extend(blocks: tuple[int, ...], left: int, weights: np.ndarray) -> None:
            if not left:
                heapq.heappush(found, (float(weights.sum()), blocks))
                if len(found) > count:
                    heapq.heappop(found)
                return
            options = masks[(masks & ~left == 0) & (masks & left & -left != 0)]
            rests = left ^ options
            scale = np.exp(self._scale[options] + self._best_scale[rests] - self._best_scale[left])
            extended = scale[:, None] * self._factors[options] * weights
            bounds = np.einsum("on,on->o", extended, ceilings[rests])
            for option in np.argsort(-bounds, kind="stable"):
                to_beat = found[0][0] * (1 + 1e-9) if len(found) == count else 0.0
                if not bounds[option] > to_beat:
                    break
                extend((*blocks, int(options[option])), int(rests[option]), extended[option])

        extend((), self._everything, self._node_weights)
        found.sort(key=lambda entry: (-entry[0], entry[1]))
        return [(tuple(map(members, blocks)), probability) for probability, blocks in found]


@kernel()
def _best_scales(scale: np.ndarray) -> np.ndarray:
    """For each subset, the greatest total scale of any partition of it."""
    best = np.zeros(len(scale))
    for subset in range(1, len(scale)):
        others = subset & (subset - 1)  # the block that we choose holds the lowest item
        top = scale[subset]
        rest = others
        while rest:
            top = max(top, scale[subset ^ rest] + best[rest])
            rest = (rest - 1) & others
        best[subset] = top
    return best


@kernel(fastmath={"contract", "reassoc"})
def _combine(
    scale: np.ndarray,
    best: np.ndarray,
    factors: np.ndarray,
    maximum: bool,
    subsets: np.ndarray,
    totals: np.ndarray,
) -> None:
    """Write for these subsets, by node, the sum (or maximum) over partitions, over exp(best)."""
    nodes = factors.shape[1]
    total = np.empty(nodes)
    for subset in subsets:
        for node in range(nodes):
            total[node] = 0.0
        others = subset & (subset - 1)
        rest = others
        while True:
            block = subset ^ rest
            gap = scale[block] + best[rest] - best[subset]
            if gap > -700.0:  # false for NaN too, which a subset with no partition gives
                weight = math.exp(gap)
                if maximum:
                    for node in range(nodes):
                        term = weight * factors[block, node] * totals[rest, node]
                        total[node] = max(total[node], term)
                else:
                    for node in range(nodes):
                        total[node] += weight * factors[block, node] * totals[rest, node]
            if not rest:
                break
            rest = (rest - 1) & others
        for node in range(nodes):
            totals[subset, node] = total[node]
