"""One sweep of a chain, and what it adds to the estimates."""

import math

import numpy as np
from numpy.random import Generator

from blicketlab.model_backend.compiled import kernel
from blicketlab.model_backend.schema.rates import add_rate
from blicketlab.model_backend.schema.sampler.arrays import (
    DEVIATION,
    INERT,
    MEAN,
    SPARE_TYPES,
    UNTRIED,
    Likelihoods,
    Powers,
    Problem,
    Seating,
    Totals,
    any_int,
    inner,
)
from blicketlab.model_backend.schema.sampler.background import move_background
from blicketlab.model_backend.schema.sampler.likelihood import (
    category_prior,
    inert_weight,
    marginal,
    overlap,
    set_background,
    set_powers,
)
from blicketlab.model_backend.schema.sampler.powers import (
    Census,
    draw_powers,
    move_powers,
    score_groups,
)
from blicketlab.model_backend.schema.sampler.seating import (
    company_score,
    count_state,
    pair_tally,
    pick,
    seat,
    split_or_merge,
)

_RARE = 0.02  # a type less likely than this adds to a prediction only now and then, to save time


@kernel()
def advance(
    problem: Problem,
    types: np.ndarray,
    background: float,
    seating: Seating,
    both_powers: tuple[Powers, Powers],
    both_likelihoods: tuple[Likelihoods, Likelihoods],
    totals: Totals,
    random: Generator,
) -> float:
    """Run a sweep for each row of `totals.partitions`, from an empty seating. Returns logit b."""
    (powers, proposed), (likelihoods, proposed_likelihoods) = both_powers, both_likelihoods
    groups = len(powers.values)
    scratch, entries = np.zeros((3, groups), np.int64), np.zeros((groups, 3), np.int64)
    group_of, chances = np.zeros(groups, np.int64), np.zeros(groups)
    pooled = np.zeros((groups, 3))
    slots = len(seating.sizes) if len(problem.pairs) else 0
    pair_groups = np.zeros((slots, slots), np.int64)
    for index in range(problem.objects):
        seat(problem, seating, index, types[index])
    set_background(problem, likelihoods, background)

    for sweep in range(len(totals.partitions)):
        for _ in range(2):
            split_or_merge(problem, seating, random, scratch)
        _draw_all_powers(problem, seating, powers, group_of, pair_groups, random)
        group_count, entry_count = _take_census(problem, group_of, scratch, entries, pooled)
        census = Census(scratch[0, :group_count], entries[:entry_count], pooled)
        score_groups(likelihoods, powers, census)
        move_powers(problem, likelihoods, powers, proposed, census, random)
        for move in range(3):
            old = likelihoods.background[0]
            if move_background(
                problem, old, proposed_likelihoods, powers, proposed, census, random, move > 0
            ):
                likelihoods, proposed_likelihoods = proposed_likelihoods, likelihoods
        add_rate(totals.rates[-1], likelihoods.background[1], 1.0)
        _redraw_pairs(problem, seating, powers, likelihoods, totals, group_of, random)
        _redraw_objects(problem, seating, powers, likelihoods, totals, scratch[0], chances, random)
        _number_types(seating, totals.partitions[sweep], scratch[0])
    return likelihoods.background[0]


@inner
def _draw_all_powers(
    problem: Problem,
    seating: Seating,
    powers: Powers,
    group_of: np.ndarray,
    pair_groups: np.ndarray,
    random: Generator,
) -> None:
    """Find each cause's group, and draw each group's powers given its states."""
    slots, types = len(seating.sizes), seating.types
    for index in range(problem.objects):
        group_of[index] = types[index]
    for slot in range(slots):
        if seating.sizes[slot]:
            set_powers(
                problem, powers, slot, draw_powers(problem, seating.tallies[slot, 0], random)
            )
    for pair in range(len(problem.pairs)):  # a group takes the place of its last pair
        one, other = types[problem.pairs[pair, 0]], types[problem.pairs[pair, 1]]
        pair_groups[one, other] = pair_groups[other, one] = slots + pair
    for pair in range(len(problem.pairs)):
        one, other = types[problem.pairs[pair, 0]], types[problem.pairs[pair, 1]]
        group = group_of[problem.objects + pair] = pair_groups[one, other]
        if group == slots + pair:
            values = draw_powers(problem, pair_tally(seating, one, other), random)
            set_powers(problem, powers, group, values)


