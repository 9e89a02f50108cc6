"""The exact posterior: quadrature within a type, and a sum over every partition.

Given b and a type's parameters its members are independent, so the evidence that a subset is one
type is a weighted sum over nodes of a product. Two savings make that quick. An inert member does
not depend on the strength or polarity, so the products run over the *active* members only, and
the arrow rate is integrated afterwards. And members with equal counts are interchangeable, so a
product depends only on how many there are of each: on the subset's *tally*.
"""

import math
from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np

from blicketlab.model_backend.compiled import kernel
from blicketlab.model_backend.partitions import PartitionPosterior, crp_log_weights, subset_sums
from blicketlab.model_backend.schema import grids
from blicketlab.model_backend.schema.evidence import Evidence
from blicketlab.model_backend.schema.independent import Quadrature, carrying_mass
from blicketlab.model_backend.schema.machine import peak_log_likelihood
from blicketlab.model_backend.schema.parameters import SchemaParameters

_PILOT_COARSENESS = 2.5
_PILOT_DEGREE = 7
_CACHED_NUMBERS = 200_000
_TINY = 1e-20  # smaller likelihoods count as zero: their products would be subnormal, and slow


class ExactPosterior:
    """The schema learner's posterior for at least one object, and no pairs."""

    def __init__(
        self, evidence: Evidence, parameters: SchemaParameters, quadrature: Quadrature
    ) -> None:
        self._counts = evidence.counts
        self._parameters, self._quadrature = parameters, quadrature
        repeats = Counter(filter(any, evidence.counts))
        self._kinds = list(repeats)  # the distinct counts of the objects that were tried
        self._repeats = np.array(list(repeats.values()), np.int64)
        self._kind_of = [self._kinds.index(c) if any(c) else -1 for c in evidence.counts]
        # A tally is a number in mixed radix, with one digit for each kind.
        places = np.cumprod(np.append(1, self._repeats + 1))
        self._tally_count = int(places[-1])
        self._places = np.append(places[:-1], 0)[self._kind_of]
        self._tallies = subset_sums(self._places)
        self._log_prior = _subset_log_prior(evidence, parameters)

        # Most values of b carry no mass, and a rough pass is enough to tell which.
        self._machine_nodes = np.arange(len(quadrature.log_weights))
        self._likelihoods = np.empty((len(self._kinds), *quadrature.machine.rates.shape))
        for kind, counts in enumerate(self._kinds):
            self._likelihoods[kind] = quadrature.machine.likelihood(counts)
        kept = carrying_mass(self._solve(_PILOT_COARSENESS).node_probabilities)
        self._machine_nodes, self._likelihoods = kept, self._likelihoods[:, kept]
        self.machine = quadrature.machine.at(kept)
        self.partitions = self._solve(1.0)
        self.background = self.partitions.node_probabilities
        self.log_evidence = (
            self.partitions.log_evidence
            + sum(map(peak_log_likelihood, evidence.counts))
            - _fixed_types_log_prior(evidence, parameters)
        )

    def _solve(self, coarseness: float) -> PartitionPosterior:
        quadrature, parameters = self._quadrature, self._parameters
        self._grid = grids.type_grid(
            quadrature.trials, quadrature.strength_logits, parameters, coarseness
        )
        objects, tried = len(self._counts), int(self._repeats.sum())
        most = objects + 1 if coarseness == 1 else _PILOT_DEGREE
        self._arrows = grids.beta_rule(
            parameters.arrow_present, parameters.arrow_absent, min(objects, most)
        )
        self._polarities = grids.beta_rule(
            parameters.generative, parameters.preventive, min(tried + 1, most)
        )
        kinds, backgrounds, _ = self._likelihoods.shape
        nodes, strengths = self._grid.strengths.shape
        active = self._likelihoods[:, :, :-1].reshape(-1, strengths) @ self._grid.strengths.T
        active[active < _TINY] = 0.0
        self._active = active.reshape(kinds, backgrounds, 2, nodes)  # generative, then preventive
        self._inert = np.vstack([self._likelihoods[:, :, -1], np.ones(backgrounds)])[self._kind_of]

        all_active = np.zeros((self._tally_count, backgrounds))
        for node, _, low, high in self._products(self._split(1)):
            all_active[:, node] += (high @ low.T).ravel()
        self._evidence = _mix_arrows(all_active[self._tallies], self._inert, *self._arrows, False)
        log_weights = np.log(np.maximum(self._evidence, 1e-300)) + self._log_prior[:, None]
        return PartitionPosterior(log_weights, quadrature.log_weights[self._machine_nodes])

    def _split(self, uses_of_low: int) -> int:
        """How many kinds go in the low digits of a tally, for the fewest rows to handle."""
        low = np.cumprod(np.append(1, self._repeats + 1))
        return int(np.argmin(uses_of_low * low + self._tally_count // low))

    def _products(self, split: int) -> Iterator[tuple[int, np.ndarray, np.ndarray, np.ndarray]]:
        """A node of b, some polarities, and the products for the low and for the high digits.

        Products are (tallies, polarities * type nodes), in pieces that fit the processor's cache.
        """
        all_polarities, polarity_weights = self._polarities
        repeats = self._repeats
        rows = np.prod(repeats[:split] + 1) + np.prod(repeats[split:] + 1)
        at_once = max(_CACHED_NUMBERS // int(rows * len(self._grid.weights)), 1)
        for start in range(0, len(all_polarities), at_once):
            polarities = all_polarities[start : start + at_once]
            weights = np.outer(polarity_weights[start : start + at_once], self._grid.weights)
            ones = np.ones_like(weights)
            for node in range(self._active.shape[1]):
                active = np.ascontiguousarray(self._active[:, node])
                low = _tally_products(active[:split], repeats[:split], polarities, weights)
                high = _tally_products(active[split:], repeats[split:], polarities, ones)
                yield node, polarities, low, high

    def states(self, objects: Sequence[int]) -> np.ndarray:
        """The joint posterior (objects, backgrounds, states) of b and of each object's state.

        The evidence is linear in each object's likelihood, so this is its gradient: the steps of
        `_solve` in reverse.
        """
        backgrounds, (nodes, strengths) = len(self.background), self._grid.strengths.shape
        by_type = self.partitions.block_probabilities / np.maximum(self._evidence, 1e-300)
        by_active = _mix_arrows(by_type, self._inert, *self._arrows, True).T.copy()
        by_node = np.zeros((len(objects), backgrounds, 2, nodes))
        for node, polarities, gradients in self._gradients(objects, by_active):
            sides = np.array([polarities, 1 - polarities])
            by_node[:, node] += sides @ gradients.reshape(len(objects), -1, nodes)

        joint = np.empty((len(objects), backgrounds, 2 * strengths + 1))
        by_strength = by_node.reshape(-1, nodes) @ self._grid.strengths
        joint[:, :, :-1] = by_strength.reshape(len(objects), backgrounds, -1)
        for table, index in zip(joint, objects, strict=True):
            if self._kind_of[index] >= 0:
                table[:, :-1] *= self._likelihoods[self._kind_of[index], :, :-1]
        joint[:, :, -1] = np.maximum(self.background - joint[:, :, :-1].sum(axis=2), 0.0)
        return joint

    def _gradients(
        self, objects: Sequence[int], by_active: np.ndarray
    ) -> Iterator[tuple[int, np.ndarray, np.ndarray]]:
        """For each piece of `_products`, the gradient (objects, columns) by an active likelihood.

        An object needs a matrix product of its own, unless no other has its counts: then the tally
        shows whether it is a member, and two products serve all such objects.
        """
        kinds = np.array(self._kind_of)[list(objects)]
        is_unique = np.append(self._repeats, 0)[kinds] == 1
        if is_unique.sum() < 3:
            is_unique[:] = False
        others = np.array(objects, np.int64)[~is_unique]
        split = self._split(len(others) + 1)
        for node, polarities, low, high in self._products(split):
            gradients = np.empty((len(objects), low.shape[1]))
            companions = _companions(by_active[node], self._tallies, others, len(high), len(low))
            partial = (companions @ high).reshape(len(others), *low.shape)
            gradients[~is_unique] = np.einsum("oln,ln->on", partial, low)
            if is_unique.any():
                by_tally = np.bincount(self._tallies, by_active[node]).reshape(len(high), len(low))
                by_low, by_high = by_tally.T @ high, by_tally @ low
                for row in np.flatnonzero(is_unique).tolist():
                    place = int(self._places[objects[row]])
                    if kinds[row] < split:
                        gradients[row] = _by_digit(by_low, low, place)
                    else:
                        gradients[row] = _by_digit(by_high, high, place // len(low))
            yield node, polarities, gradients


def _by_digit(by_product: np.ndarray, products: np.ndarray, place: int) -> np.ndarray:
    """Each tally whose binary digit at this place is 1, times the product without that member."""
    shape = (-1, 2, place, products.shape[1])
    return np.einsum("abn,abn->n", by_product.reshape(shape)[:, 1], products.reshape(shape)[:, 0])


def _subset_log_prior(evidence: Evidence, parameters: SchemaParameters) -> np.ndarray:
    """For each subset as one type: the CRP's factor, its features, and the fixed types."""
    objects = len(evidence.counts)
    log_prior = crp_log_weights(objects, parameters.concentration)
    if evidence.features:
        present, absent = parameters.feature_present, parameters.feature_absent
        # The Beta-Bernoulli evidence of i ones and j zeros, at i * (objects + 1) + j.
        seen = np.arange(objects + 1)
        ones, zeros, both = (
            np.append(0.0, np.log(start + np.arange(2 * objects)).cumsum())
            for start in (present, absent, present + absent)
        )
        table = (ones[seen, None] + zeros[seen] - both[seen[:, None] + seen]).ravel()
        codes = {1: objects + 1, 0: 1, None: 0}
        for column, repeats in Counter(zip(*evidence.features, strict=True)).items():
            log_prior += repeats * table[subset_sums(np.array([codes[v] for v in column]))]
    labels = set(evidence.types) - {None}
    if labels:
        has = np.array([[fixed == label for label in labels] for fixed in evidence.types], np.int64)
        inside = subset_sums(has)
        whole = ((inside == 0) | (inside == inside[-1])).all(axis=1)
        log_prior[~whole | ((inside > 0).sum(axis=1) > 1)] = -np.inf
    return log_prior


def _fixed_types_log_prior(evidence: Evidence, parameters: SchemaParameters) -> float:
    """The CRP probability of the types fixed in advance, on which the evidence is conditioned."""
    sizes = Counter(label for label in evidence.types if label is not None).values()
    alpha = parameters.concentration
    blocks = sum(math.log(alpha) + math.lgamma(size) for size in sizes)
    return blocks + math.lgamma(alpha) - math.lgamma(alpha + sum(sizes))


@kernel(fastmath=True)
def _tally_products(
    active: np.ndarray, repeats: np.ndarray, polarities: np.ndarray, start: np.ndarray
) -> np.ndarray:
    """For each tally of these kinds, `start` times its members' likelihoods when all are active."""
    rows = 1
    for repeat in repeats:
        rows *= repeat + 1
    nodes = start.shape[1]
    products = np.empty((rows, len(polarities), nodes))
    for side in range(len(polarities)):
        polarity = polarities[side]
        for node in range(nodes):
            products[0, side, node] = start[side, node]
        place = 1
        for kind in range(len(repeats)):
            generative, preventive = active[kind, 0], active[kind, 1]
            for row in range(place, place * (repeats[kind] + 1)):
                source, target = products[row - place, side], products[row, side]
                for node in range(nodes):
                    mixed = polarity * generative[node] + (1 - polarity) * preventive[node]
                    target[node] = source[node] * mixed
            place *= repeats[kind] + 1
    return products.reshape(rows, -1)


@kernel(fastmath=True)
def _mix_arrows(
    values: np.ndarray, inert: np.ndarray, arrows: np.ndarray, weights: np.ndarray, reverse: bool
) -> np.ndarray:
    """From the evidence (subsets, backgrounds) that all members are active, that of any mixture.

    With `reverse`, the transpose of this linear map.
    """
    subsets, backgrounds = values.shape
    total, work = np.zeros(values.shape), np.empty(values.shape)
    flat_values, flat_total, flat_work = values.ravel(), total.ravel(), work.ravel()
    for which in range(len(arrows)):
        arrow = arrows[which]
        for cell in range(len(flat_work)):
            flat_work[cell] = flat_values[cell]
        for member in range(len(inert)):
            bit = 1 << member
            idle = (1 - arrow) * inert[member]
            for subset in range(subsets):
                if subset & bit:
                    inside, outside = work[subset], work[subset ^ bit]
                    if reverse:
                        for node in range(backgrounds):
                            outside[node] += idle[node] * inside[node]
                            inside[node] *= arrow
                    else:
                        for node in range(backgrounds):
                            inside[node] = arrow * inside[node] + idle[node] * outside[node]
        for cell in range(len(flat_work)):
            flat_total[cell] += weights[which] * flat_work[cell]
    return total


@kernel()
def _companions(
    by_active: np.ndarray, tallies: np.ndarray, objects: np.ndarray, highs: int, lows: int
) -> np.ndarray:
    """For each object, the weight of each tally of its active companions: (objects * low, high)."""
    weights = np.zeros((len(objects) * lows, highs))
    for row in range(len(objects)):
        bit = 1 << objects[row]
        for subset in range(len(tallies)):
            if subset & bit:
                high, low = divmod(tallies[subset ^ bit], lows)
                weights[row * lows + low, high] += by_active[subset]
    return weights
