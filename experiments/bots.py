"""Simulated participants, who answer from a model plus noise."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from random import Random

from blicketlab.experiments.run import Run
from blicketlab.experiments.step import Json

GUESS = "guess"  # follows no model, so it needs none loaded


@dataclass
class Bot:
    """`noise` scales every source of error: at 0 a bot reports its model exactly."""

    model: str | None
    random: Random
    noise: float = 1.0

    def follows(self, models: Sequence[str]) -> str | None:
        """Which of a task's models to answer from: the first, unless the bot's own is there."""
        if self.model == GUESS:
            return None
        return self.model if self.model in models else models[0]

    def lapses(self) -> bool:
        return self.random.random() < 0.03 * self.noise

    def forgets(self) -> bool:
        """Whether one attempt at a memory test has a mistake."""
        return self.model != GUESS and self.random.random() < 0.2 * self.noise

    def slips(self) -> bool:
        """Whether a drawing or a set of predicted links gets one link wrong."""
        return False

    def rate(self, probability: float | None) -> int:
        """1 to 7 by an ordered probit with a lapse. With no prediction, around an even chance."""
        if self.lapses():
            return self.random.randint(1, 7)
        centre = 2 + 5 * (0.2 if probability is None else probability)
        return min(7, max(1, round(self.random.gauss(centre, 0.9 * self.noise))))

    def count(self, rate: float | None) -> int:
        """0 to 100 by a censored normal."""
        centre = 100 * (0.5 if rate is None else rate)
        return min(100, max(0, round(self.random.gauss(centre, 10 * self.noise))))

    def play(self, run: Run) -> Iterator[Json]:
        """Answer `run` to its end, giving each event as a browser would send it."""
        while step := run.step:
            answer = step.simulate(self)
            # A person's clicks on the five scales are events too.
            clicks = enumerate(answer.get("ratings", ()))
            actions = [
                ("draft", {"field": f"rating-{row}", "value": value - 1}) for row, value in clicks
            ]
            for kind, data in [*actions, (step.kind, answer)]:
                run.apply(kind, data)
                rt_ms = round(1000 * step.seconds * self.random.lognormvariate(0, 0.3))
                yield {"seq": run.seq, "kind": kind, "data": data, "rt_ms": rt_ms}


class QuirkyBot(Bot):
    """A bot that the analysis's response models do not describe.

    It has its own sense of small chances and its own part of the scale, makes occasional large
    errors, rounds counts to fives, and slips when drawing.
    """

    def __init__(self, model: str | None, random: Random, noise: float = 1.0) -> None:
        super().__init__(model, random, noise)
        self._curvature = random.uniform(0.3, 0.8)
        self._lowest, self._highest = random.uniform(0.5, 3), random.uniform(5, 7.5)
        self._spread = noise * random.uniform(0.5, 1.5)

    def _error(self) -> float:
        """Laplace, with a standard deviation of `_spread`."""
        return self._spread * (self.random.expovariate(1) - self.random.expovariate(1)) / 2**0.5

    def slips(self) -> bool:
        return self.random.random() < 0.25 * self._spread

    def rate(self, probability: float | None) -> int:
        felt = (0.2 if probability is None else probability) ** self._curvature
        centre = self._lowest + (self._highest - self._lowest) * felt
        return min(7, max(1, round(centre + 0.9 * self._error())))

    def count(self, rate: float | None) -> int:
        rate = min(0.99, max(0.01, 0.5 if rate is None else rate))
        log_odds = (self._curvature + 0.2) * math.log(rate / (1 - rate)) + 0.6 * self._error()
        return 5 * round(20 / (1 + math.exp(-log_odds)))
