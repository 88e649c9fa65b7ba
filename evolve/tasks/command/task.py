"""A task whose score is the last line that a command prints."""

import json
import math
import re
from collections.abc import Awaitable, Callable, Set
from dataclasses import dataclass
from pathlib import PurePosixPath

from evolve.evaluation.task import Outcome, Trial
from evolve.models.secrets import HIDDEN
from evolve.population.patch import PatchError
from evolve.population.repository import Files
from evolve.prompts import shorten
from evolve.tasks.command.editable import Editable
from evolve.tasks.command.item_access import ItemAccess
from evolve.tasks.command.runner import Job, Run, Setup
from evolve.tasks.command.shadowing import Shadowing
from evolve.text import last_line

_MOST_SHOWN = 20_000  # characters of each part of a trace
_SECRET_VARIABLE = re.compile("KEY|TOKEN$|SECRET|PASSWORD", re.IGNORECASE)


@dataclass
class CommandTask:
    setup: Setup
    editable: Editable
    fixed: Set[str]  # the snapshot's other files
    run: Callable[[Job], Awaitable[Run]]
    goal: str
    item_access: ItemAccess
    shadowing: Shadowing

    def __post_init__(self) -> None:
        # As macOS compares names.
        self._files = {name.casefold() for name in self.fixed}
        self._folders = {str(folder) for name in self._files for folder in PurePosixPath(name).parents}

    async def check(self, files: Files) -> None:
        for name in files:
            path = PurePosixPath(name.casefold())
            taken = str(path) in self._folders or any(str(p) in self._files for p in (path, *path.parents))
            if taken or not self.editable(name):
                patterns = ", ".join(self.setup.settings.editable)
                raise PatchError(
                    f"{name} may not be written. Change the files shown, or add ones that match {patterns}."
                )
        self.shadowing.check(files)
        self.item_access.check(files)

    async def evaluate(self, files: Files, trial: Trial) -> Outcome:
        """An item is a text, or a number that is also the seed."""
        seed = trial.item if isinstance(trial.item, int) else trial.seed
        run = await self.run(Job(dict(files), str(trial.item), trial.split, seed))
        out, score, reported, failure = run.finished.out, None, "", self._failure(run)
        if not failure:
            try:
                out, score, reported = read_score(out)
            except ValueError as error:
                failure = str(error)
        parts = {
            "Item": str(trial.item),
            "Output": out,
            "Errors": run.finished.err,
            "Reported": reported,
            "Failed": failure,
        }
        trace = "\n".join(f"{name}: {self._shown(text)}" for name, text in parts.items() if text.strip())
        return Outcome(-score if score and self.setup.settings.lower_is_better else score, trace)

    def _failure(self, run: Run) -> str:
        if limit := run.finished.memory_passed:
            return f"the command was stopped at task.memory_gb, {limit / 1e9:.3g} GB of memory"
        if run.finished.status is None:
            return f"the command was stopped at task.timeout, {self.setup.settings.timeout:g} seconds"
        if run.tampered:
            return (
                f"the command changed {', '.join(run.tampered[:5])}, which is not editable "
                "(files that it is meant to write belong in task.exclude)"
            )
        if run.finished.status:  # the history quotes a trace's last line
            return f"status {run.finished.status} {last_line(run.finished.err)}"
        return ""

    def _shown(self, text: str) -> str:
        for name, value in self.setup.variables.items():
            if value and _SECRET_VARIABLE.search(name):
                text = text.replace(value, HIDDEN)
        return shorten(text.strip(), _MOST_SHOWN).encode(errors="replace").decode()


def read_score(output: str) -> tuple[str, float, str]:
    """The output before the last line, that line's score, and whatever else it reports."""
    before, last = output.rstrip().rpartition("\n")[0], last_line(output)
    try:
        fields = json.loads(last) if last.startswith("{") else {"score": last}
        score = float(fields.pop("score"))
    except (ValueError, KeyError, TypeError, OverflowError, RecursionError):
        raise ValueError(
            'the last line of output must be a number, or JSON like {"score": 0.5, "trace": "..."}'
        ) from None
    if not math.isfinite(score):
        raise ValueError(f"the score was {score}")
    if fields.keys() == {"trace"} and isinstance(fields["trace"], str):
        return before, score, f"{score}\n{fields['trace']}"
    return before, score, last
