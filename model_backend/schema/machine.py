"""How often the machine fires, and the likelihood of trials, for every state of a cause.

A cause's states lie along one axis: generative at each strength, preventive at each, then inert.
"""

import math
from typing import NamedTuple

import numpy as np

from blicketlab.model_backend.schema.evidence import Counts
from blicketlab.model_backend.schema.grids import logistic

_NEGLIGIBLE = -200.0  # keeps exponentials clear of subnormal numbers, which are slow


class Machine(NamedTuple):
    """Arrays of (backgrounds, states)."""

    rates: np.ndarray
    log_fires: np.ndarray
    log_fails: np.ndarray

    @classmethod
    def on_grid(cls, background_logits: np.ndarray, strength_logits: np.ndarray) -> "Machine":
        """Noisy-OR for a generative cause and noisy-AND-NOT for a preventive one."""
        b, not_b = logistic(background_logits)[:, None], logistic(-background_logits)[:, None]
        s, not_s = logistic(strength_logits), logistic(-strength_logits)
        fires = np.concatenate([b + not_b * s, b * not_s, b], axis=1)
        fails = np.concatenate([not_b * not_s, not_b + b * s, not_b], axis=1)
        return cls(fires, np.log(fires), np.log(fails))

    def at(self, backgrounds: np.ndarray) -> "Machine":
        return Machine(*(array[backgrounds] for array in self))

    def likelihood(self, counts: Counts) -> np.ndarray:
        """The likelihood (backgrounds, states) of these trials, over its greatest possible."""
        logs = counts[0] * self.log_fires + counts[1] * self.log_fails - peak_log_likelihood(counts)
        return np.exp(np.maximum(logs, _NEGLIGIBLE, out=logs), out=logs)

    def empty_log_likelihood(self, counts: Counts) -> np.ndarray:
        """The log likelihood (backgrounds,) of trials with nothing in the machine."""
        return counts[0] * self.log_fires[:, -1] + counts[1] * self.log_fails[:, -1]


def peak_log_likelihood(counts: Counts) -> float:
    return sum(count * math.log(count / sum(counts)) for count in counts if count)
