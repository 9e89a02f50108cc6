"""Web pages that are one file and need no network: Plotly, styles and scripts are inlined."""

from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

_ROOT = Path(__file__).resolve().parents[1]  # the clone, or the installed package


def render_page(template: str, **context: Any) -> str:
    """Render a template that extends templates/offline/page.html. Text is escaped."""
    from plotly.offline import get_plotlyjs

    def static(name: str) -> Markup:
        return Markup((_ROOT / "static" / name).read_text(encoding="utf-8"))

    loader = FileSystemLoader(_ROOT / "templates")
    templates = Environment(loader=loader, autoescape=True, undefined=StrictUndefined)
    templates.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    templates.globals |= {"static": static, "plotly": Markup(get_plotlyjs())}
    return templates.get_template(template).render(context)
