"""Turn one file's hunks into its new text, leaving untouched lines byte for byte."""

from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise
from typing import NamedTuple

from evolve.population.patch.diff import ADDED, BOM, CONTEXT, Hunk, Line, PatchError, quote
from evolve.population.patch.indent import Indenter
from evolve.population.patch.locate import File, locate


class _Edit(NamedTuple):
    """Lines start to end of the unchanged file give way to `added`."""

    start: int
    end: int
    hunk: int
    added: list[str]
    final_newline: bool | None  # what the hunk says of it, if anything


def edited(file: File, hunks: Sequence[Hunk]) -> str:
    edits = [edit for hunk, start in locate(file, hunks) for edit in _edits(file, hunk, start)]
    edits.sort(key=lambda edit: edit.start)
    for one, other in pairwise(edits):
        if other.start < one.end or other.start == one.start:
            raise PatchError(
                f"{file.path}: hunks {one.hunk} and {other.hunk} both change line {other.start + 1}. "
                "Send one diff only, and merge these hunks into one."
            )
    lines: list[str] = []
    endings: list[str] = []
    done = 0
    for edit in edits:
        lines += file.lines[done : edit.start] + edit.added
        endings += file.endings[done : edit.start] + [_ending_at(file, edit.start)] * len(edit.added)
        done = edit.end
    if edits and done == len(file.lines) and edits[-1].added:
        last = edits[-1]
        endings = [ending or _ending_at(file, done) for ending in endings]
        had_newline = file.endings[-1:] != [""]
        if lines[-1] and not (had_newline if last.final_newline is None else last.final_newline):
            endings[-1] = ""
    body = "".join(map(str.__add__, lines + file.lines[done:], endings + file.endings[done:]))
    return file.bom + body.removeprefix(file.bom) if body else ""


def _ending_at(file: File, index: int) -> str:
    """The line ending in use at this point of the file."""
    nearby = file.endings[max(index - 2, 0) : index + 1]
    return next(filter(None, reversed(nearby)), "\n")


def _edits(file: File, hunk: Hunk, start: int) -> Iterator[_Edit]:
    old = [line._replace(text=line.text.removeprefix(BOM)) for line in hunk.old]
    _check_additions(file, hunk, start, start + len(old))
    indenter = Indenter(list(zip(old, file.lines[start : start + len(old)], strict=True)))
    final_newline = _final_newline(hunk.lines)
    first = 0
    for is_context, group in groupby(hunk.lines, key=lambda line: line.kind == CONTEXT):
        run = list(group)
        written = [line.text for line in run if line.kind == ADDED]
        end = first + len(run) - len(written)
        if not is_context:
            added = indenter.place(written, first, end)
            if added is None:
                raise PatchError(f"{file.path}, hunk {hunk.number}: {_unclear_depth(indenter, start)}")
            yield _Edit(start + first, start + end, hunk.number, added, final_newline)
        first = end


def _final_newline(lines: Sequence[Line]) -> bool | None:
    marked = {line.kind for line in lines if line.unterminated}
    return marked.isdisjoint((ADDED, CONTEXT)) if marked else None


def _check_additions(file: File, hunk: Hunk, start: int, end: int) -> None:
    """Context that starts with '+' and lost its space reads as an addition, and the hunk may still fit."""
    beside = file.lines[max(start - 1, 0) : start] + file.lines[end : end + 1]
    for line in hunk.lines:
        if line.kind == ADDED and (line.written in beside or line.written in file.plus_bullets):
            raise PatchError(
                f"{file.path}, hunk {hunk.number}: {quote(line.written)} is already a line of the file, but "
                "reads as an addition. To keep it as context, put a space before it."
            )


def _unclear_depth(indenter: Indenter, start: int) -> str:
    number, line, actual = next(
        (number, line, actual)
        for number, (line, actual) in enumerate(indenter.matched, start + 1)
        if line.text.rstrip() != actual.rstrip()
    )
    return (
        f"its indentation differs from the file's, so the depth of the added lines is unclear. It has "
        f"{quote(line.text)} where line {number} has {quote(actual)}. After the one-character marker, "
        "indent every line exactly as in the file."
    )
