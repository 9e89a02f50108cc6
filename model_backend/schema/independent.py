"""The rival without schemata (thesis Figure 5-1a): each cause is a type of its own."""

import math
from collections import Counter

import numpy as np

from blicketlab.model_backend.compiled import kernel
from blicketlab.model_backend.schema import grids
from blicketlab.model_backend.schema.evidence import Counts, Evidence
from blicketlab.model_backend.schema.machine import Machine, peak_log_likelihood
from blicketlab.model_backend.schema.parameters import SchemaParameters

NEGLIGIBLE_MASS = 1e-6  # of the posterior over b


def carrying_mass(probabilities: np.ndarray) -> np.ndarray:
    """The positions that are left when the least probable, a negligible mass in all, are gone."""
    order = np.argsort(probabilities)
    return np.sort(order[np.cumsum(probabilities[order]) > NEGLIGIBLE_MASS])


class Quadrature:
    """The nodes for b and for a strength that suit some evidence. Every learner starts here."""

    def __init__(self, evidence: Evidence, parameters: SchemaParameters) -> None:
        counts = np.array([evidence.background, *evidence.causes], float)
        self.trials = counts[1:].sum(axis=1)
        self.strength_logits = grids.strength_grid(self.trials, parameters)
        logits, log_prior = grids.background_grid(counts, parameters)
        empty = Machine.on_grid(logits, np.empty(0)).empty_log_likelihood(evidence.background)
        # A cause can reach any rate from any b, so it has only so much say against the empty
        # machine: at most what the far tail of its prior costs.
        say = (parameters.variance_shape + 1) * 10 * (np.count_nonzero(self.trials) + 1)
        possible = log_prior + empty > (log_prior + empty).max() - say
        self.background_logits = logits[possible]
        self.log_weights = (log_prior + empty)[possible]  # the prior and the empty machine
        self.machine = Machine.on_grid(self.background_logits, self.strength_logits)


class IndependentPosterior:
    """Causes share only b, so the cost grows with the number of distinct counts."""

    def __init__(
        self, evidence: Evidence, parameters: SchemaParameters, quadrature: Quadrature
    ) -> None:
        arrow = parameters.arrow_present / (parameters.arrow_present + parameters.arrow_absent)
        polarity = parameters.generative / (parameters.generative + parameters.preventive)
        strengths = arrow * grids.lone_strengths(quadrature.strength_logits, parameters)
        self._prior = np.concatenate(
            [polarity * strengths, (1 - polarity) * strengths, [1 - arrow]]
        )
        repeats = Counter(filter(any, evidence.causes))
        kinds = [(*counts, peak_log_likelihood(counts), n) for counts, n in repeats.items()]
        _, log_fires, log_fails = quadrature.machine
        log_joint = quadrature.log_weights + _log_likelihoods(
            log_fires, log_fails, self._prior, np.array(kinds, float).reshape(-1, 4)
        )
        log_sum = float(np.logaddexp.reduce(log_joint))
        self.log_evidence = log_sum + sum(map(peak_log_likelihood, evidence.causes))
        probabilities = np.exp(log_joint - log_sum)
        self.kept = carrying_mass(probabilities)
        self.background = probabilities[self.kept]
        self.machine = quadrature.machine.at(self.kept)

    def states(self, counts: Counts) -> np.ndarray:
        """The joint posterior (backgrounds, states) of a known cause with these counts."""
        joint = self.machine.likelihood(counts) * self._prior
        return joint * (self.background / joint.sum(axis=1))[:, None]


@kernel()
def _log_likelihoods(
    log_fires: np.ndarray, log_fails: np.ndarray, prior: np.ndarray, kinds: np.ndarray
) -> np.ndarray:
    """Of all causes, for each b. With many trials, few states are worth an exponential."""
    totals = np.zeros(len(log_fires))
    for node in range(len(totals)):
        fires, fails = log_fires[node], log_fails[node]
        for kind in kinds:
            fired, failed, peak, repeats = kind[0], kind[1], kind[2], kind[3]
            likelihood = 1e-300
            for state in range(len(prior)):
                log = fired * fires[state] + failed * fails[state] - peak
                if log > -60:
                    likelihood += prior[state] * math.exp(log)
            totals[node] += repeats * math.log(likelihood)
    return totals
