"""Loads an agent from a folder or from NAME@REV, with what it remembers of its past."""

import difflib
import json
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path

from evolve.decoding import Undecodable, decode
from evolve.errors import EvolveError
from evolve.journal import Journal, digest
from evolve.population.folder import Folder, find_population
from evolve.population.patch import PatchError, check_path
from evolve.population.repository import Files, Repository

MEMORY_FILE = ".evolve.json"  # carries the memory when a scaffold is written out to a folder
SKETCH = "sketch/"  # before a fingerprint, the key of that document's sketch in a journal
_MOST_BYTES, _MOST_FILES = 10_000_000, 10_000


@dataclass(frozen=True)
class Memory:
    seen: list[str] = field(default_factory=list)  # fingerprints of the documents that shaped the agent
    solvers: dict[str, str] = field(default_factory=dict)  # the models that it evolved against
    simulated: bool = False
    domain: str | None = None  # the one that it evolved for
    sketches: dict[str, str] = field(default_factory=dict)  # of those seen, to know their other versions

    @property
    def known(self) -> dict[str, str]:
        """Each document seen, with its sketch if there is one."""
        return {key: self.sketches.get(key, "") for key in self.seen}


@dataclass(frozen=True)
class Agent:
    files: Files
    memory: Memory = Memory()
    commit: str | None = None
    population: Folder | None = None

    @property
    def digest(self) -> str:
        return digest(json.dumps(dict(self.files), sort_keys=True))


def load_agent(name: str, populations: Path = Path("populations")) -> Agent:
    path = Path(name).expanduser()
    if path.is_dir() and not Folder(path).journal.exists():
        if Folder(path.resolve().parent).journal.exists():  # a population's work tree
            return Agent(read_folder(path), memory_of(Folder(path.resolve().parent)))
        kept = path / MEMORY_FILE
        return Agent(
            read_folder(path), Memory(**json.loads(kept.read_bytes())) if kept.exists() else Memory()
        )
    population, revision = name, "best"
    if "@" in name and not path.exists():
        population, _, revision = name.rpartition("@")
    sought = "folder or population" if population == name else "population"
    folder = find_population(population, populations, sought)
    repository = Repository(folder.agent)
    if not (commit := repository.resolve(revision)):
        near = difflib.get_close_matches(revision, repository.ref_names(), cutoff=0.4) or ["best", "baseline"]
        raise EvolveError(f"{population} has no revision {revision}; did you mean {' or '.join(near)}?")
    return Agent(repository.files(commit), memory_of(folder), commit, folder)


def memory_of(folder: Folder) -> Memory:
    with closing(Journal(folder.journal)) as journal:
        inherited = Memory(**journal.fact("memory", {}))
        settings = journal.fact("settings", {})
        models = settings.get("models", {})
        seen = sorted({*inherited.seen, *journal.evaluations.items_seen()})
        return Memory(
            seen=seen,
            sketches=inherited.sketches | {key: kept for key in seen if (kept := journal.fact(SKETCH + key))},
            solvers={role: models[role]["model"] for role in ("weak", "strong") if role in models},
            simulated=inherited.simulated or journal.fact("simulated", False),
            domain=settings.get("domain", {}).get("name"),
        )


def read_folder(folder: Path) -> dict[str, str]:
    """Every file but hidden ones and Python's caches."""
    files: dict[str, str] = {}
    size = 0
    for path in _visible_files(folder):
        size += path.stat().st_size
        if size > _MOST_BYTES or len(files) == _MOST_FILES:
            raise EvolveError(f"{folder} is too large for a scaffold: the limits are 10 MB and 10,000 files")
        name = path.relative_to(folder).as_posix()
        try:
            check_path(name)
            files[name] = decode(path.read_bytes())
        except Undecodable:
            raise EvolveError(
                f"{path} is not text: save it as UTF-8, or move it out of the scaffold"
            ) from None
        except PatchError as error:
            raise EvolveError(f"{folder}: {error}") from None
    if not files:
        raise EvolveError(f"{folder} holds no files")
    return files


def _visible_files(folder: Path) -> Iterator[Path]:
    for path in sorted(folder.iterdir()):
        if path.name.startswith(".") or path.name == "__pycache__":
            continue
        if path.is_symlink():
            raise EvolveError(f"{path} is a link, and a scaffold holds only plain files: copy it in")
        yield from _visible_files(path) if path.is_dir() else [path]
