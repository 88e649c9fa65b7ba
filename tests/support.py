import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

import numpy as np

from evolve.journal import Journal
from evolve.journal.compression import decompress
from evolve.models.settings import ROLES

ROOT = Path(__file__).parents[1]
CORPUS = ROOT / "examples" / "sample_corpus"
SIMULATED = (f"documents={CORPUS}", "models=simulated")


def served(url, roles=ROLES):
    """Overrides that send these roles to a loopback server of simulated models."""
    keys = ("model=openai/simulated/{role}", f"api_base={url}", "price=[2,10,0.2]")
    return [*SIMULATED, *(f"models.{role}.{key.format(role=role)}" for role in roles for key in keys)]


def git(population, *arguments):
    command = ["git", "-C", Path(population) / "agent", *arguments]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout.strip()


def rows(population, query, *parameters):
    with closing(sqlite3.connect(Path(population) / "journal.sqlite")) as journal:
        found = journal.execute(query, parameters).fetchall()
    return [tuple(decompress(each) if isinstance(each, bytes) else each for each in row) for row in found]


def stored_bytes(path):
    """All that a file holds, with a journal's compressed texts spelled out."""
    if path.name != "journal.sqlite":
        return path.read_bytes()
    texts = rows(path.parent, "SELECT text FROM texts UNION ALL SELECT reply FROM calls")
    with Journal.snapshot(path) as journal:
        runs = [journal.evaluations[number] for (number,) in rows(path.parent, "SELECT id FROM evaluations")]
    return path.read_bytes() + repr([texts, runs]).encode()


def change(population, *statements):
    """Each is SQL, or SQL and its parameters."""
    with closing(sqlite3.connect(Path(population) / "journal.sqlite")) as journal, journal:
        for statement in statements:
            journal.execute(*statement if isinstance(statement, tuple) else (statement,))


def differences(rng, pairs, items, rate=0.5, gain=0.0, quirk=0.0):
    """Pass-or-fail pairs. `quirk` is how much the mutant's gain differs from item to item."""
    own = rng.normal(gain, quirk, items)
    at = np.arange(pairs) % items
    values = (rng.random(pairs) < rate + own[at]) * 1.0 - (rng.random(pairs) < rate)
    return list(zip(map(str, at), values, strict=True))
