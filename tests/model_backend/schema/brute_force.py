"""The schema model by brute force, sharing no numerical code with the engine.

It lists every partition and every assignment of states, integrates the Beta variables in closed
form, and uses dense rules for the rest. It is slow beyond four causes.
"""

from collections import defaultdict
from functools import cache
from itertools import product

import numpy as np
from scipy import special, stats

from blicketlab.model_backend.schema.evidence import Evidence
from blicketlab.model_backend.schema.parameters import RANGES, SchemaParameters

INERT, GENERATIVE, PREVENTIVE = range(3)


def partitions(items):
    if not items:
        yield ()
        return
    first, *rest = items
    for partition in partitions(rest):
        yield ((first,), *partition)
        for k, block in enumerate(partition):
            yield ((first, *block), *partition[:k], *partition[k + 1 :])


def summaries(rates):
    """The rate, and the chance of each interval: (6, ...)."""
    grid = np.linspace(0, 1, 5001)
    below = [stats.binom.cdf([[k - 1], [k]], 100, grid).mean(axis=0) for k in (20, 40, 60, 80)]
    intervals = np.diff([0 * grid, *below, 0 * grid + 1], axis=0)
    return np.array([rates, *(np.interp(rates, grid, curve) for curve in intervals)])


def background_rule(rows, p):
    """Gauss-Legendre panels in logit b, which break around the frequency of every row."""
    scale = np.sqrt(p.variance_scale * (1 + p.mean_spread) / p.variance_shape)
    prior = stats.t(2 * p.variance_shape, p.background_mean, scale)
    breaks = [-18, -13, -10, -7, -5, -3, -2, -1, 0, 1, 2, 3, 5, 7, 10, 13, 18]
    breaks += list(prior.ppf([0.001, 0.05, 0.5, 0.95, 0.999]))
    levels = special.ndtr([-12, -8, -5, -2.5, 0, 2.5, 5, 8])
    for fired, failed in {row for row in rows if sum(row) > 30}:
        breaks += list(special.logit(stats.beta.ppf(levels, fired + 0.5, failed + 0.5)))
        breaks += list(-special.logit(stats.beta.ppf(levels[:1], failed + 0.5, fired + 0.5)))
    breaks = np.unique(np.clip(breaks, -18, 18))
    nodes, weights = np.polynomial.legendre.leggauss(6)
    half = np.diff(breaks)[:, None] / 2
    logits = (breaks[:-1, None] + half * (nodes + 1)).ravel()
    weights = (half * weights).ravel() * prior.pdf(logits)
    return special.expit(np.r_[-25, logits, 25]), np.r_[prior.cdf(-18), weights, prior.sf(18)]


def type_rule(causes, p):
    """Strengths, weights of (mean, variance) nodes, and the strengths' distribution at each."""
    most = max(sum(counts) for counts in causes)
    step = min(1.8 / np.sqrt(most + 200), np.sqrt(p.variance_scale / (p.variance_shape + 9)))
    logits = np.arange(-18, 18, step)
    variances = np.exp(np.arange(np.log(p.variance_scale / 40), 13, 0.4))
    z = np.arange(-8, 8, 1.1 / np.sqrt(1 + p.mean_spread * len(causes)))
    prior = stats.invgamma.pdf(variances, p.variance_shape, scale=p.variance_scale) * variances
    weights = np.outer(prior, stats.norm.pdf(z))
    row, column = np.nonzero((variances[:, None] < 100) | (weights > 1e-12))
    deviation = np.sqrt(variances[row])[:, None]
    mean = p.strength_mean + np.sqrt(p.mean_spread) * deviation * z[column, None]
    kernel = np.exp(np.maximum(-0.5 * ((logits - mean) / deviation) ** 2, -200))
    kernel *= step / deviation / np.sqrt(2 * np.pi)
    kernel[:, :1] += special.ndtr((logits[0] - step / 2 - mean) / deviation)
    kernel[:, -1:] += special.ndtr((mean - logits[-1] - step / 2) / deviation)
    kernel /= kernel.sum(axis=1, keepdims=True)
    return special.expit(logits), weights[row, column] / weights.sum(), kernel


def log_prior(partition, evidence, p):
    """The CRP and the features, or None if the partition goes against the fixed types."""
    objects = len(evidence.counts)
    total = special.gammaln(p.concentration) - special.gammaln(p.concentration + objects)
    for block in partition:
        total += np.log(p.concentration) + special.gammaln(len(block))
        for column in zip(*(evidence.features[i] for i in block if evidence.features), strict=True):
            total += special.betaln(
                p.feature_present + column.count(1), p.feature_absent + column.count(0)
            ) - special.betaln(p.feature_present, p.feature_absent)
    where = {i: k for k, block in enumerate(partition) for i in block}
    fixed = [(i, label) for i, label in enumerate(evidence.types) if label is not None]
    agrees = all((a == b) == (where[i] == where[j]) for i, a in fixed for j, b in fixed)
    return total if agrees else None


