"""Composes edits. Every edit's text is interleaved with the baseline's, as in SCCS (Rochkind, 1975).

A scaffold is then a set of edits, whichever scaffold each was written for. An edit *needs* those whose text
it changed, and *conflicts* with those that changed the same words or statement without knowing of it.
"""

from collections.abc import Iterable, Set
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from itertools import groupby

from evolve.population.repository import Files
from evolve.population.spans import Hunk, extent, hunks_between

Edits = frozenset[int]
NONE: Edits = frozenset()
_BASELINE = frozenset([0])


@dataclass(slots=True)
class _Piece:
    text: str
    added_by: Edits
    removed_by: Edits = NONE
    touched_by: Edits = NONE  # those that changed it, or the statement that it is part of

    def shows(self, edits: Set[int]) -> bool:
        return not self.added_by.isdisjoint(edits) and self.removed_by.isdisjoint(edits)


@dataclass
class Change:
    hunks: list[Hunk]
    lines: list[tuple[str, str]]  # each line that it writes, with its path
    needs: Edits = NONE
    needed_by: set[int] = field(default_factory=set)
    conflicts: set[int] = field(default_factory=set)

    @cached_property
    def growth(self) -> int:
        return sum(len(hunk.new) - len(hunk.old) for hunk in self.hunks)

    @cached_property
    def insertions(self) -> set[tuple[str, str]]:
        """Lines of prose and blocks of code, which two edits must not both bring."""
        hunks = (
            hunk for hunk in self.hunks if not hunk.old and not hunk.new.startswith(("import ", "from "))
        )
        texts = ((hunk.path, hunk.new.splitlines() if hunk.prose else [hunk.new]) for hunk in hunks)
        return {(path, text.strip()) for path, each in texts for text in each if len(text.split()) > 2}


class Weave:
    def __init__(self, baseline: Files) -> None:
        self._baseline = baseline
        self._pieces: dict[str, list[_Piece]] = {}  # of the files that some edit has changed
        self._births: dict[str, list[_Piece]] = {}  # an empty piece for each time that such a file was made
        self._editors: dict[str, set[int]] = {}
        self._replaced: dict[int, Edits] = {}  # by an edit that leaves none of their lines as it was
        self.changes: dict[int, Change] = {}

    def files(self, edits: Edits) -> dict[str, str]:
        on, files = edits | _BASELINE, dict(self._baseline)
        for path, pieces in self._pieces.items():
            if any(birth.shows(on) for birth in self._births[path]):
                files[path] = "".join([piece.text for piece in pieces if piece.shows(on)])
            else:
                files.pop(path, None)
        return files

    def with_edit(self, edits: Edits, edit: int) -> Edits:
        """With all that it needs, and less all that conflicts with those."""
        new = (self.changes[edit].needs | {edit}) - edits
        return self.without(edits, {other for each in new for other in self.changes[each].conflicts}) | new

    def without(self, edits: Edits, gone: Set[int]) -> Edits:
        """Less these, and less all that need them."""
        return edits.difference(gone, *(self.changes[each].needed_by for each in edits & gone))

    def toggle(self, edits: Edits, edit: int) -> Edits:
        return self.without(edits, {edit}) if edit in edits else self.with_edit(edits, edit)

    def is_sound(self, edits: Edits) -> bool:
        """Whether each has all that it needs, and conflicts with none."""
        changes = map(self.changes.__getitem__, edits)
        return all(change.needs <= edits and change.conflicts.isdisjoint(edits) for change in changes)

    def visible(self, edits: Edits) -> Edits:
        """Those that no other has replaced."""
        return edits.difference(*map(self._replaced.__getitem__, self._replaced.keys() & edits))

    def separate(self, one: int, other: int) -> None:
        self.changes[one].conflicts.add(other)
        self.changes[other].conflicts.add(one)

    def bind(self, edit: int, needed: int) -> None:
        needs, dependents = self.changes[needed].needs | {needed}, self.changes[edit].needed_by | {edit}
        for each in dependents:
            self.changes[each].needs |= needs
        for each in needs:
            self.changes[each].needed_by |= dependents

    def add(self, edit: int, base: Edits, after: Files) -> None:
        """Take in an edit that turns the files of `base` into `after`."""
        before, on = self.files(base), base | _BASELINE
        change, met = Change(hunks_between(before, after), []), set[int]()
        for path, group in groupby(change.hunks, key=lambda hunk: hunk.path):
            met |= self._open(edit, on, path, path in before, path in after)
            hunks, old = list(group), before.get(path, "")
            for hunk in reversed(hunks):
                met |= _insert(self._pieces[path], edit, on, hunk, extent(old, hunk))
            change.lines += [(path, line) for line in _lines_written(old, after.get(path, ""), hunks)]
        met -= {0, edit}
        self.changes[edit] = change
        for needed in base & met:
            self.bind(edit, needed)
        if replaced := frozenset(filter(partial(self._is_gone, after), change.needs)):
            self._replaced[edit] = replaced
        alike = (other for hunk in change.hunks for other in self._editors[hunk.path])
        met |= {other for other in alike if not change.insertions.isdisjoint(self.changes[other].insertions)}
        for other in met - base - {edit}:
            self.separate(edit, other)

    def _is_gone(self, files: Files, edit: int) -> bool:
        lines = self.changes[edit].lines
        return bool(lines) and not any(line in files.get(path, "") for path, line in lines)

    def _open(self, edit: int, on: Edits, path: str, existed: bool, exists: bool) -> set[int]:
        """Returns the edits that this one meets by changing, making or deleting the file."""
        if path not in self._pieces:
            self._pieces[path] = [_Piece(text, _BASELINE)] if (text := self._baseline.get(path)) else []
            self._births[path] = [_Piece("", _BASELINE)] * (path in self._baseline)
        editors, births = self._editors.setdefault(path, set()), self._births[path]
        editors.add(edit)
        current = [birth for birth in births if birth.shows(on)]
        if existed and exists:
            return {each for birth in current for each in birth.added_by | birth.removed_by}
        for birth in current:
            birth.removed_by |= {edit}
        births += [_Piece("", frozenset([edit]))] * exists
        return set(editors)


