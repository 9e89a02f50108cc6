"""What the schema learner believes, however it was computed."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from blicketlab.model_backend.partitions import Partition, mask_of
from blicketlab.model_backend.schema.rates import RatePrediction

Predictions = dict[str, RatePrediction | None]  # keyed by MODELS

TARGET_ERROR = 0.01
BEST_COUNT = 5


@dataclass(frozen=True, eq=False)
class SchemaPosterior:
    """Objects are positions in the evidence. A partition or a sort is a tuple of groups of them."""

    method: Literal["exact", "sampled"]
    predictions: tuple[RatePrediction, ...]  # for each object, then each pair
    by_model: tuple[Predictions, ...]  # the same, with the rivals
    same_type: np.ndarray  # (objects, objects)
    background: RatePrediction
    log_evidence: float | None  # of the trials in their order, and the features; None if sampled
    best_partitions: list[tuple[Partition, float]]
    best_sorts: list[tuple[Partition, float]]  # probabilities among all sorts into two groups
    # The largest standard error of any mean, interval or entry of `same_type`; None if exact.
    monte_carlo_error: float | None
    _sorts: Mapping[int, float] = field(repr=False)  # by the mask of the group with object 0

    @property
    def converged(self) -> bool:
        return self.monte_carlo_error is None or self.monte_carlo_error < TARGET_ERROR

    def sort_probability(self, group: Iterable[int]) -> float:
        """The chance, among all two-group sorts, of these objects against the rest."""
        mask = mask_of(group)
        if not mask & 1:
            mask ^= (1 << len(self.same_type)) - 1
        return self._sorts.get(mask, 0.0)
