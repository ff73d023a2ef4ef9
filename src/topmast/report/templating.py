"""Filling the templates, in which everything is escaped unless it is our own."""

import base64
from pathlib import Path

import jinja2
from markupsafe import Markup

TEMPLATES = Path(__file__).with_name("templates")


def _as_link(text: str, media_type: str = "text/plain") -> str:
    """The address of a file that the page itself holds."""
    return f"data:{media_type};charset=utf-8;base64,{base64.b64encode(text.encode()).decode()}"


_environment = jinja2.Environment(
    loader=jinja2.FileSystemLoader(TEMPLATES),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    optimized=False,  # most are filled once, so compiling is their whole cost
)
_environment.filters["as_link"] = _as_link


def fill(template: str, **values: object) -> str:
    return _environment.get_template(template).render(values)


def sources(names: str, suffix: str) -> Markup:
    """Our own scripts or styles, named in order and parted by spaces, as one text."""
    texts = ((TEMPLATES / f"{name}{suffix}").read_text("utf-8") for name in names.split())
    return Markup("\n".join(texts))