@inner
def _take_census(
    problem: Problem,
    group_of: np.ndarray,
    scratch: np.ndarray,
    entries: np.ndarray,
    pooled: np.ndarray,
) -> tuple[int, int]:
    """Write the groups to `scratch[0]`, and the entries. Returns how many there are of each."""
    groups, latest = scratch[0], scratch[1]
    for cause in problem.tried:
        latest[group_of[cause]] = -1
    group_count = entry_count = 0
    for cause in problem.tried:
        group, kind = group_of[cause], problem.kind_of[cause]
        if latest[group] < 0:
            groups[group_count] = group
            group_count += 1
            pooled[group, 0] = pooled[group, 1] = pooled[group, 2] = 0.0
        pooled[group, 0] += 1
        pooled[group, 1] += problem.kinds[kind, 0]
        pooled[group, 2] += problem.kinds[kind, 1]
        if latest[group] < 0 or entries[latest[group], 1] != kind:
            entries[entry_count, 0], entries[entry_count, 1] = group, kind
            entries[entry_count, 2], latest[group] = 0, entry_count
            entry_count += 1
        entries[latest[group], 2] += 1
    return group_count, entry_count


@inner
def _redraw_pairs(
    problem: Problem,
    seating: Seating,
    powers: Powers,
    likelihoods: Likelihoods,
    totals: Totals,
    group_of: np.ndarray,
    random: Generator,
) -> None:
    for pair in range(len(problem.pairs)):
        cause, types = problem.objects + pair, seating.types
        tally = pair_tally(seating, types[problem.pairs[pair, 0]], types[problem.pairs[pair, 1]])
        _predict(
            likelihoods, powers, problem.kind_of[cause], group_of[cause], totals.rates[cause], 1.0
        )
        count_state(seating, tally, cause, any_int(-1))
        _draw_state(problem, seating, powers, likelihoods, cause, group_of[cause], random)
        count_state(seating, tally, cause, any_int(1))


@inner
def _redraw_objects(
    problem: Problem,
    seating: Seating,
    powers: Powers,
    likelihoods: Likelihoods,
    totals: Totals,
    slots: np.ndarray,
    chances: np.ndarray,
    random: Generator,
) -> None:
    """Gibbs sampling of each object's type and state: Favaro and Teh's (2013) reuse algorithm.

    `slots` lists the types in use, then the spare ones, whose powers come from the prior.
    """
    used, back = 0, len(seating.sizes)
    for slot in range(len(seating.sizes) - 1, -1, -1):
        if seating.sizes[slot]:
            slots[used] = slot
            used += 1
        else:
            back -= 1
            slots[back] = slot
    for place in range(used, used + SPARE_TYPES):
        set_powers(problem, powers, slots[place], draw_powers(problem, problem.no_states, random))

    for index in range(problem.objects):
        kind, home, is_free = (
            problem.kind_of[index],
            seating.types[index],
            problem.labels[index] < 0,
        )
        seat(problem, seating, index, any_int(-1))
        if is_free and not seating.sizes[home]:  # its type takes the place of a spare one
            used -= 1
            for place in range(used):
                if slots[place] == home:
                    _swap(slots, place, used)
            _swap(slots, used + 1 + pick(random, any_int(SPARE_TYPES)), used + SPARE_TYPES)
        options = slots[: used + SPARE_TYPES]
        _weigh_types(problem, seating, powers, likelihoods, index, home, options, chances)

        chosen, left = 0, random.random()
        for place, slot in enumerate(options):
            chance = chances[slot]
            if left >= 0 and chance > 0:
                chosen, left = place, left - chance
            if chance >= _RARE or random.random() * _RARE < chance:
                _predict(likelihoods, powers, kind, slot, totals.rates[index], max(chance, _RARE))
        slot = slots[chosen]
        if chosen >= used:
            _swap(slots, chosen, used)
            used += 1
            spare = slots[used + SPARE_TYPES - 1]
            set_powers(problem, powers, spare, draw_powers(problem, problem.no_states, random))
        _draw_state(problem, seating, powers, likelihoods, index, slot, random)
        seat(problem, seating, index, slot)
        for other in range(problem.objects):
            totals.same_type[index, other] += chances[np.uint64(seating.types[other])]


