"""The wheel, in a clean environment outside the clone."""

import os
import shutil
import subprocess
import sys
import venv
import zipfile

import pytest

from tests.browser.player import Player
from tests.manual import ROOT
from tests.servers import Server

FOLDERS = ("analysis", "examples", "experiments", "model_backend", "server", "static", "templates")


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    # A copy, since setuptools builds in place and keeps what earlier builds left.
    leftovers = shutil.ignore_patterns(".*", "build", "*.egg-info", "__pycache__", "*-data")
    shutil.copytree(ROOT, folder / "source", ignore=leftovers)
    build = [sys.executable, "-m", "pip", "wheel", "-q", "--no-deps", "./source"]
    subprocess.run(build, cwd=folder, check=True)
    return next(folder.glob("*.whl"))


def test_the_wheel_holds_every_file_under_one_name(wheel):
    source, packed = wheel.parent / "source", zipfile.ZipFile(wheel).namelist()
    files = [file for folder in FOLDERS for file in (source / folder).rglob("*") if file.is_file()]
    assert {f"blicketlab/{file.relative_to(source).as_posix()}" for file in files} <= set(packed)
    assert all(name.startswith("blicketlab") for name in packed)


def test_the_tour_is_played_exported_and_reported_beside_a_users_own_modules(
    wheel, page, tmp_path, monkeypatch
):
    venv.create(tmp_path / "environment", with_pip=True)
    programs = tmp_path / "environment" / ("Scripts" if os.name == "nt" else "bin")
    subprocess.run([programs / "pip", "install", "-q", "--no-compile", wheel], check=True)
    monkeypatch.chdir(tmp_path)
    for name in FOLDERS:
        (tmp_path / f"{name}.py").write_text("raise SystemExit('the user’s own module ran')")

    server = Server(tmp_path / "data", "tour", program=[programs / "blicketlab"]).start()
    try:
        Player(page).open(f"{server.url}/study/tour").finish()
    finally:
        server.kill()
    subprocess.run([*server.program, "export", "out", "--data", "data"], check=True)
    subprocess.run([*server.program, "report", "out", "report"], check=True)
    script = "import blicketlab; print(*blicketlab.load_export('out')['sessions'].status)"
    assert subprocess.check_output([programs / "python", "-c", script]).strip() == b"finished"
    assert list((tmp_path / "report").glob("*.html"))
