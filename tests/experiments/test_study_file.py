import codecs

import pytest

from blicketlab.experiments.study import Study
from blicketlab.experiments.study_file import BUILT_IN, load_study
from tests.small_studies import CHECK, study_text, write_study


@pytest.mark.parametrize("name", BUILT_IN)
def test_a_new_file_is_the_built_in_study_with_every_word_written_out(cli, tmp_path, name):
    file = tmp_path / "My Study.toml"
    assert cli("new", file, "--from", name).exit_code == 0
    copy, original = load_study(file), load_study(name)
    assert copy.model_dump() == original.model_dump() | {"name": "My-Study"}
    assert Study.model_validate_json(copy.model_dump_json()).version == copy.version
    for key in [*copy.text, *(key for part in copy.parts for key in part.text)]:
        assert f"\n{key} = " in file.read_text(encoding="utf-8")
    assert "already exists" in cli("new", file, "--from", name).stderr


def test_check_shows_cells_length_and_predictions(cli):
    shown = cli("check", "blicket-new-type").stdout
    assert "0  p=0 | p=0.1\n    1  p=0.1 | p=0\n" in shown
    assert "Expected length: about" in shown
    assert "o+ after 6 of 7, in 100: schema" in shown
    assert "still the placeholder" in shown


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("failures = 2", "failures = -2", "parts[1].conditions[1].training[1].failures: "),
        ("failures = 2", "failure = 2", "training[1].failure: unknown key"),
        ("failures = 2", "failures = 10000000", "less than or equal to 500"),
        ('"blicket"', '"blickets"', "task must be one of"),
        ('"o1"', '"None"', "stands for the empty machine"),
        ('"o+"', '"o1"', "two blocks are called 'o1'"),
        ("condition-1", "condition-0", "two conditions are called"),
        ('title = "A short study"', "", "title: this key is required"),
        ('title = "A short study"', "title = A", "line 2"),
        ('answer = "right"', 'answer = "Right"', "checks[1]: answer must repeat"),
        ("[[checks]]", '[text]\nconsnet = "x"\n[[checks]]', "Did you mean consent?"),
        ("[[checks]]", '[text]\nconsent = "{who}"\n[[checks]]', "placeholder {who}"),
        ('"between"', '"between"\nmodel = { concentration = 0 }', "concentration: expected"),
        ('"between"', '"between"\nmodel = { alpha = 1 }', "model.alpha: unknown key"),
    ],
)
def test_a_mistake_is_named_by_its_key(cli, tmp_path, old, new, message):
    file = tmp_path / "study.toml"
    file.write_text(study_text("wrong", CHECK).replace(old, new, 1))
    result = cli("check", file)
    assert (result.exit_code, result.stdout) == (1, "")
    assert f"{file}: " in result.stderr
    assert message in result.stderr


@pytest.mark.parametrize(
    ("company", "message"),
    [
        ('links = "a>b c>d e>f g>h"', "at most 7 people"),
        ('links = "a>b c>d e>f f>g"\nnewcomers = "x>a"', "a newcomer included"),
        ('links = "a>a"', "two different roles"),
        ('links = "a>b"\nnewcomers = "x>y"', "between an employee and a new role"),
    ],
)
def test_an_impossible_company_is_refused(cli, tmp_path, company, message):
    file = tmp_path / "study.toml"
    head = 'name = "n"\ntitle = "t"\n[[parts]]\ntask = "mailroom"\n[[parts.conditions]]\nname = "c"'
    file.write_text(f"{head}\n{company}")
    assert message in cli("check", file).stderr


def test_a_file_saved_on_windows_is_the_same_study(tmp_path):
    words = '[text]\nconsent = """\nשלום\n同意します"""'
    clean, saved = write_study(tmp_path, "same", words), tmp_path / "saved.toml"
    saved.write_bytes(codecs.BOM_UTF8 + clean.read_bytes().replace(b"\n", b"\r\n"))
    assert load_study(saved).version == load_study(clean).version
    assert load_study(saved).text["consent"] == "שלום\n同意します"


def test_new_wording_keeps_the_design_and_new_stimuli_do_not(tmp_path):
    first = load_study(write_study(tmp_path, "s"))
    reworded = load_study(write_study(tmp_path, "s", '[text]\nconsent = "Agreed?"'))
    changed = load_study(write_study(tmp_path, "s", activations=3))
    assert (reworded.design == first.design, reworded.version == first.version) == (True, False)
    assert changed.design != first.design


def test_check_notices_links_that_lack_their_stated_form(cli, tmp_path):
    assert "do not have the form" not in cli("check", "mailroom-transfer").stdout
    cli("new", file := tmp_path / "study.toml", "--from", "tour")
    file.write_text(file.read_text("utf-8").replace("b>c c>a", "b>c"), "utf-8")
    assert "do not have the form ring" in cli("check", file).stdout
