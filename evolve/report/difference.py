"""Any two agents, in text and in behaviour."""

import re
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from evolve.population.agents import load_agent
from evolve.population.folder import Folder, find_population
from evolve.population.repository import Files, Repository
from evolve.report.behaviour import Behaviour, behaviour
from evolve.report.changes import patch_between
from evolve.report.reading import read
from evolve.report.revision import Revision, revision_of, split_name


@dataclass(frozen=True)
class Difference:
    a: str
    b: str
    patch: str
    behaviour: Behaviour


def difference(a: str, b: str, split: str | None = None) -> Difference:
    with ExitStack() as stack:
        (old, before), (new, after) = _open(a, stack), _open(b, stack)
        if old:
            patch = patch_between(before, after)
        else:
            patch = patch_between(*_as_saved(Path(a).expanduser(), before, after))
        old, new = old or _same_files(before, new), new or _same_files(after, old)
        return Difference(a, b, patch, behaviour(old, new, split))


def _open(name: str, stack: ExitStack) -> tuple[Revision | None, Files]:
    path = Path(name).expanduser()
    if path.is_dir() and not Folder(path).journal.exists():
        return None, load_agent(name).files
    revision = revision_of(stack.enter_context(read(find_population(split_name(name)[0]))), name)
    return revision, revision.files()


def _as_saved(folder: Path, before: Files, after: Files) -> tuple[Files, Files]:
    """A scaffold is read without its CRLFs and byte-order marks, but a patch has to fit the folder."""
    saved = {path: (folder / path).read_bytes().decode() for path in before}
    changed = dict(after)
    for path in saved.keys() & after.keys():
        mark = "\ufeff" if saved[path].startswith("\ufeff") else ""
        text = re.sub(r"\r?\n", "\r\n", after[path]) if "\r\n" in saved[path] else after[path]
        changed[path] = saved[path] if before[path] == after[path] else mark + text
    return saved, changed


def _same_files(files: Files, other: Revision | None) -> Revision | None:
    """A folder has no runs, unless it is a copy of a mutant in the population that it is compared with."""
    if not other:
        return None
    # Only those that people copy: reading every mutant's files would be slow.
    reading, repository = other.reading, Repository(other.reading.folder.agent)
    likely = (reading.mutants[0], reading.mutants[reading.best], other.mutant)
    match = next((mutant for mutant in likely if mutant and repository.files(mutant.sha) == files), None)
    return Revision(reading, match.sha, match) if match else None
