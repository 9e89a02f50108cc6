"""The exact posterior over forms, values of c and systems of links, for one company."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from blicketlab.model_backend.mailroom import masks, unstructured
from blicketlab.model_backend.mailroom.catalogue import catalogue, system_priors
from blicketlab.model_backend.mailroom.parameters import (
    Company,
    Links,
    MailroomParameters,
    check_system,
)

Floats = NDArray[np.float64]


@dataclass(frozen=True)
class Posterior:
    """`structured` (5, costs) and `unstructured` (by number of links) sum to one together.

    `likelihood` has one entry for each system in the catalogue, scaled so that its product with
    P(system | form, c) is the posterior of that system, form and c. `unstructured_links` (size,
    size) is the chance of being unstructured and having each link, and `best_unstructured` the
    likeliest unstructured system, with its posterior.
    """

    likelihood: Floats
    structured: Floats
    unstructured: Floats
    unstructured_links: Floats
    best_unstructured: tuple[Links, float]


def posterior(company: Company, parameters: MailroomParameters) -> Posterior:
    check_system(company.size, frozenset(company.envelopes) | company.seen_links())
    evidence = company.links if company.links is not None else tuple(sorted(company.envelopes))
    return _posterior(company.size, evidence, parameters)


@lru_cache(maxsize=16)  # Seven people's likelihoods take 3 MB.
def _posterior(
    size: int, evidence: Links | tuple[tuple[int, int], ...], parameters: MailroomParameters
) -> Posterior:
    known = catalogue(size)
    counts = np.zeros((size, size))
    for link in evidence:
        counts[link] += 1
    if isinstance(evidence, frozenset):
        likelihood = (known.systems == masks.mask_of(evidence)).astype(float)
        by_length = unstructured.system_prior(size) * (
            np.arange(size**2 - size + 1) == len(evidence)
        )
        links, best = counts * by_length.sum(), (evidence, by_length.sum())
    else:
        likelihood, by_length, links, best = _after_envelopes(counts, parameters.noise)
    # The unstructured form has the same prior as another form's values of c have together.
    likelihood /= len(parameters.costs)
    by_pattern = np.add.reduceat(likelihood, known.first_system)
    structured = np.tensordot(by_pattern, system_priors(size, parameters.costs), axes=1)
    total = structured.sum() + by_length.sum()
    return Posterior(
        likelihood / total,
        structured / total,
        by_length / total,
        links / total,
        (best[0], float(best[1] / total)),
    )


def _after_envelopes(
    counts: Floats, noise: float
) -> tuple[Floats, Floats, Floats, tuple[Links, float]]:
    """Unnormalised fields of a `Posterior`, given (size, size) counts of envelopes."""
    size = len(counts)
    known, pairs = catalogue(size), masks.pairs(size)
    # log of how much likelier an envelope is along one of L links than elsewhere.
    lengths = np.maximum(np.arange(len(pairs) + 1), 1)
    gain = np.logaddexp(0, np.log((1 - noise) * len(pairs) / lengths) - np.log(noise))

    explained = sum(
        (masks.RECEIVERS[:, :size] @ sent).take(receivers)
        for sent, receivers in zip(counts, known.sender_bytes, strict=True)
    )
    log_likelihood = explained * known.by_system(gain[known.link_counts])

    off_diagonal = ~np.eye(size, dtype=bool)
    pair_counts = counts[off_diagonal]
    log_sums, shares = unstructured.sum_over_systems(np.outer(pair_counts, gain))
    peak = log_sums.max()  # The unstructured sums include every system.
    by_length = np.exp(log_sums - peak) * unstructured.system_prior(size)
    links = np.zeros((size, size))
    links[off_diagonal] = shares @ by_length

    busiest = np.argsort(-pair_counts, kind="stable")
    most_explained = np.concatenate([[0], np.cumsum(pair_counts[busiest])])
    best = np.exp(most_explained * gain - peak) * unstructured.system_prior(size)
    best_links = frozenset(pairs[pair] for pair in busiest[: best.argmax()])
    return np.exp(log_likelihood - peak), by_length, links, (best_links, best.max())
