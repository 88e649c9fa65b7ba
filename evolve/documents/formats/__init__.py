"""One reader for each kind of file, chosen by its extension."""

import gzip
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from pkgutil import resolve_name

from evolve.decoding import open_text
from evolve.documents.formats.base import Found, Unreadable, explain

# Readers are named, not imported, so that a library is loaded only for a corpus that needs it.
_ONE_DOCUMENT = {  # (file) -> Extract
    "plain:read_plain": (".txt", ".text", ".rst"),
    "plain:read_markdown": (".md", ".markdown"),
    "latex:read_latex": (".tex",),
    "html_files:read_html": (".html", ".htm", ".xhtml"),
    "docx:read_docx": (".docx",),
    "pdf:read_pdf": (".pdf",),
}
_MANY_RECORDS = {  # (file, text_key) -> Iterator[Found]
    "jats:read_jats": (".xml", ".nxml", ".jats"),
    "json_files:read_json": (".json",),
    "json_files:read_jsonl": (".jsonl", ".ndjson"),
    "csv_files:read_csv": (".csv", ".tsv"),
    "parquet:read_parquet": (".parquet",),
}
_READERS = {suffix: name for name, suffixes in (_ONE_DOCUMENT | _MANY_RECORDS).items() for suffix in suffixes}
_NEED_SEEKING = (".docx", ".pdf", ".parquet")
_PREAMBLE = re.compile(r"(?m)^[^%\n]*\\document(?:class|style)(?![^\n]*\{(subfiles|standalone)\})")
_INSTEAD = {
    **dict.fromkeys((".doc", ".odt", ".rtf"), "save it as .docx"),
    **dict.fromkeys((".xls", ".xlsx", ".ods"), "save it as CSV UTF-8"),
    **dict.fromkeys((".zip", ".tar", ".tgz", ".zst", ".bz2", ".xz", *_NEED_SEEKING), "unpack it first"),
}


def read(path: Path, text_key: str | None) -> Iterator[Found]:
    """Each document in a file, or the reason why it cannot be had. A bad file never raises."""
    zipped = path.suffix.lower() == ".gz"
    suffix = Path(path.stem if zipped else path).suffix.lower()
    name = None if zipped and suffix in _NEED_SEEKING else _READERS.get(suffix)
    reader = resolve_name(f"{__name__}.{name}") if name else None
    try:
        size = path.stat().st_size
        if not path.is_file():
            raise Unreadable("broken", "not a regular file, or a folder that may not be read")
        if reader is None:
            fix = _INSTEAD.get(suffix, "if it is text, name it .txt or .jsonl")
            raise Unreadable("unsupported", f"no reader for this kind of file; {fix}")
        if size == 0:
            raise Unreadable("empty", "no text")
        with gzip.open(path) if zipped else path.open("rb") as file:
            records = reader(file, text_key) if name in _MANY_RECORDS else iter([reader(file)])
            yield next(records, Unreadable("empty", "no records"))
            yield from records
    except Exception as error:  # parsers raise all sorts on damaged files, and one file must not end a run
        yield explain(error)


def is_whole_latex(path: Path) -> bool:
    """Whether a .tex file is a document of its own, and not a part for another file to bring in."""
    if not os.access(path, os.R_OK) or not path.is_file():
        return False
    with path.open("rb") as file, suppress(UnicodeError):
        return bool(_PREAMBLE.search(open_text(file).read(2**16)))
    return False
