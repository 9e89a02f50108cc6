"""What the learner believes about the company that it has been watching."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from blicketlab.model_backend.forms.structure import Structure
from blicketlab.model_backend.mailroom import masks
from blicketlab.model_backend.mailroom.catalogue import catalogue, structure_priors, system_priors
from blicketlab.model_backend.mailroom.parameters import FORMS, Company, Links, MailroomParameters
from blicketlab.model_backend.mailroom.posterior import Posterior, posterior


@dataclass(frozen=True)
class Hypothesis:
    """One form with one structure, and its posterior. The unstructured form has only links."""

    form: str
    structure: Structure | None
    links: Links
    probability: float


@dataclass(frozen=True)
class Belief:
    """The chance of each form, (size, size) that of each link, and the most probable structure."""

    forms: dict[str, float]
    links: NDArray[np.float64]
    best: Hypothesis


@lru_cache(maxsize=2048)
def observe(company: Company, parameters: MailroomParameters) -> Belief:
    """Beliefs given the company's links if those are known, and else given its envelopes."""
    found = posterior(company, parameters)
    known = catalogue(company.size)
    priors = system_priors(company.size, parameters.costs).sum(axis=(1, 2))
    chances = found.likelihood * known.by_system(priors)
    receivers = masks.RECEIVERS[:, : company.size]
    links = found.unstructured_links + [
        np.bincount(sent, chances, minlength=len(receivers)) @ receivers
        for sent in known.sender_bytes
    ]
    links = links.clip(0, 1)
    links.flags.writeable = False
    forms = np.append(found.structured.sum(axis=1), found.unstructured.sum()).clip(0, 1)
    best = _most_probable(company.size, found, parameters)
    return Belief(dict(zip(FORMS, forms.tolist(), strict=True)), links, best)


def _most_probable(size: int, found: Posterior, parameters: MailroomParameters) -> Hypothesis:
    known = catalogue(size)
    likeliest = np.maximum.reduceat(found.likelihood, known.first_system)
    priors = structure_priors(size, parameters.costs).sum(axis=1)
    chances = likeliest[known.pattern_of_layout] * priors
    if found.best_unstructured[1] > chances.max():
        return Hypothesis(FORMS[-1], None, *found.best_unstructured)
    layout, pattern = known.layouts[chances.argmax()], known.pattern_of_layout[chances.argmax()]
    first, count = known.first_system[pattern], known.system_counts[pattern]
    system = known.systems[first + found.likelihood[first : first + count].argmax()]
    labels = masks.relabellings(size)[(masks.relabelled(size, layout.links) == system).argmax()]
    graph = layout.structure
    homes = tuple(graph.assignment[place] for place in labels.argsort())
    structure = Structure(homes, graph.cluster_count, graph.edges)
    return Hypothesis(FORMS[layout.form], structure, masks.links_of(system), float(chances.max()))
