"""A diff once it has been read, and the error that refuses one."""

from dataclasses import dataclass, field
from typing import NamedTuple

ADDED, REMOVED, CONTEXT = "+", "-", " "
NO_FILE = "/dev/null"
BOM = "\ufeff"


class PatchError(ValueError):
    """A change was refused whole. The message tells its author what is wrong and how to repair it."""


class Line(NamedTuple):
    kind: str
    text: str
    written: str  # with its marker, if it had one
    unterminated: bool = False  # followed by "\ No newline at end of file"


@dataclass
class Hunk:
    number: int  # counted from 1 through the whole reply
    start: int | None = None  # the index of its first line, if the header is to be believed
    counts: tuple[int, int] | None = None
    lines: list[Line] = field(default_factory=list)

    @property
    def old(self) -> list[Line]:
        return [line for line in self.lines if line.kind != ADDED]

    @property
    def new(self) -> list[Line]:
        return [line for line in self.lines if line.kind != REMOVED]

    @property
    def changes(self) -> bool:
        return any(line.kind != CONTEXT for line in self.lines)


@dataclass
class Section:
    """The hunks under one file header. A path is as it was written, or None if it was left out."""

    source: str | None = None
    target: str | None = None
    renames: bool = False
    may_be_empty: bool = False  # git writes no hunk for a new, empty file
    hunks: list[Hunk] = field(default_factory=list)


def quote(text: str, limit: int = 200) -> str:
    """Text for an error message: short, and with its control characters made visible."""
    return repr(text[:limit]) + ("..." if len(text) > limit else "")
