"""Exact inference on one dimension, for categories that share α and β (figure 4-1a).

With each θ integrated out, the counts y have the probability

    prod_i [ prod_k rising(α β_k, y_ik) ] / rising(α, n_i)

which is a polynomial in each α β_k. Under Dirichlet(1) on K values, a monomial prod_k β_k^m_k of
degree M has the mean Γ(K) prod_k m_k! / Γ(K + M). That leaves one integral, over log α.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from blicketlab.model_backend.compiled import kernel
from blicketlab.model_backend.overhypotheses.polynomials import (
    NEGLIGIBLE_NATS,
    Floats,
    evaluate,
    multiply,
    multiply_all,
    rising_factorial,
)

Ints = NDArray[np.int64]

_ALL = 2**62  # coefficients to keep
_WIDEST_STEP = 0.45
_UNLIKELY_NATS = 25.0


class Dimension(NamedTuple):
    """Counts, and the tables that every set of categories needs."""

    counts: Ints  # (categories, values seen)
    values: int  # K
    log_alpha: Floats  # (nodes,) of the integral
    log_prior: Floats  # (nodes,) each node's share of the prior on α
    log_rising: Floats  # (categories, nodes) log rising(α, n_i)
    rising: Floats  # the polynomial for a count y is rising[starts[y] : starts[y] + y]
    starts: Ints
    log_factorial: Floats  # of 0, 1, 2, ...


def alpha_prior(sizes: Ints, alpha_mean: float) -> tuple[Floats, Floats]:
    """Nodes in log α, and the log prior of each: the trapezoid rule in a smoothly warped variable.

    They lie closer than any posterior can be wide, given categories with these numbers of
    exemplars, and spread out where α is too small to matter.
    """
    highest = math.sqrt(2 * alpha_mean * np.square(sizes).sum()) + 40 * alpha_mean
    # The log posterior's curvature is at most slope * α, and at most `ceiling`.
    slope = np.log1p(sizes).sum() + 1 / alpha_mean
    ceiling = sizes.sum() / 4 + min(highest / alpha_mean / 2, sizes.sum() + 1)
    bend = math.log(0.1 / slope)

    def place(t: Floats) -> Floats:
        return t / _WIDEST_STEP + 2 * ceiling**0.5 * np.arcsinh(
            (slope * np.exp(t) / ceiling) ** 0.5
        )

    def density(t: Floats) -> Floats:
        return 1 / _WIDEST_STEP + (1 / ceiling + np.exp(-t) / slope) ** -0.5

    rough = np.linspace(bend - 3.3, math.log(highest), 64)
    places = np.arange(*place(rough[[0, -1]]))
    t = np.interp(places, place(rough), rough)
    for _ in range(3):
        t -= (place(t) - places) / density(t)
    log_alpha, widths = t - np.exp(bend - t), (1 + np.exp(bend - t)) / density(t)
    return log_alpha, np.log(widths) + log_prior_density(log_alpha, alpha_mean)


def log_prior_density(log_alpha: Floats, alpha_mean: float) -> Floats:
    """The log density of log α, where α is exponential with this mean."""
    return log_alpha - math.log(alpha_mean) - np.exp(log_alpha) / alpha_mean


def tabulate(counts: Ints, values: int, alpha_mean: float) -> Dimension:
    """Prepare (categories, values seen) counts. The prior on α is exponential with this mean."""
    sizes = counts.sum(axis=1)
    log_alpha, log_prior = alpha_prior(sizes, alpha_mean)
    present = np.unique(np.append(counts[counts > 0], 1))
    starts = np.zeros(present[-1] + 1, dtype=np.int64)
    starts[present] = np.cumsum(present) - present
    rising = np.concatenate([rising_factorial(int(count)) for count in present])
    log_factorial = np.array([math.lgamma(m + 1) for m in range(values + sizes.sum() + 2)])
    by_size = log_rising(np.exp(log_alpha), sizes)
    return Dimension(counts, values, log_alpha, log_prior, by_size, rising, starts, log_factorial)


def log_rising(alpha: Floats, sizes: Ints) -> Floats:
    """(sizes, α): log α (α + 1) ... (α + size - 1)."""
    distinct, which = np.unique(sizes, return_inverse=True)
    return _log_rising(alpha, distinct)[which]


@kernel()
def _log_rising(alpha: Floats, sizes: Ints) -> Floats:
    table = np.empty((len(sizes), len(alpha)))
    for i in range(len(sizes)):
        for node in range(len(alpha)):
            table[i, node] = math.lgamma(alpha[node] + sizes[i]) - math.lgamma(alpha[node])
    return table


@kernel()
def _factors(data: Dimension, members: Ints) -> tuple[list[Floats], Ints]:
    """Each value's polynomial in α β_k, with x^m weighted by m!, and its lowest degree."""
    factors, lowest = [], np.zeros(data.counts.shape[1], np.int64)
    for value in range(len(lowest)):
        parts = [np.zeros(1)]
        for i in members:
            count = data.counts[i, value]
            lowest[value] += count > 0
            if count > 1:
                parts.append(data.rising[data.starts[count] : data.starts[count] + count])
        factor = multiply_all(parts, _ALL)
        for m in range(len(factor)):
            factor[m] += data.log_factorial[lowest[value] + m]
        factors.append(factor)
    return factors, lowest


