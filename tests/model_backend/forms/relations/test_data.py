import math
import pickle
from itertools import permutations, product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import betaln, gammaln, logsumexp

from blicketlab.model_backend.errors import InputError
from blicketlab.model_backend.forms.features.simulate import random_structure
from blicketlab.model_backend.forms.grammar import RELATION_FORMS
from blicketlab.model_backend.forms.prior import log_prior
from blicketlab.model_backend.forms.relations.data import Relation
from blicketlab.model_backend.forms.relations.simulate import draw_relation
from blicketlab.model_backend.forms.structure import Structure

STRENGTHS = [2.0**power for power in range(-4, 6)]
PROPORTIONS = [0.05 + 0.1 * step for step in range(10)]


def cells(values, form, structure):
    """Pairs, counts and links of each cell, found one pair of entities at a time."""
    arcs = set(structure.edges)
    if not form.directed:
        arcs |= {(b, a) for a, b in arcs}
    for _ in range(structure.cluster_count * form.transitive):
        arcs |= {(a, d) for a, b in arcs for c, d in structure.edges if b == c}
    found = {}
    for i, j in permutations(range(len(values)), 2):
        a, b = structure.assignment[i], structure.assignment[j]
        cell = found.setdefault((a, b), [0, 0, form.self_links if a == b else (a, b) in arcs])
        cell[0] += 1
        cell[1] += values[i][j]
    return np.array(list(found.values())).T


def binary_evidence(values, form, structure):
    pairs, ones, linked = cells(values, form, structure)

    def averaged(which, t):
        n, y = pairs[linked == which], ones[linked == which]
        terms = [
            (betaln(s * t + y, s * (1 - t) + n - y) - betaln(s * t, s * (1 - t))).sum()
            for s in STRENGTHS
        ]
        return logsumexp(terms) - math.log(10)

    off, on = ({t: averaged(which, t) for t in PROPORTIONS} for which in (0, 1))
    return logsumexp([off[a] + on[b] for a in off for b in on if a <= b]) - math.log(55)


def frequency_evidence(values, form, structure):
    pairs, counts, linked = cells(values, form, structure)
    terms = []
    for s, t in product(STRENGTHS, PROPORTIONS[5:]):
        alpha = pairs * s * np.where(linked, t, 1 - t)
        own = gammaln(alpha + counts) - gammaln(alpha) - counts * np.log(pairs)
        terms.append(gammaln(alpha.sum()) - gammaln(alpha.sum() + counts.sum()) + own.sum())
    return logsumexp(terms) - math.log(50)


@pytest.mark.parametrize("form", RELATION_FORMS.values(), ids=RELATION_FORMS)
@pytest.mark.parametrize("events", [None, 200, 10**9])
def test_scores_match_a_direct_calculation(form, events):
    rng = np.random.default_rng(list(RELATION_FORMS).index(form.name))
    values = draw_relation(form, random_structure(form, 12, rng), rng, events=events, strength=2)
    data, evidence = Relation(values), frequency_evidence if events else binary_evidence
    for clusters in 1, 2, 5, 12:
        structure = random_structure(form, 12, rng, clusters)
        expected = evidence(values, form, structure) + log_prior(form, structure)
        assert data.score(form, structure) == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize("most", [1, 5_000_000])
def test_scores_hold_for_very_large_cells_and_counts(most):
    rng, form = np.random.default_rng(0), RELATION_FORMS["chain-directed-self"]
    values, structure = rng.integers(most + 1, size=(190, 190)), random_structure(form, 190, rng, 2)
    evidence = binary_evidence if most == 1 else frequency_evidence
    expected = evidence(values, form, structure) + log_prior(form, structure)
    assert Relation(values).score(form, structure) == pytest.approx(expected, abs=0.01)


@given(st.integers(0, 10**6), st.sampled_from(list(RELATION_FORMS.values())), st.booleans())
def test_a_score_ignores_the_diagonal_and_the_order_of_entities(seed, form, binary):
    rng = np.random.default_rng(seed)
    values, structure = (
        rng.integers(2 if binary else 9, size=(9, 9)),
        random_structure(form, 9, rng),
    )
    order = rng.permutation(9)
    shuffled = values[np.ix_(order, order)] + 7 * np.eye(9)
    home = np.array(structure.assignment)[order]
    same = Structure(home, structure.cluster_count, structure.edges)
    assert Relation(shuffled).score(form, same) == pytest.approx(
        Relation(values).score(form, structure)
    )


