"""Combines independent edits in memory, word by word where they share a line."""

import re
from collections.abc import Iterable, Iterator, Sequence
from difflib import SequenceMatcher
from functools import lru_cache
from itertools import accumulate
from typing import NamedTuple

from evolve.population.repository import Files

_WORD = re.compile(r"\S+[ \t]*|[ \t]+|\s")
_NEAR = 2  # changes with no more words than this between them are one change
_MOST_COMPARISONS = 4_000_000  # past this, a rewritten block is one change


class Span(NamedTuple):
    """Replaces `text[start:end]`."""

    start: int
    end: int
    text: str


# For each path: its spans, or the whole text of a new file, or None for a deleted one.
Change = dict[str, Sequence[Span] | str | None]


def change_between(before: Files, after: Files) -> Change:
    change: Change = {path: None for path in before if path not in after}
    for path, text in after.items():
        if path not in before:
            change[path] = text
        elif text != before[path]:
            change[path] = _spans(before[path], text)
    return change


def conflict(one: Change, other: Change) -> bool:
    """Two insertions at one place do not conflict: they go in one after the other."""
    for path in one.keys() & other.keys():
        mine, theirs = one[path], other[path]
        if not isinstance(mine, tuple) or not isinstance(theirs, tuple):
            return True
        if any(a == b or (a.start < b.end and b.start < a.end) for a in mine for b in theirs):
            return True
    return False


def rebase(change: Change, onto: Change) -> Change | None:
    """The same change for files that `onto` has changed already, or None if the two conflict."""
    if conflict(change, onto):
        return None
    moved = dict(change)
    for path in change.keys() & onto.keys():
        mine, theirs = change[path], onto[path]
        assert isinstance(mine, tuple) and isinstance(theirs, tuple)
        shifts = [sum(len(b.text) - (b.end - b.start) for b in theirs if b.end <= a.start) for a in mine]
        moved[path] = tuple(
            Span(a.start + by, a.end + by, a.text) for a, by in zip(mine, shifts, strict=True)
        )
    return moved


def compose(files: Files, changes: Iterable[Change]) -> dict[str, str]:
    """Apply changes, no two of which conflict."""
    result = dict(files)
    spans: dict[str, list[Span]] = {}
    for change in changes:
        for path, what in change.items():
            if what is None:
                del result[path]
            elif isinstance(what, str):
                result[path] = what
            else:
                spans.setdefault(path, []).extend(what)
    for path, found in spans.items():
        pieces, position = [], 0
        for span in sorted(found, key=lambda span: span[:2]):
            pieces += [files[path][position : span.start], span.text]
            position = span.end
        result[path] = "".join(pieces) + files[path][position:]
    return result


@lru_cache(maxsize=256)
def _spans(before: str, after: str) -> tuple[Span, ...]:
    spans = []
    for lines in _differences(before.splitlines(keepends=True), after.splitlines(keepends=True), near=0):
        old = before[lines.start : lines.end]
        for words in _differences(_WORD.findall(old), _WORD.findall(lines.text), near=_NEAR):
            spans.append(Span(lines.start + words.start, lines.start + words.end, words.text))
    return tuple(spans)


def _differences(old: list[str], new: list[str], near: int) -> Iterator[Span]:
    shortest = min(len(old), len(new))
    # The tail is matched first, so that text put before a similar passage counts as inserted before it.
    tail = next((n for n in range(shortest) if old[-1 - n] != new[-1 - n]), shortest)
    head = next((n for n in range(shortest - tail) if old[n] != new[n]), shortest - tail)
    offsets = list(accumulate(map(len, old), initial=0))[head:]
    old, new = old[head : len(old) - tail], new[head : len(new) - tail]
    blocks = []
    if len(old) * len(new) <= _MOST_COMPARISONS:
        blocks = SequenceMatcher(None, old, new, autojunk=len(new) > 1000).get_matching_blocks()
    i = j = 0
    for a, b, size in [*(block for block in blocks if block.size > near), (len(old), len(new), 0)]:
        if (i, j) != (a, b):
            yield Span(offsets[i], offsets[a], "".join(new[j:b]))
        i, j = a + size, b + size
