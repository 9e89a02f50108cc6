"""Opening a database: SQLite in a data folder, or any PostgreSQL address."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

from sqlalchemy import URL, Connection, Engine, create_engine, event, inspect, make_url, select
from sqlalchemy.exc import ArgumentError, DBAPIError

from blicketlab.model_backend.errors import InputError
from blicketlab.server.storage.schema import metadata, session_keys, studies

FILE_NAME = "blicketlab.sqlite"
_MIGRATION_LOCK = 0x626C69636B


def file_url(file: Path) -> str:
    return URL.create("sqlite", database=str(file.resolve())).render_as_string()


def engine_for(url: str, *, writes: bool = False) -> Engine:
    """A reader's transaction sees one snapshot; a writer's is durable once it commits."""
    try:
        address = make_url(url.replace("postgres://", "postgresql://", 1))
    except (ArgumentError, ValueError):
        address = URL.create("unknown")
    if address.get_backend_name() == "sqlite" and address.database:
        return _sqlite_engine(address, writes)
    if address.get_backend_name() != "postgresql":
        raise InputError("--database: expected postgresql://USER@HOST/NAME or sqlite:///FILE")
    try:
        return create_engine(
            address.set(drivername="postgresql+psycopg"),
            isolation_level="READ COMMITTED" if writes else "REPEATABLE READ",
            hide_parameters=True,
        )
    except ModuleNotFoundError:
        raise InputError('PostgreSQL needs the cluster extra: pip install ".[cluster]"') from None


@cache
def shared_reader(url: str) -> Engine:
    """One engine for all the jobs of a long-lived process."""
    return engine_for(url)


def _driver(connection: Connection) -> Any:
    return connection.connection.driver_connection


def _sqlite_engine(address: URL, writes: bool) -> Engine:
    # Errors reach the log, and must not carry answers or IDs there.
    engine = create_engine(address, connect_args={"timeout": 30}, hide_parameters=True)

    @event.listens_for(engine, "connect")
    def configure(connection: sqlite3.Connection, _: Any) -> None:
        connection.isolation_level = None  # the driver would begin no transaction for a read
        if writes:
            for setting in ("journal_mode=WAL", "synchronous=FULL", "fullfsync=ON"):
                connection.execute(f"PRAGMA {setting}")
            connection.execute("PRAGMA secure_delete=ON")

    @event.listens_for(engine, "begin")
    def begin(connection: Connection) -> None:
        try:
            _driver(connection).execute("BEGIN IMMEDIATE" if writes else "BEGIN")
        except sqlite3.Error as error:
            raise DBAPIError("BEGIN", None, error) from error

    return engine


def prepare(url: str) -> Engine:
    """Create or upgrade the tables, and return an engine for writing."""
    from alembic import command
    from alembic.config import Config
    from alembic.util import CommandError

    engine = engine_for(url, writes=True)
    config = Config()
    migrations = str(Path(__file__).parent / "migrations")
    config.set_main_option("script_location", migrations.replace("%", "%%"))
    with plain_errors(engine), engine.begin() as connection:
        if engine.name == "postgresql":  # several servers may start at once
            connection.exec_driver_sql(f"SELECT pg_advisory_xact_lock({_MIGRATION_LOCK})")
        config.attributes["connection"] = connection
        try:
            command.upgrade(config, "head")
        except CommandError:
            raise InputError("the database is from a newer blicketlab; please upgrade") from None
    return engine


@contextmanager
def plain_errors(engine: Engine) -> Iterator[None]:
    """For commands: a database's refusal becomes one line, without the address's password."""
    try:
        yield
    except DBAPIError as error:
        raise InputError(f"{engine.url.database}: {str(error.orig).splitlines()[0]}") from None
    except sqlite3.Error as error:
        raise InputError(f"{engine.url.database}: {error}") from None


@contextmanager
def snapshot(url: str) -> Iterator[Connection]:
    """One consistent view of an existing database, however long it is held."""
    engine = engine_for(url)
    if engine.name == "sqlite" and not Path(engine.url.database or "").is_file():
        raise InputError(f"{engine.url.database}: no database here; has a study been run?")
    try:
        with plain_errors(engine):
            if not inspect(engine).has_table(session_keys.name):
                raise InputError(f"{engine.url.database}: holds no blicketlab data")
            prepare(url).dispose()
            with engine.begin() as connection:
                yield connection
    finally:
        engine.dispose()


def copy_database(source: str, target: str) -> None:
    """Copy one snapshot into an empty database, of either kind."""
    with snapshot(source) as reading:
        engine = prepare(target)
        with plain_errors(engine), engine.begin() as writing:
            if writing.execute(select(studies)).first():
                raise InputError(
                    f"{engine.url.database}: already holds studies; nothing was copied"
                )
            if engine.name == reading.engine.name == "sqlite":
                writing.rollback()
                _driver(reading).backup(_driver(writing))  # by pages: ten times as fast
            else:
                _copy_rows(reading, writing)
        engine.dispose()


def _copy_rows(reading: Connection, writing: Connection) -> None:
    for table in metadata.sorted_tables:
        rows = reading.execute(select(table).execution_options(yield_per=10_000))
        for chunk in rows.mappings().partitions():
            writing.execute(table.insert(), list(map(dict, chunk)))


def flush_log(url: str) -> bool:
    """Empty SQLite's write-ahead log, where erased rows linger. False if a reader is in the way."""
    engine = engine_for(url, writes=True)
    if engine.name != "sqlite":
        return True
    with engine.connect() as connection:
        driver = _driver(connection)
        driver.execute("PRAGMA busy_timeout=20")  # answers wait while this does
        busy = driver.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]
    engine.dispose()
    return not busy
