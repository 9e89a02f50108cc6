import os
import subprocess

import pytest

from tests.servers import BLICKETLAB

C_LOCALE = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}


@pytest.mark.parametrize(
    ("settings", "alpha"), [(C_LOCALE, "α".encode()), ({"PYTHONIOENCODING": "cp1252"}, rb"\u03b1")]
)
def test_output_survives_an_encoding_without_its_letters(tmp_path, settings, alpha):
    (tmp_path / "toys.csv").write_text("category,shape\na,round\na,round\nb,flat\n")
    words = [*BLICKETLAB, "overhypothesis", tmp_path / "toys.csv"]
    done = subprocess.run(words, env=os.environ | settings, capture_output=True, check=True)
    assert alpha in done.stdout
