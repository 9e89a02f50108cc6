"""Draw structures, and features on them, from the model."""

import math

import numpy as np

from blicketlab.model_backend.errors import InputError
from blicketlab.model_backend.forms import grammar
from blicketlab.model_backend.forms.features.data import entity_covariance
from blicketlab.model_backend.forms.features.linear import Floats
from blicketlab.model_backend.forms.features.network import MEAN_LENGTH
from blicketlab.model_backend.forms.form import Fit, Form
from blicketlab.model_backend.forms.productions import lattice
from blicketlab.model_backend.forms.structure import Structure


def random_structure(
    form: Form, entities: int, rng: np.random.Generator, clusters: int | None = None
) -> Structure:
    """A structure with about so many clusters, by default between a quarter and half the entities.

    Entities are placed in random order.
    """
    if clusters is None:
        clusters = int(rng.integers(max(1, entities // 4), max(1, entities // 2) + 1))
    if not 1 <= clusters <= entities:
        raise InputError(f"{entities} entities can form 1 to {entities} clusters, not {clusters}.")
    if form.factors:
        rows = int(rng.integers(min(2, math.isqrt(clusters)), math.isqrt(clusters) + 1))
        cells = rows * (clusters // rows)
        assignment = rng.permutation([*range(cells), *rng.integers(cells, size=entities - cells)])
        return lattice(assignment, rows, clusters // rows, closed=form == grammar.CYLINDER)
    sizes = 1 + rng.multinomial(entities - clusters, np.full(clusters, 1 / clusters))
    groups = [
        group.tolist() for group in np.split(rng.permutation(entities), np.cumsum(sizes)[:-1])
    ]
    structure = form.seed(entities)
    crowds = [groups]  # the groups that still share a cluster
    while crowds := [crowd for crowd in crowds if len(crowd) > 1]:
        crowd = crowds.pop(rng.integers(len(crowds)))
        half = rng.integers(1, len(crowd))
        leaving = [entity for group in crowd[half:] for entity in group]
        options = list(form.split(structure, structure.assignment[leaving[0]], leaving))
        structure = options[rng.integers(len(options))]
        crowds += [crowd[:half], crowd[half:]]
    return structure


def draw_features(
    form: Form,
    structure: Structure,
    features: int,
    rng: np.random.Generator,
    *,
    length: float | None = None,
    sigma: float | None = None,
) -> Floats:
    """(entities, features). The lengths and sigma come from their priors, unless given."""

    def lengths(count: int) -> tuple[float, ...]:
        return tuple(np.full(count, length) if length else rng.exponential(MEAN_LENGTH, count))

    truth = Fit(
        form,
        structure,
        math.nan,
        edge_lengths=lengths(len(structure.edges)),
        entity_lengths=lengths(len(structure.assignment)),
        sigma=sigma or 1.0 / rng.exponential(MEAN_LENGTH),
    )
    root = np.linalg.cholesky(entity_covariance(truth))
    return root @ rng.standard_normal((len(root), features))
