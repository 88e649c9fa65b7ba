"""The git repository of scaffolds. The user's git settings and hooks play no part in it."""

import os
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property, lru_cache
from io import BytesIO
from pathlib import Path

import git
from git import Actor, Blob, Commit, Repo, Tree
from git.objects.fun import tree_to_stream
from gitdb import IStream, LooseObjectDB, OStream

from evolve.errors import EvolveError

Files = Mapping[str, str]

_FILE, _FOLDER = 0o100644, 0o40000
_AUTHOR = Actor("evolve", "evolve@localhost")
_OPTIONS = (
    *("-c", f"core.hooksPath={os.devnull}"),
    *("-c", f"core.attributesFile={os.devnull}"),
    *("-c", "core.autocrlf=false"),
    *("-c", "core.quotePath=false"),
)
_SETTINGS = {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
_PLACE = {"GIT_DIR": ".git", "GIT_WORK_TREE": ".", "GIT_INDEX_FILE": ".git/index"}
_FORMATS = {"GIT_DEFAULT_HASH": "sha1", "GIT_DEFAULT_REF_FORMAT": "files"}  # those that GitPython reads


class Repository:
    def __init__(self, path: Path, *, create: bool = False) -> None:
        self.path = path.resolve()
        if create and not (path / ".git" / "refs" / "tags").is_dir():
            path.mkdir(parents=True, exist_ok=True)
            self.git("init", "--quiet", "--template=", "--initial-branch=main")
        self._objects = _Objects(self.path)
        self._stored = lru_cache(maxsize=8192)(self._store)
        self._text: Callable[[Blob], str] = lru_cache(maxsize=8192)(_text)
        self.files = lru_cache(maxsize=64)(self._files)

    def git(self, *arguments: str, given: str = "", raw: bool = False) -> str:
        return _run(self.path, arguments, given).decode(errors="replace")[: None if raw else -1]

    def resolve(self, revision: str) -> str | None:
        try:
            return self.git("rev-parse", "--verify", "--quiet", "--end-of-options", f"{revision}^{{commit}}")
        except git.GitCommandError:
            return None

    def ref_names(self) -> list[str]:
        """Short, as a user types them."""
        return [ref.name for ref in self._repo.references]

    def ref_targets(self) -> dict[str, str]:
        """By full name. From one git process, since GitPython reads all packed refs again for each."""
        listing = self.git("for-each-ref", "--format=%(refname) %(objectname)")
        return dict(line.split() for line in listing.splitlines())

    @property
    def current_branch(self) -> str | None:
        """Its full name, even if it has no commit yet."""
        head = self._repo.head
        return None if head.is_detached else str(head.reference.path)

    def write_tree(self, files: Files) -> str:
        """Without the index, which GitPython fills by changing the whole process's directory."""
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
        """Write a commit. No ref moves. `Commit.create_from_tree` would read the user's settings."""
        # git log would pass a model's escape sequences to the terminal.
        message = "".join(letter for letter in message if letter.isprintable() or letter in "\n\t")
        signature = _AUTHOR, int(time.time()), 0
        commit = Commit(
            self._repo,
            Commit.NULL_BIN_SHA,
            Tree(self._repo, bytes.fromhex(tree)),
            *signature,
            *signature,
            message=f"{message.strip()}\n",
            parents=[self._commit(sha) for sha in dict.fromkeys(parents)],
            encoding=Commit.default_encoding,
        )
        return Commit._calculate_sha_(self._repo, commit).hex()  # this also stores it

    def subject(self, commit: str) -> str:
        return str(self._commit(commit).summary)

    def trees(self, commits: Sequence[str]) -> list[str]:
        """From one git process, where `Commit.tree` would start one for each packed commit."""
        wanted = "".join(f"{commit}^{{tree}}\n" for commit in commits)
        return self.git("cat-file", "--batch-check=%(objectname)", given=wanted).split() if commits else []

    @cached_property
    def _repo(self) -> Repo:
        try:
            repo = Repo(self.path, expand_vars=False)
        except (git.NoSuchPathError, git.InvalidGitRepositoryError):
            raise EvolveError(f"{self.path} has lost its git repository: restore it from a backup") from None
        repo.odb = self._objects
        return repo

    def _commit(self, sha: str) -> Commit:
        return Commit(self._repo, bytes.fromhex(sha))

    def _files(self, commit: str) -> Files:
        return {str(blob.path): self._text(blob) for blob in _blobs(self._commit(commit).tree)}

    def _store(self, kind: bytes, data: bytes) -> bytes:
        return bytes(self._objects.store(IStream(kind, len(data), BytesIO(data))).binsha)


class _Objects(LooseObjectDB):  # type: ignore[misc]
    """In place of GitPython's object database, which keeps git processes running until it is closed."""

    def __init__(self, repository: Path) -> None:
        super().__init__(str(repository / ".git" / "objects"))
        self._repository = repository

    def stream(self, sha: bytes) -> OStream:
        if self.has_object(sha):
            return super().stream(sha)
        packed = _run(self._repository, ["cat-file", "--batch=%(objecttype)"], f"{sha.hex()}\n")
        kind, _, data = packed.partition(b"\n")
        if kind.endswith(b" missing"):
            raise EvolveError(f"{self._repository} has lost the object {sha.hex()}: restore it from a backup")
        return OStream(sha, kind, len(data) - 1, BytesIO(data[:-1]))


def _blobs(tree: Tree) -> Iterator[Blob]:
    for entry in tree:
        if isinstance(entry, Tree):
            yield from _blobs(entry)
        elif isinstance(entry, Blob):
            yield entry


def _text(blob: Blob) -> str:
    return str(blob.data_stream.read(), errors="replace")


def _run(repository: Path, arguments: Sequence[str], given: str) -> bytes:
    """Run git, to its end even if this process is interrupted, so that it leaves no lock behind."""
    with tempfile.TemporaryFile(buffering=0) as stdin:
        stdin.write(given.encode())
        stdin.seek(0)
        output: bytes = git.Git(repository).execute(
            ["git", *_OPTIONS, *arguments],
            istream=stdin,
            env=_SETTINGS | (_FORMATS if arguments[0] == "init" else _PLACE),
            stdout_as_string=False,
            strip_newline_in_stdout=False,
            start_new_session=True,
        )
    return output
