"""The git repository of scaffolds. The user's git settings and hooks play no part in it."""

import os
import tempfile
import time
from collections.abc import Mapping, Sequence
from functools import lru_cache
from io import BytesIO
from pathlib import Path

import git
from git.objects.fun import tree_entries_from_data, tree_to_stream
from gitdb import IStream, LooseObjectDB

from evolve.errors import EvolveError

Files = Mapping[str, str]

_FILE, _FOLDER = 0o100644, 0o40000
_AUTHOR = "evolve <evolve@localhost>"
_OPTIONS = (
    *("-c", f"core.hooksPath={os.devnull}"),
    *("-c", f"core.attributesFile={os.devnull}"),
    *("-c", "core.autocrlf=false"),
    *("-c", "core.quotePath=false"),
)


class Repository:
    def __init__(self, path: Path, *, create: bool = False) -> None:
        self.path = path.resolve()
        if create and not (path / ".git" / "refs" / "tags").is_dir():
            path.mkdir(parents=True, exist_ok=True)
            self.git("init", "--quiet", "--template=", "--initial-branch=main")
        self._loose = LooseObjectDB(str(self.path / ".git" / "objects"))
        self._stored = lru_cache(maxsize=8192)(self._store)
        self._blob = lru_cache(maxsize=8192)(lambda sha: self._read(sha).decode(errors="replace"))
        self.files = lru_cache(maxsize=64)(self._files)

    def git(self, *arguments: str, given: str = "", raw: bool = False) -> str:
        """Run git, to its end even if this process is interrupted, so that it leaves no lock behind."""
        return self._run(arguments, given).decode(errors="replace")[: None if raw else -1]

    def resolve(self, revision: str) -> str | None:
        try:
            return self.git("rev-parse", "--verify", "--quiet", "--end-of-options", f"{revision}^{{commit}}")
        except git.GitCommandError:
            return None

    def write_tree(self, files: Files) -> str:
        folders: dict[str, dict[str, str]] = {}
        entries = []
        for path, text in files.items():
            name, nested, rest = path.partition("/")
            if nested:
                folders.setdefault(name, {})[rest] = text
            else:
                entries.append((self._stored(b"blob", text.encode()), _FILE, name))
        entries += [(bytes.fromhex(self.write_tree(held)), _FOLDER, name) for name, held in folders.items()]
        entries.sort(key=lambda entry: (entry[2] + "/" * (entry[1] == _FOLDER)).encode())
        stream = BytesIO()
        tree_to_stream(entries, stream.write)
        return self._stored(b"tree", stream.getvalue()).hex()

    def commit(self, tree: str, parents: Sequence[str], message: str) -> str:
        """Write a commit. No ref moves."""
        stamp = f"{_AUTHOR} {int(time.time())} +0000"
        header = [f"tree {tree}", *(f"parent {sha}" for sha in dict.fromkeys(parents))]
        # git log would pass a model's escape sequences to the terminal.
        message = "".join(letter for letter in message if letter.isprintable() or letter in "\n\t")
        text = "\n".join([*header, f"author {stamp}", f"committer {stamp}", "", message.strip(), ""])
        return self._store(b"commit", text.encode()).hex()

    def trees(self, commits: Sequence[str]) -> list[str]:
        wanted = "".join(f"{commit}^{{tree}}\n" for commit in commits)
        return self.git("cat-file", "--batch-check=%(objectname)", given=wanted).split() if commits else []

    def diff(self, before: str, after: str) -> str:
        return self.git("diff-tree", "--patch", "--no-ext-diff", before, after, raw=True)

    def _files(self, commit: str) -> Files:
        header = self._read(bytes.fromhex(commit)).split(maxsplit=2)
        return self._walk(bytes.fromhex(header[1].decode()), "")

    def _walk(self, tree: bytes, prefix: str) -> dict[str, str]:
        files: dict[str, str] = {}
        for sha, mode, name in tree_entries_from_data(self._read(tree)):
            if mode == _FOLDER:
                files |= self._walk(sha, f"{prefix}{name}/")
            else:
                files[prefix + name] = self._blob(sha)
        return files

    def _read(self, sha: bytes) -> bytes:
        if self._loose.has_object(sha):
            return bytes(self._loose.stream(sha).read())
        packed = self._run(["cat-file", "--batch"], f"{sha.hex()}\n")
        if packed.endswith(b" missing\n") and packed.count(b"\n") == 1:
            raise EvolveError(f"{self.path} has lost the object {sha.hex()}: restore it from a backup")
        return packed.partition(b"\n")[2][:-1]

    def _store(self, kind: bytes, data: bytes) -> bytes:
        return bytes(self._loose.store(IStream(kind, len(data), BytesIO(data))).binsha)

    def _run(self, arguments: Sequence[str], given: str) -> bytes:
        place = {"GIT_DIR": ".git", "GIT_WORK_TREE": ".", "GIT_INDEX_FILE": ".git/index"}
        settings = {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
        with tempfile.TemporaryFile(buffering=0) as stdin:
            stdin.write(given.encode())
            stdin.seek(0)
            output: bytes = git.Git(self.path).execute(
                ["git", *_OPTIONS, *arguments],
                istream=stdin,
                env=settings | ({} if arguments[0] == "init" else place),
                stdout_as_string=False,
                strip_newline_in_stdout=False,
                start_new_session=True,
            )
        return output
