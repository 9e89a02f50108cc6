"""The pieces that a view of a session is made of."""

from collections.abc import Callable
from typing import NamedTuple

from blicketlab.analysis.charts.style import Chart
from blicketlab.experiments.step import Json


class Panel(NamedTuple):
    """A chart that is drawn only if it is asked for. `quick` ones go out before the others."""

    key: str
    note: str
    draw: Callable[[], Chart]
    quick: bool = False
    wide: bool = False

    def sent(self, drawn: bool = True) -> Json:
        chart = {"chart": self.draw()} if drawn else {}
        return {"key": self.key, "note": self.note, "wide": self.wide} | chart


class Seen(NamedTuple):
    """One line of the evidence so far. Each mark is a trial, true for an activation."""

    label: str
    tally: str
    marks: list[bool]
    current: bool
