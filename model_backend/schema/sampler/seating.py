"""Moves on the partition, given the states. All powers and feature rates are integrated out."""

import math

import numpy as np
from numpy.random import Generator

from blicketlab.model_backend.compiled import kernel
from blicketlab.model_backend.schema.sampler.arrays import (
    GENERATIVE,
    INERT,
    PREVENTIVE,
    SQUARES,
    SUM,
    UNKNOWN,
    UNTRIED,
    Problem,
    Seating,
    any_int,
    inner,
)


@inner
def pick(random: Generator, count: int) -> int:
    return int(random.random() * count)


@kernel(cache=False, inline="always")  # an inner kernel cannot return an array
def pair_tally(seating: Seating, one: int, other: int) -> np.ndarray:
    return seating.tallies[max(one, other), 1 + min(one, other)]


@inner
def count_state(seating: Seating, tally: np.ndarray, cause: int, sign: int) -> None:
    """Add a cause's state to a tally, or take it away."""
    category = seating.categories[cause]
    if category == UNTRIED:
        return
    tally[category] += sign
    if tally[GENERATIVE] + tally[PREVENTIVE] == 0:
        tally[SUM] = tally[SQUARES] = 0.0
    elif category != INERT:
        tally[SUM] += sign * seating.logits[cause]
        tally[SQUARES] += sign * seating.logits[cause] ** 2


@inner
def strength_posterior(problem: Problem, tally: np.ndarray) -> tuple[float, float, float]:
    """Normal-inverse-gamma: the centre, the number of members that it is worth, and the scale."""
    priors = problem.priors
    worth = 1 / priors.mean_spread + tally[GENERATIVE] + tally[PREVENTIVE]
    centre = (priors.strength_mean / priors.mean_spread + tally[SUM]) / worth
    squares = tally[SQUARES] + priors.strength_mean**2 / priors.mean_spread - worth * centre**2
    return centre, worth, priors.variance_scale + max(squares, 0.0) / 2


@inner
def group_log_evidence(problem: Problem, tally: np.ndarray) -> float:
    """The log probability of a group's states, less a term that does not depend on the grouping."""
    priors, gammas = problem.priors, problem.log_gammas
    generative, preventive = int(tally[GENERATIVE]), int(tally[PREVENTIVE])
    active, inert = generative + preventive, int(tally[INERT])
    arrows = gammas[3, active] + gammas[4, inert] - gammas[5, active + inert]
    if not active:
        return arrows
    polarities = gammas[0, generative] + gammas[1, preventive] - gammas[2, active]
    _, worth, scale = strength_posterior(problem, tally)
    strengths = gammas[6, active] - math.log(worth * priors.mean_spread) / 2
    strengths -= (priors.variance_shape + active / 2) * math.log(scale / priors.variance_scale)
    return arrows + polarities + strengths


@inner
def _count_and_score(problem: Problem, seating: Seating, tally: np.ndarray, cause: int) -> float:
    before = group_log_evidence(problem, tally)
    count_state(seating, tally, cause, 1)
    return group_log_evidence(problem, tally) - before


@inner
def _count_pairs(problem: Problem, seating: Seating, index: int, slot: int, sign: int) -> None:
    for end in range(problem.partners_from[index], problem.partners_from[index + 1]):
        other = seating.types[problem.partners[end, 0]]
        if other >= 0:
            count_state(seating, pair_tally(seating, slot, other), problem.partners[end, 1], sign)


@inner
def seat(problem: Problem, seating: Seating, index: int, slot: int) -> None:
    """Move an object to a slot, from another or from none (-1), or out of its slot (to -1)."""
    for where, sign in ((seating.types[index], -1), (slot, 1)):
        if where >= 0:
            seating.sizes[where] += sign
            for feature in range(problem.features.shape[1]):
                seating.features[where, feature, problem.features[index, feature]] += sign
            count_state(seating, seating.tallies[where, 0], index, sign)
            _count_pairs(problem, seating, index, where, sign)
    seating.types[index] = slot