def brute_force(evidence, p, target=0):
    """The posterior, with the prediction for one cause as its mean and five intervals."""
    causes, objects = evidence.causes, len(evidence.counts)
    b, b_weights = background_rule([evidence.background, *causes], p)
    s, type_weights, kernel = type_rule(causes, p)
    rates = [b[:, None], b[:, None] + s - b[:, None] * s, b[:, None] * (1 - s)]

    def likelihood(counts, rate):
        log = special.xlogy(counts[0], rate) + special.xlog1py(counts[1], -np.minimum(rate, 1))
        peak = special.xlogy(counts, np.divide(counts, max(sum(counts), 1))).sum()
        return np.exp(np.maximum(log - peak, -200)), peak

    @cache
    def at_nodes(counts, state):
        table = likelihood(counts, rates[state])[0]
        return table if state == INERT else table @ kernel.T if any(counts) else np.ones((1, 1))

    def state_prior(states):
        inert, generative, preventive = (states.count(state) for state in range(3))
        return np.exp(
            special.betaln(p.arrow_present + generative + preventive, p.arrow_absent + inert)
            - special.betaln(p.arrow_present, p.arrow_absent)
            + special.betaln(p.generative + generative, p.preventive + preventive)
            - special.betaln(p.generative, p.preventive)
        )

    def summed(group, *known_states):
        total = np.zeros((len(b), len(type_weights)))
        for states in product(range(3), repeat=len(group)):
            term = state_prior(states + known_states)
            for state, cause in sorted(zip(states, group, strict=True)):
                term = term * at_nodes(causes[cause], state)
            total += term
        return total * type_weights

    group_evidence = cache(lambda group: summed(group).sum(axis=1))
    empty, log_peaks = likelihood(evidence.background, b)
    log_peaks += sum(likelihood(counts, 0.5)[1] for counts in causes)
    joint, outside_target = {}, defaultdict(float)
    for partition in partitions(list(range(objects))):
        if (prior := log_prior(partition, evidence, p)) is None:
            continue
        where = {i: k for k, block in enumerate(partition) for i in block}
        of_pairs = defaultdict(tuple)
        for number, (i, j, _, _) in enumerate(evidence.pairs):
            of_pairs[frozenset((where[i], where[j]))] += (objects + number,)
        groups = [*partition, *of_pairs.values()]
        own = next(group for group in groups if target in group)
        outside = np.exp(prior) * b_weights * empty
        outside = outside * np.prod([group_evidence(g) for g in groups if g != own], axis=0)
        joint[tuple(sorted(partition))] = outside * group_evidence(own)
        outside_target[tuple(cause for cause in own if cause != target)] += outside
    total = sum(joint.values()).sum()

    prediction = np.zeros(6)
    for state in range(3):
        nodes = sum(w[:, None] * summed(group, state) for group, w in outside_target.items())
        prior = nodes.sum(axis=1, keepdims=True) if state == INERT else nodes @ kernel
        posterior = prior * likelihood(causes[target], rates[state])[0] / total
        prediction += (summaries(rates[state]) * posterior).sum(axis=(1, 2))
    same_type = np.zeros((objects, objects))
    for partition, weights in joint.items():
        for block in partition:
            same_type[np.ix_(block, block)] += weights.sum() / total
    return {
        "prediction": prediction,
        "same_type": same_type,
        "background": sum(joint.values()) @ b / total,
        "log_evidence": np.log(total) + log_peaks,
        "partitions": {partition: weights.sum() / total for partition, weights in joint.items()},
    }


def random_case(generator, objects, most_trials=10_000, thesis_parameters=False):
    """Evidence and parameters meant to be hard: clashing rates, and few or very many trials."""
    usual_rates = [*generator.beta(0.5, 0.5, 2), 0.0, 1.0, generator.random() / 100]

    def counts():
        trials = generator.choice(
            [0, 1, 10, 20, int(most_trials ** generator.random()), most_trials]
        )
        rate = generator.choice(usual_rates, p=[0.45, 0.25, 0.1, 0.1, 0.1])
        if generator.random() < 0.4:
            rate = special.expit(special.logit(rate) + generator.normal(0, 0.3))
        fired = int(generator.binomial(trials, rate))
        return fired, int(trials) - fired

    def value(low, high):
        if low < 0:
            return generator.uniform(low, high)
        return float(np.exp(generator.uniform(np.log(low), np.log(high))))

    width = generator.choice([0, 3, 12])
    features = tuple(
        tuple((0, 1, 0, 1, None)[k] for k in generator.integers(5, size=width))
        for _ in range(objects if width else 0)
    )
    evidence = Evidence(counts(), tuple(counts() for _ in range(objects)), features)
    changed = {} if thesis_parameters else {name: value(*RANGES[name]) for name in RANGES}
    return evidence, SchemaParameters(**changed)
