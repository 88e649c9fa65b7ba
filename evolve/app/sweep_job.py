"""One job of a sweep, in whichever process or machine the launcher chose."""

import asyncio
import json
import os
import traceback
from dataclasses import dataclass
from pathlib import Path

from omegaconf import DictConfig

from evolve.app.compose import load, validate
from evolve.app.run import problem_of
from evolve.app.search import run_search
from evolve.errors import EvolveError, Interrupted
from evolve.models.secrets import redact
from evolve.population.folder import Folder
from evolve.report.progress import TerminalWatcher, Watcher
from evolve.report.summary import summarise
from evolve.report.sweep_jobs import Manifest
from evolve.report.sweep_text import tell

RECHECK_SHARE = 0.1  # of a job's budget, for the figure that ranks it


@dataclass
class Worker:
    """Launchers pickle this to disk, so the settings that may hold a credential travel in the environment."""

    sweep: Path
    config_dirs: list[Path]
    variable: str
    launch: str = ""
    alone: bool = True

    def __call__(self, ticket: DictConfig) -> str | None:
        """Returns what went wrong, if anything did."""
        try:
            return self._run(json.loads(bytes.fromhex(ticket.job)))
        except Interrupted as stop:  # Hydra would go on to the next job after any ordinary exception
            raise KeyboardInterrupt(stop.signal) from None
        except EvolveError as error:
            return redact(str(error))
        except Exception as error:
            tell(redact(traceback.format_exc()))
            return redact(f"{type(error).__name__}: {error}")

    def _run(self, overrides: list[str]) -> str | None:
        if self.variable not in os.environ:
            raise EvolveError("the launcher did not pass the environment on to its job: let it export all")
        if Manifest.read(self.sweep).launch != self.launch:
            raise EvolveError("a later launch has taken this sweep over")
        fixed = json.loads(os.environ[self.variable])
        config = validate(load([*fixed, *overrides], self.config_dirs), self.config_dirs)
        tell(f"Running {config.name}")
        watcher = TerminalWatcher() if self.alone else Watcher()
        asyncio.run(run_search(config, problem_of(config), watcher, RECHECK_SHARE))
        return summarise(Folder(config.folder)).trouble
