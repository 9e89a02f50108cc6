"""Events that may come at any time, and do not move a session on."""

from typing import Annotated

from pydantic import Field

from blicketlab.experiments.procedure import Text
from blicketlab.experiments.step import Answer, Step

Pixels = Annotated[int, Field(ge=0, le=100_000)]


class Draft(Step):
    """A change to an answer that is not yet handed in. A refresh restores it."""

    kind = "draft"

    class Data(Answer):
        field: str = Field(max_length=40)
        value: bool | Annotated[int, Field(ge=-(10**9), le=10**9)] | Text | None


class Focus(Step):
    kind = "focus"

    class Data(Answer):
        focused: bool


class Screen(Step):
    kind = "screen"

    class Data(Answer):
        width: Pixels
        height: Pixels
        touch: bool


class BrowserError(Step):
    kind = "error"

    class Data(Answer):
        message: str = Field(max_length=1000)


class SetAside(Step):
    """An event that the server refused, kept as JSON text so that nothing done is lost."""

    kind = "set_aside"

    class Data(Answer):
        reason: str = Field(max_length=40)
        event: str = Field(max_length=70_000)


class Stop(Step):
    """The participant leaves, and lets their answers so far be kept."""

    kind = "stop"


ASIDES = {step.kind: step for step in (Draft, Focus, Screen, BrowserError, SetAside, Stop)}