@kernel()
def _alpha_weights(data: Dimension, members: Ints, degree: int) -> Floats:
    """At each node: the prior, the denominators, Γ(K), and the α^degree common to all terms."""
    weights = np.empty(len(data.log_alpha))
    for node in range(len(weights)):
        weights[node] = data.log_prior[node] + degree * data.log_alpha[node]
        weights[node] += data.log_factorial[data.values - 1]
    for i in members:
        for node in range(len(weights)):
            weights[node] -= data.log_rising[i, node]
    return weights


@kernel()
def _over_gamma(data: Dimension, product: Floats, first: int) -> Floats:
    """The polynomial with its coefficients divided by Γ(first), Γ(first + 1), ..."""
    divided = np.empty(len(product))
    for m in range(len(product)):
        divided[m] = product[m] - data.log_factorial[first + m - 1]
    return divided


@kernel()
def log_sum(logs: Floats) -> float:
    highest, total = logs.max(), 0.0
    for value in logs:
        if value > highest - NEGLIGIBLE_NATS:
            total += np.exp(value - highest)
    return highest + np.log(total)


def log_evidence(data: Dimension, members: Ints) -> float:
    """log P(the exemplars of these categories), if they share α and β."""
    return log_sum(_log_joint(data, members))


@kernel()
def _log_joint(data: Dimension, members: Ints) -> Floats:
    factors, lowest = _factors(data, members)
    series = _over_gamma(data, multiply_all(factors, _ALL), data.values + lowest.sum())
    return evaluate(series, data.log_alpha, _alpha_weights(data, members, lowest.sum()))


@kernel()
def _joint(data: Dimension, members: Ints) -> tuple[Ints, Floats, Floats]:
    """The nodes that matter, P(α) at each, and P(α) E[β_k | α] for each value k."""
    factors, lowest = _factors(data, members)
    first, weights = data.values + lowest.sum(), _alpha_weights(data, members, lowest.sum())
    product = multiply_all(factors.copy(), _ALL)
    series = _over_gamma(data, product, first)
    log_joint = evaluate(series, data.log_alpha, weights)
    evidence, kept, count = log_sum(log_joint), np.empty(len(weights), np.int64), 0
    nodes, chances = np.empty(len(weights)), np.empty(len(weights))
    for node in range(len(weights)):
        if log_joint[node] > evidence - _UNLIKELY_NATS:
            kept[count], nodes[count] = node, data.log_alpha[node]
            chances[count] = math.exp(log_joint[node] - evidence)
            weights[count] = weights[node] - evidence
            count += 1
    nodes = nodes[:count]
    most = _degrees_needed(series, nodes[-1])

    # One more power of β_k turns m_k! into (m_k + 1)!, and Γ(K + M) into Γ(K + M + 1).
    seen, after, before = len(factors), [np.zeros(1)], np.zeros(1)
    for value in range(seen - 1, 0, -1):
        after.append(multiply(after[-1], factors[value], most))
    moments, left = np.zeros((seen + 1, count)), chances[:count].copy()
    for value in range(min(seen + 1, data.values)):
        if value == seen - 1:
            continue  # the shares sum to one, so this value gets what is left
        raised, alike = product, data.values - seen
        if value < seen:
            raised, alike = factors[value][:most].copy(), 1
            for m in range(len(raised)):
                raised[m] += np.log(lowest[value] + m + 1)
            raised = multiply(multiply(before, raised, most), after.pop(), most)
            before = multiply(before, factors[value], most)
        logs = evaluate(_over_gamma(data, raised, first + 1), nodes, weights)
        for node in range(count):
            moments[value, node] = np.exp(logs[node])
            left[node] -= alike * moments[value, node]
    for node in range(count):
        moments[seen - 1, node] = left[node]
    return kept[:count], chances[:count], moments


