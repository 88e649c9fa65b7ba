"""Finding the text, title and id in a record, whether it came from JSON, CSV or Parquet."""

from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import Any

from evolve.decoding import Undecodable, decode
from evolve.documents.formats.base import Extract, Found, Unreadable, explain

_TEXT_KEYS = (
    *("text", "full_text", "content.text", "body.text", "pdf_parse.body_text", "latex_parse.body_text"),
    *("body_text", "content", "contents", "page_content", "body", "markdown", "document", "article"),
    *("passage", "plain_text", "grobid_parse.body_text"),
)
_ABSTRACT_KEYS = ("abstract", "pdf_parse.abstract", "latex_parse.abstract")
_TITLE_KEYS = ("title", "metadata.title")
_ID_KEYS = ("id", "paper_id", "corpus_id", "doc_id", "document_id", "arxiv_id", "doi")


def from_record(record: object, text_key: str | None, place: str) -> Found:
    if isinstance(record, str):
        return Extract(record, place=place)
    if not isinstance(record, Mapping):
        return Unreadable("broken", "neither a record nor a text", place)
    try:
        text = _text(record, text_key)
        whole = text if text_key else _with_abstract(record, text)
    except (Unreadable, RecursionError, Undecodable) as error:
        return explain(error, place)
    return Extract(whole, _label(record, _TITLE_KEYS), _label(record, _ID_KEYS), place, unrepaired=text)


def names_text(columns: Iterable[str], text_key: str | None) -> bool:
    """Whether a table with these columns has one that could be read as its text."""
    keys = [text_key] if text_key else [*_TEXT_KEYS, *_ABSTRACT_KEYS]
    wanted = {_plain(name) for key in keys for name in (key, key.partition(".")[0])}
    return any(_plain(column) in wanted for column in columns)


def no_text(keys: Iterable[object], text_key: str | None) -> Unreadable:
    missing = f"no {text_key!r}" if text_key else "no text under a known name"
    return Unreadable("ambiguous", f"{missing}; set text_key to one of: {', '.join(map(str, keys))[:200]}")


def _text(record: Mapping[Any, Any], text_key: str | None) -> str:
    bodies = _values(record, [text_key] if text_key else _TEXT_KEYS)
    abstracts = [] if text_key else _values(record, _ABSTRACT_KEYS)
    if not bodies and not abstracts:
        raise no_text(record, text_key)
    abstract = next(filter(None, map(_prose, abstracts)), "")
    if not bodies and any(
        isinstance(each, str) and len(each) > 3 * len(abstract) > 0 for each in record.values()
    ):
        raise no_text(record, text_key)  # the full text seems to be here, under a name of its own
    for body in bodies:
        if (text := _prose(body)).strip():
            # S2ORC lists paragraphs, and keeps the abstract apart from them.
            return f"{abstract}\n\n{text}" if isinstance(body, list) else text
    return abstract


def _with_abstract(record: Mapping[Any, Any], text: str) -> str:
    """S2ORC of 2019 keeps the abstract in places of its own."""
    if "grobid_parse" not in record or any(map(_prose, _values(record, _ABSTRACT_KEYS))):
        return text
    abstracts = map(_prose, _values(record, ("metadata.abstract", "grobid_parse.abstract")))
    return f"{next(filter(None, abstracts), '')}\n\n{text}"


def _prose(value: object) -> str:
    """A string, or a list of paragraphs: strings, or S2ORC's {section, text}."""
    if isinstance(value, bytes):
        return decode(value)
    if not isinstance(value, list):
        return value if isinstance(value, str) else ""
    blocks, current = [], None
    for paragraph in value:
        if isinstance(paragraph, Mapping):
            if (section := paragraph.get("section")) and section != current:
                blocks.append(f"## {section}")
            current, paragraph = section, paragraph.get("text")
        blocks.append(_prose(paragraph))
    return "\n\n".join(filter(None, blocks))


def _label(record: Mapping[Any, Any], keys: Iterable[str]) -> str:
    return next((str(v) for v in _values(record, keys) if isinstance(v, str | int | float) and v != ""), "")


def _values(record: Mapping[Any, Any], keys: Iterable[str]) -> list[object]:
    """The values of those keys that the record has. An exact name wins over a loose or dotted one."""
    loose = {_plain(str(name)): value for name, value in record.items()}
    found = []
    for key in keys:
        outer, _, inner = key.partition(".")
        if key in record or _plain(key) in loose:
            found.append(record[key] if key in record else loose[_plain(key)])
        elif inner and isinstance(nested := loose.get(_plain(outer)), Mapping):
            found += _values(nested, [inner])
    return found


@lru_cache(maxsize=1024)
def _plain(name: str) -> str:
    """Full Text, fullText and full_text are one name."""
    return name.strip().casefold().replace("_", "").replace(" ", "").replace("-", "")