@inner
def company_score(problem: Problem, seating: Seating, index: int, slot: int) -> float:
    """The log weight of a slot for an unseated object: the CRP, its features and its pairs."""
    size = seating.sizes[slot]
    score = math.log(size if size else problem.priors.concentration)
    counts, logs = seating.features[slot], problem.feature_logs
    for feature in range(len(counts)):
        value = problem.features[index, feature]
        if value != UNKNOWN:
            known = np.uint16(size - counts[feature, UNKNOWN])
            score += logs[value, counts[feature, value]] - logs[2, known]
    for end in range(problem.partners_from[index], problem.partners_from[index + 1]):
        other = seating.types[problem.partners[end, 0]]
        if other >= 0:
            tally = pair_tally(seating, slot, other)
            score += _count_and_score(problem, seating, tally, problem.partners[end, 1])
    _count_pairs(problem, seating, index, slot, any_int(-1))
    return score


@inner
def _whole_score(problem: Problem, seating: Seating, index: int, slot: int) -> float:
    tally = seating.tallies[slot, 0]
    score = _count_and_score(problem, seating, tally, index)
    count_state(seating, tally, index, any_int(-1))
    return score + company_score(problem, seating, index, slot)


@inner
def split_or_merge(
    problem: Problem, seating: Seating, random: Generator, scratch: np.ndarray
) -> None:
    """Dahl's (2003) sequentially allocated merge-split. `scratch` is (3, objects or more)."""
    members, homes, sides = scratch[0], scratch[1], scratch[2]
    count = _gather(problem, seating, random, members)
    if not count:
        return
    left, right = seating.types[members[0]], seating.types[members[1]]
    splitting, nowhere = left == right, any_int(-1)
    if splitting:
        right = 0
        while seating.sizes[right]:
            right += 1
    for place in range(count):
        homes[place] = seating.types[members[place]]
        seat(problem, seating, members[place], nowhere)

    log_odds, labelled_side = 0.0, nowhere  # of the split, over the chance of proposing it
    for place in range(count):
        index = members[place]
        to_left = -np.inf if place == 1 else _whole_score(problem, seating, index, left)
        to_right = -np.inf if place == 0 else _whole_score(problem, seating, index, right)
        if problem.labels[index] >= 0 and labelled_side >= 0:
            to_left = to_left if labelled_side == left else -np.inf
            to_right = to_right if labelled_side == right else -np.inf
        either = max(to_left, to_right) + math.log1p(math.exp(-abs(to_left - to_right)))
        log_odds += either
        sides[place] = homes[place]
        if splitting:
            sides[place] = left if random.random() < math.exp(to_left - either) else right
        if problem.labels[index] >= 0:
            labelled_side = sides[place]
        seat(problem, seating, index, sides[place])

    for place in range(count):
        seat(problem, seating, members[place], nowhere)
    for place in range(count):
        log_odds -= _whole_score(problem, seating, members[place], left)
        seat(problem, seating, members[place], left)
    accepted = random.random() < math.exp(log_odds if splitting else -log_odds)
    if accepted == splitting:
        for place in range(count):
            if sides[place] == right:
                seat(problem, seating, members[place], right)


@inner
def _gather(problem: Problem, seating: Seating, random: Generator, members: np.ndarray) -> int:
    """Two random objects, then the rest of their types in random order. 0 if labels forbid it."""
    first, second = pick(random, problem.objects), pick(random, problem.objects)
    if first == second or min(problem.labels[first], problem.labels[second]) >= 0:
        return 0
    members[0], members[1] = first, second
    count, label = 2, -1
    for index in range(problem.objects):
        slot = seating.types[index]
        if slot != seating.types[first] and slot != seating.types[second]:
            continue
        if problem.labels[index] >= 0:
            if label >= 0 and label != problem.labels[index]:
                return 0
            label = problem.labels[index]
        if index != first and index != second:
            place = 2 + pick(random, count - 1)
            members[count], members[place] = members[place], index
            count += 1
    return count
