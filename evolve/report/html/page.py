"""Renders pages in which no text can become markup, and saves them."""

import base64
import hashlib
from functools import partial
from pathlib import Path

import jinja2
import yaml
from markupsafe import Markup

from evolve.errors import EvolveError
from evolve.prompts import shorten
from evolve.report.measures import OPTIMISTIC, SEEN_BEFORE
from evolve.report.numbers import gain_in_words, shares, with_interval
from evolve.report.tables import counted
from evolve.report.terminal import SIMULATED, dollars, plain

_TEMPLATES = Path(__file__).with_name("templates")
_SIGNATURE = b'<meta name="generator" content="evolve">'


def _printable(value: object) -> object:
    return plain(value) if isinstance(value, str) and not isinstance(value, Markup) else value


_JINJA = jinja2.Environment(
    loader=jinja2.FileSystemLoader(_TEMPLATES),
    autoescape=True,
    finalize=_printable,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_JINJA.filters |= {
    each.__name__: each for each in (counted, dollars, gain_in_words, shares, shorten, with_interval)
}
_JINJA.filters["thousands"] = "{:,}".format
_JINJA.filters["yaml"] = partial(yaml.safe_dump, sort_keys=False, allow_unicode=True)
_JINJA.globals |= {"OPTIMISTIC": OPTIMISTIC, "SEEN_BEFORE": SEEN_BEFORE, "SIMULATED": SIMULATED}


def fragment(template: str, **values: object) -> Markup:
    return Markup(_JINJA.get_template(f"{template}.html").render(values))


def page(template: str, **values: object) -> str:
    """Its content security policy admits our one script by its hash, and no request at all."""
    script, style = (
        Markup((_TEMPLATES / name).read_text(encoding="utf-8")) for name in ("page.js", "page.css")
    )
    script_hash = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    return fragment(template, script=script, script_hash=script_hash, style=style, **values)


def size(html: str) -> int:
    return len(html.encode(errors="replace"))


def save(html: str, path: Path) -> None:
    """Replaces an earlier report, and no other file."""
    if path.exists():
        with path.open("rb") as file:
            start = file.read(500)
        if start and _SIGNATURE not in start:
            raise EvolveError(f"{path} exists and is not a report: choose another --output")
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(html.encode(errors="replace"))
