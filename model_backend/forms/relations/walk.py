"""Iterated local search: disturb the structure, let it settle, and judge it by its exact score."""

import math
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from blicketlab.model_backend.compiled import kernel
from blicketlab.model_backend.forms.relations.blocks import (
    CLUSTERS,
    LINKED,
    ORDER,
    UNLINKED,
    WORK,
    Blocks,
    Rules,
    add_cluster,
    arrange,
    copy_blocks,
    exact_score,
)
from blicketlab.model_backend.forms.relations.evidence import (
    SETTINGS,
    STEPS,
    Floats,
    Likelihood,
    lean_kernel,
    mirrored,
)
from blicketlab.model_backend.forms.relations.moves import (
    Group,
    aim,
    below,
    pick_cluster,
    pick_entity,
    relocate,
    settle,
    stir,
)
from blicketlab.model_backend.forms.relations.survey import Survey

# Ways to disturb a structure, and the share of the work that each gets.
SETTLE, NUDGE, SPLIT, GATHER, MERGE, SWAP, RELINK, RETUNE, MELT = range(9)
SHARES = np.array([0.05, 0.05, 0.2, 0.2, 0.1, 0.05, 0.1, 0.1, 0.15])
_ROUNDS = 6  # of settling after one disturbance
_INERTIA = 1e-6  # keeps an entity from going to and fro between equally good clusters


class Walk(NamedTuple):
    """One search's state between calls."""

    trial: Blocks
    current: Blocks
    best: Blocks
    scores: Floats  # of the current structure and the best
    spent: Floats  # the work that has gone into each kind of disturbance


@lean_kernel
def _draw(weights: Floats, rng: Generator) -> int:
    left, index = rng.random() - weights[0], 0
    while left > 0.0 and index < len(weights) - 1:
        index += 1
        left -= weights[index]
    return index


@kernel()
def _judge(model: Likelihood, rules: Rules, walk: Walk, rng: Generator) -> float:
    """Score the trial, draw settings that suit it, and keep it if it is the best so far."""
    numbers, score = walk.trial.numbers, exact_score(model, rules, walk.trial)
    numbers[LINKED] = _draw(model.posterior[1], rng)
    numbers[UNLINKED] = (
        _draw(model.posterior[0], rng) if model.binary else mirrored(numbers[LINKED])
    )
    if score > walk.scores[1]:
        walk.scores[1] = score
        copy_blocks(walk.trial, walk.best)
    return score


@lean_kernel
def _sweep(
    model: Likelihood,
    rules: Rules,
    survey: Survey,
    blocks: Blocks,
    group: Group,
    heat: float,
    rng: Generator,
) -> int:
    """Let each restless entity move. Returns how many did."""
    entities, moved = len(blocks.home), 0
    first = below(rng, entities)
    for step in range(entities):
        entity = first + step - (entities if first + step >= entities else 0)
        if group.restless[entity]:
            pick_entity(survey, blocks, group, entity)
            aim(survey, blocks, group, entity, rng)
            moved += settle(model, rules, blocks, group, entity, heat, _INERTIA, rng)
            group.restless[entity] = False
    return moved


@kernel()
def _merge_restless(
    model: Likelihood, rules: Rules, survey: Survey, blocks: Blocks, group: Group, rng: Generator
) -> int:
    """Let each cluster with a restless member join another. Returns how many did."""
    tried, merged = np.zeros(len(blocks.home), np.bool_), 0
    for entity in range(len(blocks.home)):
        cluster = blocks.home[entity]
        if group.restless[entity] and not tried[entity] and blocks.sizes[cluster] > 1:
            stir(blocks.home, tried, cluster, cluster)
            pick_cluster(blocks, group, cluster)
            aim(survey, blocks, group, entity, rng)
            merged += settle(model, rules, blocks, group, entity, 0.0, _INERTIA, rng)
    return merged


@lean_kernel
def _alike(survey: Survey, entity: int, rng: Generator) -> int:
    """Another entity: most often one of the most alike."""
    return survey.nearest[entity, int(rng.random() ** 2 * survey.nearest.shape[1])]


