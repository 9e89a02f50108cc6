"""The routes that need no secret: the study page and the endpoints of docs/protocol.md."""

import re
from itertools import pairwise
from typing import Annotated, TypeVar

from flask import (
    Blueprint,
    Response,
    abort,
    current_app,
    redirect,
    render_template,
    request,
    send_file,
    url_for,
)
from flask.typing import ResponseReturnValue
from pydantic import BaseModel, Field, ValidationError

from blicketlab.experiments.step import Json
from blicketlab.experiments.task import installed_tasks
from blicketlab.server.desk import SentEvent
from blicketlab.server.lab import current_lab
from blicketlab.server.refusal import Refusal

blueprint = Blueprint("participant", __name__)
KEY_PATTERN = r"[A-Za-z0-9_-]{32,128}"
_BEARER = re.compile(f"Bearer ({KEY_PATTERN})")
Tab = Annotated[str, Field(pattern=r"^[A-Za-z0-9_-]{1,128}$")]
Body = TypeVar("Body", bound=BaseModel)


class Entry(BaseModel):
    study: str = Field(max_length=64)
    tab: Tab
    query: dict[str, str] = {}


class Batch(BaseModel):
    tab: Tab
    events: list[SentEvent] = Field(min_length=1, max_length=100)
    more: bool = False


def parse_body(model: type[Body]) -> Body:
    try:
        return model.model_validate_json(request.get_data(cache=False))
    except ValidationError as error:
        mistake = error.errors()[0]
        where = ".".join(map(str, mistake["loc"])) or "body"
        raise Refusal(400, "malformed", f"{where:.80}: {mistake['msg']}") from None


def _key() -> str:
    match = _BEARER.fullmatch(request.environ.get("HTTP_AUTHORIZATION", ""))
    if not match:
        raise Refusal(401, "unknown_key", "Expected the header Authorization: Bearer KEY.")
    return match[1]


@blueprint.get("/")
def front_door() -> ResponseReturnValue:
    return redirect(url_for("dashboard.home"))


@blueprint.get("/healthz")
def health() -> str:
    return "ok"


@blueprint.get("/study/<name>")
def study_page(name: str) -> str:
    """Makes no session, so a link preview or a crawler takes no place."""
    study = current_lab().studies.get(name) or abort(404)
    return render_template("participant/study.html", study=study)


@blueprint.get("/static/participant/tasks/<name>.js")
def task_module(name: str) -> Response:
    """An outside package's module is served beside ours, and so can import the same helpers."""
    task = installed_tasks().get(name)
    if task and task.browser_module:
        return send_file(task.browser_module, mimetype="text/javascript")
    return current_app.send_static_file(f"participant/tasks/{name}.js")


@blueprint.post("/api/enter")
def enter() -> Json:
    key, entry = _key(), parse_body(Entry)
    return current_lab().desk.enter(key, entry.tab, entry.study, entry.query)


@blueprint.post("/api/events")
def events() -> Json:
    key, batch = _key(), parse_body(Batch)
    if any(later.seq != event.seq + 1 for event, later in pairwise(batch.events)):
        raise Refusal(400, "malformed", "events: expected consecutive numbers")
    return current_lab().desk.record(key, batch.tab, batch.events, batch.more)


@blueprint.post("/api/erase")
def erase() -> Json:
    return current_lab().desk.erase(_key())
