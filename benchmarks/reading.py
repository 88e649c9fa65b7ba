"""How quickly the reading commands answer on a large population: python -m benchmarks.reading

The population is made up, and written through the product's own classes. Its trajectories and model
calls are copies of those of a short simulated run. It takes about 1 GB of temporary disk space.
"""

import argparse
import random
import resource
import sqlite3
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from evolve.journal import Edit, Item, Journal, Mutant
from evolve.population.agents import load_agent
from evolve.population.folder import Folder
from evolve.population.lineage import Population
from evolve.population.repository import Repository

CORPUS = Path(__file__).parents[1] / "examples" / "sample_corpus"
EDITS, EVALUATIONS, ITEMS, POOL = 1000, 50_000, 200, 8
PROMPT = "prompts/challenger.md"
REPEATS = 3


class Builder:
    """A pooled search sends ten edits to each gate. The published one sends one, so it has 1,000 mutants."""

    def __init__(self, seed: Folder, folder: Folder, method: str) -> None:
        folder.path.mkdir()
        self.journal, self.rng = Journal(folder.journal, writable=True), random.Random(0)
        self.seed, self.folder, self.copies = seed, folder, []
        self.per_gate = 10 if method == "pooled" else 1
        with closing(Journal(seed.journal)) as source:
            self.runs = [
                source.evaluations[run.id] for run in source.evaluations.runs() if run.status == "scored"
            ]
            settings = source.fact("settings")
        settings["search"]["method"] = method
        self.journal.note("settings", settings)
        self.journal.note("simulated", True)
        for split in ("train", "validation"):
            for number in range(ITEMS):
                self.journal.save(Item(id=f"{split}{number}", split=split, name=f"{split} paper {number}"))
        baseline = load_agent(f"{seed.path}@baseline").files
        self.population = Population(Repository(folder.agent, create=True), self.journal, baseline)

    def build(self) -> None:
        for gate in range(1, EDITS // self.per_gate + 1):
            with self.journal.transaction():
                self._gate(gate)
        self.population.publish(now=True)
        self.journal.close()
        with closing(sqlite3.connect(self.folder.journal)) as db, db:  # SQLite copies calls quickest
            db.executescript("PRAGMA synchronous = OFF; PRAGMA journal_mode = OFF")
            db.execute("ATTACH ? AS seed", (str(self.seed.journal),))
            db.executemany(
                """INSERT INTO main.calls SELECT NULL, ? || id, role, model, ?, status, max_tokens,
                    input_tokens, cached_tokens, output_tokens, usd, prompt, reply
                FROM seed.calls WHERE evaluation = ?""",
                self.copies,
            )
        Journal(self.folder.journal, writable=True).close()  # back to the write-ahead log

    def _gate(self, gate: int) -> None:
        population, parent, share = (
            self.population,
            self.population.best,
            EVALUATIONS * self.per_gate // EDITS,
        )
        trained = [
            self._run(f"train/{gate}/{index}", parent, self.rng.randrange(ITEMS), self._carried())
            for index in range(share * 3 // 5 if self.per_gate > 1 else share // 5)
        ]
        edits = [self._edit(parent, gate, trained[:4]) for _ in range(self.per_gate)]
        mutant = population.new_mutant(parent, population.edits_of(parent) | {edit.id for edit in edits})
        mutant.pairs = (share - len(trained)) // 2
        for index in range(mutant.pairs):
            for side in (mutant, parent):
                self._run(f"gate/{gate}/{side.id}/{index}", side, index % ITEMS, [])
        mutant.gain, mutant.error = self.rng.gauss(-0.03, 0.05), 0.05
        mutant.low, mutant.high = mutant.gain - 0.1, mutant.gain + 0.1
        mutant.status = "candidate" if mutant.gain > 0 else "rejected"
        mutant.reason = f"{mutant.gain:+.3g} over {mutant.pairs} validation pairs"
        mutant.spent_evaluations, mutant.spent_usd = gate * share, 0.2 * gate * share
        population.record(mutant)
        for edit in edits:
            population.close_edit(edit, "merged" if mutant.gain > 0 else "dropped", mutant.reason)
        if mutant.gain > 0:
            population.promote(mutant, mutant.reason)

    def _carried(self) -> list[int]:
        newest = list(self.population.edits)[-2 * POOL :] if self.per_gate > 1 else []
        return sorted(self.rng.sample(newest, min(POOL, len(newest))))

    def _edit(self, parent: Mutant, gate: int, evidence: list[int]) -> Edit:
        files, number = dict(self.population.files(parent)), len(self.population.edits) + 1
        lines = files[PROMPT].splitlines()
        at = self.rng.choice([at for at, line in enumerate(lines) if line.startswith("- ")])
        lines[at] = f"{lines[at][:150]} Check point {number} against the document before you answer."
        files[PROMPT] = "\n".join([*lines, ""])
        edit = Edit(
            id=number,
            iteration=gate,
            parent=parent.id,
            title=f"Check point {number} against the document",
            note="The weak solver answers from the context alone, as these runs show. " * 20,
            evidence=evidence,
            prompted_by=[],
        )
        if self.per_gate > 1:
            edit.effect, edit.error, edit.runs = self.rng.gauss(0, 0.03), 0.03, 200
        self.population.add_edit(edit, files)
        return edit

    def _run(self, key: str, agent: Mutant, item: int, edits: list[int]) -> int:
        like, split = self.rng.choice(self.runs), "train" if key.startswith("train") else "validation"
        run = replace(
            like, id=None, key=key, purpose=split, agent=agent.sha, item=f"{split}{item}", edits=edits
        )
        number = self.journal.save(run).id or 0
        self.copies.append((key, number, like.id))
        return number


def evolve(home: Path, *arguments: str) -> tuple[float, float]:
    """Seconds on the clock and of CPU, start-up included."""
    before, start = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
    subprocess.run([sys.executable, "-m", "evolve", *arguments], cwd=home, check=True, capture_output=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.perf_counter() - start, after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def row(home: Path, command: str, target: float) -> None:
    timings = [evolve(home, *command.split()) for _ in range(REPEATS)]
    clock, cpu = map(statistics.median, zip(*timings, strict=True))
    print(
        f"| `evolve {command}` | {clock:.2f} s ({cpu:.2f} s of CPU) | {target:g} s | {met(clock < target)} |"
    )


def met(passed: bool) -> str:
    return "yes" if passed else "no"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--search", choices=("pooled", "paper"), default="pooled")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="build here, or use what was built here")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        home = options.keep or Path(scratch)
        small, large = (Folder(home / "populations" / name) for name in ("small", "large"))
        if not large.path.exists():
            home.mkdir(exist_ok=True)
            evolve(
                home, "run", "name=small", f"documents={CORPUS}", "models=simulated", "budget.evaluations=150"
            )
            Builder(small, large, options.search).build()
        size = large.journal.stat().st_size / 1e9
        print(
            f"Simulated {options.search} search: {EDITS:,} edits, {EVALUATIONS:,} evaluations, {size:.1f} GB."
        )
        print(f"Median of {REPEATS}.\n\n| command | measured | target | met |\n| --- | --- | --- | --- |")
        for command in ("--help", "log small"):
            row(home, command, 0.5)
        for command in ("log large", "log large --json", "show large@best", "show large@edit/500"):
            row(home, command, 1)
        for command in ("show large --run 25000", "diff large@baseline large@best --words"):
            row(home, command, 1)
        row(home, "report large", 10)
        megabytes = (home / "large-report.html").stat().st_size / 1e6
        print(f"| the size of that report | {megabytes:.1f} MB | 20 MB | {met(megabytes < 20)} |")


if __name__ == "__main__":
    main()
