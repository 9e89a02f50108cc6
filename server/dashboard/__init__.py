"""The researcher's pages. Each module has a `blueprint`, and all are mounted under /dashboard."""

from importlib import import_module

from flask import Flask
from flask_socketio import SocketIO

MODULES = [
    "home",
    "assets",
    "forms",
    "results",
    "study",
    "session",
    "preview",
    "playground",
]


def register(app: Flask, socketio: SocketIO) -> None:
    for name in MODULES:
        module = import_module(f"{__name__}.{name}")
        app.register_blueprint(module.blueprint, url_prefix="/dashboard")
