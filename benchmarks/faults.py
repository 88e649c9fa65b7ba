"""Stops `evolve run` and `evolve generate` at random moments, and checks what each restart finds.

python -m benchmarks.faults [--kills 100]

The models are simulated, behind a loopback server that counts what it answers.
"""

import asyncio
import multiprocessing
import os
import random
import signal
import tempfile
import time
from argparse import ArgumentParser
from collections import Counter
from pathlib import Path
from typing import Any

from evolve.cli import main as evolve
from evolve.models.simulated.server import serving
from tests.support import git, rows, served

CONCURRENCY = 4
COMMANDS = {
    "run": ["budget.evaluations=120"],
    "generate": ["budget.usd=1000", "domain.rounds=3", "generate.sample=4"],
}
# Each start is forked from a process that has done the imports, so that stops land in the work itself.
FORKS = multiprocessing.get_context("forkserver")
FORKS.set_forkserver_preload(
    ["evolve.app.run", "evolve.app.generate", "evolve.models.remote", "openai.resources"]
)


def command(arguments: list[str], log: Path) -> None:
    os.setsid()
    with log.open("a") as output:
        for stream in (1, 2):
            os.dup2(output.fileno(), stream)
    raise SystemExit(evolve(arguments))


def run_until(arguments: list[str], log: Path, stop: signal.Signals | None, seconds: float | None) -> bool:
    """True if the command finished before it could be stopped."""
    process = FORKS.Process(target=command, args=(arguments, log))
    process.start()
    process.join(seconds)
    if stop and process.pid and process.is_alive():
        os.killpg(process.pid, stop)
        process.join()
        time.sleep(0.05)  # for a git child, which is left to finish
        return False
    assert process.exitcode == 0, log.read_text()[-2000:]
    return True


def check(name: str, population: Path, answered: int, stops: int) -> int:
    """Returns how many calls were paid for and not kept."""
    assert git(population, "fsck", "--strict", "--no-dangling") == git(population, "status", "--short") == ""
    refs = rows(population, "SELECT target || ' ' || name FROM refs WHERE target IS NOT NULL")
    assert sorted(git(population, "show-ref").splitlines()) == sorted(ref for (ref,) in refs)
    assert not rows(
        population, "SELECT 1 FROM calls WHERE reply IS NOT NULL GROUP BY key HAVING count(*) > 1"
    )
    assert not rows(population, "SELECT 1 FROM evaluations WHERE status = 'unresolved'")
    verdicts = dict(rows(population, "SELECT id, pairs FROM mutants"))
    for (key,) in rows(population, "SELECT key FROM evaluations WHERE status = 'started'"):
        # Only a pair that a gate ran ahead, and then did not need, may stay unfinished.
        kind, mutant, *_, index = key.split("/")
        assert kind == "gate" and int(index) >= verdicts[int(mutant)], key
    if name == "generate":
        episodes = "SELECT count(*), count(DISTINCT item) FROM evaluations WHERE purpose = 'generate'"
        assert rows(population, episodes) == [(24, 24)]
    [(kept, in_flight)] = rows(population, "SELECT count(reply), total(status = 'lost') FROM calls")
    assert 0 <= answered - kept <= in_flight <= CONCURRENCY * stops
    return int(answered - kept)


def trial(name: str, stops: list[signal.Signals], scratch: Path) -> list[object]:
    rng, counts = random.Random(0), Counter[str]()

    async def count(request: Any, body: Any) -> None:
        counts["answered"] += 1
        await asyncio.sleep(0.005)

    with serving(count) as url:
        left = list(stops)
        while left:
            counts["answered"], before, finished = 0, len(left), False
            folder = scratch / f"{name}-{counts['populations']}"
            place = [f"populations={scratch}", f"name={folder.name}", f"concurrency={CONCURRENCY}"]
            arguments, log = [name, *served(url), *COMMANDS[name], *place], folder.with_suffix(".log")
            while not finished:
                finished = run_until(
                    arguments, log, *((left[-1], rng.uniform(0.1, 1.5)) if left else (None, None))
                )
                left = left if finished else left[:-1]
            counts["paid again"] += check(name, folder, counts["answered"], before - len(left))
            counts["calls"] += counts["answered"]
            counts["populations"] += 1
    kinds = ", ".join(f"{number} {stop.name}" for stop, number in Counter(stops).items())
    return [name, kinds, counts["populations"], counts["calls"], counts["paid again"]]


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=100)
    kills = parser.parse_args().kills
    stops = [signal.SIGKILL] * kills + [signal.SIGINT, signal.SIGTERM] * (kills // 5)
    random.Random(0).shuffle(stops)
    print("| command | stops | populations, all whole | calls | in flight, and paid again |")
    print("| --- " * 5 + "|")
    with tempfile.TemporaryDirectory() as scratch:
        for name in COMMANDS:
            print("|", " | ".join(map(str, trial(name, stops, Path(scratch)))), "|", flush=True)


if __name__ == "__main__":
    main()