@kernel()
def _degrees_needed(series: Floats, log_alpha: float) -> int:
    """How many coefficients matter up to this α."""
    highest = -np.inf
    for m in range(len(series)):
        highest = max(highest, series[m] + m * log_alpha)
        if series[m] + m * log_alpha < highest - NEGLIGIBLE_NATS:
            return m
    return len(series)


@kernel()
def belief(data: Dimension, members: Ints) -> tuple[float, Floats, Floats]:
    """The means of α, β (values seen + 1,) and each member's θ, given these categories.

    The last share is that of any one unseen value, or 0. E[θ_ik] = E[(α β_k + y_ik) / (α + n_i)].
    """
    nodes, chances, moments = _joint(data, members)
    mean, beta, theta = 0.0, np.zeros(len(moments)), np.zeros((len(members), len(moments)))
    alphas, pulls = np.empty(len(nodes)), np.empty(len(nodes))
    for at, node in enumerate(nodes):
        alphas[at] = math.exp(data.log_alpha[node])
        mean += chances[at] * alphas[at]
    for value in range(len(moments)):
        beta[value] = moments[value].sum()
    for row, i in enumerate(members):
        size, per_exemplar = data.counts[i].sum(), 0.0
        for at, alpha in enumerate(alphas):
            pulls[at] = alpha / (alpha + size)
            per_exemplar += chances[at] / (alpha + size)
        for value in range(len(moments)):
            chance = per_exemplar * data.counts[i, value] if value < len(moments) - 1 else 0.0
            for at, pull in enumerate(pulls):
                chance += pull * moments[value, at]
            theta[row, value] = chance
    return mean, beta, theta


def alpha_probabilities(data: Dimension, members: Ints) -> Floats:
    """The posterior probability of each node."""
    log_joint = _log_joint(data, members)
    return np.exp(log_joint - log_sum(log_joint))


def alpha_density(data: Dimension, members: Ints, log_alpha: Floats, alpha_mean: float) -> Floats:
    """The posterior density of log α at increasing points."""
    points = data._replace(
        log_alpha=log_alpha,
        log_prior=log_prior_density(log_alpha, alpha_mean),
        log_rising=log_rising(np.exp(log_alpha), data.counts.sum(axis=1)),
    )
    return np.exp(_log_joint(points, members) - log_evidence(data, members))


def beta_density(data: Dimension, members: Ints, value: int, shares: Floats) -> Floats:
    """The posterior density of β_value at increasing `shares`, all strictly between 0 and 1.

    Given β_value = b, the other values share 1 - b as a Dirichlet(1) on K - 1 values.
    """
    factors, lowest = _factors(data, members)
    own = factors[value] - data.log_factorial[lowest[value] :][: len(factors[value])]
    rest, degree = np.zeros(1), lowest.sum() - lowest[value]
    for other, factor in enumerate(factors):
        rest = rest if other == value else multiply(rest, factor, _ALL)
    rest = _over_gamma(data, rest, data.values - 1 + degree)
    weights = _alpha_weights(data, members, lowest.sum()) - log_evidence(data, members)
    nodes = alpha_probabilities(data, members) > 1e-9
    log_alpha, weights = data.log_alpha[nodes], weights[nodes]
    density = np.empty(len(shares))
    for at, share in enumerate(shares):
        inside, outside = math.log(share), math.log1p(-share)
        common = weights + lowest[value] * inside + (degree + data.values - 2) * outside
        # Each factor alone may be tiny where their product is not, so nothing is left out here.
        logs = _evaluate_fully(own, log_alpha + inside) + _evaluate_fully(rest, log_alpha + outside)
        density[at] = np.exp(logs + common).sum()
    return density


@kernel()
def _evaluate_fully(logs: Floats, log_x: Floats) -> Floats:
    values = np.empty(len(log_x))
    for at in range(len(log_x)):
        values[at] = evaluate(logs, log_x[at : at + 1], np.zeros(1))[0]
    return values
