import subprocess
import sys
import threading
from dataclasses import replace

import numpy as np
import pytest

from blicketlab.model_backend.errors import InputError
from blicketlab.model_backend.forms.discover import discover, prepare
from blicketlab.model_backend.forms.grammar import CHAIN, RING

RELATION = np.random.default_rng(0).poisson(0.6, (25, 25))
FEATURES = np.random.default_rng(0).normal(size=(9, 40)).cumsum(axis=0)
OWN = replace(RING, name="own")


@pytest.mark.parametrize(("kind", "values"), [("relation", RELATION), ("features", FEATURES)])
def test_a_seed_gives_one_answer_on_any_number_of_cores(kind, values):
    forms = ["chain", "hierarchy", "partition", OWN]
    alone, shared = (discover(kind, values, forms, seed=3, effort=0.05, workers=n) for n in (1, 5))
    assert alone == shared
    assert [fit.score for fit in alone] == sorted((fit.score for fit in alone), reverse=True)


def test_progress_rises_from_0_to_1_on_the_calling_thread():
    seen = []

    def note(fraction):
        assert threading.current_thread() is threading.main_thread()
        seen.append(fraction)

    assert len(discover("relation", RELATION, effort=0.02, progress=note)) == 18
    assert seen == sorted(seen) and (seen[0], seen[-1]) == (0, 1) and len(set(seen)) > 3


@pytest.mark.parametrize("forms", [None, OWN])
def test_an_interrupt_ends_a_long_search_and_leaves_no_thread(forms):
    def interrupt(fraction):
        if fraction > 0:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        discover("relation", RELATION, forms, effort=1000, progress=interrupt)
    assert not [thread for thread in threading.enumerate() if thread.name.startswith("forms")]


def test_an_error_in_a_users_form_reaches_the_caller():
    broken = replace(OWN, splits=[lambda *arguments: 1 / 0])
    with pytest.raises(ZeroDivisionError):
        discover("relation", RELATION, broken, effort=0.02)


def test_names_may_be_repeated_or_in_capitals():
    fits = discover("relation", RELATION, [" Chain", "chain", CHAIN], effort=0.01)
    assert [fit.form for fit in fits] == [CHAIN]


def test_more_features_behind_similarities_justify_more_clusters():
    similar = np.corrcoef(FEATURES)
    few, many = (
        discover("similarity", prepare("similarity", similar, features), "chain", effort=0.1)[0]
        for features in (3, 3000)
    )
    assert few.structure.cluster_count < many.structure.cluster_count


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"kind": "graph"}, "kind must be one of"),
        ({"kind": "features", "values": prepare("relation", RELATION)}, "another kind"),
        ({"forms": ["tree"]}, "no form 'tree' for relation"),
        ({"forms": []}, "at least one"),
        ({"forms": ["ring", replace(CHAIN, name="ring")]}, "Two different forms"),
        ({"seed": -1}, "seed"),
        ({"seed": 1.5}, "seed"),
        ({"effort": 0}, "effort"),
        ({"effort": float("nan")}, "effort"),
        ({"workers": 0}, "workers"),
    ],
)
def test_bad_settings_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        discover(**{"kind": "relation", "values": RELATION} | options)


def test_only_the_engine_that_is_needed_is_loaded():
    program = (
        "import sys; from blicketlab.model_backend.forms.discover import prepare;"
        "assert 'numba' not in sys.modules; prepare('relation', [[0, 1], [0, 0]]);"
        "assert not [name for name in sys.modules if 'forms.features' in name]"
    )
    subprocess.run([sys.executable, "-c", program], check=True)
