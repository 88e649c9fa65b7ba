"""Finds examples that overlap a benchmark, by shared runs of 13 words (Brown et al., 2020, appendix C)."""

import hashlib
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np

from evolve.datasets.benchmark_files import read_texts
from evolve.documents.document import tidy
from evolve.documents.files import locate, walk
from evolve.errors import EvolveError
from evolve.tasks.autodata.draft import Draft, words

_RUN = 13
_QUOTED = 8  # a shorter text of at least this many words counts when the example holds all of it
_SAME = 4  # and one of at least this many, when it is the question


class Benchmarks:
    def __init__(self, paths: Sequence[str]) -> None:
        self.digests: dict[str, str] = {}
        self.places: dict[str, str] = {}  # absolute, since the next run may start in another folder
        self._runs: dict[str, np.ndarray] = {}  # sorted hashes: eight bytes for each word of a file
        for path in _files(paths):
            self.add(str(path), path)

    def add(self, name: str, path: Path) -> None:
        runs = np.unique(np.fromiter(_hashes(read_texts(path)), np.int64))
        if not runs.size:
            raise EvolveError(f"generate.benchmarks: {path} holds no text of {_SAME} words or more")
        self._runs[name], self.places[name] = runs, str(path.resolve())
        with path.open("rb") as file:
            self.digests[name] = hashlib.file_digest(file, "sha256").hexdigest()

    def overlap(self, draft: Draft) -> str | None:
        """The first file that the example's context or question overlaps."""
        if not self._runs:
            return None
        question, shown = _words(draft.question), _words(f"{draft.context}\n{draft.question}")
        short = (run for length in range(_QUOTED, _RUN) for run in _runs(shown, length))
        own = np.array([hash(question), *_runs(shown, _RUN), *short])
        for name, runs in self._runs.items():
            if (runs.take(runs.searchsorted(own), mode="clip") == own).any():
                return name
        return None


def _files(paths: Sequence[str]) -> Iterator[Path]:
    for typed in paths:
        try:
            folder, names = locate(typed)
            files = [path for name in names for path in walk(folder / name, set())]
        except EvolveError:
            files = []
        if not files:
            raise EvolveError(f"generate.benchmarks: no file matches {typed!r}")
        yield from files


def _hashes(texts: Iterable[str]) -> Iterator[int]:
    for found in map(_words, texts):
        if len(found) >= _SAME:
            yield from _runs(found, min(len(found), _RUN))


def _words(text: str) -> tuple[str, ...]:
    return tuple(words(unicodedata.normalize("NFKC", tidy(text))))


def _runs(found: tuple[str, ...], length: int) -> Iterator[int]:
    return (hash(found[at : at + length]) for at in range(len(found) - length + 1))
