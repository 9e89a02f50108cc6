"""A Markov chain over ontological kinds, for more categories than the exact sum can take.

The state is the partition and, for each count y_ik, the power m_ik of α β_k taken from its rising
factorial: the *tables* of Teh et al.'s (2006) Chinese restaurant franchise. Given the tables, α and
β integrate out of a kind at little cost. Categories move one at a time, and whole kinds split and
merge by sequential allocation (Dahl, 2003).
"""

import math
from typing import NamedTuple

import numpy as np

from blicketlab.model_backend.compiled import kernel
from blicketlab.model_backend.overhypotheses.dimension import Ints, alpha_prior, log_rising, log_sum
from blicketlab.model_backend.overhypotheses.polynomials import Floats
from blicketlab.model_backend.overhypotheses.problem import Problem

MOST_MOVED = 24  # in a sweep, by the costly move that can start or end a kind


class Data(NamedTuple):
    """All dimensions side by side, on one set of nodes in log α."""

    counts: Ints  # (categories, columns)
    exemplars: Ints  # (categories, dimensions)
    starts: Ints  # (dimensions + 1,)
    values: Ints  # (dimensions,)
    log_alpha: Floats  # (nodes,)
    log_prior: Floats  # (nodes,)
    log_rising: Floats  # (categories, dimensions, nodes)
    log_factorial: Floats
    concentration: float


class State(NamedTuple):
    """A kind lives in a slot. Two spare slots hold proposals."""

    slots: Ints  # (categories,)
    tables: Ints  # (categories, columns)
    sizes: Ints  # (slots,)
    kind_tables: Ints  # (slots, columns)
    kind_alpha: Floats  # (slots, dimensions, nodes) log likelihood of α


class Draw(NamedTuple):
    """By category: its slot, its kind's α and β, and its θ."""

    slots: Ints
    alpha: Floats
    beta: Floats
    theta: Floats


def pack(problem: Problem) -> Data:
    sizes = np.stack([counts.sum(axis=1) for counts in problem.counts], axis=1)
    log_alpha, log_prior = alpha_prior(sizes.max(axis=1), problem.parameters.alpha_mean)
    return Data(
        np.hstack([np.pad(one.counts, ((0, 0), (0, 1))) for one in problem.dimensions]),
        sizes,
        problem.starts,
        np.array(problem.values, np.int64),
        log_alpha,
        log_prior,
        log_rising(np.exp(log_alpha), sizes.ravel()).reshape(*sizes.shape, -1),
        max((one.log_factorial for one in problem.dimensions), key=len),
        float(problem.parameters.concentration),
    )


def start(data: Data, slots: Ints) -> State:
    """A chain that begins with this partition, and one table for each count."""
    room = len(slots) + 2
    return State(
        slots.copy(),
        np.minimum(data.counts, 1),
        np.zeros(room, np.int64),
        np.zeros((room, data.counts.shape[1]), np.int64),
        np.zeros((room, *data.log_rising.shape[1:])),
    )


def work(data: Data, state: State) -> float:
    """Roughly how many terms a sweep computes."""
    categories, kinds = len(state.slots), len(set(state.slots))
    scores = min(categories, MOST_MOVED) * (kinds + 2) + categories
    return scores * data.log_rising[0].size + 4 * (kinds * data.counts.size + data.counts.sum())


def sweep(data: Data, state: State, rng: np.random.Generator) -> Draw:
    """Make one move of each sort."""
    categories = len(state.slots)
    _gather(data, state)
    _move_each(data, state, rng.permutation(categories)[:MOST_MOVED], rng.random(categories))
    _split_or_merge(data, state, rng.permutation(categories), rng.random(categories + 1))
    alphas, betas, weights = _draw_kinds(data, state, rng)
    slots = state.slots.copy()
    _reseat(data, state, alphas, weights, rng)
    # Given the tables α and β are independent, so β's mean can stand in for a noisy draw.
    alpha, beta, widths = alphas[slots], betas[slots], np.diff(data.starts)
    theta = alpha.repeat(widths, axis=1) * beta + data.counts
    return Draw(slots, alpha, beta, theta / (alpha + data.exemplars).repeat(widths, axis=1))


