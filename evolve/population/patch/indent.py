"""Work out how deep added lines belong when a hunk misquotes the file's indentation."""

from collections.abc import Sequence
from fractions import Fraction
from functools import cached_property
from itertools import pairwise
from math import gcd
from typing import NamedTuple

from evolve.population.patch.diff import REMOVED, Line

_BLANKS = " \t"
_OPENERS = (":", "(", "[", "{")
_WIDEST_STEP = 4


class Depth(NamedTuple):
    """One line's indentation as the hunk quotes it and as the file has it."""

    quoted: str
    actual: str


def indentation(text: str) -> str:
    return text[: len(text) - len(text.lstrip(_BLANKS))]


class Indenter:
    """Translates depths for one hunk. `matched` pairs its old lines with the file's."""

    def __init__(self, matched: Sequence[tuple[Line, str]]) -> None:
        self.matched = matched
        self.depths = _depths(matched)
        self.table = dict(self.depths)
        self.exact = _exact(self.depths)
        self.flattened = len(self.table) < len(self.depths)

    def place(self, added: list[str], first: int, end: int) -> list[str] | None:
        """The lines that replace matched[first:end], at the file's depth. None if that is in doubt."""
        solid = [text for text in added if text.strip()]
        if self.exact or not solid:
            return added
        if self._padded and all(text[0] == " " for text in solid):
            return [text[1:] for text in added]
        witnesses = _depths(self.matched[first:end]) or _depths(self.matched[max(first - 1, 0) : end + 1])
        as_written = bool(witnesses) and _exact(witnesses)
        indented = any(depth.quoted for depth in witnesses)
        if self._scale is None:
            return added if as_written and (indented or not self.flattened) else None
        if not self._anchored(indentation(solid[0]), first, end):
            return None
        moved = self._moved(added)
        return None if as_written and indented and moved != added else moved  # two readings, no answer

    def _moved(self, added: list[str]) -> list[str] | None:
        moved = []
        for text in added:
            depth = self._translate(indentation(text)) if text.strip() else ""
            if depth is None:
                return None
            moved.append(depth + text.lstrip(_BLANKS))
        return moved

    @cached_property
    def _padded(self) -> bool:
        """Whether the hunk is written '- old' and '+ new', with a space after the marker."""
        removed = _depths([pair for pair in self.matched if pair[0].kind == REMOVED])
        context = _depths([pair for pair in self.matched if pair[0].kind != REMOVED])
        return _exact(context) and all(depth.quoted == " " + depth.actual for depth in removed)

    @cached_property
    def _scale(self) -> Fraction | None:
        """The file's columns per column of the hunk, if one shift and scale explains every line."""
        if self.flattened or len(self._characters.quoted) > 1 or len(self._characters.actual) > 1:
            return None
        widths = sorted((len(quoted), len(actual)) for quoted, actual in self.depths)
        scales = {Fraction(a2 - a1, q2 - q1) for (q1, a1), (q2, a2) in pairwise(widths)} or {Fraction(1)}
        scale = scales.pop()
        return scale if not scales and scale > 0 else None

    @cached_property
    def _characters(self) -> Depth:
        return Depth(*("".join(set("".join(side))) for side in zip(*self.depths, strict=True)))

    def _anchored(self, depth: str, first: int, end: int) -> bool:
        """Whether added lines share the hunk's error, since they might be right as they are written."""
        if depth in self.table:
            return True
        if first != end or first == 0:
            return False
        above = self.matched[first - 1][0].text
        return above.rstrip().endswith(_OPENERS) and 0 < len(depth) - len(indentation(above)) <= _WIDEST_STEP

    def _translate(self, quoted: str) -> str | None:
        if quoted in self.table:
            return self.table[quoted]
        known = next(iter(self.depths))
        character = self._characters.actual or quoted[:1] or " "
        step = len(quoted) - len(known.quoted)
        if self._scale is None or len(set(quoted + self._characters.quoted)) > 1:
            return None
        # One depth cannot tell a shift from a change of scale, so the two must count in the same unit.
        unit = _unit(known.actual)
        if len(self.depths) == 1 and (quoted.strip(character) or step % unit or len(quoted) % unit):
            return None
        width = len(known.actual) + step * self._scale
        return character * int(width) if width >= 0 and width.denominator == 1 else None


def _unit(actual: str) -> int:
    return 1 if "\t" in actual else gcd(len(actual), _WIDEST_STEP)


def _depths(matched: Sequence[tuple[Line, str]]) -> set[Depth]:
    return {
        Depth(indentation(actual if _lost_marker(line, actual) else line.text), indentation(actual))
        for line, actual in matched
        if actual.strip()
    }


def _lost_marker(line: Line, actual: str) -> bool:
    """Context copied without its leading space has the right depth, though it seems one short."""
    return line.written.rstrip() == actual.rstrip()


def _exact(depths: set[Depth]) -> bool:
    return all(quoted == actual for quoted, actual in depths)
