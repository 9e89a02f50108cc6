"""One stored session as the rows of the export's tables."""

from collections import Counter, defaultdict

import orjson

from blicketlab.experiments.procedure import COMMON_TABLES
from blicketlab.experiments.records import SessionRecord
from blicketlab.experiments.run import FINISHED
from blicketlab.experiments.study import Study
from blicketlab.experiments.tables import Cell, Column, Table

_WHO = (
    Column("session", "text", "The session's random name, which joins all tables"),
    Column("study", "text", "The study's name"),
    Column("mode", "text", "live, pilot (a preview or the demo) or bot (simulated)"),
    Column("excluded", "boolean", "Whether the session is excluded; sessions has the reason"),
)
_WHEN = (
    Column("seq", "integer", "The event's place in its session, from 1"),
    Column("condition", "text", "The condition being played; empty outside one"),
    Column("received_at", "timestamp", "When the server received the event, in UTC"),
    Column("rt_ms", "number", "Milliseconds since the step appeared, by the browser's clock"),
)
SESSIONS = Table(
    "sessions",
    "One row per session",
    (
        Column(
            "status",
            "text",
            "finished, active (under way or abandoned), stopped, expired, no_consent, "
            "failed_check or unsuitable_device",
        ),
        Column("usable", "boolean", "Finished and not excluded: the sessions that are analysed"),
        Column("exclusion_reason", "text", "Why the session is excluded"),
        Column("cell", "integer", "The counterbalancing cell, from 0"),
        Column("condition_order", "text", "The cell's conditions in order, separated by |"),
        Column("last_condition", "text", "The last condition that the session reached"),
        Column("version", "text", "The version of the study file, as in materials/"),
        Column("design", "text", "The same for versions that differ only in words or models"),
        Column("simulated_by", "text", "A bot's model, or preview if screens were skipped"),
        Column("source", "text", "prolific, sona or link"),
        Column("seed", "text", "The seed of the session's orders: x, then hexadecimal"),
        Column("started_at", "timestamp", "When the session began, in UTC"),
        Column("last_event_at", "timestamp", "When its last event arrived, in UTC"),
        Column("duration_s", "number", "Seconds from the start to the last event"),
        Column("longest_gap_s", "number", "The most seconds that passed without an event"),
        Column("event_count", "integer", "Stored events"),
        Column("focus_losses", "integer", "Times that the participant left the window"),
        Column("browser_errors", "integer", "Errors that the browser reported"),
        Column("screen_width_px", "integer", "The window's last reported width"),
        Column("screen_height_px", "integer", "The window's last reported height"),
        Column("touch", "boolean", "Whether the device has a touch screen"),
    ),
)
EVENTS = Table(
    "events",
    "One row per stored event: the raw log",
    (
        Column("kind", "text", "What the participant did"),
        Column("data", "text", "The event as the browser sent it, in JSON"),
    ),
)
GAPS = Table(
    "gaps",
    "One row per return after more than the study's idle_minutes, at the first event after it",
    (Column("gap_s", "number", "Seconds since the event before, by the server's clock"),),
)

Rows = dict[Table, list[tuple[Cell, ...]]]


def all_columns(table: Table) -> tuple[Column, ...]:
    return _WHO + (() if table is SESSIONS else _WHEN) + table.columns


def tables_of(study: Study) -> list[Table]:
    return [*(table for part in study.parts for table in part.tables), *COMMON_TABLES]


def session_rows(record: SessionRecord) -> Rows:
    """A prediction that the worker has not reached is computed here."""
    who = (record.id, record.study.name, record.mode, record.exclusion is not None)
    rows: Rows = defaultdict(list)
    idle_seconds = 60 * record.study.recruitment.idle_minutes
    previous, longest_gap, last_condition = record.started_at, 0.0, None
    for played in record.replay():
        event, condition, step = played
        key = (*who, event.seq, condition, event.received_at, event.rt_ms)
        rows[EVENTS].append((*key, event.kind, orjson.dumps(event.data).decode()))
        for table, cells in step.rows(record.prediction(played)):
            rows[table].append(key + cells)
        gap, previous = event.received_at - previous, event.received_at
        if gap > idle_seconds:
            rows[GAPS].append((*key, round(gap, 3)))
        longest_gap = max(gap, longest_gap)
        last_condition = condition or last_condition
    rows[SESSIONS].append(who + _summary(record, longest_gap, last_condition))
    return rows


def _summary(
    record: SessionRecord, longest_gap: float, last_condition: str | None
) -> tuple[Cell, ...]:
    kinds = Counter(event.kind for event in record.events)
    screens = [event.data for event in record.events if event.kind == "screen"]
    return (
        record.status,
        record.status == FINISHED and record.exclusion is None,
        record.exclusion,
        record.cell,
        " | ".join(record.study.cell_conditions(record.cell)),
        last_condition,
        record.study.version,
        record.study.design,
        record.simulated_by,
        record.source,
        f"x{record.seed:x}",  # a spreadsheet would round so many digits
        record.started_at,
        record.last_event_at,
        round(max(0, record.last_event_at - record.started_at), 3),
        round(longest_gap, 3),
        len(record.events),
        sum(event.kind == "focus" and not event.data["focused"] for event in record.events),
        kinds["error"],
        *map((screens[-1] if screens else {}).get, ("width", "height", "touch")),
    )
