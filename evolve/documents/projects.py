"""Tells a LaTeX paper from what else lies in its folder: old drafts, unused parts and figures."""

import os
import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path

from evolve.documents import formats
from evolve.documents.formats.base import Extract

_ARXIV_NAME = re.compile(r"(?:arxiv[-_.:]?)?(?:\d{4}\.\d{4,5}|[a-z-]{2,}\d{7})(?:v\d+)?", re.IGNORECASE)
_DRAFT_NAME = re.compile(r"(?<![a-z])(?:old|draft|backup|bak|copy|orig|previous)(?![a-z])", re.IGNORECASE)
_MOST_VERSIONS = 8  # a folder with more whole documents is a collection


@dataclass
class _Project:
    """A folder that holds at least one whole LaTeX document."""

    folder: Path
    papers: list[Path]

    @cached_property
    def titles(self) -> dict[Path, str]:
        """Of each paper. The one that is likeliest to be the final version comes first."""
        read = {path: _title_and_length(path) for path in self.papers}
        order = sorted(
            read, key=lambda path: (not _has_bbl(path), bool(_DRAFT_NAME.search(path.stem)), -read[path][1])
        )
        return {path: read[path][0] for path in order}

    @cached_property
    def by_title(self) -> dict[str, Path]:
        return {title: path for path, title in reversed(self.titles.items()) if title}

    @cached_property
    def main(self) -> Path:
        return self.papers[0] if len(self.papers) == 1 else next(iter(self.titles))

    @cached_property
    def is_from_arxiv(self) -> bool:
        notes = (self.folder / f"00README{suffix}" for suffix in (".json", ".XXX", ".yaml", ""))
        return bool(_ARXIV_NAME.fullmatch(self.folder.name)) or any(map(os.path.exists, notes))

    @cached_property
    def has_one_main(self) -> bool:
        """Separate papers may share a folder, but a submission has a .bbl file for its main file alone."""
        return (
            len(self.papers) <= _MOST_VERSIONS
            and sum(map(_has_bbl, self.papers)) <= 1
            and (len(self.papers) == 1 or _has_bbl(self.main))
        )

    def paper_of(self, path: Path) -> Path | None:
        """The paper that a file at or under this folder goes with, which may be the file itself."""
        suffix = path.suffix.lower()
        if self.is_from_arxiv or (self.has_one_main and path in self.papers):
            return self.main
        if suffix == ".pdf":
            source = path.with_suffix(".tex")
            return source if source in self.titles else self.main if _is_figure(path) else None
        if suffix != ".tex":
            return None
        if not formats.is_whole_latex(path):
            return self.main
        return self.by_title.get(self.titles.get(path) or _title_and_length(path)[0])


class Projects:
    def __init__(self, named: Iterable[Path]) -> None:
        """Only a paper at or under one of the `named` paths counts, so a part can be read by naming it."""
        self._named = set(map(_absolute, named))
        self._around = lru_cache(256)(self._find_around)

    def leftover_of(self, path: Path) -> Path | None:
        """The paper that this file is a leftover of, if any."""
        path = _absolute(path)
        papers = (project.paper_of(path) for project in self._around(path.parent))
        return next((paper for paper in papers if paper not in (None, path)), None)

    def _find_around(self, folder: Path) -> list[_Project]:
        """The projects that a folder lies in, the innermost first."""
        outer = self._around(folder.parent) if folder.parent != folder else []
        whole_folder = not self._named.isdisjoint((folder, *folder.parents))
        try:
            names = sorted(os.listdir(folder))  # noqa: PTH208
        except OSError:
            return outer
        sources = (folder / name for name in names if name.lower().endswith(".tex") and name[0] != ".")
        papers = [
            path for path in sources if (whole_folder or path in self._named) and formats.is_whole_latex(path)
        ]
        return [_Project(folder, papers), *outer] if papers else outer


def _absolute(path: Path) -> Path:
    return Path(os.path.abspath(path))  # noqa: PTH100 (links stay as they are)


def _has_bbl(paper: Path) -> bool:
    return os.path.exists(paper.with_suffix(".bbl"))  # noqa: PTH110 (never raises)


def _title_and_length(paper: Path) -> tuple[str, int]:
    """The title is empty unless the paper states one."""
    found = next(formats.read(paper, None))
    if not isinstance(found, Extract):
        return "", 0
    return found.title.casefold() if found.text.startswith("# ") else "", len(found.text)


def _is_figure(path: Path) -> bool:
    from evolve.documents.formats.pdf import count_pages

    return count_pages(path) == 1
