"""A stream of distinct documents, with an account of everything that was left out."""

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path, PurePath
from typing import NamedTuple

from evolve.documents import formats
from evolve.documents.document import Document, fingerprint, one_line, shorten, tidy
from evolve.documents.files import locate, walk
from evolve.documents.formats.base import MAX_CHARS, Extract, Found, Unreadable, too_many_chars
from evolve.documents.projects import Projects
from evolve.documents.settings import ReaderSettings
from evolve.documents.similarity import sketch
from evolve.errors import EvolveError
from evolve.text import chars_within

_EXAMPLES_PER_CAUSE = 100
_LABEL_CHARS = 200


class Skip(NamedTuple):
    source: str
    reason: str
    """The cause, a colon, and the details."""


class Skipped(list[Skip]):
    """The first hundred skips of each cause. `counts` and `total` cover them all."""

    def __init__(self) -> None:
        super().__init__()
        self.counts: Counter[str] = Counter()

    @property
    def total(self) -> int:
        return self.counts.total()

    def add(self, source: str, problem: Unreadable) -> None:
        self.counts[problem.cause] += 1
        if self.counts[problem.cause] <= _EXAMPLES_PER_CAUSE:
            self.append(Skip(source, one_line(f"{problem.cause}: {problem.detail}")))

    def summary(self) -> str:
        """One line: the count of each cause, with its first case."""
        first = {skip.reason.partition(":")[0]: skip for skip in reversed(self)}
        return "; ".join(
            f"{count:,} {cause} ({first[cause].source}{first[cause].reason.removeprefix(cause)})"
            for cause, count in self.counts.most_common()
        )


class Corpus:
    """The documents in some files, folders and globs. Each pass reads them again and resets `skipped`."""

    def __init__(self, paths: Sequence[str], settings: ReaderSettings, room: int | None = None) -> None:
        """`room` is the most that a text may take of a prompt, as `prompt_size` counts it."""
        self.paths = list(paths)
        self.settings = settings
        self.skipped = Skipped()
        self._room = room
        self._places = [locate(path) for path in paths]
        self._leftovers: list[tuple[Path, str]] = []

    def __iter__(self) -> Iterator[Document]:
        self.skipped = skipped = Skipped()
        known: set[str] = set()
        for path, name, found in self._extracts():
            source = _printable(f"{path}{found.place}")
            result = self._document(found, name, source) if isinstance(found, Extract) else found
            if isinstance(result, Unreadable):
                skipped.add(source, result)
            elif result.fingerprint in known:
                skipped.add(source, Unreadable("duplicate", "the same text as an earlier document"))
            else:
                known.add(result.fingerprint)
                yield result
        if not known:
            causes = f"skipped {skipped.summary()}" if skipped else "there are no files"
            raise EvolveError(f"No usable documents in {', '.join(self.paths) or 'an empty list'}: {causes}.")

    def leftovers(self) -> Iterator[Document]:
        """The files that the last pass skipped as leftovers, for a population that has used some."""
        for path, name in self._leftovers:
            for found in formats.read(path, self.settings.text_key):
                source = _printable(f"{path}{found.place}")
                result = self._document(found, name, source) if isinstance(found, Extract) else found
                if isinstance(result, Document):
                    yield result

    def _extracts(self) -> Iterator[tuple[Path, str, Found]]:
        included: set[Path] = set()
        projects = Projects(folder / name for folder, names in self._places for name in names)
        self._leftovers = []
        for path, name in self._files(included):
            if paper := projects.leftover_of(path):
                self._leftovers.append((path, name))
                detail = f"it goes with {_printable(paper.name)}; name it alone to read it"
                yield path, name, Unreadable("leftover", detail)
                continue
            for found in formats.read(path, self.settings.text_key):
                if isinstance(found, Extract):
                    included |= found.parts
                yield path, name, found

    def _files(self, included: set[Path]) -> Iterator[tuple[Path, str]]:
        """Parts of LaTeX papers come last, and only those that no paper has included."""
        visited: set[str] = set()
        loose = []
        for folder, names in self._places:
            for name in names:
                for path in walk(folder / name, visited):
                    entry = path, _printable(path.relative_to(folder).as_posix())
                    if path.suffix.lower() == ".tex" and not formats.is_whole_latex(path):
                        loose.append(entry)
                    else:
                        yield entry
        yield from (entry for entry in loose if entry[0].resolve() not in included)

    def _document(self, found: Extract, name: str, source: str) -> Document | Unreadable:
        if len(found.text) > MAX_CHARS:
            return too_many_chars()
        text = tidy(found.text)
        if not text:
            return Unreadable("empty", "no text")
        if len(text) < self.settings.min_chars:
            return Unreadable("short", f"{len(text)} characters, and min_chars is {self.settings.min_chars}")
        label = _label(found.id) or _label(name + found.place)
        limit = min(self.settings.max_chars, chars_within(text, self._room) if self._room else MAX_CHARS)
        return Document(
            id=label,
            title=_label(found.title)
            or _first_line(text)
            or (label if found.id or found.place else PurePath(name).stem),
            text=shorten(text, limit),
            source=source,
            fingerprint=fingerprint(
                tidy(found.unrepaired) if found.unrepaired not in ("", found.text) else text
            ),
            full_length=len(text),
            sketch=sketch(text),
        )


def _label(text: str) -> str:
    return one_line(text)[:_LABEL_CHARS]


def _first_line(text: str) -> str:
    """The first line, if it could be a title."""
    line = text[: _LABEL_CHARS + 1].partition("\n")[0]
    return "" if len(line) > _LABEL_CHARS or line.startswith("##") else _label(line.removeprefix("#"))


def _printable(name: str) -> str:
    """File names may hold terminal codes, and bytes that are not text."""
    return name if name.isprintable() else "".join(c if c.isprintable() else "\ufffd" for c in name)
