"""The view of a task from another package: whatever its steps declare."""

from collections import Counter
from collections.abc import Iterator
from functools import partial
from typing import Any

from cachetools import LRUCache, cached

from blicketlab.analysis.charts.session import values_chart
from blicketlab.analysis.live.panel import Panel, Seen
from blicketlab.analysis.live.transcript import Episode
from blicketlab.experiments.step import Step

MAX_STEPS = 200
MAX_SERIES = 6


def seen(episode: Episode) -> Iterator[Seen]:
    for kind, count in Counter(step.kind for step in episode.done).items():
        yield Seen(kind, f"× {count}", [], kind == episode.done[-1].kind)


def panels(episode: Episode) -> Iterator[Panel]:
    """For each kind of step, the numbers in its answers and in its predictions."""
    for kind in dict.fromkeys(step.kind for step in episode.done):
        steps = [step for step in episode.done if step.kind == kind][-MAX_STEPS:]
        answers = _series([step.answer.model_dump(mode="json") for step in steps])
        predictions = _series([_predicted(step)[1] for step in steps])
        if answers or predictions:
            note = "The numbers in the person's answers and in the task's predictions."
            yield Panel(kind, note, partial(values_chart, kind, answers, predictions), quick=True)


@cached(LRUCache(4096), key=id)  # another package's steps need not be hashable
def _predicted(step: Step) -> tuple[Step, Any]:
    """With the step, whose id must not be reused while it is remembered."""
    return step, step.predict()


def _series(values: list[Any]) -> dict[str, list[float | None]]:
    rows = [dict(_numbers(value, "")) for value in values]
    names = list(dict.fromkeys(name for row in rows for name in row))[:MAX_SERIES]
    return {name: [row.get(name) for row in rows] for name in names}


def _numbers(value: Any, path: str) -> Iterator[tuple[str, float]]:
    if isinstance(value, int | float):
        yield path.strip(), float(value)
    elif isinstance(value, dict | list | tuple):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value, 1):
            yield from _numbers(item, f"{path} {key}")
