"""From an export to a report, and to the export's own first figures."""

from collections.abc import Callable
from pathlib import Path

from plotly.offline import get_plotlyjs

from blicketlab.analysis.export.loading import Export
from blicketlab.analysis.output import staged
from blicketlab.analysis.report import page
from blicketlab.analysis.report.blocks import counted
from blicketlab.analysis.report.chapters import Chapter, chapter, first_look
from blicketlab.analysis.report.sample import samples

Progress = Callable[[int, int], None]
_STEPS = 100  # of progress, for each sample


def write_report(
    folder: Path, out: Path, fit: bool = False, progress: Progress = lambda done, total: None
) -> tuple[Path, list[Chapter]]:
    """`out` is a folder, or an .html file. Returns the page, which has its CSV files beside it."""
    export = Export(folder)
    found = list(samples(export, export.studies, export.deleted))
    named = out.suffix.lower() in (".html", ".htm")
    file = out if named else out / "report.html"
    chapters: list[Chapter] = []

    def advance(done: int, total: int) -> None:
        progress(_STEPS * len(chapters) + _STEPS * done // total, _STEPS * len(found))

    with staged(file.parent, f".blicketlab-{file.stem}", shared=named) as stage:
        for sample in found:
            advance(0, 1)
            chapters.append(chapter(sample, export.version, advance if fit else None))
        page.name_blocks(chapters, f"{page.slug(file.stem)}_" * named)
        for name, text in page.data_files(chapters):
            (stage / name).write_text(text, encoding="utf-8", newline="")
        html = page.page_html("Results", chapters, _about(export))
        (stage / file.name).write_text(html, encoding="utf-8")
    return file, chapters


def write_first_figures(folder: Path) -> None:
    """A page in the export's `figures` folder for each study."""
    export = Export(folder)
    chapters = list(map(first_look, samples(export, export.studies, export.deleted)))
    if not chapters:
        return
    page.name_blocks(chapters)
    figures = folder / "figures"
    figures.mkdir()
    (figures / "plotly.min.js").write_text(get_plotlyjs(), encoding="utf-8")
    about = f"{_about(export)} `blicketlab report` gives the full analyses."
    for study in dict.fromkeys(one.sample.study for one in chapters):
        own = [one for one in chapters if one.sample.study == study]
        html = page.page_html("A first look", own, about, plotly_file="plotly.min.js")
        (figures / f"{study}.html").write_text(html, encoding="utf-8")


def _about(export: Export) -> str:
    sessions = counted(len(export["sessions"]), "session")
    made = export.description.get("dateCreated", "")[:16].replace("T", " at ")
    return f"From an export of {sessions}, made on {made} UTC by blicketlab {export.version}."
