"""Simulated participants, who answer from a model plus noise."""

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
