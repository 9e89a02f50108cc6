"""Where a newcomer fits in, judged from a single envelope."""

import math
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from blicketlab.model_backend.errors import InputError
from blicketlab.model_backend.mailroom import masks, unstructured
from blicketlab.model_backend.mailroom.catalogue import catalogue, system_priors
from blicketlab.model_backend.mailroom.parameters import (
    Company,
    Link,
    MailroomParameters,
    check_system,
)
from blicketlab.model_backend.mailroom.posterior import posterior


@dataclass(frozen=True)
class Newcomer:
    """The chance of each link from or to the newcomer.

    `neighbour` is the rival, 0 or 1: the newcomer has the link that was seen, and otherwise the
    links of the person at its other end.
    """

    links: dict[Link, float]
    neighbour: dict[Link, float]


class _Extensions(NamedTuple):
    """Each way to add a person to a system of the catalogue.

    `old` indexes that system, and the bits of `added` follow `_newcomer_pairs`. `prior` is the sum
    over forms and c of P(old system | form, c) P(new system | old system, form, c).
    """

    old: NDArray[np.intp]
    added: NDArray[np.int64]
    prior: NDArray[np.float64]


@lru_cache(maxsize=256)
def newcomer(company: Company, envelope: Link, parameters: MailroomParameters) -> Newcomer:
    """Predict the links of person `company.size`, who sent or received `envelope`."""
    size = company.size
    check_system(size + 1, frozenset([envelope]))
    if size not in envelope:
        raise InputError(f"The envelope must come from or go to the newcomer, person {size}.")
    found, pairs = posterior(company, parameters), _newcomer_pairs(size)
    extensions = _extensions(size, parameters.costs)

    # Each set of links that the newcomer might have: (2 ** pairs, pairs).
    choices = np.arange(2 ** len(pairs))[:, None] >> np.arange(len(pairs)) & 1
    link_counts = choices.sum(axis=1)
    structured = extensions.prior * found.likelihood[extensions.old]
    chances = np.bincount(extensions.added, structured, minlength=len(choices))
    chances += (found.unstructured @ _unstructured_extensions(size))[link_counts]
    chances *= choices[:, pairs.index(envelope)] / np.maximum(link_counts, 1)
    links = (chances @ choices / chances.sum()).clip(0, 1)

    model, seen = min(envelope), company.seen_links()
    alike = {(size, b) for a, b in seen if a == model} | {(a, size) for a, b in seen if b == model}
    return Newcomer(
        dict(zip(pairs, links.tolist(), strict=True)),
        {pair: float(pair == envelope or pair in alike) for pair in pairs},
    )


def _newcomer_pairs(size: int) -> list[Link]:
    return [(size, other) for other in range(size)] + [(other, size) for other in range(size)]


def _unstructured_extensions(size: int) -> NDArray[np.float64]:
    """[L, j]: the chance of any one set of j new links, given a system of L."""
    added = np.arange(2 * size + 1)
    priors = unstructured.system_prior(size + 1)[np.arange(size**2 - size + 1)[:, None] + added]
    return priors / (priors @ [math.comb(2 * size, j) for j in added])[:, None]


@lru_cache(maxsize=8)
def _extensions(size: int, costs: tuple[float, ...]) -> _Extensions:
    before, after = catalogue(size), catalogue(size + 1)
    kept = after.systems & masks.mask_of(masks.pairs(size))
    order = before.systems.argsort()
    old = order[np.searchsorted(before.systems[order], kept).clip(max=len(order) - 1)]
    extends = before.systems[old] == kept
    old, systems = old[extends], after.systems[extends]
    added = np.zeros_like(systems)
    for bit, pair in enumerate(_newcomer_pairs(size)):
        added |= (systems & masks.mask_of([pair]) != 0) << bit

    old_pattern = before.by_system(np.arange(len(before.patterns)))[old]
    new_pattern = after.by_system(np.arange(len(after.patterns)))[extends]
    ways = np.zeros((len(before.patterns), len(after.patterns)))
    np.add.at(ways, (old_pattern, new_pattern), 1.0)
    old_priors = system_priors(size, costs).reshape(len(before.patterns), -1)
    new_priors = system_priors(size + 1, costs).reshape(len(after.patterns), -1)
    totals = ways @ new_priors / before.system_counts[:, None]
    shares = np.divide(old_priors, totals, out=np.zeros_like(totals), where=totals > 0)
    return _Extensions(old, added, (shares @ new_priors.T)[old_pattern, new_pattern])
