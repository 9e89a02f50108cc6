"""A session's life, apart from its events: entry, keys, exclusion and erasure."""

import hashlib
import secrets
import time
from random import Random
from typing import Any

from sqlalchemy import Connection, Row, Select, delete, select, update

from blicketlab.experiments.records import Mode
from blicketlab.experiments.recruitment import Arrival
from blicketlab.experiments.run import ACTIVE, FINISHED
from blicketlab.experiments.study import Study
from blicketlab.server.refusal import Refusal
from blicketlab.server.storage import places, studies
from blicketlab.server.storage.schema import (
    actions,
    events,
    predictions,
    recruits,
    session_keys,
    sessions,
)

DELETED = "deleted"
EXPIRED = "expired"
SessionRow = Row[Any]


def _hashed(key: str) -> str:
    return hashlib.sha256(key.encode()).hexdigest()


def with_recruits() -> Select[Any]:
    """Sessions with their recruiters' IDs, which must stay out of the export."""
    joined = sessions.outerjoin(recruits, recruits.c.session == sessions.c.id)
    return select(sessions, recruits.c.participant, recruits.c.submission).select_from(joined)


def by_id(connection: Connection, session: str) -> SessionRow | None:
    return connection.execute(with_recruits().where(sessions.c.id == session)).first()


def by_key(connection: Connection, key: str) -> SessionRow | None:
    owner = select(session_keys.c.session).where(session_keys.c.key_hash == _hashed(key))
    query = with_recruits().where(sessions.c.id == owner.scalar_subquery())
    return connection.execute(query).first()


def add_key(connection: Connection, session: str, key: str) -> None:
    connection.execute(session_keys.insert(), {"key_hash": _hashed(key), "session": session})


def change(connection: Connection, session: str, **values: Any) -> None:
    connection.execute(update(sessions).where(sessions.c.id == session).values(values))


def create(
    connection: Connection,
    study: Study,
    mode: Mode,
    *,
    source: str = "link",
    simulated_by: str | None = None,
    seed: int | None = None,
    cell: int | None = None,
) -> SessionRow:
    """A new session in the emptiest cell of its mode, unless a preview asks for a `cell`."""
    studies.state(connection, study.name, lock=True)
    seed = secrets.randbits(48) if seed is None else seed
    if cell is None:
        cell = places.emptiest_cell(connection, study, mode, Random(seed))
    if cell is None:
        raise Refusal(403, "full", "Every place in this study is taken.")
    now = time.time()
    values = {
        "id": f"s{secrets.token_hex(6)}",  # the letter keeps a spreadsheet from reading a number
        "study": study.name,
        "version": study.version,
        "design": study.design,
        "mode": mode,
        "simulated_by": simulated_by,
        "source": source,
        "cell": cell,
        "seed": seed,
        "status": ACTIVE,
        "seq": 0,
        "predicted_seq": 0,
        "progress": 0,
        "started_at": now,
        "last_event_at": now,
    }
    return connection.execute(sessions.insert().returning(sessions), values).one()


def admit(connection: Connection, study: Study, arrival: Arrival, key: str) -> None:
    """Give `key` the arrival's own session, or a new live one. Raises `Refusal`."""
    state = studies.state(connection, study.name, lock=True)
    if by_key(connection, key):  # a repeated request got here first
        return
    if earlier := _earlier_session(connection, study, arrival):
        proof = (arrival.submission or "").encode()
        if not proof or not secrets.compare_digest(proof, (earlier.submission or "").encode()):
            raise Refusal(403, "already_started", "This ID has already started the study.")
        add_key(connection, earlier.session, key)
        return
    if state != "open":
        raise Refusal(403, state, f"This study is {state}.")
    if arrival.source != "link" and study.consent_is_placeholder:
        raise Refusal(403, "not_ready", "This study's consent text is still the placeholder.")
    session = create(connection, study, "live", source=arrival.source).id
    add_key(connection, session, key)
    if arrival.participant:
        who = {"participant": arrival.participant, "submission": arrival.submission}
        where = {"session": session, "study": study.name, "source": arrival.source}
        connection.execute(recruits.insert(), who | where)
    elif arrival.unfilled:
        studies.log_action(connection, "unfilled_id", study.name, session)


def _earlier_session(connection: Connection, study: Study, arrival: Arrival) -> Row[Any] | None:
    query = select(recruits).where(
        recruits.c.participant == (arrival.participant or ""),
        recruits.c.study == study.name,
        recruits.c.source == arrival.source,
    )
    return connection.execute(query).first()


def exclude(connection: Connection, study: Study, session: str, reason: str | None) -> None:
    """Free the session's place. No `reason` takes the exclusion back."""
    change(connection, session, exclusion=reason)
    studies.log_action(
        connection, "excluded" if reason else "included", study.name, session, reason
    )
    places.settle_surplus(connection, study)


def erase(connection: Connection, study: Study, session: str) -> None:
    """Remove all that a participant gave. The row stays, as a tombstone for late writes."""
    # First, so that a write in progress on another server ends before the rows are deleted.
    change(connection, session, status=DELETED, seq=0, predicted_seq=0, progress=0, exclusion=None)
    for table in (events, predictions, recruits, actions):
        connection.execute(delete(table).where(table.c.session == session))
    studies.log_action(connection, "erased", study.name, session)
    places.settle_surplus(connection, study)


def to_approve(connection: Connection, study: str, source: str) -> list[str]:
    """Everyone from one recruiter who finished, excluded or not: they did the work."""
    query = with_recruits().where(
        recruits.c.study == study, recruits.c.source == source, sessions.c.status == FINISHED
    )
    return [row.participant for row in connection.execute(query.order_by(sessions.c.last_event_at))]
