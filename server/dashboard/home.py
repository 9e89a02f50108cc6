"""The list of studies."""

from flask import Blueprint, render_template

blueprint = Blueprint("dashboard", __name__)


@blueprint.get("")
def home() -> str:
    return render_template("dashboard/base.html")