@lean_kernel
def _regroup(
    kind: int, rules: Rules, survey: Survey, blocks: Blocks, group: Group, rng: Generator
) -> None:
    """Split a cluster, gather a new one from any, merge two, or swap two entities."""
    home, entities = blocks.home, len(blocks.home)
    entity = below(rng, entities)
    source, other = home[entity], _alike(survey, entity, rng)
    if kind in (MERGE, SWAP):
        for _ in range(entities):
            if home[other] == source:
                other = _alike(survey, entity, rng) if rng.random() < 0.7 else below(rng, entities)
        if home[other] != source and kind == MERGE:
            pick_cluster(blocks, group, source)
            relocate(rules, blocks, group, entity, home[other])
        elif home[other] != source:
            target = home[other]
            mover, partner = (other, entity) if blocks.sizes[source] == 1 else (entity, other)
            if blocks.sizes[home[mover]] > 1:
                source, target = home[mover], home[partner]
                pick_entity(survey, blocks, group, mover)
                relocate(rules, blocks, group, mover, target)
                pick_entity(survey, blocks, group, partner)
                relocate(rules, blocks, group, partner, source)
        return
    if blocks.sizes[source] == 1:
        return
    new, unlikeness = add_cluster(rules, blocks, source), survey.unlikeness[below(rng, 2)]
    if kind == SPLIT:
        other = entity
        while other == entity or home[other] != source:
            other = below(rng, entities)
    for member in range(entities):
        reach = unlikeness[member, other] if kind == SPLIT else unlikeness[entity, other]
        free = home[member] == source if kind == SPLIT else blocks.sizes[home[member]] > 1
        if free and unlikeness[entity, member] < reach:
            pick_entity(survey, blocks, group, member)
            relocate(rules, blocks, group, member, new)


@lean_kernel
def _retune(model: Likelihood, blocks: Blocks, rng: Generator) -> None:
    """Take settings at random, with links the likelier."""
    linked = below(rng, SETTINGS)
    if model.binary:
        unlinked = below(rng, STEPS) * STEPS + below(rng, linked % STEPS + 1)
    else:
        linked = max(linked, mirrored(linked))
        unlinked = mirrored(linked)
    blocks.numbers[UNLINKED], blocks.numbers[LINKED] = unlinked, linked


@kernel()
def _disturb_and_settle(
    kind: int,
    model: Likelihood,
    rules: Rules,
    survey: Survey,
    walk: Walk,
    group: Group,
    deadline: float,
    rng: Generator,
) -> float:
    """Change the trial, and return its score."""
    blocks, entities = walk.trial, len(walk.trial.home)
    for entity in range(entities):
        group.restless[entity] = kind in (SETTLE, RETUNE, MELT)
    entity = below(rng, entities)
    tail = head = blocks.home[entity]
    if kind == NUDGE:
        pick_entity(survey, blocks, group, entity)
        aim(survey, blocks, group, entity, rng)
        settle(model, rules, blocks, group, entity, 0.5, -np.inf, rng)
        return _judge(model, rules, walk, rng)
    if kind == RELINK:
        head = below(rng, blocks.numbers[CLUSTERS])
        stir(blocks.home, group.restless, tail, head)
    elif kind == RETUNE:
        _retune(model, blocks, rng)
    elif SPLIT <= kind <= SWAP:
        _regroup(kind, rules, survey, blocks, group, rng)
        tail = head = 0
    arrange(model, rules, blocks, tail, head)
    score = exact_score(model, rules, blocks) if kind == RETUNE else _judge(model, rules, walk, rng)
    hot_rounds, heat = (2 + below(rng, 8), 0.7 + 0.8 * rng.random()) if kind == MELT else (0, 0.0)
    merging = kind in (SETTLE, RETUNE) or rng.random() < 0.5
    for turn in range(hot_rounds + _ROUNDS):
        for entity in range(entities if turn <= hot_rounds and hot_rounds else 0):
            group.restless[entity] = True
        now = heat * (1.0 - 0.6 * turn / hot_rounds) if turn < hot_rounds else 0.0
        moved = _sweep(model, rules, survey, blocks, group, now, rng)
        if merging and turn > hot_rounds:
            moved += _merge_restless(model, rules, survey, blocks, group, rng)
        if not moved and turn >= hot_rounds and (turn > 0 or kind not in (RELINK, RETUNE)):
            break
        arrange(model, rules, blocks, 0 * tail, 0 * tail)
        score = _judge(model, rules, walk, rng)
        if blocks.numbers[WORK] > deadline:
            break
    return score


@kernel()
def advance(
    model: Likelihood,
    rules: Rules,
    survey: Survey,
    walk: Walk,
    group: Group,
    work: float,
    temperature: float,
    entering: bool,
    rng: Generator,
) -> float:
    """Walk on for about this much work, and return how much it was.

    If `entering`, only settle the structure that the caller has put in the trial, and go on from
    there if it is the better one.
    """
    numbers = walk.trial.numbers
    numbers[WORK] = 0
    exact_score(model, rules, walk.trial if entering else walk.current)  # counts linked pairs
    while numbers[WORK] < work or entering:
        kind, before = np.int64(SETTLE), numbers[WORK]
        if not entering:
            copy_blocks(walk.current, walk.trial)
            for other in range(len(SHARES)):
                useful = other != RELINK or rules.shape >= ORDER
                if useful and walk.spent[other] / SHARES[other] < walk.spent[kind] / SHARES[kind]:
                    kind = other
        score = _disturb_and_settle(kind, model, rules, survey, walk, group, work, rng)
        if score > walk.scores[0] + temperature * math.log(rng.random()):
            walk.scores[0] = score
            copy_blocks(walk.trial, walk.current)
        if entering:
            break
        walk.spent[kind] += numbers[WORK] - before
    return numbers[WORK]
