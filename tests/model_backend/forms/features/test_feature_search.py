from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise, permutations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.forms_features import load
from blicketlab.model_backend.errors import InputError
from blicketlab.model_backend.forms.features.data import FeatureData
from blicketlab.model_backend.forms.features.search import fit_forms, stage_count
from blicketlab.model_backend.forms.features.simulate import draw_features, random_structure
from blicketlab.model_backend.forms.grammar import (
    CHAIN,
    FEATURE_FORMS,
    ORDER,
    PARTITION,
    RING,
    TREE,
)
from blicketlab.model_backend.forms.prior import log_prior
from blicketlab.model_backend.forms.structure import Structure

FORMS = list(FEATURE_FORMS.values())


def drawn(form, entities, features, seed, missing=0.0, clusters=None):
    rng = np.random.default_rng(seed)
    structure = random_structure(form, entities, rng, clusters)
    values = draw_features(form, structure, features, rng)
    values[rng.random(values.shape) < missing] = np.nan
    return FeatureData.from_features(values), structure


@pytest.mark.parametrize("missing", [0.0, 0.15])
@pytest.mark.parametrize("name", FEATURE_FORMS)
def test_the_search_does_as_well_as_the_structure_behind_the_data(name, missing):
    form = FEATURE_FORMS[name]
    data, truth = drawn(form, 18, 150, len(name), missing, clusters=9)
    (fit,) = fit_forms(data, [form])
    assert fit.score >= data.score(form, truth) - 1e-3
    assert fit.score == pytest.approx(data.score(form, fit.structure))
    assert len(fit.restart_scores) >= 3
    assert max(fit.restart_scores) <= fit.score + 1e-6


def groupings(entities):
    found = [(0,)]
    for _ in range(entities - 1):
        found = [(*labels, label) for labels in found for label in range(max(labels) + 2)]
    return found


def test_the_search_finds_the_best_of_all_partitions_and_chains():
    data, _ = drawn(TREE, 5, 300, seed=3, clusters=4)
    partitions = [Structure(labels, max(labels) + 1) for labels in groupings(5)]
    chains = [
        Structure(each.assignment, each.cluster_count, tuple(pairwise(order)))
        for each in partitions
        for order in permutations(range(each.cluster_count))
        if order[0] <= order[-1]
    ]
    for fit, every in zip(fit_forms(data, [PARTITION, CHAIN]), [partitions, chains], strict=True):
        assert fit.score == pytest.approx(max(data.score(fit.form, each) for each in every))


def test_no_form_fits_worse_than_a_form_that_it_contains():
    data, _ = drawn(CHAIN, 30, 300, seed=1, clusters=20)
    fits = {fit.form.name: fit for fit in fit_forms(data, FORMS, effort=0.02)}
    evidence = {name: fit.score - log_prior(fit.form, fit.structure) for name, fit in fits.items()}
    size = {name: fit.form.size(fit.structure) for name, fit in fits.items()}
    for outer, inner in [
        ("hierarchy", "chain"),
        ("grid", "chain"),
        ("cylinder", "chain"),
        ("cylinder", "ring"),
    ]:
        assert evidence[outer] - 3 * size[outer] >= evidence[inner] - 3 * size[inner] - 1e-3


@settings(max_examples=20)
@given(
    seed=st.integers(0, 10_000),
    entities=st.integers(2, 9),
    features=st.sampled_from([1, 2, 5, 40, 700]),
    missing=st.sampled_from([0.0, 0.3]),
    twins=st.booleans(),
)
def test_every_result_is_valid_on_awkward_data(seed, entities, features, missing, twins):
    rng = np.random.default_rng(seed)
    values = 1.0 * rng.integers(2, size=(entities, features))
    if twins:
        values = values[rng.integers(entities, size=entities)]
    values[:, 1:][rng.random((entities, features - 1)) < missing] = np.nan
    values[:2, 0] = 0, 1
    for fit in fit_forms(FeatureData.from_features(values), FORMS, seed=seed, effort=0.1):
        assert fit.form.is_valid(fit.structure)
        assert np.isfinite(fit.score)


@pytest.mark.parametrize("missing", [0.0, 0.1])
def test_the_answer_depends_on_the_seed_and_not_on_how_tasks_are_run(missing):
    data, _ = drawn(RING, 16, 250, seed=0, missing=missing)
    calls = []

    def backwards_on_threads(tasks):
        calls.append(len(tasks))
        with ThreadPoolExecutor(3) as pool:
            return list(pool.map(lambda task: task(), tasks[::-1]))[::-1]

    fits = fit_forms(data, FORMS, seed=5, effort=0.1)
    assert fit_forms(data, FORMS[::-1], seed=5, effort=0.1, run=backwards_on_threads) == fits[::-1]
    assert len(calls) == stage_count(data, FORMS, 0.1)
    assert fit_forms(data, FORMS, seed=6, effort=0.1) != fits


@pytest.mark.parametrize(
    ("forms", "effort", "message"), [([ORDER], 1, "'order' is not one of"), ([CHAIN], 0, "effort")]
)
def test_bad_settings_are_refused(forms, effort, message):
    with pytest.raises(InputError, match=message):
        fit_forms(drawn(CHAIN, 6, 20, seed=0)[0], forms, effort=effort)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    ("name", "form", "known"), [("judges", CHAIN, -15952.012), ("faces", PARTITION, -18462.772)]
)
def test_published_data_with_deceptive_optima(reference_data, name, form, known, seed):
    (fit,) = fit_forms(load(reference_data / "forms", name), [form], seed=seed)
    assert fit.score > known - 0.01
