"""Find the best structure of each form: independent restarts, then a last look around the best."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np
from threadpoolctl import threadpool_limits

from blicketlab.model_backend.errors import InputError
from blicketlab.model_backend.forms.features.anneal import Walker
from blicketlab.model_backend.forms.features.data import FeatureData
from blicketlab.model_backend.forms.features.draft import SHAPES
from blicketlab.model_backend.forms.features.restart import P, Steps, Survey, restart, walk
from blicketlab.model_backend.forms.features.translate import to_structure
from blicketlab.model_backend.forms.form import Fit, Form, Run, run_in_turn
from blicketlab.model_backend.forms.grammar import FEATURE_FORMS

_STAGE_WORK = 1e6
# Each form's part of the work, which for all of them is _WORK * entities ** _GROWTH.
_SHARES = dict(zip(SHAPES, (0.02, 0.04, 0.12, 0.12, 0.2, 0.2, 0.14, 0.16), strict=True))
_WORK, _GROWTH = 14_000, 1.68


class _Job:
    """A search that is run one stage at a time."""

    def __init__(self, steps: Steps, work: float) -> None:
        self.steps, self.work, self.done = steps, work, 0.0
        self.result: Walker | None = None

    def advance(self, fraction: float) -> None:
        """Work until this fraction of the whole is done."""
        try:
            while self.result is None and (fraction == 1.0 or self.done < fraction * self.work):
                self.done += next(self.steps)
        except StopIteration as stop:
            self.result = stop.value


def _work(data: FeatureData, form: Form, effort: float) -> float:
    if FEATURE_FORMS.get(form.name) != form:
        raise InputError(f"The form {form.name!r} is not one of {', '.join(FEATURE_FORMS)}.")
    if not 0.0 < effort < math.inf:
        raise InputError(f"The effort must be a positive number, not {effort}.")
    gaps = 2.0 if len(data.sample.gaps.counts) and data.entity_count < 30 else 1.0
    return effort * gaps * _SHARES[form.name] * _WORK * data.entity_count**_GROWTH


def _stages(data: FeatureData, forms: Sequence[Form], effort: float) -> int:
    most = max((_work(data, form, effort) for form in forms), default=1.0)
    return math.ceil(most / P["R"] / _STAGE_WORK)


def stage_count(data: FeatureData, forms: Sequence[Form], effort: float = 1.0) -> int:
    """How many times `fit_forms` will call `run`."""
    return 2 * _stages(data, forms, effort) + 2


def fit_forms(
    data: FeatureData,
    forms: Sequence[Form],
    *,
    seed: int = 0,
    effort: float = 1.0,
    run: Run = run_in_turn,
) -> list[Fit]:
    """The best structure found for each of the built-in `forms`, in their order.

    The work grows in proportion to `effort`. The result does not depend on how `run` shares out
    its tasks.
    """
    stages, restarts = _stages(data, forms, effort), P["R"]

    def finish(jobs: list[_Job]) -> list[Walker]:
        for stage in range(1, stages + 1):
            run([partial(job.advance, stage / stages) for job in jobs])
        return [job.result for job in jobs if job.result]

    with threadpool_limits(1):
        survey, jobs = Survey.of(data), []
        for form in forms:
            shape, work = (
                SHAPES.index(form.name),
                _work(data, form, effort) * (1 - P["fin"]) / restarts,
            )
            for number in range(restarts):
                rng = np.random.default_rng([seed, shape, number])
                jobs.append(_Job(restart(survey, shape, work, rng), work))
        found, jobs = finish(jobs), []
        groups = [found[start : start + restarts] for start in range(0, len(found), restarts)]
        for form, group in zip(forms, groups, strict=True):
            shape, work = SHAPES.index(form.name), _work(data, form, effort) * P["fin"]
            best = max(group, key=lambda walker: walker.score)
            rng = np.random.default_rng([seed, shape, restarts])
            jobs.append(_Job(walk(survey.terrain(shape, data.sample), best, work, 0.5, rng), work))
        finals = finish(jobs)
        pairs = list(zip(forms, finals, strict=True))
        structures = run([partial(to_structure, SHAPES.index(f.name), w.draft) for f, w in pairs])
        fits = run([partial(data.fit, form, s) for form, s in zip(forms, structures, strict=True)])
    return [
        replace(fit, restart_scores=tuple(fit.score + w.score - final.score for w in group))
        for fit, final, group in zip(fits, finals, groups, strict=True)
    ]
