"""Counterbalancing cells: who holds a place, and which cell the next arrival gets."""

import time
from random import Random
from typing import NamedTuple

from sqlalchemy import ColumnElement, Connection, case, func, select, update

from blicketlab.experiments.run import ACTIVE, FINISHED
from blicketlab.experiments.study import Study
from blicketlab.server.storage import studies
from blicketlab.server.storage.schema import sessions

SURPLUS = "Finished after the cell had reached its target"


class CellCount(NamedTuple):
    usable: int  # finished, and not excluded
    playing: int  # active, and not idle
    target: int | None

    @property
    def held(self) -> int:
        return self.usable + self.playing


def _same_design(study: Study, mode: str) -> tuple[ColumnElement[bool], ...]:
    return (
        sessions.c.study == study.name,
        sessions.c.design == study.design,
        sessions.c.mode == mode,
    )


def _target(study: Study, mode: str, cell: int) -> int | None:
    if mode != "live" or study.recruitment.target is None:
        return None
    each, spare = divmod(study.recruitment.target, len(study.cells))
    return each + (cell < spare)


def cell_counts(connection: Connection, study: Study, mode: str) -> list[CellCount]:
    recent = sessions.c.last_event_at > time.time() - 60 * study.recruitment.idle_minutes
    query = (
        select(
            sessions.c.cell,
            func.count(case((sessions.c.status == FINISHED, 1))),
            func.count(case(((sessions.c.status == ACTIVE) & recent, 1))),
        )
        .where(*_same_design(study, mode), sessions.c.exclusion.is_(None))
        .group_by(sessions.c.cell)
    )
    found = {cell: (usable, playing) for cell, usable, playing in connection.execute(query)}
    return [
        CellCount(*found.get(cell, (0, 0)), _target(study, mode, cell))
        for cell in range(len(study.cells))
    ]


def emptiest_cell(connection: Connection, study: Study, mode: str, random: Random) -> int | None:
    """None if every place is taken. Hold the study's lock until the session is stored."""
    candidates = [
        (count.held, count.usable, random.random(), cell)
        for cell, count in enumerate(cell_counts(connection, study, mode))
        if count.target is None or count.held < count.target
    ]
    return min(candidates)[-1] if candidates else None


def settle_surplus(connection: Connection, study: Study) -> None:
    """Keep each cell's usable sessions within its target, earliest finishers first.

    Someone who returns after their place was refilled still finishes and is paid. They are marked
    as surplus, until an exclusion or a higher target makes room.
    """
    studies.state(connection, study.name, lock=True)
    rank = func.row_number().over(partition_by=sessions.c.cell, order_by=sessions.c.last_event_at)
    finishers = select(sessions.c.id, sessions.c.cell, sessions.c.exclusion, rank).where(
        *_same_design(study, "live"),
        sessions.c.status == FINISHED,
        func.coalesce(sessions.c.exclusion, SURPLUS) == SURPLUS,
    )
    for session, cell, exclusion, place in connection.execute(finishers).all():
        target = _target(study, "live", cell)
        wanted = SURPLUS if target is not None and place > target else None
        if wanted != exclusion:
            connection.execute(
                update(sessions).where(sessions.c.id == session).values(exclusion=wanted)
            )
            studies.log_action(connection, "surplus" if wanted else "included", study.name, session)
