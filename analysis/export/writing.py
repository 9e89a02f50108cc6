"""Writing an export. Sessions are taken one at a time, so memory does not grow with them."""

from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import ExitStack, closing
from pathlib import Path
from typing import IO, Any

from blicketlab.analysis.export import metadata
from blicketlab.analysis.export.rows import (
    EVENTS,
    GAPS,
    SESSIONS,
    all_columns,
    session_rows,
    tables_of,
)
from blicketlab.analysis.export.spelling import csv_header, csv_lines
from blicketlab.analysis.export.workbook import Workbook
from blicketlab.analysis.output import staged
from blicketlab.analysis.report.writing import write_first_figures
from blicketlab.experiments.records import SessionRecord
from blicketlab.experiments.study import Study
from blicketlab.experiments.tables import Column, Table
from blicketlab.experiments.tasks.machine import RATINGS, TRIALS

MANIFEST = ".blicketlab-export"
_ALWAYS = (SESSIONS, EVENTS, GAPS, TRIALS, RATINGS)


class _Sheets:
    """Each table's CSV file, and its sheet in the workbook."""

    def __init__(self, folder: Path, files: ExitStack) -> None:
        self._folder, self._files = folder, files
        self._open: dict[str, tuple[IO[str], Sequence[Column]]] = {}
        self.workbook = files.enter_context(closing(Workbook(folder)))

    def start(self, name: str, path: str, columns: Sequence[Column]) -> None:
        target = self._folder / path
        target.parent.mkdir(exist_ok=True)
        file = self._files.enter_context(target.open("w", encoding="utf-8", newline=""))
        file.write(csv_header(columns))
        self._open[name] = (file, columns)
        if name != EVENTS.name:
            self.workbook.add_table(name, columns)

    def add(self, name: str, rows: Sequence[Sequence[Any]]) -> None:
        file, columns = self._open[name]
        file.write(csv_lines(rows, columns))
        if name != EVENTS.name:
            self.workbook.add_rows(name, rows)


def write_export(records: Iterable[SessionRecord], out: Path) -> Counter[str]:
    """Returns the number of sessions of each mode. Of an erased one, only a count is written."""
    tables: dict[str, Table] = {}
    studies: dict[str, Study] = {}
    written: Counter[str] = Counter()
    deleted: Counter[tuple[str, str, str]] = Counter()

    with staged(out, MANIFEST) as folder, ExitStack() as files:
        sheets = _Sheets(folder, files)

        def declare(wanted: Iterable[Table]) -> None:
            for table in wanted:
                if table.name not in tables:
                    tables[table.name] = table
                    sheets.start(table.name, metadata.table_path(table.name), all_columns(table))

        declare(_ALWAYS)
        for record in records:
            study = record.study
            if record.status == "deleted":
                deleted[study.name, study.design, record.mode] += 1
                continue
            if study.version not in studies:
                studies[study.version] = study
                declare(tables_of(study))
            rows = session_rows(record)
            declare(rows)
            for table, its_rows in rows.items():
                sheets.add(table.name, its_rows)
            written[record.mode] += 1

        sheets.start("codebook", metadata.CODEBOOK_FILE, metadata.CODEBOOK)
        sheets.add("codebook", metadata.codebook(tables.values()))
        sheets.workbook.save(folder / "workbook.xlsx")
        erased = [
            {"study": name, "design": design, "mode": mode, "sessions": count}
            for (name, design, mode), count in deleted.items()
        ]
        metadata.write_metadata(folder, tables.values(), studies, erased, "bot" in written)
        files.close()
        write_first_figures(folder)
    return written
