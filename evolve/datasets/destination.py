"""Puts an export in a folder, and replaces nothing there but an earlier export's unchanged files."""

import hashlib
import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from evolve.errors import EvolveError

_RECEIPT = ".evolve-export.json"  # the name and digest of each file that an export wrote


@contextmanager
def exporting_to(folder: Path) -> Iterator[Path]:
    """Yields a place to write in. Its files move into `folder` only if all are complete."""
    if folder.exists() and not folder.is_dir():
        raise EvolveError(f"{folder} is a file, and an export is a folder: choose another --to")
    folder.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=folder, prefix=".evolve-") as scratch:
        yield Path(scratch)
        _move_in(sorted(Path(scratch).iterdir()), folder)


def _move_in(files: list[Path], folder: Path) -> None:
    receipt, names = folder / _RECEIPT, {file.name for file in files}
    try:
        earlier = [(name, digest) for name, digest in json.loads(receipt.read_bytes())]
    except (FileNotFoundError, ValueError, TypeError):
        earlier = []
    listed = {name for name, _ in earlier}
    ours = {path for path in folder.iterdir() if path.name in listed and _entry(path) in earlier}
    for path in folder.iterdir():
        if path.name in names and path not in ours:
            raise EvolveError(f"{path} is not as an earlier export left it: move it, or choose another --to")
    written = [_entry(file) for file in files]
    receipt.write_text(json.dumps(earlier + written))  # so that a crash here leaves nothing unaccounted for
    for path in ours:
        path.unlink()
    for file in files:
        file.replace(folder / file.name)
    receipt.write_text(json.dumps(written))


def _entry(path: Path) -> tuple[str, str]:
    with path.open("rb") as file:
        return path.name, hashlib.file_digest(file, "sha256").hexdigest()
