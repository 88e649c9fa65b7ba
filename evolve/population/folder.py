"""A population on disk: where its parts are, and how one is named."""

import difflib
from dataclasses import dataclass
from pathlib import Path

from evolve.errors import EvolveError


@dataclass(frozen=True)
class Folder:
    path: Path

    @property
    def agent(self) -> Path:
        return self.path / "agent"

    @property
    def journal(self) -> Path:
        return self.path / "journal.sqlite"

    @property
    def config(self) -> Path:
        return self.path / "config.yaml"


def find_population(name: str, populations: Path = Path("populations"), sought: str = "population") -> Folder:
    """By name, or by path."""
    for path in (populations / name, Path(name).expanduser()):
        if Folder(path).journal.is_file():
            return Folder(path)
    journals = [*populations.glob("*/journal.sqlite"), *populations.glob("*/*/journal.sqlite")]
    names = [str(journal.parent.relative_to(populations)) for journal in journals]
    near = difflib.get_close_matches(name, names, cutoff=0.4)
    raise EvolveError(
        f"there is no {sought} {name}" + (f"; did you mean {' or '.join(near)}?" if near else "")
    )
