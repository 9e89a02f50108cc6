from dataclasses import replace

import numpy as np
import pytest

from blicketlab.model_backend.errors import InputError
from blicketlab.model_backend.forms.discover import discover, prepare
from blicketlab.model_backend.forms.features.simulate import draw_features, random_structure
from blicketlab.model_backend.forms.form import Form
from blicketlab.model_backend.forms.grammar import FEATURE_FORMS, RELATION_FORMS
from blicketlab.model_backend.forms.productions import CHILD
from blicketlab.model_backend.forms.relations.simulate import draw_relation
from blicketlab.model_backend.forms.structure import Structure


def is_star(structure):
    spokes = structure.cluster_count - 1
    return len(structure.edges) == spokes == max(map(len, structure.neighbours()))


STAR = Form("star", [CHILD], is_star, count=lambda k: k if k > 2 else 1)
HOME = np.random.default_rng(0).permutation(np.arange(15) % 5)
TRUTH = Structure(HOME, 5, [(2, spoke) for spoke in (0, 1, 3, 4)])


@pytest.mark.parametrize("kind", ["features", "similarity", "binary", "frequency"])
def test_a_star_is_found_and_beats_the_hierarchy_that_contains_it(kind):
    rng = np.random.default_rng(1)
    if kind in ("binary", "frequency"):
        events = 2000 if kind == "frequency" else None
        values = draw_relation(STAR, TRUTH, rng, events=events, strength=2, proportion=0.95)
        kind = "relation"
    else:
        values = draw_features(STAR, TRUTH, 1000, rng, length=0.3, sigma=3)
        values = values if kind == "features" else np.corrcoef(values)
    data = prepare(kind, values)
    star, *_ = discover(kind, data, ["hierarchy", STAR, "ring"], effort=0.25)
    assert star.form == STAR and STAR.is_valid(star.structure)
    assert star.score >= data.fit(STAR, TRUTH).score - 1e-3
    assert max(star.restart_scores) == star.score


@pytest.mark.parametrize("name", ["order", "ring-self", "hierarchy-directed", "connected"])
def test_a_copy_of_a_relational_form_does_as_well_as_the_truth(name):
    rng, form = np.random.default_rng(2), replace(RELATION_FORMS[name], name="copy")
    truth = random_structure(form, 18, rng, 5)
    data = prepare("relation", draw_relation(form, truth, rng, strength=16, proportion=0.95))
    (fit,) = discover("relation", data, form, effort=0.15)
    assert form.is_valid(fit.structure)
    assert fit.score >= data.fit(form, truth).score - 1e-6


def test_a_form_with_empty_junctions_works_too():
    rng, form = np.random.default_rng(2), replace(FEATURE_FORMS["tree"], name="copy")
    truth = random_structure(form, 10, rng, 4)
    data = prepare("features", draw_features(form, truth, 500, rng, length=0.3, sigma=3))
    (fit,) = discover("features", data, form, effort=0.3)
    assert form.is_valid(fit.structure)
    assert fit.score >= data.fit(form, truth).score - 1e-3


@pytest.mark.parametrize(
    ("form", "entities", "message"),
    [
        (replace(STAR, check=lambda structure: False), 5, "no structure"),
        (replace(STAR, count=None), 5, "needs a count"),
        (replace(STAR, count=lambda k: k > 1), 5, r"C\(1\) must be above 0"),
        (replace(STAR, count=lambda k: -k), 5, r"C\(1\)"),
        (STAR, 201, "at most 200"),
    ],
)
def test_a_faulty_form_is_explained(form, entities, message):
    with pytest.raises(InputError, match=message):
        discover("relation", np.ones((entities, entities)), form, effort=0.02)
