"""The declaration of an export table, from which its columns and its codebook entry both come."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

Cell = str | int | float | bool | None


class Column(NamedTuple):
    name: str
    type: Literal["text", "integer", "number", "boolean", "timestamp"]
    description: str


@dataclass(frozen=True, eq=False)
class Table:
    """A tidy table. The export puts the session, study, seq, condition and time before `columns`.

    `name` is letters and digits only, as Psych-DS demands. A column name means the same thing,
    and has the same type, in every table that uses it.
    """

    name: str
    description: str
    columns: tuple[Column, ...]


Row = tuple[Table, tuple[Cell, ...]]
