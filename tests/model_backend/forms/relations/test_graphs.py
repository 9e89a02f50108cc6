from itertools import combinations, product

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from blicketlab.model_backend.forms.relations.graphs import (
    ROOT,
    best_tree,
    improve_order,
    improve_tour,
)


@st.composite
def gain_tables(draw):
    """Some with many ties, and some symmetric."""
    rng, size = np.random.default_rng(draw(st.integers(0, 10**6))), draw(st.integers(2, 9))
    gains = np.round(rng.normal(size=(size, size)), draw(st.sampled_from([0, 6])))
    return gains + gains.T if draw(st.booleans()) else gains


@given(gain_tables())
def test_the_tree_is_the_best_there_is(gains):
    parents = np.zeros(len(gains), np.int64)
    best_tree(gains, parents)
    tree = nx.DiGraph((a, b) for b, a in enumerate(parents) if a != ROOT)
    assert nx.is_arborescence(tree) and len(tree) == len(gains)
    raised = (gains + 100) * (1 - np.eye(len(gains)))
    best = nx.maximum_branching(nx.from_numpy_array(raised, create_using=nx.DiGraph))
    assert sum(gains[arc] for arc in tree.edges) == pytest.approx(sum(gains[a] for a in best.edges))


@given(gain_tables())
def test_no_reversal_or_exchange_improves_a_finished_tour(gains):
    found = np.arange(len(gains))
    improve_tour(gains, found)
    tour = found.tolist()
    assert sorted(tour) == list(range(len(gains)))
    rivals = []
    for a, b, c in combinations(range(len(tour) + 1), 3):
        rivals.append(tour[:a] + tour[a:c][::-1] + tour[c:])
        rivals.append(tour[:a] + tour[b:c] + tour[a:b] + tour[c:])
    best = max(gains[rival, np.roll(rival, -1)].sum() for rival in rivals)
    assert gains[tour, np.roll(tour, -1)].sum() >= best - 1e-9


@given(gain_tables())
def test_no_single_move_improves_a_finished_order(gains):
    order = np.arange(len(gains))
    improve_order(gains, order)
    assert sorted(order) == list(range(len(gains)))
    for old, new in product(range(len(gains)), repeat=2):
        rival = np.insert(np.delete(order, old), new, order[old])
        found, other = (np.triu(gains[np.ix_(ranks, ranks)], 1).sum() for ranks in (order, rival))
        assert found >= other - 1e-9
