"""JSON and JSON Lines. People swap the two extensions: peS2o and S2ORC ship their lines as .json.gz."""

import json
import re
from collections.abc import Iterator
from itertools import count
from typing import IO

from evolve.decoding import Undecodable, checked, open_text
from evolve.documents.formats.base import MAX_BYTES, Found, Unreadable, explain, too_many_bytes
from evolve.documents.formats.records import from_record, names_text

_DECODER = json.JSONDecoder(strict=False)  # a raw tab in a string has only one meaning
_BETWEEN_VALUES = re.compile(r"[\s,\ufeff]*")
_PADDING = "\ufeff \t\r\n"
_CHUNK = 2**16


def read_jsonl(file: IO[bytes], text_key: str | None) -> Iterator[Found]:
    text = open_text(file)
    indented = _opening(text).partition("\n")[0].strip() in ("{", "[")
    return _by_value(text, text_key) if indented else _by_line(text, text_key)


def read_json(file: IO[bytes], text_key: str | None) -> Iterator[Found]:
    text, lines = open_text(file), False
    if _opening(text).startswith("{"):
        lines = text.readline(MAX_BYTES).rstrip().endswith("}") and bool(text.read(_CHUNK).strip())
        text.seek(0)
    return _by_line(text, text_key) if lines else _by_value(text, text_key)


def _opening(file: IO[str]) -> str:
    opening = file.read(1024).lstrip(_PADDING)
    file.seek(0)
    return opening


def _by_line(lines: IO[str], text_key: str | None) -> Iterator[Found]:
    """A damaged line costs only its own record."""
    for number, line in enumerate(iter(lambda: lines.readline(MAX_BYTES + 1), ""), 1):
        place = f":{number}"
        if len(line) > MAX_BYTES:
            yield too_many_bytes(place)
            while line and not line.endswith("\n"):
                line = lines.readline(_CHUNK)
            continue
        try:
            if text := checked(line).removeprefix("\ufeff").strip():
                yield from _records(_DECODER.decode(text), text_key, place)
        except (ValueError, RecursionError) as error:
            yield explain(error, place)


def _by_value(file: IO[str], text_key: str | None) -> Iterator[Found]:
    in_array = _opening(file).startswith("[")
    values = _values(file, in_array)
    for number in count(1):
        place = f"#{number}" if in_array or number > 1 else ""
        try:
            value, written = next(values)
            checked(written)
            yield from _records(value, text_key, place)
        except StopIteration:
            return
        except Undecodable as error:
            yield explain(error, place)
        except json.JSONDecodeError as error:
            raise Unreadable("broken", f"not JSON from here on ({error.msg})", place) from error


def _values(file: IO[str], in_array: bool) -> Iterator[tuple[object, str]]:
    """Each item of an array, or each value in a row, and its source. About one is held in memory."""
    buffer = file.read(_CHUNK)
    start = buffer.index("[") + 1 if in_array else 0
    while True:
        start = gap.end() if (gap := _BETWEEN_VALUES.match(buffer, start)) else start
        if in_array and buffer.startswith("]", start):
            in_array, start = False, start + 1
            continue
        try:
            value, end = _DECODER.raw_decode(buffer, start)
        except json.JSONDecodeError as error:
            buffer, start = buffer[start:], 0
            if len(buffer) > MAX_BYTES:
                # An error far from the end is damage; near it, the value has only run out of buffer.
                damaged = error.pos < len(error.doc) - _CHUNK and not error.msg.startswith("Unterminated")
                raise (error if damaged else too_many_bytes()) from None
            if more := file.read(max(len(buffer), _CHUNK)):
                buffer += more
            elif buffer or in_array:
                raise
            else:
                return
        else:
            yield value, buffer[start:end]
            start = end


def _records(value: object, text_key: str | None, place: str) -> Iterator[Found]:
    """A record, or the records in a list, in {"data": [...]} or in {"an id": {...}, ...}."""
    members: dict[str, object] = {}
    if isinstance(value, list) and all(isinstance(each, dict) for each in value):
        members = {str(number): each for number, each in enumerate(value, 1)}
    elif isinstance(value, dict) and not names_text(value, text_key):
        for key, inner in value.items():
            if _is_record(inner, text_key):
                members[key] = inner
            elif isinstance(inner, list) and any(_is_record(each, text_key) for each in inner):
                members |= {f"{key}.{number}": each for number, each in enumerate(inner, 1)}
    if not members:
        yield from_record(value, text_key, place)
    for key, member in members.items():
        yield from_record(member, text_key, f"{place}#{key}")


def _is_record(value: object, text_key: str | None) -> bool:
    return isinstance(value, dict) and names_text(value, text_key)
