"""The constants of the schema learner."""

from dataclasses import dataclass, fields

from blicketlab.model_backend.errors import InputError

# The quadrature is checked over these ranges.
RANGES = {
    "concentration": (0.001, 100.0),
    "arrow_present": (0.01, 100.0),
    "arrow_absent": (0.01, 100.0),
    "generative": (0.01, 100.0),
    "preventive": (0.01, 100.0),
    "strength_mean": (-5.0, 5.0),
    "background_mean": (-5.0, 5.0),
    "mean_spread": (0.1, 50.0),
    "variance_shape": (1.0, 10.0),
    "variance_scale": (0.02, 10.0),
    "feature_present": (0.01, 100.0),
    "feature_absent": (0.01, 100.0),
}


@dataclass(frozen=True)
class SchemaParameters:
    """The priors, with the thesis's values as defaults. Strengths are on the logit scale."""

    concentration: float = 0.5  # types ~ CRP(concentration)
    arrow_present: float = 0.1  # a type's arrow rate ~ Beta(arrow_present, arrow_absent)
    arrow_absent: float = 0.1
    generative: float = 0.1  # its polarity rate ~ Beta(generative, preventive)
    preventive: float = 0.1
    strength_mean: float = 1.0  # its mean strength ~ Normal(strength_mean, mean_spread σ²)
    background_mean: float = -1.0  # the background has a lone object's prior, centred here
    mean_spread: float = 10.0
    variance_shape: float = 2.0  # σ² ~ InvGamma(variance_shape, variance_scale)
    variance_scale: float = 0.3
    feature_present: float = 0.5  # each feature's rate ~ Beta(feature_present, feature_absent)
    feature_absent: float = 0.5

    def __post_init__(self) -> None:
        for field in fields(self):
            value = getattr(self, field.name)
            low, high = RANGES[field.name]
            try:
                valid = not isinstance(value, bool) and bool(low <= value <= high)
            except (TypeError, ValueError):
                valid = False
            if not valid:
                raise InputError(
                    f"parameter {field.name}: expected a number from {low:g} to {high:g}, "
                    f"got {value!r}"
                )
            object.__setattr__(self, field.name, float(value))
