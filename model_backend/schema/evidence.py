"""What the schema learner has seen, and how much of it is allowed."""

from typing import NamedTuple

from blicketlab.model_backend.errors import InputError

MODELS = ("schema", "independent", "revolutionary", "reactionary")
INTERVALS = ((0, 20), (20, 40), (40, 60), (60, 80), (80, 100))  # activations in 100 trials

EXACT_LIMIT = 15  # objects; more, or any pair, calls for the sampler
MAX_OBJECTS = 1_000
MAX_PAIRS = 5_000
MAX_FEATURES = 1_000
MAX_TRIALS = 100_000  # for one object, one pair or the empty machine

Counts = tuple[int, int]  # (activations, failures)


class Evidence(NamedTuple):
    """Trials and features. Objects are known by their position in `counts`."""

    background: Counts  # the empty machine
    counts: tuple[Counts, ...]
    features: tuple[tuple[int | None, ...], ...] = ()  # per object: 0, 1 or None for unknown
    pairs: tuple[tuple[int, int, int, int], ...] = ()  # (object, object, activations, failures)
    types: tuple[int | None, ...] = ()  # per object: a type fixed in advance, or None

    @property
    def causes(self) -> tuple[Counts, ...]:
        """The counts of the objects, then of the pairs."""
        return self.counts + tuple(pair[2:] for pair in self.pairs)

    def check(self) -> None:
        """Refuse evidence that is malformed or past the limits."""
        objects = len(self.counts)
        width = len(self.features[0]) if self.features else 0
        for what, size, limit in (
            ("objects", objects, MAX_OBJECTS),
            ("pairs", len(self.pairs), MAX_PAIRS),
            ("features", width, MAX_FEATURES),
        ):
            if size > limit:
                raise InputError(f"expected at most {limit:,} {what}, got {size:,}")
        for counts in (self.background, *self.causes):
            if not (all(n >= 0 and n % 1 == 0 for n in counts) and sum(counts) <= MAX_TRIALS):
                raise InputError(
                    f"expected whole counts, from 0 to {MAX_TRIALS:,} trials in all, got {counts}"
                )
        if len(self.features) not in (0, objects) or len(self.types) not in (0, objects):
            raise InputError("expected features and types for every object, or for none")
        if any(len(row) != width or not set(row) <= {0, 1, None} for row in self.features):
            raise InputError(f"expected {width} features for every object, each 0, 1 or None")
        for first, second, _, _ in self.pairs:
            if first == second or not (0 <= first < objects and 0 <= second < objects):
                raise InputError(f"expected a pair of two known objects, got {first} and {second}")
