"""Find the one place in a file that each hunk quotes."""

from bisect import bisect_right
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import accumulate

from evolve.population.patch.diff import ADDED, BOM, CONTEXT, REMOVED, Hunk, Line, PatchError
from evolve.population.patch.explain import mismatch

_READINGS: tuple[Callable[[str], str], ...] = (str, str.rstrip, str.strip)  # strictest first
_MATCHES_SHOWN = 5
_NEAR = 3  # a line number may be this far from the match that it picks...
_FAR = 20  # ...if no other match is this close


class File:
    """A file's lines, searchable as one string so that repetitive text costs no more than any other."""

    def __init__(self, path: str, text: str) -> None:
        self.path = path
        self.bom = BOM if text.startswith(BOM) else ""
        *ended, last = text.removeprefix(BOM).split("\n")
        self.lines = [line.removesuffix("\r") for line in ended]
        self.endings = ["\r\n" if line.endswith("\r") else "\n" for line in ended]
        if last:
            self.lines.append(last)
            self.endings.append("")
        self._joined: dict[Callable[[str], str], str] = {}

    @cached_property
    def plus_bullets(self) -> set[str]:
        return {line for line in self.lines if line.startswith("+ ") and line[2:3].strip()}

    @cached_property
    def stripped(self) -> set[str]:
        return set(map(str.strip, self.lines))

    def find(self, hunk: Hunk) -> tuple[list[int], Callable[[str], str]]:
        """The first few places that match under the strictest reading that matches at all."""
        starts: list[int] = []
        for reading in _READINGS:
            if reading not in self._joined:
                self._joined[reading] = _join(self.lines, reading)
            text, wanted = self._joined[reading], _join(_quoted(hunk), reading)
            offset = text.find(wanted)
            while offset >= 0 and len(starts) < _MATCHES_SHOWN:
                starts.append(text.count("\n", 0, offset))
                offset = text.find(wanted, offset + 1)
            if starts:
                break
        return starts, reading

    def matches_near(self, hunk: Hunk, reading: Callable[[str], str], reach: int) -> list[int]:
        """Every match within reach of the hunk's line number."""
        if hunk.start is None:
            return []
        wanted = [reading(line) for line in _quoted(hunk)]
        first, last = max(hunk.start - reach, 0), hunk.start + reach
        window = [reading(line) for line in self.lines[first : last + len(wanted)]]
        return [first + at for at in range(last - first + 1) if window[at : at + len(wanted)] == wanted]


class Scaffold:
    """Every file end to end, to find the home of a hunk that has no header in one search."""

    def __init__(self, files: Mapping[str, str]) -> None:
        self.files = files

    @cached_property
    def _index(self) -> tuple[File, list[int]]:
        # No hunk can run from one file into the next, since a reply may not contain NUL.
        texts = [text.removeprefix(BOM).removesuffix("\n") + "\n\0\n" for text in self.files.values()]
        return File("", "".join(texts)), list(accumulate(text.count("\n") for text in texts))

    def home(self, hunk: Hunk) -> str:
        paths = list(self.files)
        if len(paths) == 1:
            return paths[0]
        whole, ends = self._index
        trimmed = without_blank_edges(hunk)
        starts = whole.find(trimmed)[0] if trimmed.old else []
        homes = sorted({paths[bisect_right(ends, start)] for start in starts})
        if len(homes) == 1 and len(starts) < _MATCHES_SHOWN:
            return homes[0]
        fits = f"fits several places in {', '.join(homes)}" if homes else "matches none"
        raise PatchError(
            f"Hunk {hunk.number} names no file and {fits}. "
            "Put '--- a/PATH' and '+++ b/PATH' above it, and copy the file's lines exactly."
        )


def _quoted(hunk: Hunk) -> list[str]:
    return [line.text.removeprefix(BOM) for line in hunk.old]


def _join(lines: Sequence[str], reading: Callable[[str], str]) -> str:
    return "\n".join(["", *map(reading, lines), ""])


def locate(file: File, hunks: Sequence[Hunk]) -> list[tuple[Hunk, int]]:
    """Each hunk that changes something, with the index of its first line in the unchanged file."""
    found = [_search(file, hunk) for hunk in hunks if not _is_idle(file, hunk)]
    # Hunks that need no line number show how good this diff's numbers are.
    drifts = [abs(starts[0] - h.start) for h, starts, _ in found if len(starts) == 1 and h.start is not None]
    drift = max(drifts, default=0)
    return [(h, _choose(file, h, starts, reading, drift)) for h, starts, reading in found if h.changes]


