"""A step: one thing that a participant is asked to do, and everything that follows from it."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

from pydantic import BaseModel, ConfigDict

from blicketlab.experiments.tables import Row

if TYPE_CHECKING:
    from blicketlab.experiments.bots import Bot

Json = dict[str, Any]
MAX_TEXT = 10_000


class InvalidEvent(ValueError):
    """An event that is malformed or out of turn."""


class Answer(BaseModel):
    """The `data` of an event. As it stands, the answer of a step that only needs a click."""

    model_config = ConfigDict(extra="forbid", strict=True, frozen=True, allow_inf_nan=False)


@dataclass(eq=False)
class Step:
    """Subclass this once for each kind of event.

    Only `predict` and `simulate` may run a model, and they import it themselves: the web process
    calls the other methods, and never loads numba.
    """

    kind: ClassVar[str]
    Data: ClassVar[type[Answer]] = Answer

    answer: Any = field(default=None, init=False)

    @property
    def seconds(self) -> float:
        """A typical duration, for the progress bar and `blicketlab check`."""
        return 1

    def show(self) -> Json:
        """What the browser needs to draw this step. Participants can read it."""
        return {}

    def take(self, answer: Any) -> None:
        """Accept a well-formed answer, or raise `InvalidEvent` before changing anything."""
        self.answer = answer

    def aside(self, kind: str) -> "Step | None":
        """The step for an action that is allowed meanwhile, and does not move the session on."""
        return None

    def predict(self) -> Json | None:
        """What the models say, as JSON, once the step is answered. The workers store it."""
        return None

    def rows(self, prediction: Any) -> Iterable[Row]:
        """The export's rows for the answer and for what `predict` returned."""
        return ()

    def simulate(self, bot: "Bot") -> Json:
        """A simulated participant's answer."""
        return {}

    def preview(self) -> str | None:
        """One line of model predictions for `blicketlab check`, before any answer."""
        return None


class Script(NamedTuple):
    """Steps up to the next branch. `scene()` is what the browser needs for all of them, now."""

    steps: list[Step]
    scene: Callable[[], Json] = dict
