"""Writes a scaffold out to a folder."""

import json
from dataclasses import asdict
from pathlib import Path

from evolve.errors import EvolveError
from evolve.population.agents import MEMORY_FILE, Agent
from evolve.population.patch import PatchError, check_path


def write_scaffold(agent: Agent, folder: Path) -> None:
    """With its memory, so that a later run still knows which documents shaped it."""
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise EvolveError(f"{folder} is in use, and nothing is overwritten: name a new or empty folder")
    try:
        for path in agent.files:  # a commit made by hand can hold any path
            check_path(path)
    except PatchError as error:
        raise EvolveError(f"cannot write this scaffold out: {error}") from None
    for path, text in {**agent.files, MEMORY_FILE: json.dumps(asdict(agent.memory))}.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        with (folder / path).open("xb") as file:
            file.write(text.encode())