@kernel()
def _gather(data: Data, state: State) -> None:
    for category, slot in enumerate(state.slots):
        _shift(data, state, category, slot, 1)


@kernel()
def _empty(state: State, slot: int) -> None:
    state.sizes[slot] = 0
    state.kind_tables[slot].fill(0)
    state.kind_alpha[slot].fill(0.0)


@kernel()
def _shift(data: Data, state: State, category: int, slot: int, sign: int) -> None:
    """Add a category to a slot's totals, or with sign -1 take it away."""
    state.sizes[slot] += sign
    for dimension in range(len(data.values)):
        tables = 0
        for column in range(data.starts[dimension], data.starts[dimension + 1]):
            state.kind_tables[slot, column] += sign * state.tables[category, column]
            tables += state.tables[category, column]
        logs, rising = state.kind_alpha[slot, dimension], data.log_rising[category, dimension]
        for node in range(len(logs)):
            logs[node] += sign * (tables * data.log_alpha[node] - rising[node])


@kernel()
def _score(data: Data, state: State, slot: int) -> float:
    """The slot's factor in log P(partition, tables, counts), up to a constant."""
    if not state.sizes[slot]:
        return 0.0
    score = math.log(data.concentration) + math.lgamma(state.sizes[slot])
    logs = np.empty(len(data.log_alpha))
    for dimension, values in enumerate(data.values):
        tables = 0
        for column in range(data.starts[dimension], data.starts[dimension + 1]):
            score += data.log_factorial[state.kind_tables[slot, column]]
            tables += state.kind_tables[slot, column]
        for node in range(len(logs)):
            logs[node] = data.log_prior[node] + state.kind_alpha[slot, dimension, node]
        score += data.log_factorial[values - 1] - data.log_factorial[values + tables - 1]
        score += log_sum(logs)
    return score


@kernel()
def _score_with(data: Data, state: State, category: int, slot: int) -> float:
    _shift(data, state, category, slot, 1)
    score = _score(data, state, slot)
    _shift(data, state, category, slot, -1)
    return score


@kernel()
def _pick(logs: Floats, uniform: float) -> int:
    total = log_sum(logs)
    for index in range(len(logs)):
        uniform -= math.exp(logs[index] - total)
        if uniform < 0:
            return index
    return int(logs.argmax())


@kernel()
def _free_slot(state: State) -> int:
    slot = 0
    while state.sizes[slot]:
        slot += 1
    return slot


@kernel()
def _move_each(data: Data, state: State, moved: Ints, uniforms: Floats) -> None:
    """Gibbs sampling of these categories' kinds."""
    scores, gains = np.empty(len(state.sizes)), np.empty(len(state.sizes))
    for slot in range(len(scores)):
        scores[slot] = _score(data, state, slot)
    for category in moved:
        home = state.slots[category]
        _shift(data, state, category, home, -1)
        staying, scores[home] = scores[home], _score(data, state, home)
        free = _free_slot(state)
        for slot in range(len(gains)):
            gains[slot] = -np.inf
            if state.sizes[slot] or slot == free:
                joined = staying if slot == home else _score_with(data, state, category, slot)
                gains[slot] = joined - scores[slot]
        chosen = state.slots[category] = _pick(gains, uniforms[category])
        _shift(data, state, category, chosen, 1)
        scores[chosen] += gains[chosen]


