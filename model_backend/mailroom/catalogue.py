"""Every system of links that the five forms can make, enumerated from their grammars.

Systems that differ only by relabelling are one *pattern*, and have the same prior. Seven people
have about 400 patterns and 400,000 systems, so whatever can be is worked out by pattern.
"""

import math
from collections.abc import Iterator
from dataclasses import replace
from functools import cache, cached_property, lru_cache
from itertools import combinations, pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from blicketlab.model_backend.forms.form import Form
from blicketlab.model_backend.forms.grammar import RELATION_FORMS
from blicketlab.model_backend.forms.prior import log_prior
from blicketlab.model_backend.forms.structure import Structure
from blicketlab.model_backend.mailroom import masks
from blicketlab.model_backend.mailroom.parameters import FORMS, Links

# In the order of FORMS, whose last is unstructured.
GRAMMARS = tuple(
    RELATION_FORMS[name]
    for name in ("partition-self", "chain-directed", "order", "ring-directed", "hierarchy-directed")
)


class Layout(NamedTuple):
    """A form's graph with a size for each cluster. It stands for `multiplicity` structures."""

    form: int
    structure: Structure
    links: Links
    multiplicity: float


class Catalogue:
    """The layouts, patterns and systems of a company of one size."""

    def __init__(self, size: int) -> None:
        self.size = size
        self.layouts = list(_layouts(size))
        keys = [masks.canonical(size, layout.links) for layout in self.layouts]
        self.pattern_of_key = {key: pattern for pattern, key in enumerate(sorted(set(keys)))}
        self.pattern_of_layout = np.array([self.pattern_of_key[key] for key in keys])
        self.patterns = [masks.links_of(key) for key in self.pattern_of_key]
        self.link_counts = np.array([len(links) for links in self.patterns])
        self.system_counts = np.array([masks.orbit(size, links)[1] for links in self.patterns])
        self.first_system = np.cumsum(self.system_counts) - self.system_counts

    @cached_property
    def systems(self) -> NDArray[np.int64]:
        """The mask of every system, pattern by pattern."""
        ordered = (np.sort(masks.relabelled(self.size, links)) for links in self.patterns)
        return np.concatenate(
            [row[:: len(row) // n] for row, n in zip(ordered, self.system_counts, strict=True)]
        )

    @cached_property
    def sender_bytes(self) -> NDArray[np.uint8]:
        return masks.sender_bytes(self.systems, self.size)

    def by_system(self, by_pattern: np.ndarray) -> np.ndarray:
        """Give every system its pattern's value."""
        return np.repeat(by_pattern, self.system_counts)

    def pattern_of(self, links: Links) -> int | None:
        return self.pattern_of_key.get(masks.canonical(self.size, links))


catalogue = cache(Catalogue)


@lru_cache(maxsize=64)
def structure_priors(size: int, costs: tuple[float, ...]) -> NDArray[np.float64]:
    """(layouts, costs): P(structure | form, c) for any one structure with that layout."""
    layouts = catalogue(size).layouts
    return np.exp(
        [[log_prior(GRAMMARS[one.form], one.structure, cost) for cost in costs] for one in layouts]
    )


@lru_cache(maxsize=64)
def system_priors(size: int, costs: tuple[float, ...]) -> NDArray[np.float64]:
    """(patterns, 5, costs): P(system | form, c) for any one system with that pattern."""
    known = catalogue(size)
    priors = np.zeros((len(known.patterns), len(GRAMMARS), len(costs)))
    for layout, pattern, prior in zip(
        known.layouts, known.pattern_of_layout, structure_priors(size, costs), strict=True
    ):
        priors[pattern, layout.form] += prior * layout.multiplicity
    return priors / known.system_counts[:, None, None]


def forms_of(size: int, links: Links) -> tuple[str, ...]:
    """The structured forms that have a structure with exactly these links."""
    pattern = catalogue(size).pattern_of(links)
    if pattern is None:
        return ()
    return tuple(FORMS[form] for form in np.flatnonzero(system_priors(size, (0.0,))[pattern]))


def _layouts(size: int) -> Iterator[Layout]:
    for index, form in enumerate(GRAMMARS):
        for k in range(1, size + 1):
            for graph, symmetries in _graphs(form, k):
                linked = form.linked(graph).tolist()
                for cuts in combinations(range(1, size), k - 1):
                    sizes = [end - start for start, end in pairwise((0, *cuts, size))]
                    homes = tuple(c for c, members in enumerate(sizes) for _ in range(members))
                    links = frozenset(
                        (a, b) for a, b in masks.pairs(size) if linked[homes[a]][homes[b]]
                    )
                    ways = math.factorial(size) // math.prod(map(math.factorial, sizes))
                    yield Layout(index, replace(graph, assignment=homes), links, ways / symmetries)


@cache
def _graphs(form: Form, k: int) -> list[tuple[Structure, int]]:
    """The form's unlabelled graphs on k clusters of one, each with its number of symmetries."""
    if k == 1:
        return [(form.seed(1), 1)]
    found = {}
    for smaller, _ in _graphs(form, k - 1):
        for cluster in range(k - 1):
            crowded = replace(smaller, assignment=(*smaller.assignment, cluster))
            for graph in form.split(crowded, cluster, [k - 1]):
                key, labellings = masks.orbit(k, frozenset(graph.edges))
                found[key] = (graph, math.factorial(k) // labellings)
    return list(found.values())
