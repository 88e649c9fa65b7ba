"""How evaluations that sleep scale on Ray: python -m benchmarks.ray_scaling"""

import asyncio
import itertools
import random
import sqlite3
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from functools import partial
from pathlib import Path

import evolve
from benchmarks.isolated import ISOLATED, is_isolated
from evolve.app.compose import compose
from evolve.tasks.cluster import connect
from evolve.tasks.function import outcome_on_worker

SLOTS, TARGET = (8, 64), 0.85
SLEEP = 1.0  # seconds
BASELINE = {"rules": "".join(f"{row}\n" for row in range(1000))}


def sleeper(seconds: float):
    def evaluate(files, item):
        start = time.time()
        time.sleep(seconds)
        score = files["rules"].count("good") / 20 + random.random()
        return evolve.Outcome(score, f"{start} {time.time()}")

    return evaluate


def propose(numbers, files, outcomes):
    """One edit in five helps."""
    number, lines = next(numbers), files["rules"].splitlines()
    lines[number * 7 % len(lines)] += f" {'idle' if number % 5 else 'good'}{number}"
    return {"rules": "\n".join(lines) + "\n"}


def queued(slots: int, evaluations: int) -> list[str]:
    """The executor alone: there is always another evaluation waiting. Returns the traces."""

    async def fill(run):
        return [(await run(BASELINE, 0)).trace for _ in range(evaluations // slots)]

    async def fill_all(run):
        return list(itertools.chain(*await asyncio.gather(*(fill(run) for _ in range(slots)))))

    with connect(compose(["executor=ray"]).executor) as cluster:
        return asyncio.run(
            fill_all(partial(cluster.remote(outcome_on_worker), cluster.share(sleeper(SLEEP))))
        )


def searched(slots: int, evaluations: int) -> list[str]:
    """A whole search, which at times has to wait for results before it can choose more work."""
    with tempfile.TemporaryDirectory() as population:
        evolve.optimize(
            BASELINE,
            sleeper(SLEEP),
            train=range(50),
            validation=range(50, 250),
            propose=partial(propose, itertools.count()),
            population=population,
            overrides=["executor=ray", f"concurrency={slots}", f"budget.evaluations={evaluations}"],
        )
        with closing(sqlite3.connect(Path(population, "journal.sqlite"))) as journal:
            return [trace for (trace,) in journal.execute("SELECT trace FROM evaluations")]


def start_workers(ray, folder: Path) -> None:
    """Here the workers share a few cores, so their start is kept out of the measurement."""

    @ray.remote
    def arrive(number):
        import evolve.tasks.function  # noqa: F401

        (folder / f"worker{number}").touch()
        while len(list(folder.glob("worker*"))) < max(SLOTS):
            time.sleep(1)

    ray.get([arrive.remote(number) for number in range(max(SLOTS))])


def main() -> None:
    import ray

    with tempfile.TemporaryDirectory() as folder:
        quiet = {"include_dashboard": False, "logging_level": "ERROR", "log_to_driver": False}
        ray.init("local", num_cpus=max(SLOTS), _temp_dir=folder, **quiet)
        start_workers(ray, Path(folder))
        print(f"| load | slots | evaluations of {SLEEP:g} s | of linear | target | driver's CPU for each |")
        print("| --- | --- | --- | --- | --- | --- |")
        for name, load, rounds in (("a full queue", queued, 8), ("a whole search", searched, 25)):
            for slots in reversed(SLOTS):
                cpu, traces = time.process_time(), load(slots, rounds * slots)
                each = 1000 * (time.process_time() - cpu) / len(traces)
                moments = [float(moment) for trace in traces for moment in trace.split()]
                share = len(traces) * SLEEP / slots / (max(moments) - min(moments))
                print(f"| {name} | {slots} | {len(traces)} | {share:.0%} | {TARGET:.0%} | {each:.1f} ms |")
        ray.shutdown()


if __name__ == "__main__":
    if is_isolated():
        main()
    else:
        sys.exit(subprocess.run([*ISOLATED, "-u", "-m", "benchmarks.ray_scaling"]).returncode)
