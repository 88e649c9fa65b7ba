"""JSON and JSON Lines."""

import json
from collections.abc import Iterator
from typing import IO

from evolve.documents.formats.base import MAX_BYTES, Extract, Unreadable, explain, too_many_bytes
from evolve.documents.formats.records import from_record


def read_jsonl(file: IO[bytes], text_key: str | None) -> Iterator[Extract | Unreadable]:
    for number, line in enumerate(iter(lambda: file.readline(MAX_BYTES + 1), b""), 1):
        place = f":{number}"
        if len(line) > MAX_BYTES:
            yield too_many_bytes(place)
            while line and not line.endswith(b"\n"):
                line = file.readline(MAX_BYTES)
            continue
        try:
            if text := line.decode("utf-8-sig").strip():
                yield from_record(json.loads(text, strict=False), text_key, place)
        except (ValueError, RecursionError) as error:
            yield explain(error, place)
