"""Between the search's drafts and the structures that everything else uses."""

import numpy as np

from blicketlab.model_backend.forms.features.draft import (
    CYLINDER,
    GRID,
    HIERARCHY,
    UNUSED,
    Draft,
    edges_of,
)
from blicketlab.model_backend.forms.structure import Structure


def to_structure(shape: int, draft: Draft) -> Structure:
    """Clusters are renumbered from 0, in the order of the layout."""
    edges, layout = edges_of(shape, draft), draft.layout.ravel()
    clusters = layout if shape < HIERARCHY else np.flatnonzero(layout != UNUSED)
    number = np.zeros(clusters.max() + 1, dtype=int)
    number[clusters] = np.arange(len(clusters))
    links = number[edges[len(draft.home) :]]
    lattice = draft.layout.shape if shape in (GRID, CYLINDER) else None
    return Structure(tuple(number[draft.home]), len(clusters), tuple(links), lattice)