@inner
def _swap(slots: np.ndarray, one: int, other: int) -> None:
    slots[one], slots[other] = slots[other], slots[one]


@inner
def _weigh_types(
    problem: Problem,
    seating: Seating,
    powers: Powers,
    likelihoods: Likelihoods,
    index: int,
    home: int,
    options: np.ndarray,
    chances: np.ndarray,
) -> None:
    """Write the chance of each option, by slot, for an unseated object."""
    if problem.labels[index] >= 0:
        for slot in options:
            chances[slot] = slot == home
        return
    alone = company_score(problem, seating, index, options[-1]) - math.log(SPARE_TYPES)
    top, total = -np.inf, 0.0
    for slot in options:
        score = company_score(problem, seating, index, slot) if seating.sizes[slot] else alone
        chances[slot] = score
        top = max(top, score)
    for slot in options:
        trials = marginal(likelihoods, powers, problem.kind_of[index], slot)
        chances[slot] = math.exp(chances[slot] - top) * trials
        total += chances[slot]
    for slot in options:
        chances[slot] /= total


@inner
def _predict(
    likelihoods: Likelihoods, powers: Powers, kind: int, group: int, rates: np.ndarray, share: float
) -> None:
    """Add a cause's posterior over its rate, as a member of this group."""
    share /= marginal(likelihoods, powers, kind, group)
    add_rate(
        rates, likelihoods.background[1], share * inert_weight(likelihoods, powers, kind, group)
    )
    for side in range(2):
        prior = share * category_prior(powers, group, side)
        start, stop = overlap(likelihoods, powers, kind, group, side)
        for node in range(start, stop):
            weight = prior * powers.strengths[group, node] * likelihoods.active[kind, side, node]
            if weight > 1e-7:
                add_rate(rates, likelihoods.rates[side, 0, node], weight)


@inner
def _draw_state(
    problem: Problem,
    seating: Seating,
    powers: Powers,
    likelihoods: Likelihoods,
    cause: int,
    group: int,
    random: Generator,
) -> None:
    if seating.categories[cause] == UNTRIED:
        return
    kind = problem.kind_of[cause]
    left = random.random() * marginal(likelihoods, powers, kind, group)
    left -= inert_weight(likelihoods, powers, kind, group)
    if left < 0:
        seating.categories[cause] = INERT
        return
    for side in range(2):
        prior = category_prior(powers, group, side)
        start, stop = overlap(likelihoods, powers, kind, group, side)
        for node in range(start, stop):
            left -= prior * powers.strengths[group, node] * likelihoods.active[kind, side, node]
            if left < 0:
                seating.categories[cause] = side
                seating.logits[cause] = _strength_at(problem, powers, group, node, random)
                return


@inner
def _strength_at(
    problem: Problem, powers: Powers, group: int, node: int, random: Generator
) -> float:
    """A node's logit strength. Each end of the grid stands for a tail, so draw from that."""
    logits = problem.logits
    if 0 < node < len(logits) - 1:
        return logits[node]
    mean, deviation = powers.values[group, MEAN], powers.values[group, DEVIATION]
    sign, inward = (1, node - 1) if node else (-1, 1)
    edge = sign * ((logits[node] + logits[inward]) / 2 - mean) / deviation
    while True:
        if edge < 0.5:
            draw = random.standard_normal()
            accepted = draw > edge
        else:  # Marsaglia (1964)
            draw = math.sqrt(edge**2 - 2 * math.log(1 - random.random()))
            accepted = random.random() * draw < edge
        if accepted:
            return mean + sign * deviation * draw


@inner
def _number_types(seating: Seating, partition: np.ndarray, numbers: np.ndarray) -> None:
    for slot in seating.types:
        numbers[slot] = -1
    count = 0
    for index, slot in enumerate(seating.types):
        if numbers[slot] < 0:
            numbers[slot] = count
            count += 1
        partition[index] = numbers[slot]
