"""One job of a sweep, in whichever process or machine the launcher chose."""

import asyncio
import json
import os
import signal
import traceback
from dataclasses import dataclass
from pathlib import Path

from omegaconf import DictConfig

from evolve.app.compose import load, validate
from evolve.app.config import Config
from evolve.app.run import problem_of
from evolve.app.search import run_search
from evolve.errors import EvolveError, Interrupted
from evolve.models.secrets import redact
from evolve.report.progress import TerminalWatcher, Watcher
from evolve.report.terminal import tell

RECHECK_SHARE = 0.1  # of a job's budget, for the figure that ranks it
STOP = "stop"
_LOOK_EVERY = 4.0  # seconds


@dataclass
class Worker:
    """Launchers pickle this to disk, so the settings that may hold a credential travel in the environment."""

    sweep: Path
    config_dirs: list[Path]
    variable: str
    launch: str = ""
    alone: bool = True

    def __call__(self, job_config: DictConfig) -> str | None:
        """Returns what went wrong, if anything did."""
        try:
            self._run(json.loads(bytes.fromhex(job_config.job)))
        except Interrupted as stop:  # Hydra would go on to the next job after any ordinary exception
            raise KeyboardInterrupt(stop.signal) from None
        except EvolveError as error:
            return redact(str(error))
        except Exception as error:
            tell(redact(traceback.format_exc()))
            return redact(f"{type(error).__name__}: {error}")
        return None

    @property
    def control_file(self) -> Path:
        """Names the launch whose jobs may start, or says STOP. It reaches a cluster, as a signal cannot."""
        return self.sweep / "hydra" / "launch"

    def _run(self, overrides: list[str]) -> None:
        if self.variable not in os.environ:
            raise EvolveError("the launcher did not pass the environment on to its job: let it export all")
        if self.control_file.read_text() != self.launch:
            raise EvolveError("the command that queued this job has stopped, or given way to a later one")
        fixed = json.loads(os.environ[self.variable])
        config = validate(load([*fixed, *overrides], self.config_dirs), self.config_dirs)
        tell(f"Running {config.name}")
        asyncio.run(self._search(config))

    async def _search(self, config: Config) -> None:
        problem, watcher = problem_of(config), TerminalWatcher() if self.alone else Watcher()
        listener = asyncio.create_task(self._stop_when_told())
        try:
            await run_search(config, problem, watcher, RECHECK_SHARE)
        finally:
            listener.cancel()

    async def _stop_when_told(self) -> None:
        while True:
            await asyncio.sleep(_LOOK_EVERY)
            if self.control_file.read_text() == STOP:
                signal.raise_signal(signal.SIGTERM)
