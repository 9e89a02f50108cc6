"""The application factory, and the server that runs it."""

import gc
import logging
import mimetypes
import socket
from pathlib import Path
from typing import Any

from flask import Flask, render_template, request
from flask.typing import ResponseReturnValue
from flask_socketio import SocketIO
from gevent.pywsgi import WSGIHandler, WSGIServer
from sqlalchemy.exc import SQLAlchemyError
from werkzeug.exceptions import HTTPException
from werkzeug.middleware.proxy_fix import ProxyFix

from blicketlab.model_backend.errors import InputError
from blicketlab.server import dashboard, participant, remote_bots
from blicketlab.server.lab import Lab, Settings, current_lab
from blicketlab.server.model_process import ModelFailure
from blicketlab.server.news import CHANNEL
from blicketlab.server.refusal import Refusal
from blicketlab.server.security import Guard

MAX_BODY_BYTES = 256 * 1024
_ROOT = Path(__file__).resolve().parent.parent  # the clone, or the installed package


def create_app(settings: Settings) -> Flask:
    mimetypes.add_type("text/javascript", ".js")  # Windows may say text/plain, which modules refuse
    app = Flask(
        "blicketlab",
        static_folder=_ROOT / "static",
        template_folder=_ROOT / "templates",
    )
    app.config["MAX_CONTENT_LENGTH"] = MAX_BODY_BYTES
    app.json.sort_keys = False  # type: ignore[attr-defined]
    guard = Guard(app, settings.secret)
    socketio = SocketIO(
        app,
        async_mode="gevent",
        message_queue=settings.redis_url,
        channel=CHANNEL,
        max_http_buffer_size=MAX_BODY_BYTES,
    )
    socketio.on_event("connect", guard.allows_socket)
    app.extensions["lab"] = Lab(settings, socketio)
    app.register_blueprint(participant.blueprint)
    app.register_blueprint(remote_bots.blueprint)
    dashboard.register(app, socketio)
    for kind in (Refusal, InputError, ModelFailure, SQLAlchemyError, HTTPException):
        app.register_error_handler(kind, _explain)
    if settings.behind_proxy:
        app.wsgi_app = ProxyFix(app.wsgi_app, x_host=1, x_prefix=1)  # type: ignore[method-assign]
    return app


def _explain(error: Exception) -> ResponseReturnValue:
    """JSON for scripts, and a page for people."""
    refusal = _as_refusal(error)
    if "/api/" in request.path:
        return refusal.body, refusal.status
    return render_template("error.html", message=str(refusal)), refusal.status


def _as_refusal(error: Exception) -> Refusal:
    match error:
        case Refusal():
            return error
        case HTTPException():
            code = "too_large" if error.code == 413 else error.name.lower().replace(" ", "_")
            return Refusal(error.code or 500, code, error.description or error.name)
        case InputError():
            return Refusal(422, "invalid", str(error))
        case ModelFailure():
            return Refusal(503, "model_failed", str(error))
    cause = str(getattr(error, "orig", error)).partition("\n")[0]  # later lines may quote a row
    logging.getLogger("blicketlab").error("The database failed: %s", cause)
    current_lab().news.alarm("database", f"Answers could not be saved: {cause}")
    return Refusal(503, "not_saved", "The database is not available. Try again.")


class _Handler(WSGIHandler):
    def log_request(self) -> None:
        """No access log: it would hold addresses, and links with IDs or the secret."""


class Server(WSGIServer):
    handler_class = _Handler

    def __init__(self, app: Flask, host: str, port: int) -> None:
        super().__init__((host, port), app, backlog=2048, log=None, error_log=None)
        # A full collection stalls every reply, for 150 ms with a thousand sessions: make it rare.
        gc.freeze()
        gc.set_threshold(2_000, 5, 1_000)

    def handle(self, connection: socket.socket, address: Any) -> None:
        # Otherwise each small reply waits 40 ms for the client's delayed acknowledgement.
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        super().handle(connection, address)
