import json
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

from blicketlab.model_backend.errors import InputError
from blicketlab.model_backend.forms.features.data import MAX_ENTITIES, FeatureData
from blicketlab.model_backend.forms.features.simulate import draw_features, random_structure
from blicketlab.model_backend.forms.grammar import CHAIN, FEATURE_FORMS, GRID, PARTITION, TREE
from blicketlab.model_backend.forms.prior import log_prior
from blicketlab.model_backend.forms.productions import lattice
from blicketlab.model_backend.forms.structure import Structure
from tests.model_backend.forms.features import dense


def features(rng):
    values = 3 + 7 * draw_features(TREE, random_structure(TREE, 10, rng, 5), 80, rng)
    return FeatureData.from_features(values), dense.feature_blocks(values)


def binary_features_with_gaps(rng):
    values = 1.0 * (draw_features(CHAIN, random_structure(CHAIN, 10, rng), 90, rng, sigma=2) > 0)
    values[:3, :40] = np.nan  # one large block, and many of a single feature
    values[:, 70:][rng.random((10, 20)) < 0.25] = np.nan
    return FeatureData.from_features(values), dense.feature_blocks(values)


def similarities(rng):
    points = rng.normal(size=(10, 3))
    matrix = np.exp(-cdist(points, points) / 2)
    return FeatureData.from_similarities(matrix, 300), dense.similarity_blocks(matrix, 300)


def distances_with_negative_eigenvalues(rng):
    points = rng.normal(size=(10, 5))
    matrix = cdist(points, points, "cityblock") ** 2
    assert np.linalg.eigvalsh(1 - matrix / matrix.max())[0] < 0
    return FeatureData.from_distances(matrix), dense.similarity_blocks(1 - matrix / matrix.max())


@pytest.mark.parametrize("name", FEATURE_FORMS)
@pytest.mark.parametrize(
    "make", [features, binary_features_with_gaps, similarities, distances_with_negative_eigenvalues]
)
def test_scores_match_a_dense_calculation(make, name):
    rng, form = np.random.default_rng(len(name)), FEATURE_FORMS[name]
    data, blocks = make(rng)
    structure = random_structure(form, 10, rng, clusters=6)
    expected = dense.evidence(structure, blocks) + log_prior(form, structure)
    assert data.score(form, structure) == pytest.approx(expected, abs=1e-3)


def test_empty_cells_of_a_grid_are_scored():
    data, blocks = features(np.random.default_rng(0))
    structure = lattice([0, 0, 1, 2, 2, 3, 5, 7, 7, 8], 3, 3, closed=False)
    expected = dense.evidence(structure, blocks) + log_prior(GRID, structure)
    assert data.score(GRID, structure) == pytest.approx(expected, abs=1e-3)


@given(st.integers(0, 10_000), st.sampled_from(list(FEATURE_FORMS.values())))
def test_scores_ignore_order_origin_and_unit(seed, form):
    rng = np.random.default_rng(seed)
    structure = random_structure(form, 12, rng)
    values = draw_features(form, structure, 40, rng)
    values[rng.random(values.shape) < rng.choice([0, 0.3])] = np.nan
    order = rng.permutation(12)
    shuffled = replace(structure, assignment=np.array(structure.assignment)[order])
    moved = FeatureData.from_features(5 - 1e3 * values[order][:, rng.permutation(40)])
    score = FeatureData.from_features(values).score(form, structure)
    assert np.isfinite(score)
    assert moved.score(form, shuffled) == pytest.approx(score, abs=1e-3)


def test_identical_entities_have_a_finite_score_and_are_best_together():
    values = np.random.default_rng(0).normal(size=(4, 50))[[0, 0, 1, 2, 3]]
    data = FeatureData.from_features(values)
    together, apart = (
        data.score(PARTITION, Structure(assignment, 2))
        for assignment in [(0, 0, 1, 1, 1), (0, 1, 1, 1, 0)]
    )
    assert np.inf > together > apart > -np.inf


def test_a_cluster_cut_off_from_every_entity_is_impossible():
    data, _ = features(np.random.default_rng(0))
    assert data.score(PARTITION, Structure((0,) * 10, 2)) == -np.inf


def test_predictions_are_the_conditional_means():
    rng = np.random.default_rng(1)
    structure = random_structure(CHAIN, 10, rng)
    values = 4 + draw_features(CHAIN, structure, 60, rng)
    values[[2, 5], 0] = np.nan
    data = FeatureData.from_features(values)
    fit = data.fit(CHAIN, structure)
    covariance, seen, mean = data.covariance(fit), ~np.isnan(values[:, 0]), np.nanmean(values)
    weights = np.linalg.solve(covariance[np.ix_(seen, seen)], values[seen, 0] - mean)
    expected = values.copy()
    expected[~seen, 0] = mean + covariance[np.ix_(~seen, seen)] @ weights
    np.testing.assert_allclose(data.predict(fit), expected)


@pytest.mark.parametrize(
    ("build", "values", "message"),
    [
        (FeatureData.from_features, [[1, 2]], "between 2 and"),
        (FeatureData.from_features, np.eye(MAX_ENTITIES + 1), "between 2 and"),
        (FeatureData.from_features, [[1, 2], [1, 2]], "No feature differs"),
        (FeatureData.from_features, [[1, 2], [np.nan, np.nan]], "Entity 2 has no values"),
        (FeatureData.from_features, [[1, 2], [np.inf, 0]], "finite numbers"),
        (FeatureData.from_similarities, [[1, 0.2], [0.6, 1]], "symmetric"),
        (FeatureData.from_similarities, np.ones((3, 3)), "alike"),
        (FeatureData.from_distances, [[0, -1], [-1, 0]], "negative"),
    ],
)
def test_unusable_data_are_refused(build, values, message):
    with pytest.raises(InputError, match=message):
        build(values)


def test_the_published_fits_get_their_published_scores(reference_data):
    folder = reference_data / "forms"
    fits = json.loads((folder / "reference_fits.json").read_text())["fits"]
    for name in "animals", "judges", "colors":
        table = np.genfromtxt(folder / f"{name}.csv", delimiter=",", skip_header=1, dtype=str)
        values = np.where(table[:, 1:] == "", "nan", table[:, 1:]).astype(float)
        build = FeatureData.from_similarities if name == "colors" else FeatureData.from_features
        data, row = build(values), {entity: i for i, entity in enumerate(table[:, 0])}
        for fit in (fit for fit in fits if fit["data"] == name and fit["form"] != "order"):
            clusters = [[row[entity] for entity in each] for each in fit["structure"]["clusters"]]
            structure = Structure.from_clusters(clusters, fit["structure"]["edges"])
            score = data.score(FEATURE_FORMS[fit["form"]], structure)
            assert score == pytest.approx(fit["rescored"], abs=1e-3)
