import numpy as np
import pytest
from scipy.special import softmax
from scipy.stats import norm

from blicketlab.model_backend.forms import newcomers
from blicketlab.model_backend.forms.features.data import FeatureData, entity_covariance
from blicketlab.model_backend.forms.features.simulate import draw_features, random_structure
from blicketlab.model_backend.forms.form import Fit
from blicketlab.model_backend.forms.grammar import FEATURE_FORMS, RELATION_FORMS
from blicketlab.model_backend.forms.structure import Structure

UNSEEN = np.nan


def fitted(name, gaps=False):
    rng, form = np.random.default_rng(1), FEATURE_FORMS[name]
    structure = random_structure(form, 9, rng, clusters=4)
    values = 3 + 5 * draw_features(form, structure, 30, rng, length=0.3, sigma=2)
    if gaps:
        values[rng.integers(9, size=12), rng.integers(5, size=12)] = UNSEEN
    data = FeatureData.from_features(values)
    return data, data.fit(form, structure)


@pytest.mark.parametrize(
    ("name", "count"),
    [("partition", 5), ("connected", 5), ("chain", 9), ("ring", 8), ("tree", 9), ("grid", 4)],
)
def test_a_newcomer_has_each_place_once(name, count):
    _, fit = fitted(name)
    places = newcomers.places(fit)
    assert len(set(places)) == len(places) == count
    assert all(map(fit.form.is_valid, places))


@pytest.mark.parametrize("name", FEATURE_FORMS)
def test_features_agree_with_conditioning_the_whole_extended_graph(name):
    data, fit = fitted(name)
    row = np.where(np.arange(30) < 3, data.values[0] + 1, UNSEEN)
    placed = newcomers.place_by_features(data, fit, row)

    centre = data.values.mean()
    unit = np.sqrt(((data.values - centre) ** 2).mean(axis=1).max())
    old, new = (data.values - centre) / unit, (row - centre) / unit
    log_weights, means = [], []
    for place in placed.places:
        for own in np.quantile(fit.entity_lengths, [0.1, 0.3, 0.5, 0.7, 0.9]):
            lengths = tuple(newcomers.edge_lengths(fit, place)), (*fit.entity_lengths, own)
            joint = entity_covariance(Fit(fit.form, place, 0, (), *lengths, fit.sigma))
            slope = np.linalg.solve(joint[:-1, :-1], joint[-1, :-1])
            means.append(slope @ old)
            spread = np.sqrt(joint[-1, -1] - slope @ joint[-1, :-1])
            likelihood = norm.logpdf(new[:3], means[-1][:3], spread).sum()
            log_weights.append(likelihood - 3 * fit.form.size(place))
    weights = softmax(log_weights)
    assert placed.probabilities == pytest.approx(weights.reshape(-1, 5).sum(axis=1))
    assert placed.expected[3:] == pytest.approx((centre + unit * weights @ means)[3:])


@pytest.mark.parametrize("name", ["chain", "tree", "hierarchy"])
def test_a_copy_of_an_entity_joins_it_despite_missing_cells(name):
    data, fit = fitted(name, gaps=True)
    placed = newcomers.place_by_features(data, fit, data.values[0])
    best = placed.places[placed.probabilities.argmax()]
    assert best.assignment[-1] == fit.structure.assignment[0]
    assert np.isfinite(placed.expected).all()


def order_of(size):
    path = Structure(range(size), size, [(a, a + 1) for a in range(size - 1)])
    return Fit(RELATION_FORMS["order"], path, 0), np.triu(np.ones((size, size)), 1)


def test_one_link_in_an_order_by_hand():
    fit, relation = order_of(2)
    placed = newcomers.place_by_relation(relation, fit, np.array([[1, UNSEEN], [UNSEEN] * 2]))
    # Linked pairs have the rate 3/4 and others 1/4. Only a new top cluster links to entity 0.
    join, top, lower = 1 / 4, np.exp(-3) * 3 / 4, np.exp(-3) / 4
    total = 2 * join + top + 2 * lower
    assert sorted(placed.probabilities) == pytest.approx(
        np.sort([join, join, top, lower, lower]) / total
    )
    assert placed.links[0] == pytest.approx([top / total, (top + join + lower) / total])


@pytest.mark.parametrize("events", [1, 40])
def test_beating_the_top_of_a_clear_order_predicts_beating_all(events):
    fit, relation = order_of(20)
    observed = np.full((2, 20), UNSEEN)
    observed[0, 0] = 1
    placed = newcomers.place_by_relation(events * relation, fit, observed)
    assert placed.links[0, 10:].min() > 0.6 > 0.4 > placed.links[1, 10:].max()
    assert placed.places[placed.probabilities.argmax()].edges[-1] == (20, 0)


@pytest.mark.parametrize("name", RELATION_FORMS)
def test_every_relational_form_keeps_its_old_links(name):
    rng, form = np.random.default_rng(0), RELATION_FORMS[name]
    structure = random_structure(form, 8, rng, clusters=4)
    observed = np.where(np.eye(2, 8), 2, UNSEEN)
    placed = newcomers.place_by_relation(rng.poisson(1, (8, 8)), Fit(form, structure, 0), observed)
    assert placed.probabilities.sum() == pytest.approx(1)
    assert all((form.linked(p)[:4, :4] == form.linked(structure)).all() for p in placed.places)
