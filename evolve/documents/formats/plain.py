"""Text and Markdown, which models read as they are."""

import re
from typing import IO

import yaml

from evolve.documents.formats.base import Extract, read_text

_FRONT_MATTER = re.compile(r"\s*---[ \t]*\n(?=[\w\"'-]+[ \t]*:)(.*?\n)(?:---|\.\.\.)[ \t]*$", re.S | re.M)
_TITLE_ENTRY = re.compile(r"^title[ \t]*:.*(?:\n[ \t]+.*)*", re.I | re.M)
_EMBEDDED_FILE = re.compile(r"data:[\w/+.-]{1,50};base64,[\w+/=]+")  # Google Docs exports images so
_HEADING = re.compile(r"^# +(.+)", re.M)


def read_plain(file: IO[bytes]) -> Extract:
    return Extract(read_text(file))


def read_markdown(file: IO[bytes]) -> Extract:
    text, title = read_text(file), ""
    if front := _FRONT_MATTER.match(text):
        text, title = text[front.end() :], _title(front[1])
    text = _EMBEDDED_FILE.sub("", text)
    heading = _HEADING.search(text[:2000].partition("```")[0])
    return Extract(text, title or (heading[1] if heading else ""))


def _title(front_matter: str) -> str:
    """Only the title is parsed, so a slip elsewhere in the front matter costs nothing."""
    entry = _TITLE_ENTRY.search(front_matter)
    value = entry[0].partition(":")[2][:500] if entry else ""
    try:
        title = yaml.load(value, yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError):
        return value
    return title if isinstance(title, str) else value
