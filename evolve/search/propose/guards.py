"""Finds edits that are not worth a run: those that repeat a change or a line, or copy a training item."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache

from evolve.population.repository import Files
from evolve.population.spans import Hunk, hunks_between
from evolve.population.weave import Change, Edits, Weave

_WORD = re.compile(r"[\u3040-\u9fff]|[^\W\u3040-\u9fff]+")  # Chinese and Japanese go by characters
_QUOTATION = 12  # words in a row
_PHRASE, _SENTENCE = 3, 6  # words


def same_change(weave: Weave, branch: Edits, files: Files) -> int | None:
    """The edit that gives these files when it is put in or taken out, or that says the same elsewhere."""
    said = _said(tuple(hunks_between(weave.files(branch), files)))
    for edit, change in weave.changes.items():
        if said and said == _said(tuple(change.hunks)):
            return edit
        if _may_give(change, edit in branch, files) and weave.files(weave.toggle(branch, edit)) == files:
            return edit
    return None


def _may_give(change: Change, taken_out: bool, files: Files) -> bool:
    """A quick look, since composing the files takes far longer."""
    if taken_out:
        return not change.lines or not all(line in files.get(path, "") for path, line in change.lines)
    return all(hunk.new in files.get(hunk.path, "") for hunk in change.hunks)


def repeated_line(before: Files, after: Files) -> str | None:
    """Prose that the file already has. A short line may recur in something new, such as an example."""
    hunks = hunks_between(before, after)
    lines = [(hunk.path, _words(line)) for hunk in hunks for line in hunk.new.splitlines()]
    lines = [(path, words) for path, words in lines if words]
    prose = {hunk.path for hunk in hunks if hunk.prose}
    repeated = [
        words
        for path, words in lines
        if path in prose and _count(words, after[path]) > max(_count(words, before.get(path, "")), 1)
    ]
    longest = max(repeated, key=len, default=())
    if len(longest) >= _SENTENCE or (len(repeated) == len(lines) and len(longest) >= _PHRASE):
        return f"the scaffold already says this: {' '.join(longest)[:100]}"
    return None


def quotation(before: Files, after: Files, traces: Iterable[str], goal: str) -> str | None:
    changed = [path for path, text in after.items() if text != before.get(path)]
    new = {run for path in changed for run in _runs(after[path])}
    new.difference_update(*(_runs(before.get(path, "")) for path in changed))
    quoted = {run for trace in traces if new for run in _runs(trace) if run in new}
    quoted.difference_update(*map(_runs, [goal, *before.values()] if quoted else []))
    if not quoted:
        return None
    return (
        f'The change copies a training run word for word: "{" ".join(min(quoted))}". '
        "It is scored on other items, so say in general terms what to do."
    )


def _words(text: str) -> tuple[str, ...]:
    return tuple(_WORD.findall(text.casefold()))


def _runs(text: str) -> Iterator[tuple[str, ...]]:
    words = _words(text)
    return (words[start : start + _QUOTATION] for start in range(len(words) - _QUOTATION + 1))


def _count(words: Sequence[str], text: str) -> int:
    """As a line of its own or, if it is as long as a sentence, anywhere."""
    if len(words) < _SENTENCE:
        return Counter(map(_words, text.splitlines()))[tuple(words)]
    return f" {'  '.join(_words(text))} ".count(f" {'  '.join(words)} ")


@lru_cache(maxsize=4096)
def _said(hunks: Sequence[Hunk]) -> list[tuple[str, tuple[str, ...], tuple[str, ...]]] | None:
    """A change to prose, without its place. None for code and for a word or two, where the place matters."""
    said = sorted((hunk.path, _words(hunk.old), _words(hunk.new)) for hunk in hunks)
    return (
        said if all(hunk.prose for hunk in hunks) and any(len(new) >= _PHRASE for *_, new in said) else None
    )
