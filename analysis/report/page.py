"""Chapters as HTML, and their figures' and tables' data as CSV."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache
from importlib.metadata import distribution
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from blicketlab.analysis import published
from blicketlab.analysis.export.spelling import csv_text, number
from blicketlab.analysis.report.blocks import MISSING, Figure, Table, decimal
from blicketlab.analysis.report.chapters import Chapter

# Beside analysis/ in a clone and in a wheel alike.
_ROOT = Path(__file__).parents[2]
MOST_ROWS_SHOWN = 2000
_HEADINGS = {"r": "r", "rmse": "RMSE", "r_held_out": "r, held out"}
_HEADINGS |= {"rmse_held_out": "RMSE, held out"}


def slug(text: str) -> str:
    signs = re.sub(r"-$", "-minus", text).replace("+", "-plus")
    return re.sub(r"[^a-z0-9]+", "-", signs.lower()).strip("-")[:60]


def label(chapter: Chapter, chapters: Sequence[Chapter]) -> str:
    """The study's name, with whatever tells it from the other samples."""
    sample = chapter.sample
    rivals = {one.sample.design for one in chapters if one.sample.study == sample.study}
    notes = [f"{sample.mode}s"] * (sample.mode != "live")
    notes += [f"design {sample.design}"] * (len(rivals) > 1)
    return sample.study + (f" ({', '.join(notes)})" if notes else "")


def data_files(chapters: Sequence[Chapter], prefix: str = "") -> Iterator[tuple[str, str]]:
    """Gives each figure and table a distinct name, and yields its CSV file's name and text."""
    taken: Counter[str] = Counter()
    for chapter in chapters:
        for block in (block for section in chapter.sections for block in section.blocks):
            if isinstance(block, Figure | Table):
                name = f"{prefix}{slug(label(chapter, chapters))}_{slug(block.name)}"
                taken[name] += 1
                block.name = name + f"_{taken[name]}" * (taken[name] > 1)
                yield f"{block.name}.csv", _csv(block.data.assign(mode=chapter.sample.mode))


def _csv(data: pd.DataFrame) -> str:
    def cell(value: Any) -> str:
        if pd.isna(value):
            return ""
        if isinstance(value, bool | np.bool_):
            return str(value).upper()
        return csv_text(value) if isinstance(value, str) else number(value)

    lines = [[str(name).replace(" ", "_") for name in data], *data.itertuples(index=False)]
    return "".join(",".join(map(cell, line)) + "\n" for line in lines)


def _shown(table: Table) -> dict[str, Any]:
    def cell(value: Any) -> str:
        if pd.isna(value):
            return MISSING
        if isinstance(value, float):
            return decimal(value, 3 if abs(value) < 10 else 1)
        return str(value)

    frame = table.data if table.shown is None else table.shown
    headings = list(map(str, frame))
    if table.shown is None:
        headings = [_HEADINGS.get(one) or one.replace("_", " ").capitalize() for one in headings]
    numeric = [pd.api.types.is_numeric_dtype(dtype) for dtype in frame.dtypes]
    return {
        "headings": headings,
        "numeric": numeric if table.shown is None else [False] + [True] * (len(headings) - 1),
        "rows": [list(map(cell, row)) for row in frame.head(MOST_ROWS_SHOWN).to_numpy(object)],
        "count": len(frame),
    }


@cache
def _templates() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(_ROOT / "templates"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["shown"] = _shown
    return environment


def plotly_script() -> str:
    file = distribution("plotly").locate_file("plotly/package_data/plotly.min.js")
    return file.read_text(encoding="utf-8")


def sections_html(chapter: Chapter) -> str:
    """For the dashboard, which has a frame of its own."""
    template = _templates().get_template("report/sections.html")
    return template.render(sections=chapter.sections, anchor="results", files=False)


def page_html(
    title: str, chapters: Sequence[Chapter], about: str, *, plotly_file: str | None = None
) -> str:
    """A page that needs no network. Without `plotly_file` it needs no other file either."""
    static = _ROOT / "static" / "report"
    assets = {file.name: Markup(file.read_text(encoding="utf-8")) for file in static.iterdir()}
    return (
        _templates()
        .get_template("report/report.html")
        .render(
            title=title,
            about=about,
            chapters=[(label(chapter, chapters), chapter) for chapter in chapters],
            references=(published.THESIS, published.THEORY_PAPER, published.CAUSAL_PAPER),
            assets=assets,
            plotly_file=plotly_file,
            plotly=None if plotly_file or not chapters else Markup(plotly_script()),
            files=plotly_file is None,
        )
    )
