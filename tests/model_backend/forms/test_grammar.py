import math
from itertools import combinations, permutations, product

import pytest

from blicketlab.model_backend.forms.grammar import FEATURE_FORMS, RELATION_FORMS
from blicketlab.model_backend.forms.prior import log_normaliser, log_prior
from blicketlab.model_backend.forms.productions import lattice
from blicketlab.model_backend.forms.structure import Structure

FORMS = FEATURE_FORMS | RELATION_FORMS
PLAIN = [form for form in RELATION_FORMS.values() if not form.self_links]


def derivations(form, entities):
    found, frontier = set(), {form.seed(entities)}
    while frontier:
        found |= frontier
        frontier = {
            grown
            for structure in frontier
            for cluster, members in enumerate(structure.clusters())
            for count in range(1, len(members))
            for leaving in combinations(members, count)
            for grown in form.split(structure, cluster, leaving)
        } - found
    return found


def identity(form, structure):
    """What stays the same when the clusters are renumbered."""
    names = [frozenset(members) for members in structure.clusters()]
    edge = tuple if form.directed else frozenset
    return frozenset(names), frozenset(edge((names[a], names[b])) for a, b in structure.edges)


def test_there_are_8_forms_for_features_and_18_for_relations():
    assert (len(FEATURE_FORMS), len(RELATION_FORMS)) == (8, 18)


@pytest.mark.parametrize("form", PLAIN, ids=lambda form: form.name)
@pytest.mark.parametrize("cost", [3, -3])
def test_the_prior_sums_to_one_over_what_the_grammar_derives(form, cost):
    distinct = {identity(form, structure): structure for structure in derivations(form, 5)}
    total = sum(math.exp(log_prior(form, structure, cost)) for structure in distinct.values())
    assert total == pytest.approx(1)


@pytest.mark.parametrize("form", PLAIN, ids=lambda form: form.name)
@pytest.mark.parametrize("k", [1, 2, 3, 4])
def test_the_check_accepts_as_many_graphs_as_the_count_says(form, k):
    pairs = list((permutations if form.directed else combinations)(range(k), 2))
    graphs = (edges for size in range(len(pairs) + 1) for edges in combinations(pairs, size))
    assert sum(form.is_valid(Structure(range(k), k, edges)) for edges in graphs) == form.count(k)


def test_trees_grow_junctions_that_do_not_count():
    tree = FORMS["tree"]
    sizes = {(tree.size(found), found.cluster_count) for found in derivations(tree, 5)}
    assert sizes == {(1, 1), (2, 2), (3, 4), (4, 6), (5, 8)}


@pytest.mark.parametrize("name", ["grid", "cylinder"])
def test_lattices_grow_in_both_dimensions(name):
    shapes = {found.shape for found in derivations(FORMS[name], 4)}
    assert shapes == {(r, c) for r, c in product(range(1, 5), repeat=2) if r + c <= 5}


def test_a_grid_may_have_empty_cells_but_no_empty_row():
    assert FORMS["grid"].is_valid(lattice([0, 3], 2, 2, closed=False))
    assert not FORMS["grid"].is_valid(lattice([0, 1], 2, 2, closed=False))


def test_normalisers_match_an_independent_implementation():
    expected = {"partition": 35.6741, "chain": 46.4137, "ring": 44.0804, "hierarchy": 51.8477}
    expected |= {"tree": 47.1112, "grid": 46.9458, "cylinder": 46.9879}
    found = {name: log_normaliser(FORMS[name], 33) for name in expected}
    assert found == pytest.approx(expected, abs=1e-4)


def test_normalisers_do_not_overflow():
    assert all(math.isfinite(log_normaliser(form, 500)) for form in FEATURE_FORMS.values())


def test_an_order_links_each_cluster_to_all_later_ones():
    linked = FORMS["order-self"].linked(Structure((0, 1, 2), 3, ((2, 0), (0, 1))))
    assert linked.tolist() == [[True, True, False], [False, True, False], [True, True, True]]
