"""Plotly's script, served from its wheel, so that no page loads anything from another host."""

import gzip
from functools import cache
from importlib.metadata import distribution
from importlib.resources import files

import gevent
from flask import Blueprint, Response, request, url_for

blueprint = Blueprint("assets", __name__)
YEAR_SECONDS = 365 * 24 * 3600


@blueprint.app_template_global()
def plotly_url() -> str:
    return url_for("assets.plotly", version=_version())


@blueprint.get("/plotly-<version>.js")
def plotly(version: str) -> Response:
    """The version is in the address only so that browsers may keep the file for good."""
    packed = "gzip" in request.accept_encodings
    # In a thread, since packing five megabytes would hold up participants.
    script = gevent.get_hub().threadpool.apply(_script, (packed,))
    response = Response(script, mimetype="text/javascript")
    response.content_encoding = "gzip" if packed else None  # type: ignore[assignment]
    response.vary.add("Accept-Encoding")
    response.headers["Cache-Control"] = f"private, max-age={YEAR_SECONDS}, immutable"
    return response


@cache
def _version() -> str:
    return distribution("plotly").version


@cache
def _script(packed: bool) -> bytes:
    script = files("plotly").joinpath("package_data/plotly.min.js").read_bytes()
    return gzip.compress(script, compresslevel=4) if packed else script
