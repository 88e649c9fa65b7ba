"""`evolve init`: a copy of the baseline agent and a starter configuration, for editing."""

import json
from pathlib import Path

from evolve.app.autodata import starting_agent
from evolve.app.config import Config
from evolve.errors import EvolveError

_STARTER = Path(__file__).with_name("starter.yaml")


def init(folder: Path, config: Config, domain: str) -> None:
    files = {f"agent/{path}": text for path, text in starting_agent(config).files.items()}
    starter = _STARTER.read_text().replace("DOMAIN", domain)
    files["conf/experiment/mine.yaml"] = starter.replace(
        "AGENT", json.dumps(str(folder / "agent"), ensure_ascii=False)
    )
    if taken := [path for path in files if (folder / path).exists()]:
        raise EvolveError(f"{folder / taken[0]} exists already: choose another folder")
    for path, text in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text(text, encoding="utf-8")
