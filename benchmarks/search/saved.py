"""Each method's runs are kept on disk, so that one method can be run again without the others."""

import json
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Any
from zlib import crc32

import numpy as np

from benchmarks.search.methods import Evolve
from benchmarks.search.problem import Method, Problems
from benchmarks.search.runs import Plan, Runs


@dataclass(frozen=True)
class SavedRuns:
    """The runs of one experiment: a file for each method and its settings.

    A file does not know which code wrote it. After changing a method or a problem, run it again.
    """

    folder: Path
    plan: Plan
    problems: Problems
    budgets: Sequence[int]

    def collect(self, methods: Mapping[str, Method], to_run: Collection[str]) -> dict[str, Runs]:
        """New runs of the methods named, and saved runs of those others that have them all."""
        found = {name: (self.run if name in to_run else self.load)(each) for name, each in methods.items()}
        if not any(found.values()):
            raise SystemExit(f"{self.folder} holds no such runs: name some methods with --methods")
        return {name: runs for name, runs in found.items() if runs}

    def run(self, method: Method) -> Runs:
        runs = self.plan.measure(method, self.problems, self.budgets)
        gains = self._read(method)["gains"] | dict(zip(self._keys(), runs.gains.flat, strict=True))
        record = {"method": self._describe(method), "seconds": runs.seconds, "gains": gains}
        self.folder.mkdir(parents=True, exist_ok=True)
        self._path(method).write_text(json.dumps(record), encoding="utf-8")
        return runs

    def load(self, method: Method) -> Runs | None:
        record, keys = self._read(method), self._keys()
        if any(key not in record["gains"] for key in keys):
            return None
        shape = len(self.problems), len(self.plan.seeds), len(self.budgets)
        return Runs(np.reshape([record["gains"][key] for key in keys], shape), record["seconds"])

    def record(self, runs: Mapping[str, Runs]) -> dict[str, object]:
        """Every run's figure, ready for JSON."""
        gains = {
            name: dict(zip(self.problems, each.gains.round(3).tolist(), strict=True))
            for name, each in runs.items()
        }
        return {"budgets": list(self.budgets), "gain_by_seed_and_budget": gains}

    def _keys(self) -> list[str]:
        return ["/".join(map(str, run)) for run in product(self.problems, self.plan.seeds, self.budgets)]

    def _describe(self, method: Method) -> str:
        overrides = self.plan.overrides if isinstance(method, Evolve) else []  # they do not reach a peer
        return " ".join([repr(method), *overrides])

    def _path(self, method: Method) -> Path:
        return self.folder / f"{type(method).__name__}-{crc32(self._describe(method).encode()):08x}.json"

    def _read(self, method: Method) -> Any:
        path = self._path(method)
        return json.loads(path.read_text(encoding="utf-8")) if path.exists() else {"gains": {}}
