"""Format 1: the first tables."""

from alembic import op
from sqlalchemy import BigInteger, Column, Double, Index, Integer, Text, UniqueConstraint, text

revision = "1"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "studies",
        Column("name", Text, primary_key=True),
        Column("state", Text, nullable=False),
    )
    op.create_table(
        "study_versions",
        Column("version", Text, primary_key=True),
        Column("definition", Text, nullable=False),
    )
    op.create_table(
        "sessions",
        Column("id", Text, primary_key=True),
        Column("study", Text, nullable=False),
        Column("version", Text, nullable=False),
        Column("design", Text, nullable=False),
        Column("mode", Text, nullable=False),
        Column("simulated_by", Text),
        Column("source", Text, nullable=False),
        Column("cell", Integer, nullable=False),
        Column("seed", BigInteger, nullable=False),
        Column("started_at", Double, nullable=False),
        Column("exclusion", Text),
        Column("tab", Text),
        Column("status", Text, nullable=False),
        Column("seq", Integer, nullable=False),
        Column("predicted_seq", Integer, nullable=False),
        Column("progress", Double, nullable=False),
        Column("last_event_at", Double, nullable=False),
        Index("sessions_by_design", "study", "design", "mode"),
        Index(
            "sessions_awaiting_predictions",
            "id",
            sqlite_where=text("predicted_seq < seq"),
            postgresql_where=text("predicted_seq < seq"),
        ),
    )
    op.create_table(
        "session_keys",
        Column("key_hash", Text, primary_key=True),
        Column("session", Text, nullable=False),
    )
    op.create_table(
        "recruits",
        Column("session", Text, primary_key=True),
        Column("study", Text, nullable=False),
        Column("source", Text, nullable=False),
        Column("participant", Text, nullable=False),
        Column("submission", Text),
        UniqueConstraint("participant", "study", "source", name="one_session_per_participant"),
    )
    op.create_table(
        "events",
        Column("session", Text, primary_key=True),
        Column("seq", Integer, primary_key=True, autoincrement=False),
        Column("kind", Text, nullable=False),
        Column("data", Text, nullable=False),
        Column("rt_ms", Double),
        Column("received_at", Double, nullable=False),
        Index(
            "browser_errors",
            "received_at",
            sqlite_where=text("kind = 'error'"),
            postgresql_where=text("kind = 'error'"),
        ),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "predictions",
        Column("session", Text, primary_key=True),
        Column("seq", Integer, primary_key=True, autoincrement=False),
        Column("data", Text, nullable=False),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "actions",
        Column("at", Double, nullable=False),
        Column("kind", Text, nullable=False),
        Column("study", Text, nullable=False),
        Column("session", Text),
        Column("detail", Text),
    )
