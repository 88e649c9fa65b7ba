"""One copy of the user's repository, as it is on disk, without what a candidate must not see."""

import filecmp
import os
import shlex
import subprocess
import tarfile
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from pathspec import GitIgnoreSpec

from evolve.errors import EvolveError
from evolve.population.folder import Folder
from evolve.tasks.command.editable import matcher

MOST_BYTES, MOST_FILES = 1_000_000_000, 100_000
_SECRET = GitIgnoreSpec.from_lines(
    [
        *(".env", ".env.*", "*.env", ".envrc", ".netrc", ".npmrc", ".pypirc", ".git-credentials"),
        *("*.pem", "*.key", "*.p12", "*.pfx", "id_rsa", "id_ecdsa", "id_ed25519", ".ssh/", ".aws/"),
        *("credentials.json", "secrets.json", "secrets.toml", "secrets.yaml", "secrets.yml"),
    ]
)


@dataclass(frozen=True)
class Listing:
    root: Path
    files: list[str]
    secrets: list[str]  # left out for their names
    links: list[str]  # lent to the command where they are, and not copied

    def archive(self, path: Path) -> None:
        partial = path.with_suffix(".partial")
        with tarfile.open(partial, "w") as archive:
            for name in self.files:
                archive.inodes.clear()  # type: ignore[attr-defined]  # or hard links would stay one file
                archive.add(self.root / name, name, recursive=False)
            for name in self.links:
                link = tarfile.TarInfo(name)
                link.type, link.linkname = tarfile.SYMTYPE, str(self.root / name)
                archive.addfile(link)
        partial.replace(path)


def list_repository(
    root: Path, exclude: Sequence[str], items: Sequence[Path], lent: Sequence[Path]
) -> Listing:
    """What `git add --all` would commit, less secrets, items, populations and virtual environments."""
    inside = {path.relative_to(root) for path in lent if root in path.parents}
    links = sorted(path.as_posix() for path in inside if inside.isdisjoint(path.parents))
    excluded, names = matcher(exclude), sorted(set(_not_ignored(root)))
    folders = {folder for name in names for folder in Path(name).parents[:-1]}
    apart = tuple(f"{each}/" for each in (*links, *(f for f in folders if _is_generated(root / f))))
    files, secrets, size = [], [], 0
    for name in names:
        path = root / name
        if f"{name}/".startswith(apart) or excluded(name) or not (path.is_symlink() or path.is_file()):
            continue
        if _SECRET.match_file(name):
            secrets.append(name)
        elif not (path.is_file() and any(filecmp.cmp(path, each, shallow=False) for each in items)):
            files.append(name)
            size += path.lstat().st_size
        if size > MOST_BYTES or len(files) > MOST_FILES:
            raise EvolveError(
                f"{root} holds more than 1 GB or {MOST_FILES:,} files: name its data folders in task.read, "
                "which copies nothing, or in task.exclude"
            )
    return Listing(root, files, secrets, links)


def apply_command(root: Path) -> str:
    """Run below a repository's top, a plain `git apply` would skip the whole patch and say nothing."""
    top = Path(_git(root, "rev-parse", "--show-toplevel").removesuffix("\n") or root)
    below = [f"--directory={root.relative_to(top)}"] if top != root else []
    return shlex.join(["git", "-C", str(top), "apply", *below])


def _is_generated(folder: Path) -> bool:
    markers = (folder / "pyvenv.cfg", folder / "conda-meta", Folder(folder).journal)
    return folder.name == "__pycache__" or any(marker.exists() for marker in markers)


def _not_ignored(root: Path) -> Iterator[str]:
    listing = ("ls-files", "-z", "--cached", "--others", "--exclude-standard")
    if not (names := _git(root, *listing)):
        with tempfile.TemporaryDirectory() as empty:  # a plain folder's .gitignore counts too
            _git(root, "init", "--bare", "--template=", empty)
            names = _git(root, f"--git-dir={empty}", "--work-tree=.", *listing)
    for name in filter(None, names.split("\0")):
        path = root / name
        if (path / ".git").exists() and not path.is_symlink():  # a submodule
            yield from (f"{name.rstrip('/')}/{inner}" for inner in _not_ignored(path))
        else:
            yield name


def _git(folder: Path, *arguments: str) -> str:
    """Nothing, where the folder is in no repository."""
    command = ["git", "-c", "core.fsmonitor=false", *arguments]
    return os.fsdecode(subprocess.run(command, cwd=folder, capture_output=True).stdout)
