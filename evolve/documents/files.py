"""From the paths that a user typed to files, in an order that is the same on every machine."""

import glob
import os
from collections.abc import Iterator
from pathlib import Path

from evolve.errors import EvolveError

# Hidden files, Office's lock files, and what archivers and file managers leave behind.
_LITTER = (".", "~$", "__MACOSX", "Thumbs.db", "desktop.ini")


def locate(typed: str) -> tuple[Path, list[str]]:
    """The folder that ids are relative to, and the names in it that `typed` stands for."""
    if not typed.strip():
        raise EvolveError("A path to documents is empty. Name a file, a folder or a glob.")
    path = Path(os.path.expanduser(typed))  # noqa: PTH111 (pathlib raises on an unknown ~name)
    if os.path.lexists(path):
        return (path, [""]) if path.is_dir() else (path.parent, [path.name])
    folder = next((parent for parent in path.parents if os.path.isdir(parent)), Path())  # noqa: PTH112
    pattern = str(path.relative_to(folder))
    if names := sorted(glob.iglob(pattern, root_dir=folder, recursive=True)):  # noqa: PTH207 (no dotfiles)
        return folder, names
    raise EvolveError(f"No file or folder matches {typed!r}. Check the path to the documents.")


def walk(path: Path, visited: set[str]) -> Iterator[Path]:
    """Every file at or under `path` that has not been visited, so paths may overlap and links may loop.

    A folder that cannot be listed is yielded like a file, and is reported when it is opened.
    """
    real = os.path.realpath(path)
    if real in visited:
        return
    visited.add(real)
    if os.access(path, os.R_OK | os.X_OK) and path.is_dir():
        for name in sorted(os.listdir(path)):  # noqa: PTH208  (a Path for each name delays the first one)
            if not name.startswith(_LITTER):
                yield from walk(path / name, visited)
    else:
        yield path
