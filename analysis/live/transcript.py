"""A session played once, and kept so that any moment of it can be looked at."""

from collections.abc import Iterable, Mapping
from itertools import takewhile
from typing import NamedTuple

from blicketlab.experiments.asides import ASIDES, Draft
from blicketlab.experiments.procedure import Read, Write
from blicketlab.experiments.records import Event, Played
from blicketlab.experiments.run import Run
from blicketlab.experiments.step import Json, Step
from blicketlab.experiments.study import Study


class Moment(NamedTuple):
    """How a session stood after one event."""

    condition: str | None
    waiting: Step | None  # on screen; its `answer` belongs to a later moment
    text: Mapping[str, str]
    progress: float


class Episode(NamedTuple):
    """The latest condition in which the person has met anything but reading and writing."""

    condition: str
    done: list[Step]
    waiting: Step | None
    drafts: Json


class Transcript:
    def __init__(self, study: Study, cell: int, seed: int) -> None:
        self._run = Run(study, cell, seed)
        self.played: list[Played] = []
        self.moments = [self._moment()]  # by seq

    @property
    def seq(self) -> int:
        return len(self.played)

    def extend(self, events: Iterable[Event]) -> None:
        for event in events:
            condition = self._run.condition
            self.played.append(Played(event, condition, self._run.apply(event.kind, event.data)))
            self.moments.append(self._moment())

    def episode(self, seq: int) -> Episode | None:
        """It outlasts its condition, so that the last answer stays in view between conditions."""
        now = self.moments[seq]
        name = now.condition if _is_of_task(now.waiting) else None
        done = []
        for _, condition, step in reversed(self.played[:seq]):
            if condition is None or not _is_of_task(step):
                continue
            if name not in (None, condition):
                break
            name = condition
            done.append(step)
        if name is None:
            return None
        waiting = now.waiting if now.condition == name else None
        return Episode(name, done[::-1], waiting, self._drafts(seq))

    def _drafts(self, seq: int) -> Json:
        waiting = self.moments[seq].waiting
        since = takewhile(lambda at: self.moments[at].waiting is waiting, reversed(range(seq)))
        steps = (self.played[at].step for at in reversed(list(since)))
        return {step.answer.field: step.answer.value for step in steps if isinstance(step, Draft)}

    def _moment(self) -> Moment:
        run = self._run
        text = run.part.text if run.part else run.study.text
        return Moment(run.condition, run.step, text, run.progress)


def _is_of_task(step: Step | None) -> bool:
    return step is not None and step.kind not in ASIDES and not isinstance(step, Read | Write)
