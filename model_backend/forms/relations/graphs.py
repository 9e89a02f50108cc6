"""The best graph on given clusters, from what each link would gain: a tour, an order or a tree.

The tour and the order are improved in place, and return roughly how many steps they took.
"""

import numpy as np

from blicketlab.model_backend.compiled import kernel
from blicketlab.model_backend.forms.relations.evidence import Floats, Ints, lean_kernel

ROOT = -1  # the parent of a cluster that has none
_ROUNDING = 1e-12  # of the largest gain: a smaller improvement could be undone for ever


@lean_kernel
def _least_improvement(gains: Floats) -> float:
    largest = 1.0
    for a in range(len(gains)):
        for b in range(len(gains)):
            largest = max(largest, abs(gains[a, b]))
    return _ROUNDING * len(gains) * largest


@lean_kernel
def _reverse(sequence: Ints, first: int, last: int) -> None:
    while first < last:
        sequence[first], sequence[last] = sequence[last], sequence[first]
        first, last = first + 1, last - 1


@lean_kernel
def _exchange(sequence: Ints, first: int, middle: int, last: int) -> None:
    """Swap the stretch from `first` to `middle` with the one that follows it, up to `last`."""
    _reverse(sequence, first, middle)
    _reverse(sequence, middle + 1, last)
    _reverse(sequence, first, last)


@lean_kernel
def improve_tour(gains: Floats, tour: Ints) -> int:
    """Reverse stretches of a closed tour and exchange them, until neither gains."""
    last, least = len(tour) - 1, _least_improvement(gains)
    steps = unchanged = 0
    while unchanged <= last and last > 1:
        start, second = tour[0], tour[1]
        best, cut, end, turned = least, 0, 0, 0.0
        for middle in range(1, last + 1):
            inner, outer = tour[middle], tour[middle + 1 if middle < last else 0]
            opened = -gains[start, second] - gains[inner, outer]
            gain = opened + turned + gains[start, inner] + gains[second, outer]
            if middle > 1 and gain > best:
                best, cut, end = gain, middle, 0
            turned += gains[outer, inner] - gains[inner, outer]
            # A gainful exchange can be started from a place where its first new link gains.
            if gains[start, outer] > gains[start, second]:
                steps += last - middle
                for stop in range(middle + 1, last + 1):
                    before, after = tour[stop], tour[stop + 1 if stop < last else 0]
                    gain = opened + gains[start, outer] - gains[before, after]
                    gain += gains[before, second] + gains[inner, after]
                    if gain > best:
                        best, cut, end = gain, middle, stop
        if end:
            _exchange(tour, 1, cut, end)
        elif cut:
            _reverse(tour, 1, cut)
        else:
            _exchange(tour, 0, 0, last)
        unchanged = 0 if cut else unchanged + 1
        steps += 2 * last
    return steps


@lean_kernel
def improve_order(gains: Floats, order: Ints) -> int:
    """Move one cluster at a time to its best rank, where it is linked to all that follow."""
    size, least = len(order), _least_improvement(gains)
    steps = unchanged = rank = 0
    while unchanged < size:
        mover, best, target = order[rank], least, rank
        for direction in (-1, 1):
            gain = 0.0
            for other in range(rank + direction, size if direction > 0 else -1, direction):
                gain += direction * (gains[order[other], mover] - gains[mover, order[other]])
                if gain > best:
                    best, target = gain, other
        if target > rank:
            _exchange(order, rank, rank, target)
        elif target < rank:
            _exchange(order, target, rank - 1, rank)
        unchanged = unchanged + 1 if target == rank else 0
        rank, steps = (rank + 1) % size, steps + size
    return steps


@kernel()
def best_tree(gains: Floats, parents: Ints) -> None:
    """The rooted tree with the greatest total gain, by Chu, Liu and Edmonds's algorithm.

    Each node takes its best way in. A cycle of these becomes a new node, which is opened again
    where its own way in arrives.
    """
    size = len(gains)
    outside, nodes = size, size
    entry, arrival = np.empty((2 * size, size + 1)), np.empty((2 * size, size + 1), np.int64)
    source, cycle = np.empty(2 * size, np.int64), np.empty(2 * size, np.int64)
    outermost = np.empty(size + 1, np.int64)
    lowest = -2 * _least_improvement(gains) / _ROUNDING  # so that there is only one root
    outermost[outside] = 2 * size
    for node in range(size):
        outermost[node] = node
        for tail in range(size + 1):
            entry[node, tail] = lowest if tail == outside else gains[tail, node]
            arrival[node, tail] = node
    node = 0
    while node < nodes:
        source[node], cycle[node] = outside, ROOT
        for tail in range(size):
            if outermost[tail] != node and entry[node, tail] > entry[node, source[node]]:
                source[node] = tail
        member = outermost[source[node]]
        while member < node:
            member = outermost[source[member]]
        if member == node:
            while cycle[member] == ROOT:
                cycle[member] = nodes
                for tail in range(size + 1):
                    instead = entry[member, tail] - entry[member, source[member]]
                    if member == node or instead > entry[nodes, tail]:
                        entry[nodes, tail], arrival[nodes, tail] = instead, arrival[member, tail]
                member = outermost[source[member]]
            for tail in range(size):
                if outermost[tail] <= node and cycle[outermost[tail]] == nodes:
                    outermost[tail] = nodes
            nodes += 1
        node += 1
    for node in range(nodes - 1, -1, -1):
        if source[node] != ROOT:
            member = arrival[node, source[node]]
            parents[member] = ROOT if source[node] == outside else source[node]
            while member != node:
                source[member], member = ROOT, cycle[member]
