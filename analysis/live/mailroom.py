"""The view of a mailroom condition."""

from collections import Counter
from collections.abc import Iterator
from functools import lru_cache, partial

from blicketlab.analysis.charts import mailroom as charts
from blicketlab.analysis.charts.mailroom import Drawing
from blicketlab.analysis.charts.session import chances_chart, predicted_links_chart
from blicketlab.analysis.charts.style import INK, PEOPLE, Chart
from blicketlab.analysis.live.narration import arrow
from blicketlab.analysis.live.panel import Panel, Seen
from blicketlab.analysis.live.transcript import Episode
from blicketlab.experiments.tasks.company import (
    MODELS,
    Draw,
    GiveLinks,
    InOffice,
    Observe,
    PredictNewcomers,
    Returns,
    Test,
)
from blicketlab.model_backend.mailroom.learner import Company, observe

SYSTEMS_SHOWN = 3
_belief = lru_cache(maxsize=2048)(observe)


def _steps(episode: Episode) -> list[InOffice]:
    steps = [step for step in episode.done if isinstance(step, InOffice)]
    waiting = episode.waiting
    if isinstance(waiting, Observe) and not steps:  # its envelope has not been seen yet
        return [InOffice(waiting.office, waiting.company._replace(envelopes=()))]
    return [*steps, waiting] if isinstance(waiting, GiveLinks) else steps


def seen(episode: Episode) -> Iterator[Seen]:
    steps = _steps(episode)
    now = steps[-1]
    mail = [*now.company.envelopes, *(s.envelope for s in steps if isinstance(s, Returns))]
    for link, count in Counter(mail).items():
        current = isinstance(now, Observe | Returns) and link == mail[-1]
        yield Seen(arrow(now.office, link), f"× {count}", [], current)


def panels(episode: Episode) -> Iterator[Panel]:
    steps = _steps(episode)
    now = steps[-1]
    yield Panel(
        "forms",
        "The model weighs every way that the company could be organised, after each envelope.",
        partial(_forms, now),
        quick=True,
    )
    yield Panel(
        "links",
        "A form lets the model expect links that no envelope has shown yet.",
        partial(_links, now),
    )
    # The latest question comes first.
    for step in reversed(steps):
        answered = step is not episode.waiting
        if isinstance(step, Draw):
            note = "The model's likeliest companies of this size, with the chance of each."
            yield Panel(f"draw-{step.size}", note, partial(_drawing, step, answered))
            if answered:
                note = "The rivals: one never learns what a group costs, one copies the company."
                yield Panel(f"chance-{step.size}", note, partial(_drawing_chances, step))
        elif isinstance(step, PredictNewcomers):
            note = "The links that the person predicted, beside each model's chance for them."
            for number, envelope in enumerate(step.envelopes, 1):
                draw = partial(_newcomer, step, max(envelope), answered)
                yield Panel(f"newcomer-{number}", note, draw)
    if tests := [step for step in episode.done if isinstance(step, Test)]:
        yield Panel("test", "The links given at the latest test.", partial(_test, tests[-1]))


def _forms(step: InOffice) -> Chart:
    size, envelopes, _ = step.company
    companies = (Company(size, envelopes[:count], None) for count in range(len(envelopes) + 1))
    history = [_belief(company, step.office.parameters).forms for company in companies]
    return charts.forms_over_time_chart(history, first=0)


def _links(step: InOffice) -> Chart:
    believed = _belief(step.company, step.office.parameters).links
    return charts.links_chart(step.office.names[: step.company.size], believed.tolist())


def _test(step: Test) -> Chart:
    size = step.company.size
    names = step.office.names[:size]
    drawings = [
        Drawing(size, step.given, "Person", PEOPLE, names),
        Drawing(size, step.office.links, "The true links", INK, names),
    ]
    verdict = "passed" if step.passed else "failed"
    return charts.systems_chart(f"Test {step.attempt}: {verdict}", drawings, columns=2)


@lru_cache(maxsize=64)
def _drawing(step: Draw, answered: bool) -> Chart:
    expected = step.expectations()[MODELS[0]]
    drawings = [
        Drawing(step.size, system.links, f"Model: {system.probability:.2g}")
        for system in expected.systems[:SYSTEMS_SHOWN]
    ]
    if answered:
        caption = f"Person: {expected.probability(step.given):.2g}"
        drawings.insert(0, Drawing(step.size, step.given, caption, PEOPLE))
    return charts.systems_chart(f"A similar company of {step.size}", drawings, columns=2)


@lru_cache(maxsize=64)
def _drawing_chances(step: Draw) -> Chart:
    chances = {name: model.probability(step.given) for name, model in step.expectations().items()}
    return chances_chart(f"How likely was that drawing of {step.size}?", chances)


@lru_cache(maxsize=64)
def _newcomer(step: PredictNewcomers, newcomer: int, answered: bool) -> Chart:
    own = {at: link for at, link in enumerate(step.allowed()) if newcomer in link}
    return predicted_links_chart(
        f"The newcomer {step.office.names[newcomer]}",
        [arrow(step.office, link) for link in own.values()],
        {model: [chances[at] for at in own] for model, chances in step.predict().items()},
        [link in step.given for link in own.values()] if answered else None,
    )
