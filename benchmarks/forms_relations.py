"""Form discovery on relations: quality of fit, speed and scale.

`python -m benchmarks.forms_relations [FOLDER]`, where the folder holds Kemp's data sets as CSV
files and the fits of his code as reference_fits.json.
"""

import json
import resource
import sys
import time
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.forms_features import TOLERANCE, calibration_seconds
from benchmarks.measure import report
from blicketlab.model_backend.forms.discover import discover
from blicketlab.model_backend.forms.features.simulate import random_structure
from blicketlab.model_backend.forms.form import Fit, Form
from blicketlab.model_backend.forms.grammar import RELATION_FORMS
from blicketlab.model_backend.forms.relations.data import Relation
from blicketlab.model_backend.forms.relations.simulate import draw_relation

ALL_FORMS = list(RELATION_FORMS.values())
RELATIONS = (
    *("mangabeys", "bushcabinet", "prisoners", "kularing"),
    *("demo_ring_rel_bin", "demo_hierarchy_rel_bin", "demo_order_rel_freq"),
)


def search(values: np.ndarray, forms: Sequence[Form]) -> tuple[list[Fit], float]:
    """The fits, and the CPU time from the raw values to them."""
    start = time.process_time()
    fits = discover("relation", values, forms, workers=1)
    return [fit for fit in fits if fit.form.is_valid(fit.structure)], time.process_time() - start


def published(folder: Path) -> None:
    """Each form is searched alone, as in the reference runs."""
    reference = json.loads((folder / "reference_fits.json").read_text())
    tables = {
        name: np.genfromtxt(folder / f"{name}.csv", delimiter=",", skip_header=1)[:, 1:]
        for name in RELATIONS
    }
    runs = defaultdict(list)
    for run in reference["fits"] + reference["improved"] + reference["generating_structures"]:
        if run["data"] in tables:
            runs[run["data"], run["form"]].append(run)
    leads, our_time, their_time = [], 0.0, 0.0
    for (name, form), rivals in runs.items():
        (fit,), seconds = search(tables[name], [RELATION_FORMS[form]])
        leads.append(fit.score - max(run["rescored"] for run in rivals))
        timings = [run["cpu_seconds"] for run in rivals if run.get("cpu_seconds")]
        our_time += seconds * len(timings)
        their_time += sum(timings)
    their_time *= calibration_seconds() / reference["calibration"]["cpu_seconds"]
    matched = sum(lead >= -TOLERANCE for lead in leads)
    report("Relational fits as good as the reference's", matched, at_least=len(leads))
    report("Relational fits better by more than 1 nat", sum(lead > 1 for lead in leads))
    report("CPU time for the relational searches that the reference timed", our_time, "s")
    report("Its CPU time (Octave) over ours", their_time / our_time, "times", at_least=100)
    _, seconds = search(tables["prisoners"], ALL_FORMS)
    report("All 18 forms on the prisoners", seconds, "s", at_most=10)


def fresh() -> None:
    """Each form in turn on 20 to 60 shuffled entities, with hyperparameters from the prior."""
    rng, outcomes = np.random.default_rng(2008), []
    while len(outcomes) < 100:
        lap, turn = divmod(len(outcomes), len(ALL_FORMS))
        form, entities = ALL_FORMS[turn], int(rng.integers(20, 61))
        truth = random_structure(form, entities, rng, int(rng.integers(3, entities // 2)))
        events = int(entities**2 * rng.choice([0.5, 3, 30])) if lap % 2 else None
        values = draw_relation(form, truth, rng, events=events)
        if values.any():
            (fit,), _ = search(values, [form])
            outcomes.append(fit.score >= Relation(values).score(form, truth) - 1e-6)
    name = "Fresh relations of 100 fitted as well as by their own structure"
    report(name, sum(outcomes), at_least=95)


def large() -> None:
    rng, form = np.random.default_rng(2008), RELATION_FORMS["hierarchy-self"]
    truth = random_structure(form, 500, rng, 30)
    values = draw_relation(form, truth, rng, events=100_000, strength=1, proportion=0.9)
    fits, seconds = search(values, ALL_FORMS)
    lead = next(fit.score for fit in fits if fit.form == form) - Relation(values).score(form, truth)
    report("A relation on 500 entities, all 18 forms", seconds, "s", at_most=120)
    report("Its score less that of its own structure", round(lead, 2), at_least=-TOLERANCE)
    if sys.platform == "linux":
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        report("Peak memory for it", peak / 1024, "MB")


if __name__ == "__main__":
    with threadpool_limits(1):
        search(np.tri(4), ALL_FORMS)
        if len(sys.argv) > 1:
            published(Path(sys.argv[1]))
        fresh()
        large()
