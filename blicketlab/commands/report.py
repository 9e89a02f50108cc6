from pathlib import Path

import click

from blicketlab.commands._shared import progress_bar


@click.command()
@click.argument("export", type=click.Path(path_type=Path))
@click.argument("out", type=click.Path(path_type=Path))
@click.option("--fit", is_flag=True, help="Also fit the schema learner. About a minute a study.")
def command(export: Path, out: Path, fit: bool) -> None:
    """Turn an export into figures, statistics and methods.

    OUT is a new or empty folder, an earlier report's, or the name of an .html file. Each figure's
    data is saved beside the page.
    """
    from blicketlab.analysis.report.page import label
    from blicketlab.analysis.report.writing import write_report

    with progress_bar("Analysing") as progress:
        page, chapters = write_report(export, out, fit, progress)
    for chapter in chapters:
        counts = f"{len(chapter.sample.usable):,} of {len(chapter.sample.sessions):,}"
        click.echo(f"{label(chapter, chapters)}: {counts} sessions analysed.")
    if not chapters:
        click.echo("The export holds no sessions, so nothing could be computed.")
    click.echo(f"Wrote {page}.")
