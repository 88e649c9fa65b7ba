"""What a changed scaffold must satisfy, however the change was made."""

import re
import unicodedata
from collections.abc import Iterable, Mapping

from evolve.population.patch.diff import PatchError, quote

MAX_GROWTH = 200_000  # characters that one change may add
MAX_SIZE = 10_000_000  # characters that a scaffold may grow to
MAX_NEW_FILES = 500
MAX_PATH_BYTES = 255

_NOT_TEXT = re.compile("[\0\ud800-\udfff]")
_GIT_FOLDER = re.compile(r"(\.git|git~1)[. ]*(:.*)?", re.IGNORECASE)  # with the aliases that git refuses


def check_path(path: str) -> None:
    """Refuse a path that could name anything but an ordinary file inside the scaffold."""
    if fault := _path_fault(path):
        raise PatchError(
            f"The path {quote(path)} {fault}. Use a plain path inside the scaffold, like prompts/name.md."
        )


def _path_fault(path: str) -> str | None:
    if len(path.encode(errors="replace")) > MAX_PATH_BYTES:
        return f"is longer than {MAX_PATH_BYTES} bytes"
    if any(unicodedata.category(character) in ("Cc", "Cf", "Cs", "Zl", "Zp") for character in path):
        return "has a control or invisible character"
    if "\\" in path:
        return "has a backslash"
    if re.match(r"/|[A-Za-z]:", path):
        return "is absolute"
    parts = path.split("/")
    if any(not part.strip(". ") for part in parts):
        return "has an empty, '.' or '..' part"
    if any(_GIT_FOLDER.fullmatch(part) for part in parts):
        return "reaches into .git"
    return None


def check_change(before: Mapping[str, str], after: Mapping[str, str]) -> None:
    """Refuse a change that does nothing, grows too much, or could not be stored and checked out."""
    changed = [path for path, text in after.items() if before.get(path) != text]
    if not changed and len(before) == len(after):
        raise PatchError("The change leaves every file as it was. Add, remove or alter at least one line.")
    if not after:
        raise PatchError("The change deletes every file. Keep at least one.")
    created = [path for path in changed if path not in before]
    if len(created) > MAX_NEW_FILES:
        raise PatchError(f"The change creates {len(created):,} files; the limit is {MAX_NEW_FILES}.")
    _check_growth(sum(map(len, before.values())), sum(map(len, after.values())))
    for path in changed:
        check_path(path)
        if found := _NOT_TEXT.search(after[path]):
            line = after[path].count("\n", 0, found.start()) + 1
            raise PatchError(f"{path}, line {line}: {found[0]!r} cannot be stored as text. Remove it.")
    if created:
        _check_clashes((path for path in after if path in before), created)


def _check_growth(before: int, after: int) -> None:
    if after - before > MAX_GROWTH:
        raise PatchError(
            f"The change adds {after - before:,} characters; the limit is {MAX_GROWTH:,}. Make it smaller."
        )
    if after > max(before, MAX_SIZE):
        raise PatchError(
            f"The change grows the scaffold to {after:,} characters; the limit is {MAX_SIZE:,}. "
            "Remove as much as you add."
        )


def _check_clashes(kept: Iterable[str], created: Iterable[str]) -> None:
    taken = {_folded(name): name for path in kept for name in _folders_and_file(path)}
    for path in created:
        for name in _folders_and_file(path):
            other = taken.setdefault(_folded(name), name)
            if other != name:
                raise PatchError(
                    f"The path {quote(path)} clashes with {quote(other)}: a name cannot be both a file and "
                    "a folder, or differ from another only in case. Choose another name."
                )


def _folders_and_file(path: str) -> list[str]:
    return [path[: slash.end()] for slash in re.finditer("/", path)] + [path]


def _folded(name: str) -> str:
    """The name as macOS compares it."""
    return unicodedata.normalize("NFD", name.removesuffix("/")).casefold()