@kernel()
def _split_or_merge(data: Data, state: State, order: Ints, uniforms: Floats) -> None:
    """Propose to part the first two categories of `order` if they share a kind, else to join."""
    homes = state.slots[order[0]], state.slots[order[1]]
    splitting, proposed = homes[0] == homes[1], state.slots.copy()
    sides, scores, log_proposal = np.empty(2, np.int64), np.empty(2), 0.0
    for side in range(2):
        sides[side] = proposed[order[side]] = _free_slot(state)
        _shift(data, state, order[side], sides[side], 1)
        scores[side] = _score(data, state, sides[side])
    gains = np.empty(2)
    for category in order[2:]:
        if state.slots[category] in homes:
            for side in range(2):
                gains[side] = _score_with(data, state, category, sides[side]) - scores[side]
            side = int(state.slots[category] == homes[1])
            if splitting:
                side = _pick(gains, uniforms[category])
            log_proposal += gains[side] - log_sum(gains)
            scores[side] += gains[side]
            proposed[category] = sides[side]
            _shift(data, state, category, sides[side], 1)
    apart = scores[0] + scores[1] - log_proposal
    if splitting:
        log_ratio = apart - _score(data, state, homes[0])
    else:
        for category in order:
            if proposed[category] == sides[1]:
                proposed[category] = sides[0]
                _shift(data, state, category, sides[0], 1)
        _empty(state, sides[1])
        log_ratio = _score(data, state, sides[0]) - apart
    accepted = math.log(uniforms[-1]) < log_ratio
    for side in range(2):
        _empty(state, homes[side] if accepted else sides[side])
    if accepted:
        for category in order:
            state.slots[category] = proposed[category]


@kernel()
def _draw_kinds(
    data: Data, state: State, rng: np.random.Generator
) -> tuple[Floats, Floats, Floats]:
    """By slot: a draw of α, the mean of β, and a draw of α β."""
    alphas = np.empty((len(state.sizes), len(data.values)))
    betas, weights = np.empty(state.kind_tables.shape), np.empty(state.kind_tables.shape)
    for slot, tables in enumerate(state.kind_tables):
        for dimension in range(len(data.values) if state.sizes[slot] else 0):
            logs = state.kind_alpha[slot, dimension]
            for node in range(len(logs)):
                logs[node] += data.log_prior[node]
            alphas[slot, dimension] = math.exp(data.log_alpha[_pick(logs, rng.random())])
            first, stop = data.starts[dimension], data.starts[dimension + 1]
            left, total = data.values[dimension] + tables[first:stop].sum(), 0.0
            for column in range(first, stop):
                betas[slot, column] = (1 + tables[column]) / left
            for column in range(first, stop):
                shape = 1 + tables[column] if column < stop - 1 else left
                weights[slot, column] = rng.standard_gamma(float(shape))
                left, total = left - shape, total + weights[slot, column]
            for column in range(first, stop):
                weights[slot, column] *= alphas[slot, dimension] / total
    return alphas, betas, weights


@kernel()
def _log_likelihood(data: Data, category: int, alphas: Floats, weights: Floats) -> float:
    """log P(the category's counts | α, β), whatever its tables."""
    counts, total = data.counts[category], 0.0
    for dimension, alpha in enumerate(alphas):
        total += math.lgamma(alpha) - math.lgamma(alpha + data.exemplars[category, dimension])
    for column, weight in enumerate(weights):
        if counts[column]:
            total += math.lgamma(weight + counts[column]) - math.lgamma(weight)
    return total


@kernel()
def _reseat(
    data: Data, state: State, alphas: Floats, weights: Floats, rng: np.random.Generator
) -> None:
    """Given α and β, redraw each category's tables and its place among the existing kinds.

    Tables hold a category to kinds with a like α. This move frees it. It leaves the slots empty.
    """
    kinds = np.flatnonzero(state.sizes)
    logs = np.empty(len(kinds))
    for category, slot in enumerate(state.slots):
        if state.sizes[slot] > 1 and len(kinds) > 1:
            state.sizes[slot] -= 1
            for index, kind in enumerate(kinds):
                logs[index] = math.log(state.sizes[kind])
                logs[index] += _log_likelihood(data, category, alphas[kind], weights[kind])
            slot = state.slots[category] = kinds[_pick(logs, rng.random())]
            state.sizes[slot] += 1
        for column, count in enumerate(data.counts[category]):
            weight, tables = weights[slot, column], min(count, 1)
            for seated in range(1, count):
                tables += rng.random() * (weight + seated) < weight
            state.tables[category, column] = tables
    for kind in kinds:
        _empty(state, int(kind))
