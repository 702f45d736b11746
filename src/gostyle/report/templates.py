"""The Jinja environment of all HTML pages. Templates extend `base.html`, which inlines the style sheet."""

from functools import cache
from pathlib import Path

import jinja2

from gostyle.records.rank import Rank
from gostyle.report.text import escape_controls, format_count


def _escape_plain_text(value: object) -> object:
    """Escape the control characters of a string that is not markup. Other values are returned unchanged."""
    return escape_controls(value) if isinstance(value, str) and not hasattr(value, "__html__") else value


@cache
def _get_environment() -> jinja2.Environment:
    directory = Path(__file__).parent
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(directory),
        autoescape=True,
        finalize=_escape_plain_text,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(
        Rank=Rank, format_count=format_count, css=(directory / "page.css").read_text("utf-8")
    )
    return environment


def render_template(name: str, /, **values: object) -> str:
    """Render the template file `name` of this package. Strings in `values` are escaped as text."""
    return _get_environment().get_template(name).render(values)
