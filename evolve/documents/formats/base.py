"""What every reader returns, and the limits that they share."""

from dataclasses import dataclass
from json import JSONDecodeError
from pathlib import Path
from typing import IO, Literal

from evolve.decoding import Undecodable, decode

MAX_CHARS = 20_000_000
"""Of one document's text: six times War and Peace."""
MAX_BYTES = 64 * 2**20
"""Of one record, or of one file that is parsed whole, after decompression."""

Cause = Literal[
    "scanned", "empty", "short", "broken", "oversized", "unsupported", "ambiguous", "duplicate", "leftover"
]


@dataclass(frozen=True)
class Extract:
    """One document as its file has it."""

    text: str
    title: str = ""
    id: str = ""
    place: str = ""
    """Where it is in a file of many records, such as ":12"."""
    parts: frozenset[Path] = frozenset()
    """The files that it was put together from."""
    unrepaired: str = ""
    """The text before repairs, such as filling spanned cells, if it had any. This is what is fingerprinted,
    so that a new repair leaves a document known to the populations and agents that have used it."""


@dataclass
class Unreadable(Exception):
    """Raised to give up a file; yielded to give up one record and go on."""

    cause: Cause
    detail: str
    place: str = ""


Found = Extract | Unreadable


def too_many_chars() -> Unreadable:
    return Unreadable("oversized", f"more than {MAX_CHARS:,} characters; divide it")


def too_many_bytes(place: str = "") -> Unreadable:
    return Unreadable("oversized", f"more than {MAX_BYTES >> 20} MB in one piece; divide it", place)


def explain(error: Exception, place: str = "") -> Unreadable:
    """Say what a parser's exception means for the user."""
    match error:
        case Unreadable():
            return Unreadable(error.cause, error.detail, error.place or place)
        case UnicodeDecodeError():
            return Unreadable("broken", str(Undecodable()), place)
        case JSONDecodeError():
            return Unreadable("broken", f"not JSON ({error.msg}, column {error.colno})", place)
        case RecursionError():
            return Unreadable("oversized", "nested too deeply", place)
        case OSError(strerror=str(message)):
            return Unreadable("broken", message, place)
    return Unreadable("broken", str(error).strip().partition("\n")[0][:200] or type(error).__name__, place)


def read_bytes(file: IO[bytes]) -> bytes:
    data = file.read(MAX_BYTES + 1)
    if len(data) > MAX_BYTES:
        raise too_many_bytes()
    return data


def read_text(file: IO[bytes]) -> str:
    return decode(read_bytes(file))