def _lines_written(old: str, new: str, hunks: Iterable[Hunk]) -> list[str]:
    """Whole lines, but only the words where they are added to a line that is there."""
    within = [hunk.new for hunk in hunks if not hunk.old and "\n" not in hunk.new]
    lines = within or set(new.splitlines(keepends=True)) - set(old.splitlines(keepends=True))
    return [line for line in lines if line.strip()]


def _insert(pieces: list[_Piece], edit: int, on: Edits, hunk: Hunk, reach: tuple[int, int]) -> set[int]:
    """Weave in one hunk of the text that `on` shows. Returns the edits whose changes it meets."""
    me, met = frozenset([edit]), set[int]()
    starts = _cut(pieces, on, {*reach, hunk.start, hunk.end})
    if reached := [index for index, start in starts.items() if reach[0] <= start < reach[1]]:
        for piece in pieces[reached[0] : reached[-1] + 1]:
            met |= piece.added_by | piece.touched_by
            piece.touched_by |= me if piece.shows(on) else NONE
    if removed := [index for index, start in starts.items() if hunk.start <= start < hunk.end]:
        for index in removed:
            pieces[index].removed_by |= me
        pieces[removed[-1] + 1 : removed[-1] + 1] = [_Piece(hunk.new, me)] * bool(hunk.new)
        return met
    left = max((index for index, start in starts.items() if start < hunk.start), default=-1)
    right = min((index for index, start in starts.items() if start >= hunk.start), default=len(pieces))
    if left >= 0 and right < len(pieces):
        met |= pieces[left].added_by & pieces[right].added_by
        met |= pieces[left].touched_by & pieces[right].touched_by
    for piece in pieces[left + 1 : right]:
        if piece.text == hunk.new and not piece.removed_by:  # such as one import, which two edits need
            piece.added_by |= me
            return met
    if hunk.new:
        pieces.insert(_place(pieces, left, right, "" if hunk.prose else hunk.new), _Piece(hunk.new, me))
    return met


def _place(pieces: list[_Piece], left: int, right: int, code: str) -> int:
    """Where an insertion goes among the hidden pieces between two that show."""
    owners = pieces[right].added_by if right < len(pieces) else NONE
    for index in range(left + 1, right):
        piece = pieces[index]
        replaced_by_next = piece.removed_by & owners
        # Code that ends a block must stay in it, ahead of whatever another edit put after the block.
        if replaced_by_next or _indent(piece.text) < _indent(code):
            return index
    return right


def _indent(text: str) -> int:
    line = text.lstrip("\r\n")
    return len(line) - len(line.lstrip(" \t"))


def _cut(pieces: list[_Piece], on: Edits, offsets: Set[int]) -> dict[int, int]:
    """Split the pieces at these offsets. Returns the offset of each piece that shows, by its index."""
    starts, position = {}, 0
    for index, piece in enumerate(pieces):  # which goes on into the pieces that are split off
        if piece.shows(on):
            if inside := [at - position for at in offsets if 0 < at - position < len(piece.text)]:
                pieces.insert(index + 1, replace(piece, text=piece.text[min(inside) :]))
                piece.text = piece.text[: min(inside)]
            starts[index] = position
            position += len(piece.text)
    return starts
