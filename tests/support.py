import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

from evolve.models.settings import ROLES

ROOT = Path(__file__).parents[1]
CORPUS = ROOT / "examples" / "sample_corpus"
SIMULATED = (f"documents={CORPUS}", "models=simulated")


def served(url, roles=ROLES):
    """Overrides that send these roles to a loopback server of simulated models."""
    keys = [
        (f"models.{role}.model=openai/simulated/{role}", f"models.{role}.api_base={url}") for role in roles
    ]
    return [*SIMULATED, *(key for pair in keys for key in pair)]


def git(population, *arguments):
    command = ["git", "-C", Path(population) / "agent", *arguments]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout.strip()


def rows(population, query, *parameters):
    with closing(sqlite3.connect(Path(population) / "journal.sqlite")) as journal:
        return journal.execute(query, parameters).fetchall()