def _is_idle(file: File, hunk: Hunk) -> bool:
    """Whether a misquoted hunk can be ignored. One that is partly right may be an unmarked edit."""
    if hunk.changes or file.find(hunk)[0] or (hunk.counts and hunk.counts[0] != hunk.counts[1]):
        return False
    solid = [line for line in hunk.lines if line.text.strip()]
    in_file = {line.text.strip() in file.stripped for line in solid}
    return len(in_file) < 2 and all(line.written.startswith(CONTEXT) for line in solid)


def _search(file: File, hunk: Hunk) -> tuple[Hunk, list[int], Callable[[str], str]]:
    if not hunk.old and file.lines:
        raise PatchError(
            f"{file.path}, hunk {hunk.number}: it only adds lines, so nothing shows where they go. "
            "Quote the existing lines before and after them, each starting with a space."
        )
    starts, reading = file.find(hunk)
    if not starts and (trimmed := without_blank_edges(hunk)).old:
        hunk = trimmed
        starts, reading = file.find(hunk)
    if not starts and (mended := _with_skipped_blanks(file, hunk)):
        hunk = mended
        starts, reading = file.find(hunk)
    if not starts:
        raise PatchError(f"{file.path}, hunk {hunk.number}: {mismatch(file.lines, hunk)}")
    return hunk, starts, reading


def _with_skipped_blanks(file: File, hunk: Hunk) -> Hunk | None:
    """The hunk with the blank lines that it skipped, if it fits once and they fall outside its changes."""
    numbers = [at for at, line in enumerate(file.lines) if line.strip()]
    quoted = [line.text for line in hunk.old if line.text.strip()]
    text, wanted = _join([file.lines[at] for at in numbers], str.strip), _join(quoted, str.strip)
    if (
        not quoted
        or (offset := text.find(wanted)) < 0
        or text.rfind(wanted) != offset
        or not hunk.old[0].text.strip()
    ):
        return None
    if any(line.kind == REMOVED and not line.text.strip() for line in hunk.lines):
        return None  # it could be any of several
    at = numbers[text.count("\n", 0, offset)]
    lines: list[Line] = []
    changed: set[str] = set()  # the kinds of the changed lines since the last line of context
    for line in hunk.lines:
        if line.kind != ADDED:
            while line.text.strip() and at < len(file.lines) and not file.lines[at].strip():
                # Added lines could go on either side of it, and removed ones could take it with them.
                if changed and (line.kind != CONTEXT or REMOVED not in changed):
                    return None
                lines.append(Line(CONTEXT, file.lines[at], CONTEXT + file.lines[at]))
                at += 1
            at += 1
        changed = set() if line.kind == CONTEXT else changed | {line.kind}
        lines.append(line)
    return replace(hunk, lines=lines)


def without_blank_edges(hunk: Hunk) -> Hunk:
    solid = [at for at, line in enumerate(hunk.lines) if line.kind != CONTEXT or line.text.strip()]
    if not solid:
        return hunk
    start = None if hunk.start is None else hunk.start + solid[0]
    return replace(hunk, start=start, lines=hunk.lines[solid[0] : solid[-1] + 1])


def _choose(file: File, hunk: Hunk, starts: list[int], reading: Callable[[str], str], drift: int) -> int:
    if len(starts) == 1:
        # The number may point at a twin that differs only in white space.
        twins = file.matches_near(hunk, str.strip, _NEAR)
        if not twins or starts[0] == hunk.start or twins == starts:
            return starts[0]
        starts = sorted({*starts, *twins})
    elif hunk.start is not None and drift <= _NEAR:
        near = file.matches_near(hunk, reading, _FAR)
        if drift == 0 and hunk.start in near:
            return hunk.start
        twins = file.matches_near(hunk, str.strip, _FAR)
        if len(near) == 1 and near == twins and abs(near[0] - hunk.start) <= _NEAR:
            return near[0]
    places = ", ".join(str(start + 1) for start in starts)
    raise PatchError(
        f"{file.path}, hunk {hunk.number}: it matches in more than one place (lines {places}). "
        "Quote more of the lines around the change, until only one place fits."
    )
