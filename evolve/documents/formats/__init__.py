"""One reader for each kind of file, chosen by its extension."""

import gzip
from collections.abc import Iterator
from pathlib import Path
from pkgutil import resolve_name

from evolve.documents.formats.base import Extract, Unreadable, explain

# Readers are named, not imported, so that a library is loaded only for a corpus that needs it.
_ONE_DOCUMENT = {  # (file) -> Extract
    "plain:read_plain": (".txt", ".text", ".rst"),
    "plain:read_markdown": (".md", ".markdown"),
}
_MANY_RECORDS = {  # (file, text_key) -> Iterator[Extract | Unreadable]
    "json_files:read_jsonl": (".jsonl", ".ndjson"),
}
_READERS = {suffix: name for name, suffixes in (_ONE_DOCUMENT | _MANY_RECORDS).items() for suffix in suffixes}


def read(path: Path, text_key: str | None) -> Iterator[Extract | Unreadable]:
    """Each document in a file, or the reason why it cannot be had. A bad file never raises."""
    zipped = path.suffix.lower() == ".gz"
    suffix = Path(path.stem if zipped else path).suffix.lower()
    name = _READERS.get(suffix)
    reader = resolve_name(f"{__name__}.{name}") if name else None
    try:
        size = path.stat().st_size
        if not path.is_file():
            raise Unreadable("broken", "not a regular file, or a folder that may not be read")
        if reader is None:
            raise Unreadable("unsupported", f"no reader for {suffix or 'a name without an extension'}")
        if size == 0:
            raise Unreadable("empty", "no text")
        with gzip.open(path) if zipped else path.open("rb") as file:
            records = reader(file, text_key) if name in _MANY_RECORDS else iter([reader(file)])
            yield next(records, Unreadable("empty", "no records"))
            yield from records
    except Exception as error:  # parsers raise all sorts on damaged files, and one file must not end a run
        yield explain(error)
