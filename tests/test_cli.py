import os
import subprocess

from blicketlab import example_path
from tests.servers import BLICKETLAB


def run(*words, **environment):
    done = subprocess.run([*BLICKETLAB, *words], env=os.environ | environment, capture_output=True)
    assert done.returncode == 0, done.stderr.decode()
    return done.stdout.decode(), done.stderr.decode()


def test_help_loads_no_heavy_library():
    shown, imports = run("--help", PYTHONPROFILEIMPORTTIME="1")
    assert "serve" in shown
    assert not any(f" {name}\n" in imports for name in ("numpy", "flask", "pydantic", "sqlalchemy"))


def test_output_that_is_redirected_on_windows_keeps_its_letters():
    assert "α" in run("overhypothesis", example_path("toys"), PYTHONIOENCODING="cp1252")[0]


def test_a_model_runs_where_nothing_can_be_cached():
    # This locator wants NUMBA_CACHE_DIR, so numba finds no place, as in a read-only home.
    nowhere = {"NUMBA_CACHE_LOCATOR_CLASSES": "UserProvidedCacheLocator", "NUMBA_CACHE_DIR": ""}
    shown, notice = run("schema", example_path("blocks"), **nowhere)
    assert "heath" in shown
    assert "Compiling the model. Set NUMBA_CACHE_DIR" in notice
