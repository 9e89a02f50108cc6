"""The files that explain an export's tables."""

import json
import time
from collections.abc import Collection, Mapping
from importlib.metadata import version
from pathlib import Path

from blicketlab.analysis.export.rows import all_columns
from blicketlab.analysis.export.spelling import iso_time
from blicketlab.experiments.step import Json
from blicketlab.experiments.study import Study
from blicketlab.experiments.tables import Cell, Column, Table

DESCRIPTION_FILE = "dataset_description.json"
CODEBOOK_FILE = "codebook.csv"
CODEBOOK = tuple(Column(name, "text", "") for name in ("table", "column", "type", "description"))
FORMAT = 1
Deleted = Mapping[tuple[str, str, str], int]  # erased sessions, by study, design and mode

_COMPANIONS = Path(__file__).parent / "companions"
# The rest of [recruitment] is completion codes and credit links, with which anyone could be paid.
_PUBLIC_RECRUITMENT = {"target", "idle_minutes", "late_return", "min_width"}


def table_path(name: str) -> str:
    return f"data/description-{name}_data.csv"


def study_path(study_version: str) -> str:
    return f"materials/study-{study_version}.json"


def codebook(tables: Collection[Table]) -> list[tuple[Cell, ...]]:
    return [(table.name, *column) for table in tables for column in all_columns(table)]


def definition(study: Study) -> Json:
    """The study file as it was played, with every default filled in."""
    recruitment = study.recruitment.model_dump(mode="json", include=_PUBLIC_RECRUITMENT)
    return study.model_dump(mode="json") | {"recruitment": recruitment}


def write_metadata(
    folder: Path,
    tables: Collection[Table],
    studies: Mapping[str, Study],
    deleted: Deleted,
    has_bots: bool,
) -> None:
    """`studies` is by version."""
    names = ", ".join(sorted({study.name for study in studies.values()})) or "no sessions"
    warning = " It includes simulated participants (mode is bot)." if has_bots else ""
    columns = {column.name: column for table in tables for column in all_columns(table)}
    description = {
        "@context": "https://schema.org",
        "@type": "Dataset",
        "name": f"blicketlab export: {names}",
        "description": f"Participants' answers beside the models' predictions.{warning}",
        "dateCreated": iso_time(time.time()),
        "variableMeasured": list(columns),
        "blicketlab": {
            "format": FORMAT,
            "version": version("blicketlab"),
            "tables": {
                table.name: {column.name: column.type for column in all_columns(table)}
                for table in tables
            },
            "studies": list(studies),
            "deleted": [
                {"study": name, "design": design, "mode": mode, "sessions": count}
                for (name, design, mode), count in deleted.items()
            ],
        },
    }
    _write_json(folder / DESCRIPTION_FILE, description)
    for study_version, study in studies.items():
        _write_json(folder / study_path(study_version), definition(study))
    listed = "".join(f"| `{table.name}` | {table.description} |\n" for table in tables)
    readme = (_COMPANIONS / "README.md").read_text(encoding="utf-8")
    readme = readme.format(name=description["name"], about=description["description"])
    (folder / "README.md").write_text(readme + listed, encoding="utf-8")
    (folder / "load.R").write_bytes((_COMPANIONS / "load.R").read_bytes())


def _write_json(file: Path, value: Json) -> None:
    file.parent.mkdir(exist_ok=True)
    file.write_text(json.dumps(value, indent=2, ensure_ascii=False) + "\n", encoding="utf-8")
