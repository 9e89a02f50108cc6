"""What a study will do, before anyone is paid: its cells, its length and its predictions."""

import math
from collections.abc import Iterator
from random import Random
from typing import NamedTuple

from blicketlab.experiments.bots import GUESS, Bot
from blicketlab.experiments.run import Run
from blicketlab.experiments.step import Step
from blicketlab.experiments.study import Study

MAX_CELLS_SHOWN = 48


class Planned(NamedTuple):
    condition: str | None
    step: Step


def walk(study: Study, cell: int = 0, seed: int = 0) -> Iterator[Planned]:
    """Every step of a session without mistakes, each with a guessed answer."""
    run, bot = Run(study, cell, seed), Bot(GUESS, Random(seed))
    while step := run.step:
        condition = run.condition
        yield Planned(condition, run.apply(step.kind, step.simulate(bot)))


def warnings(study: Study) -> Iterator[str]:
    if study.consent_is_placeholder:
        yield "text.consent is still the placeholder, so entry from Prolific or SONA is refused."
    recruitment, cells = study.recruitment, len(study.cells)
    if recruitment.target and recruitment.target % cells:
        yield f"recruitment.target is not a multiple of the {cells} cells."
    if not (recruitment.prolific or recruitment.sona or recruitment.completion_code):
        yield "No completion code or credit link is set under [recruitment]."


def describe(study: Study) -> Iterator[str]:
    yield f"{study.name} (version {study.version}) is valid."
    yield from (f"Note: {warning}" for warning in warnings(study))

    yield f"\nCounterbalancing cells: {len(study.cells)}"
    for cell in range(min(len(study.cells), MAX_CELLS_SHOWN)):
        yield f"  {cell:>3}  {' | '.join(study.cell_conditions(cell))}"
    if len(study.cells) > MAX_CELLS_SHOWN:
        yield "  ..."

    # One cell shows every condition, unless some vary between participants.
    first_cell: dict[str | None, int] = {}
    for cell in range(len(study.cells)):
        for condition in study.cell_conditions(cell):
            first_cell.setdefault(condition, cell)
    walks = {cell: list(walk(study, cell)) for cell in sorted(set(first_cell.values()))}
    minutes = max(sum(step.seconds for _, step in steps) for steps in walks.values()) / 60
    length = max(map(len, walks.values()))
    yield f"\nExpected length: about {math.ceil(minutes)} min ({length} steps), without retests"

    yield "\nModel predictions, for one random order within each condition"
    for name, cell in first_cell.items():
        yield f"  {name}"
        previews = (step.preview() for condition, step in walks[cell] if condition == name)
        yield from [f"    {line}" for line in previews if line] or ["    (no test questions)"]
