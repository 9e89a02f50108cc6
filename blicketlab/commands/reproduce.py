"""`blicketlab reproduce`"""

import json
import secrets
from pathlib import Path

import click

from blicketlab.commands._shared import json_option, progress_bar
from blicketlab.model_backend.errors import InputError


@click.command()
@click.argument("out", type=click.Path(path_type=Path))
@click.option(
    "--data",
    type=click.Path(path_type=Path),
    metavar="DIR",
    help="A folder with the nine real data sets of chapter 6, as .csv or .mat.",
)
@click.option(
    "--chapter",
    "chapters",
    type=click.IntRange(4, 6),
    multiple=True,
    help="Compute only this chapter. May be repeated.",
)
@json_option
def command(out: Path, data: Path | None, chapters: tuple[int, ...], as_json: bool) -> None:
    """Recompute the thesis's model results, and judge each one.

    OUT is an .html file, or a folder to hold reproduction.html. The page needs no network.
    """
    from blicketlab.analysis.reproduce.reproduction import TITLES, reproduce

    is_file = out.suffix.lower() in (".html", ".htm") and not out.is_dir()
    if not is_file and out.is_file():
        raise InputError(f"{out}: expected a folder, or a file name that ends in .html.")
    page = out if is_file else out / "reproduction.html"
    page.parent.mkdir(parents=True, exist_ok=True)
    draft = page.with_name(f".partial-{secrets.token_hex(4)}")
    draft.touch()  # a folder that cannot be written fails now, not after the work
    try:
        with progress_bar("Results") as progress:
            result = reproduce(data, chapters or TITLES, progress)
        draft.write_text(result.page(), encoding="utf-8")
        draft.replace(page)
    finally:
        draft.unlink(missing_ok=True)
    if as_json:
        click.echo(json.dumps(result.to_dict() | {"page": str(page)}))
    else:
        click.echo(f"{result.summary()}\nWrote {page}")
