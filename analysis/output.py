"""Writing a set of files so that a failure leaves nothing behind and a rerun harms nothing."""

import glob
import secrets
import shutil
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from blicketlab.model_backend.errors import InputError


@contextmanager
def staged(folder: Path, manifest: str, *, shared: bool = False) -> Iterator[Path]:
    """A scratch folder whose files move to `folder` once all are written.

    The file `manifest` lists them there. A later run replaces or removes just those, and never
    any other file. Unless it may be `shared`, a folder that holds something else is refused.
    """
    folder = folder.resolve()
    existed = folder.exists()
    if existed and not folder.is_dir():
        raise InputError(f"{folder}: expected a folder, found a file")
    has_content = existed and any(not entry.name.startswith(".") for entry in folder.iterdir())
    if has_content and not shared and not (folder / manifest).is_file():
        raise InputError(f"{folder}: already holds other files; name a new or empty folder")
    prefix = f"{manifest}.partial-{zlib.crc32(bytes(folder)):08x}-"
    stage = (folder if existed else folder.parent) / (prefix + secrets.token_hex(4))
    try:
        stage.mkdir(parents=True)
    except OSError as error:
        raise InputError(f"{folder}: cannot be written: {error.strerror}") from None
    try:
        yield stage
        names = sorted(f.relative_to(stage).as_posix() for f in stage.rglob("*") if f.is_file())
        (stage / manifest).write_text("\n".join(names) + "\n", encoding="utf-8")
        if existed:
            _replace(folder, stage, names, manifest)
        else:
            stage.rename(folder)
        # What a killed run left behind may hold data that has since been deleted.
        for left in stage.parent.glob(f"{glob.escape(prefix)}*"):
            shutil.rmtree(left, ignore_errors=True)
    finally:
        shutil.rmtree(stage, ignore_errors=True)


def _replace(folder: Path, stage: Path, names: list[str], manifest: str) -> None:
    listing = folder / manifest
    ours = set(listing.read_text(encoding="utf-8").splitlines() if listing.is_file() else ())
    for name in names:
        if name not in ours and (folder / name).exists():
            raise InputError(f"{folder / name}: is in the way; move it, or name another folder")
    for name in ours.difference(names):
        stale = folder / name
        if stale.is_file() and stale.resolve().is_relative_to(folder):
            stale.unlink()
    for name in (manifest, *names):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (stage / name).replace(folder / name)
