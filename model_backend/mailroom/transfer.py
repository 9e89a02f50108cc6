"""What another company of the same industry looks like: the same form and c, a new structure."""

from dataclasses import dataclass, replace
from functools import cache, cached_property, lru_cache
from typing import NamedTuple

import numpy as np

from blicketlab.model_backend.forms.prior import CLUSTER_COST
from blicketlab.model_backend.mailroom import masks, unstructured
from blicketlab.model_backend.mailroom.catalogue import catalogue, forms_of, system_priors
from blicketlab.model_backend.mailroom.parameters import (
    Company,
    Links,
    MailroomParameters,
    check_system,
)
from blicketlab.model_backend.mailroom.posterior import posterior

# No unstructured pattern outside `_extreme_patterns` can be among the likeliest ten.
LISTED_SYSTEMS = 10


class System(NamedTuple):
    """Links up to relabelling, their chance, and the forms that they are an instance of."""

    links: Links
    probability: float
    forms: tuple[str, ...]


@dataclass(frozen=True)
class Copying:
    """The rival that repeats the system it saw, and leaves any further people without links."""

    company: Company
    size: int

    @cached_property
    def systems(self) -> list[System]:
        """The one copy, or nothing if the new company is too small to hold it."""
        seen = self.company.seen_links()
        people = sorted({person for link in seen for person in link})
        if len(people) > self.size:
            return []
        links = frozenset((people.index(a), people.index(b)) for a, b in seen)
        return [System(links, 1.0, forms_of(self.size, links))]

    def probability(self, links: Links) -> float:
        key = masks.canonical(self.size, links)
        return float(any(masks.canonical(self.size, copy.links) == key for copy in self.systems))

    def sample(self, generator: np.random.Generator) -> Links:
        return _shuffled(
            self.size, self.systems[0].links if self.systems else frozenset(), generator
        )


class Transfer:
    """The learner's distribution over systems of `size` people, up to relabelling."""

    def __init__(self, company: Company, size: int, parameters: MailroomParameters) -> None:
        check_system(size, frozenset())
        self.company, self.size, self.parameters = company, size, parameters
        found = posterior(company, parameters)
        self._known = catalogue(size)
        by_system = np.tensordot(system_priors(size, parameters.costs), found.structured, axes=2)
        self._structured = by_system * self._known.system_counts
        self._unstructured = float(found.unstructured.sum())

    @cached_property
    def rivals(self) -> "dict[str, Transfer | Copying]":
        """The same learner with the thesis's fixed c, and copying."""
        fixed = replace(self.parameters, costs=(CLUSTER_COST,))
        return {
            "fixed_cost": transfer(self.company, self.size, fixed),
            "copying": Copying(self.company, self.size),
        }

    @cached_property
    def systems(self) -> list[System]:
        """The most probable systems, best first."""
        patterns = dict.fromkeys([*self._known.patterns, *_extreme_patterns(self.size)])
        ranked = sorted(patterns, key=self.probability, reverse=True)[:LISTED_SYSTEMS]
        return [System(one, self.probability(one), forms_of(self.size, one)) for one in ranked]

    def probability(self, links: Links) -> float:
        """The chance of this system or any relabelling of it."""
        key, labellings = masks.orbit(self.size, links)
        chance = self._unstructured * labellings * unstructured.system_prior(self.size)[len(links)]
        pattern = self._known.pattern_of_key.get(key)
        return float(chance if pattern is None else chance + self._structured[pattern])

    def sample(self, generator: np.random.Generator) -> Links:
        if generator.random() < self._unstructured:
            pairs = masks.pairs(self.size)
            chosen = generator.permutation(len(pairs))[: generator.integers(len(pairs) + 1)]
            return frozenset(pairs[pair] for pair in chosen)
        chances = self._structured / self._structured.sum()
        links = self._known.patterns[generator.choice(len(chances), p=chances)]
        return _shuffled(self.size, links, generator)


@lru_cache(maxsize=256)
def transfer(company: Company, size: int, parameters: MailroomParameters) -> Transfer:
    """Predict a company of `size` people from the same industry as `company`."""
    return Transfer(company, size, parameters)


def is_copy(company: Company, size: int, links: Links) -> bool:
    """Whether the links are those of `company`, relabelled, with any further people isolated."""
    return bool(Copying(company, size).probability(links))


def _shuffled(size: int, links: Links, generator: np.random.Generator) -> Links:
    labels = generator.permutation(size).tolist()
    return frozenset((labels[a], labels[b]) for a, b in links)


@cache
def _extreme_patterns(size: int) -> list[Links]:
    """Patterns that have or lack at most three links: the unstructured form's likeliest."""
    everything = frozenset(masks.pairs(size))
    keys = {0}
    for _ in range(3):
        grown = (masks.links_of(key) | {link} for key in keys for link in everything)
        keys |= {masks.canonical(size, links) for links in grown}
    keys |= {masks.canonical(size, everything - masks.links_of(key)) for key in keys}
    return [masks.links_of(key) for key in sorted(keys)]
