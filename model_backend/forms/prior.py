"""The prior P(S|F), proportional to exp(-cost * |S|) over the structures of a form."""

import math
from functools import lru_cache
from numbers import Real

import numpy as np
from numpy.typing import NDArray

from blicketlab.model_backend.errors import InputError
from blicketlab.model_backend.forms.form import Form
from blicketlab.model_backend.forms.structure import Structure

CLUSTER_COST = 3.0  # -log(1 - theta) in the thesis


def log_prior(form: Form, structure: Structure, cost: float = CLUSTER_COST) -> float:
    """log P(S|F)."""
    return -cost * form.size(structure) - log_normaliser(form, len(structure.assignment), cost)


@lru_cache(maxsize=1024)
def log_normaliser(form: Form, entities: int, cost: float = CLUSTER_COST) -> float:
    """log Z: the sum of exp(-cost * |S|) over the form's structures on so many entities."""
    sizes = np.arange(1, entities + 1)
    if form.factors is None:
        return float(np.logaddexp.reduce(_log_structure_counts(form, entities) - cost * sizes))
    rows, columns = (_log_structure_counts(factor, entities) for factor in form.factors)
    counts = rows[:, None] + columns
    if form.factors[0] == form.factors[1]:
        # Swapping the two dimensions of a grid gives the same structure.
        np.fill_diagonal(counts, np.logaddexp(2 * rows, rows))
        counts -= math.log(2)
    return float(np.logaddexp.reduce(counts - cost * np.outer(sizes, sizes), axis=None))


def _log_structure_counts(form: Form, entities: int) -> NDArray[np.float64]:
    """log St(n, k) C(k) for k = 1..n."""
    if form.count is None:
        raise InputError(f"The form {form.name!r} needs a count C(k) of its graphs on k clusters.")
    counts = [form.count(clusters) for clusters in range(1, entities + 1)]
    for clusters, count in enumerate(counts, start=1):
        if not (isinstance(count, Real) and 0 <= count < math.inf):
            raise InputError(
                f"The form {form.name!r} has the count C({clusters}) = {count!r}. "
                "Expected a number, 0 or more."
            )
    return _log_stirling(entities) + [math.log(count) if count else -math.inf for count in counts]


@lru_cache(maxsize=64)
def _log_stirling(entities: int) -> NDArray[np.float64]:
    """log St(n, k) for k = 1..n, by St(n, k) = k St(n - 1, k) + St(n - 1, k - 1)."""
    log_sizes = np.log(np.arange(1, entities + 1))
    row = np.full(entities, -np.inf)
    row[0] = 0.0
    for _ in range(entities - 1):
        row[1:] = np.logaddexp(log_sizes[1:] + row[1:], row[:-1])
    return row
