import json
import sqlite3
from contextlib import closing

from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from blicketlab.experiments.study_file import load_study
from blicketlab.server.storage import database, schema, studies
from tests.servers import Visitor
from tests.small_studies import play, write_study


def test_the_migrations_make_the_declared_tables(lab):
    with lab.reading() as connection:
        assert compare_metadata(MigrationContext.configure(connection), schema.metadata) == []


def test_a_study_carries_on_from_a_restored_backup(own_lab, database_words, cli, tmp_path):
    file, backup = write_study(tmp_path, "moved"), tmp_path / "backup"
    old = own_lab(file, "--database", f"sqlite:///{tmp_path / 'old.sqlite'}")
    visitor = Visitor(old, "moved", participant="traveller")
    play(visitor, 6)
    before = old.record(visitor).events
    assert cli("backup", backup, "--database", old.database).exit_code == 0
    assert "already exists" in cli("backup", backup, "--database", old.database).stderr
    assert backup.stat().st_mode & 0o077 == 0

    words = database_words()
    restore = ["restore", backup, "--data", old.data, *words]
    assert cli(*restore).exit_code == 0
    assert "already holds studies" in cli(*restore).stderr
    visitor.server = new = own_lab(file, *words)
    play(visitor)
    assert new.record(visitor).events[:6] == before
    assert (new.row(visitor).status, new.row(visitor).participant) == ("finished", "traveller")


def test_what_is_not_our_database_gets_a_plain_message(cli, tmp_path):
    assert "no database here" in cli("backup", tmp_path / "b", "--data", tmp_path).stderr
    (tmp_path / "letter").write_text("Dear reader, this is no database.\n" * 100)
    assert "not a database" in cli("restore", tmp_path / "letter", "--data", tmp_path / "d").stderr
    assert "expected postgresql://" in cli("backup", tmp_path / "b", "--database", "x").stderr


def test_another_programs_database_is_neither_restored_nor_changed(cli, tmp_path):
    file = tmp_path / "other.sqlite"
    with closing(sqlite3.connect(file)) as connection:
        connection.execute("CREATE TABLE recipes (name TEXT)")
    before = file.read_bytes()
    assert "holds no blicketlab data" in cli("restore", file, "--data", tmp_path / "d").stderr
    assert file.read_bytes() == before


def test_a_newer_releases_database_is_refused(cli, tmp_path):
    engine = database.prepare(database.file_url(tmp_path / database.FILE_NAME))
    with engine.begin() as connection:
        connection.exec_driver_sql("UPDATE alembic_version SET version_num = 'future'")
    engine.dispose()
    assert "newer blicketlab" in cli("backup", tmp_path / "b", "--data", tmp_path).stderr


def test_a_stored_study_loads_although_our_texts_have_changed(tmp_path):
    definition = load_study("tour").model_dump(mode="json")
    definition["text"] = {"dropped_since": "Hello", "consent": "For {someone}"}
    definition["parts"][0]["text"] = {"dropped_since": "Hello"}
    with database.prepare(database.file_url(tmp_path / "db")).begin() as connection:
        row = {"version": "older", "definition": json.dumps(definition)}
        connection.execute(schema.study_versions.insert(), row)
        study = studies.load_version(connection, "older")
    assert (study.version, study.text["consent"]) == ("older", "For {someone}")
    assert study.parts[0].text["instructions"]
