"""Patches from git, and the same changes made readable: prose word by word, code line by line."""

import re
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from unidiff.patch import Hunk, PatchSet

from evolve.population.repository import Files, Repository

_PROSE = (".md", ".txt", ".rst", ".prompt", ".jinja", ".j2")
_MOST_WORDS = 1500  # in one changed passage; matching takes quadratic time, so a longer one goes by lines
_LEAST_ALIKE = 0.4  # a passage that keeps fewer of its words than this reads better as old, then new
_DIFF = ("diff-tree", "--patch", "--text", "--no-ext-diff")


class Span(NamedTuple):
    sign: str  # "+", "-" or " "
    text: str


class Row(NamedTuple):
    sign: str  # also "~", for a passage in which only some words changed
    spans: list[Span]


@dataclass(frozen=True)
class FileChange:
    path: str
    added: int  # lines
    removed: int
    hunks: list[list[Row]]


def patch_between(before: Files, after: Files) -> str:
    """Written in a scratch repository, since the two may come from anywhere."""
    with tempfile.TemporaryDirectory() as scratch:
        repository = Repository(Path(scratch), create=True)
        return repository.git(*_DIFF, repository.write_tree(before), repository.write_tree(after), raw=True)


def patches(repository: Repository, parents: Mapping[str, str]) -> dict[str, str]:
    """Each commit's patch against the parent given for it, or else its own, from one git process."""
    pairs = "".join(f"{commit} {parent}".strip() + "\n" for commit, parent in parents.items())
    output = repository.git(*_DIFF, "--stdin", "--always", given=pairs, raw=True)
    _, *parts = re.split(r"^([0-9a-f]{40})\n", output, flags=re.MULTILINE)
    return dict(zip(parts[::2], parts[1::2], strict=True))


def readable(patch: str) -> list[FileChange]:
    return [
        FileChange(
            file.path,
            file.added,
            file.removed,
            [list(_rows(hunk, by_words=file.path.lower().endswith(_PROSE))) for hunk in file],
        )
        for file in PatchSet(patch)
    ]


def _rows(hunk: Hunk, *, by_words: bool) -> Iterator[Row]:
    lines = [Span(line.line_type, line.value.rstrip("\r\n")) for line in hunk if line.line_type in "+- "]
    for changed, group in groupby(lines, key=lambda line: line.sign != " "):
        passage = list(group)
        if changed and by_words and (spans := _by_words(passage)):
            yield Row("~", spans)
        else:
            yield from (Row(line.sign, [line]) for line in passage)


def _by_words(passage: Sequence[Span]) -> list[Span] | None:
    old, new = (
        re.findall(r"\w+ ?|\W", "\n".join(line.text for line in passage if line.sign == sign))
        for sign in "-+"
    )
    if old == new or max(len(old), len(new)) > _MOST_WORDS:
        return None
    matcher = SequenceMatcher(None, old, new, autojunk=False)
    if matcher.ratio() < _LEAST_ALIKE:
        return None
    spans = []
    for kind, start, end, new_start, new_end in matcher.get_opcodes():
        spans.append(Span(" " if kind == "equal" else "-", "".join(old[start:end])))
        spans.append(Span("+", "" if kind == "equal" else "".join(new[new_start:new_end])))
    return [span for span in spans if span.text]
