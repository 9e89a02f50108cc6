import os
from pathlib import Path

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

import pytest
from click.testing import CliRunner
from hypothesis import settings

from blicketlab.cli import main
from tests.servers import Server

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def reference_data():
    """The folder of other people's data, which is not part of the project."""
    folder = os.environ.get("BLICKETLAB_REFERENCE_DATA")
    if not folder:
        pytest.skip("optional: set BLICKETLAB_REFERENCE_DATA to the folder of published data")
    return Path(folder)


@pytest.fixture
def cli():
    """Run a command in this process. A traceback fails the test."""
    return lambda *words: CliRunner().invoke(main, [*map(str, words)], catch_exceptions=False)


@pytest.fixture
def serve(tmp_path):
    """Start real servers on one data folder: `serve("tour")`. They stop when the test ends."""
    started = []

    def start(*words, **options):
        started.append(Server(tmp_path / "data", *words, **options))
        return started[-1].start()

    yield start
    for server in started:
        server.kill()
