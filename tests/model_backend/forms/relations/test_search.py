import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from blicketlab.model_backend.forms.features.simulate import random_structure
from blicketlab.model_backend.forms.grammar import RELATION_FORMS
from blicketlab.model_backend.forms.relations.data import Relation
from blicketlab.model_backend.forms.relations.search import fit_forms, stage_count
from blicketlab.model_backend.forms.relations.simulate import draw_relation
from tests.model_backend.forms.test_grammar import derivations

FORMS = list(RELATION_FORMS.values())


@pytest.mark.parametrize("binary", [True, False])
def test_the_search_finds_the_best_of_all_structures(binary):
    rng = np.random.default_rng(5)
    values = rng.integers(2, size=(4, 4)) if binary else rng.geometric(0.02, size=(4, 4))
    data = Relation(values)
    for fit in fit_forms(data, FORMS, effort=0.3):
        best = max(data.score(fit.form, structure) for structure in derivations(fit.form, 4))
        assert fit.score == pytest.approx(best), fit.form.name


@pytest.mark.parametrize("form", FORMS, ids=RELATION_FORMS)
@pytest.mark.parametrize("events", [None, 3000])
def test_fresh_data_are_fitted_as_well_as_by_their_own_structure(form, events):
    rng = np.random.default_rng(FORMS.index(form))
    truth = random_structure(form, 30, rng, 7)
    data = Relation(draw_relation(form, truth, rng, events=events, strength=4, proportion=0.9))
    (fit,) = fit_forms(data, [form], effort=0.3)
    assert form.is_valid(fit.structure)
    assert fit.score >= data.score(form, truth) - 1e-6


@pytest.mark.parametrize("name", ["order", "ring-directed", "hierarchy-self", "partition-self"])
def test_the_generating_form_wins(name):
    rng, form = np.random.default_rng(1), RELATION_FORMS[name]
    truth = random_structure(form, 32, rng, 8)
    data = Relation(draw_relation(form, truth, rng, strength=16, proportion=0.95))
    assert max(fit_forms(data, FORMS, effort=0.1), key=lambda fit: fit.score).form == form


@given(st.integers(0, 10**6), st.integers(2, 14), st.sampled_from([2, 3, 10**8]), st.floats(0, 1))
def test_any_relation_gets_valid_structures_that_no_restart_beat(seed, entities, limit, density):
    rng = np.random.default_rng(seed)
    values = rng.integers(limit, size=(entities,) * 2) * (rng.random((entities,) * 2) < density)
    values[0, 1] = 1
    for fit in fit_forms(Relation(values), FORMS[seed % 3 :: 3], seed=seed, effort=0.03):
        assert fit.form.is_valid(fit.structure)
        assert max(fit.restart_scores) <= fit.score + 1e-3


def test_the_order_of_tasks_does_not_matter():
    data, stages = Relation(np.random.default_rng(0).poisson(1, (40, 40))), []

    def backwards(tasks):
        stages.append(len(tasks))
        return [task() for task in reversed(tasks)][::-1]

    assert fit_forms(data, FORMS, effort=0.02, run=backwards) == fit_forms(data, FORMS, effort=0.02)
    assert len(stages) == stage_count(data, FORMS, 0.02)


@pytest.mark.parametrize("name", ["bushcabinet", "kularing", "mangabeys"])
def test_published_data_are_fitted_at_least_as_well_as_by_the_authors_code(reference_data, name):
    folder = reference_data / "forms"
    values = np.genfromtxt(folder / f"{name}.csv", delimiter=",", skip_header=1)[:, 1:]
    scores = {fit.form.name: fit.score for fit in fit_forms(Relation(values), FORMS)}
    for entry in json.loads((folder / "reference_fits.json").read_text())["fits"]:
        if entry["data"] == name:
            assert scores[entry["form"]] >= entry["rescored"] - 0.1
