"""Counterbalancing under the conditions of a real study."""

from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from random import Random

from blicketlab.server.storage import sessions, studies
from tests.servers import SECRET, Visitor
from tests.small_studies import play, write_study


def study_of(connection, row):
    return studies.load_version(connection, row.version)


def usable(lab, study):
    rows = lab.rows("sessions", study=study, mode="live", status="finished", exclusion=None)
    return Counter(row.cell for row in rows)


def test_a_hundred_at_once_get_one_place_each(lab):
    visitors = [Visitor(lab, "rush") for _ in range(100)]
    with ThreadPoolExecutor(100) as threads:
        replies = [reply.json().get("error") for reply in threads.map(Visitor.enter, visitors)]
    assert Counter(replies) == {None: 90, "full": 10}
    assert Counter(row.cell for row in lab.rows("sessions", study="rush")) == {0: 30, 1: 30, 2: 30}


def test_cells_refill_after_dropouts_late_returns_and_exclusions(lab):
    random, dropouts = Random(3), []

    def recruit():
        while (visitor := Visitor(lab, "refill")).enter().status == 200:
            if random.random() < 0.3:
                play(visitor, 4)
                lab.wait_a_day(visitor)
                dropouts.append(visitor)
            else:
                play(visitor)

    recruit()
    assert usable(lab, "refill") == {0: 4, 1: 4, 2: 4}
    for late in dropouts[:2]:
        play(late)
        assert late.state["status"] == "finished"
    assert len(dropouts) > 2
    assert usable(lab, "refill") == {0: 4, 1: 4, 2: 4}
    for row in lab.rows("sessions", study="refill", status="finished", exclusion=None)[:5]:
        with lab.writing() as connection:
            sessions.exclude(connection, study_of(connection, row), row.id, "Inattentive")
    assert usable(lab, "refill").total() < 12
    recruit()
    assert usable(lab, "refill") == {0: 4, 1: 4, 2: 4}


def test_pilots_and_bots_take_no_live_place(lab, cli, monkeypatch):
    monkeypatch.setenv("BLICKETLAB_TOKEN", SECRET)
    file = lab.data.parent / "tiny.toml"
    link = f"{lab.url}/study/tiny"
    result = cli("simulate", file, "--participants", 4, "--model", "guess", "--url", link)
    assert result.exit_code == 0, result.output
    bots = lab.rows("sessions", study="tiny")
    assert {(row.mode, row.simulated_by) for row in bots} == {("bot", "guess")}
    with lab.writing() as connection:
        sessions.create(connection, study_of(connection, bots[0]), "pilot")
    assert [Visitor(lab, "tiny").enter().status for _ in range(4)] == [200, 200, 200, 403]
    assert {row.cell for row in lab.rows("sessions", study="tiny", mode="live")} == {0, 1, 2}


def test_pausing_and_closing_stop_entry_but_not_those_inside(lab):
    inside = Visitor(lab, "pausing")
    play(inside, 3)
    for state, error in (("paused", "paused"), ("open", None), ("closed", "closed")):
        with lab.writing() as connection:
            studies.set_state(connection, "pausing", state)
        assert Visitor(lab, "pausing").enter().json().get("error") == error
    play(inside)
    assert inside.state["status"] == "finished"


def test_an_edited_design_counts_afresh_and_running_sessions_keep_theirs(
    own_lab, database_words, tmp_path
):
    def presses(sent):
        return sum(kind == "press" for kind, _ in sent)

    target = "[recruitment]\ntarget = 1"
    lab = own_lab(write_study(tmp_path, "edited", target, conditions=1), *database_words())
    early = Visitor(lab, "edited")
    play(early, 2)
    assert Visitor(lab, "edited").enter().json()["error"] == "full"
    lab.kill()
    write_study(tmp_path, "edited", target, conditions=1, activations=9)
    lab.start()
    assert presses(play(Visitor(lab, "edited"))) == 1 + 9 + 2 + 1
    assert presses(play(early)) == 1 + 2 + 2 + 1
    assert len({row.version for row in lab.rows("sessions", status="finished")}) == 2
