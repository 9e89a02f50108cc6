"""Find the best structure of every form, for any kind of data, on all cores."""

import os
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import FIRST_COMPLETED, ThreadPoolExecutor, wait
from importlib import import_module
from numbers import Integral, Real
from types import ModuleType
from typing import Any

from numpy.typing import ArrayLike

from blicketlab.model_backend.errors import InputError
from blicketlab.model_backend.forms.form import Data, Fit, Form
from blicketlab.model_backend.forms.grammar import FEATURE_FORMS, RELATION_FORMS

KINDS = ("features", "similarity", "distance", "relation")
MAX_EFFORT = 1000
_HEARTBEAT = 0.2  # seconds between calls of `progress` while no task ends

Progress = Callable[[float], object]


def discover(
    kind: str,
    values: ArrayLike | Data,
    forms: Iterable[str | Form] | str | Form | None = None,
    *,
    seed: int = 0,
    effort: float = 1.0,
    workers: int | None = None,
    progress: Progress | None = None,
) -> list[Fit]:
    """The best structure of each form, best first.

    `values` is a matrix, or what `prepare` made of one. `forms` are names or `Form`s, by default
    all that suit the kind. The time grows in proportion to `effort`. The answer depends on `seed`,
    and not on the number of `workers` (by default, one for each core).

    `progress` is called often, on the calling thread, with the fraction done. If it raises, or on
    Ctrl-C, the search stops and the exception passes on.
    """
    chosen = choose_forms(kind, forms)
    _check_settings(seed, effort, workers)
    data = values if isinstance(values, Data) else prepare(kind, values)
    if data.has_lengths == (kind == "relation"):
        raise InputError(f"These data were prepared as another kind than {kind}.")
    known = built_in_forms(kind).values()
    shares = {
        "relations.search" if kind == "relation" else "features.search": [
            form for form in chosen if form in known
        ],
        "generic_search": [form for form in chosen if form not in known],
    }
    searches = [(_engine(name), share) for name, share in shares.items() if share]
    stages = sum(engine.stage_count(data, share, effort) for engine, share in searches)
    fits: list[Fit] = []
    pool = ThreadPoolExecutor(workers or _core_count(), thread_name_prefix="forms")
    try:
        run = _Stages(pool, stages, progress or (lambda fraction: None))
        for engine, share in searches:
            fits += engine.fit_forms(data, share, seed=int(seed), effort=effort, run=run)
        run.progress(1.0)
    finally:
        pool.shutdown(cancel_futures=True)
    return sorted(fits, key=lambda fit: -fit.score)


def prepare(kind: str, values: ArrayLike, similarity_features: float | None = None) -> Data:
    """The `Relation` or `FeatureData` that scores structures on these values, and predicts cells.

    Similarities and distances are taken to summarise `similarity_features` features.
    """
    _check_kind(kind)
    if kind == "relation":
        return _engine("relations.data").Relation(values)
    feature_data = _engine("features.data").FeatureData
    if kind == "features":
        return feature_data.from_features(values)
    build = feature_data.from_similarities if kind == "similarity" else feature_data.from_distances
    return build(values) if similarity_features is None else build(values, similarity_features)


def built_in_forms(kind: str) -> dict[str, Form]:
    """The thesis's forms for this kind of data, by name."""
    _check_kind(kind)
    return RELATION_FORMS if kind == "relation" else FEATURE_FORMS


def choose_forms(kind: str, forms: Iterable[str | Form] | str | Form | None) -> list[Form]:
    """The forms that these names and `Form`s stand for, each once."""
    known = built_in_forms(kind)
    if forms is None:
        return list(known.values())
    chosen: dict[str, Form] = {}
    for wanted in [forms] if isinstance(forms, str | Form) else forms:
        form = wanted if isinstance(wanted, Form) else known.get(str(wanted).strip().lower())
        if form is None:
            raise InputError(
                f"There is no form {wanted!r} for {kind} data. Choose from {', '.join(known)}."
            )
        if chosen.setdefault(form.name, form) != form:
            raise InputError(f"Two different forms are named {form.name!r}.")
    if not chosen:
        raise InputError(f"Name at least one form: {', '.join(known)}.")
    return list(chosen.values())


class _Stages:
    """The `Run` that shares each stage's tasks among threads, and reports how far it is."""

    def __init__(self, pool: ThreadPoolExecutor, stages: int, progress: Progress) -> None:
        self.pool, self.stages, self.progress = pool, stages, progress
        self.done = 0

    def __call__(self, tasks: Sequence[Callable[[], Any]]) -> list[Any]:
        self._report(0.0)
        # The very first task may compile the kernels, and only this thread can be interrupted.
        results = [tasks[0]()] if tasks and not self.done else []
        futures = [self.pool.submit(task) for task in tasks[len(results) :]]
        pending = set(futures)
        while pending:
            ended, pending = wait(pending, _HEARTBEAT, FIRST_COMPLETED)
            for future in ended:
                future.result()
            self._report(1.0 - len(pending) / len(tasks))
        self.done += 1
        return results + [future.result() for future in futures]

    def _report(self, of_stage: float) -> None:
        self.progress(min(1.0, (self.done + of_stage) / self.stages))


def _engine(name: str) -> ModuleType:
    """Each kind of data has its own kernels, which take a while to load."""
    return import_module(f"{__package__}.{name}")


def _core_count() -> int:
    usable = getattr(os, "sched_getaffinity", None)
    return len(usable(0)) if usable else os.cpu_count() or 1


def _check_kind(kind: str) -> None:
    if kind not in KINDS:
        raise InputError(f"The kind must be one of {', '.join(KINDS)}, not {kind!r}.")


def _check_settings(seed: object, effort: object, workers: object) -> None:
    if not isinstance(seed, Integral) or int(seed) < 0:
        raise InputError(f"The seed must be a whole number, 0 or more, not {seed!r}.")
    if not isinstance(effort, Real) or not 0 < float(effort) <= MAX_EFFORT:
        raise InputError(f"The effort must be above 0 and at most {MAX_EFFORT}, not {effort!r}.")
    if workers is not None and (not isinstance(workers, Integral) or int(workers) < 1):
        raise InputError(f"Expected 1 or more workers, not {workers!r}.")