def test_predicted_chances_are_the_ratio_of_two_scores():
    """A pair's chance of a 1 is what one more pair in its cell, with a 1, would be given."""
    form, structure = RELATION_FORMS["order"], Structure((0, 0, 1, 1, 1), 2, ((0, 1),))
    values = np.random.default_rng(3).integers(2, size=(5, 5))
    data = Relation(values)
    pairs, ones, linked = cells(values, form, structure)  # the second cell is from 0 to 1
    totals = []
    for extra in 0, 1:
        n, y = pairs + extra * (np.arange(4) == 1), ones + extra * (np.arange(4) == 1)
        terms = []
        for s0, s1, t0, t1 in product(STRENGTHS, STRENGTHS, PROPORTIONS, PROPORTIONS):
            s, t = np.where(linked, s1, s0), np.where(linked, t1, t0)
            if t0 <= t1:
                terms.append(
                    (betaln(s * t + y, s - s * t + n - y) - betaln(s * t, s - s * t)).sum()
                )
        totals.append(logsumexp(terms))
    predicted = data.predict(data.fit(form, structure))
    assert predicted[0, 2] == pytest.approx(math.exp(totals[1] - totals[0]))
    assert np.isnan(predicted.diagonal()).all()


def test_predicted_counts_follow_the_chance_of_one_more_event():
    form, structure = RELATION_FORMS["ring-self"], Structure((0, 0, 1, 1, 1), 2, ((0, 1),))
    values = np.random.default_rng(3).integers(9, size=(5, 5)) * (1 - np.eye(5, dtype=int))
    data = Relation(values)
    predicted = data.predict(data.fit(form, structure))
    for pair in (0, 1), (0, 3), (4, 1):
        more = values.copy()
        more[pair] += 1
        ratio = frequency_evidence(more, form, structure) - frequency_evidence(
            values, form, structure
        )
        assert predicted[pair] == pytest.approx(values.sum() * math.exp(ratio))


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ([[0, 1, 1], [1, 0, 1]], "square"),
        ([[0, "a"], [1, 0]], "numbers"),
        ([[0, -1], [1, 0]], "Row 1, column 2 .* is -1"),
        ([[0, 1], [0.5, 0]], "Row 2, column 1 .* is 0.5"),
        ([[0, 1], [np.nan, 0]], "Row 2, column 1"),
        ([[3, 0], [0, 3]], "no two entities"),
        ([[0, 1e12], [0, 0]], "limit"),
        (np.ones((1001, 1001)), "1,000 entities"),
    ],
)
def test_unusable_values_are_refused(values, message):
    with pytest.raises(InputError, match=message):
        Relation(values)


def test_a_structure_must_fit_the_data():
    data, form = Relation(np.ones((3, 3))), RELATION_FORMS["partition"]
    with pytest.raises(InputError, match="2 entities"):
        data.score(form, Structure((0, 0), 1))
    with pytest.raises(InputError, match="clusters 0 to 0"):
        data.score(form, Structure((0, 0, 1), 1))


def test_a_relation_can_go_to_another_process():
    data, form = Relation([[0, 2, 1], [0, 0, 4], [1, 0, 0]]), RELATION_FORMS["order"]
    score = data.score(form, form.seed(3))
    assert pickle.loads(pickle.dumps(data)).score(form, form.seed(3)) == score


@pytest.mark.parametrize("events", [None, 50_000])
def test_simulated_links_are_as_likely_as_asked(events):
    rng, form = np.random.default_rng(0), RELATION_FORMS["order"]
    structure = random_structure(form, 60, rng, 20)
    values = draw_relation(form, structure, rng, events=events, strength=32, proportion=0.8)
    pairs, counts, linked = cells(values, form, structure)
    off, on = (counts[linked == which].sum() / pairs[linked == which].sum() for which in (0, 1))
    assert on / (on + off) == pytest.approx(0.8, abs=0.03)
    assert not values.diagonal().any()
