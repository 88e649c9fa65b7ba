"""Watches the memory, open files and child processes of one long `evolve run` on the simulated models.

python -m benchmarks.soak [--evaluations 50000]
"""

import sqlite3
import subprocess
import sys
import tempfile
import time
from argparse import ArgumentParser
from contextlib import suppress
from pathlib import Path

import psutil

from tests.support import SIMULATED, rows

# Short episodes, and the search that keeps going however little there is left to find.
SETTINGS = ("domain=verifiable", "domain.rounds=1", "search=paper", "search.minibatch=12")


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--evaluations", type=int, default=50_000)
    total = parser.parse_args().evaluations
    print("| evaluations | most memory, MB | open files | child processes |\n| --- | --- | --- | --- |")
    with tempfile.TemporaryDirectory() as scratch:
        command = [sys.executable, "-m", "evolve", "run", *SIMULATED, *SETTINGS, "name=soak"]
        budget = [f"budget.evaluations={total * 11 // 10}", f"populations={scratch}"]
        process = psutil.Popen([*command, *budget], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        for mark in range(total // 5, total + 1, total // 5):
            done, most = 0, 0
            while done < mark:
                assert process.poll() is None, f"the run ended after {done} evaluations"
                most = max(most, process.memory_info().rss)
                time.sleep(0.5)
                with suppress(sqlite3.OperationalError):
                    done = rows(Path(scratch, "soak"), "SELECT max(id) FROM evaluations")[0][0] or 0
            print(
                f"| {mark:,} | {most / 1e6:.0f} | {process.num_fds()} | {len(process.children())} |",
                flush=True,
            )
        assert process.wait() == 0


if __name__ == "__main__":
    main()
