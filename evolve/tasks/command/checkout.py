"""A copy of the snapshot for one run at a time. Sweeping it clean costs far less than copying it again."""

import os
import shutil
import stat
import tempfile
from collections.abc import Iterator, Mapping, Set
from contextlib import suppress
from pathlib import Path

_Mark = tuple[int, ...]


class Checkout:
    def __init__(self, original: Path, scratch: Path) -> None:
        self._folder = Path(tempfile.mkdtemp(dir=scratch))
        self.path, self.item = self._folder / "checkout", self._folder / "item"
        shutil.copytree(original, self.path, symlinks=True)
        self._marks = {str(self.path): _mark(self.path.lstat()), **dict(_marks_below(str(self.path)))}

    def lay(self, files: Mapping[str, str], executable: Set[str]) -> None:
        for name, text in files.items():
            path = self.path / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(text.encode())
            if name in executable:
                path.chmod(0o755)

    def sweep(self) -> list[str]:
        """Remove all that is not the snapshot's. Returns the snapshot's paths that were tampered with."""
        intact: set[str] = set()
        if _mark(self.path.lstat()) == self._marks[str(self.path)]:
            intact.add(str(self.path))
            self._sweep(str(self.path), intact)
        return sorted(os.path.relpath(path, self.path) for path in self._marks.keys() - intact)

    def discard(self) -> None:
        with suppress(OSError, RecursionError):
            _remove_folder(self._folder)

    def _sweep(self, folder: str, intact: set[str]) -> None:
        for entry in list(os.scandir(folder)):
            if entry.path not in self._marks:
                _remove(entry)
            elif _mark(entry.stat(follow_symlinks=False)) == self._marks[entry.path]:
                intact.add(entry.path)
                if entry.is_dir(follow_symlinks=False):
                    self._sweep(entry.path, intact)


def _remove_folder(folder: Path) -> None:
    """Even one that a build tool has made read-only. Links are never followed."""
    folder.chmod(0o700)
    for entry in list(os.scandir(folder)):
        _remove(entry)
    folder.rmdir()


def _remove(entry: os.DirEntry[str]) -> None:
    if entry.is_dir(follow_symlinks=False):
        _remove_folder(Path(entry))
    else:
        Path(entry).unlink()


def _marks_below(folder: str) -> Iterator[tuple[str, _Mark]]:
    for entry in list(os.scandir(folder)):
        yield entry.path, _mark(entry.stat(follow_symlinks=False))
        if entry.is_dir(follow_symlinks=False):
            yield from _marks_below(entry.path)


def _mark(status: os.stat_result) -> _Mark:
    """No program can set a file's ctime, so even a change that was undone shows."""
    if stat.S_ISDIR(status.st_mode):
        return status.st_mode, status.st_ino
    return status.st_mode, status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
