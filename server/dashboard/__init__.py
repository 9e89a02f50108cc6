"""The researcher's pages."""

from flask import Blueprint, Flask
from flask_socketio import SocketIO


def register(app: Flask, socketio: SocketIO) -> None:
    blueprint = Blueprint("dashboard", __name__, url_prefix="/dashboard")
    blueprint.get("", endpoint="home")(lambda: "")
    app.register_blueprint(blueprint)
