"""What the benchmarks share: a corpus, a server, and a measured process."""

import json
import os
import random
import re
import subprocess
import sys
import time
import urllib.request
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from evolve.models.settings import ROLES

ROOT = Path(__file__).parents[2]
CONCURRENCY = 256
# No tool fetches prices or anything else while it is timed.
ENVIRONMENT = os.environ | {"LITELLM_LOCAL_MODEL_COST_MAP": "True", "PYTHONPATH": str(ROOT)}


@dataclass
class Used:
    seconds: float
    cpu: float  # with that of the workers that it started
    megabytes: float  # of the largest process, at its peak


@cache
def _words():
    return re.findall(
        r"[a-z]+", " ".join(path.read_text() for path in sorted(ROOT.glob("examples/sample_corpus/*")))
    )


def text(number, words):
    return f"Document {number}\n\n" + " ".join(random.Random(number).choices(_words(), k=words)) + "."


def write_corpus(folder, documents):
    """Of about 12,000 characters each, the most that autosynth reads by default."""
    folder.mkdir()
    for number in range(documents):
        (folder / f"{number:06}.txt").write_text(text(number, 2400)[:12_000].strip())
    return folder


@contextmanager
def server(median, keep_bodies=False):
    command = [sys.executable, "-m", "benchmarks.generation.server", json.dumps([median, keep_bodies])]
    with subprocess.Popen(command, cwd=ROOT, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process.stdout.readline().strip()
        finally:
            process.kill()


def record(url):
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(f"{url}/record") as reply:
        return json.load(reply)


def generate_command(url, corpus, *overrides):
    models = [f"models.{role}.model=openai/simulated/{role}" for role in ROLES]
    return [
        *(sys.executable, "-m", "evolve", "generate", f"documents={corpus}", "name=data"),
        *("models=simulated", *models, f"models.default.api_base={url}", "models.default.price=[2,10]"),
        *(f"concurrency={CONCURRENCY}", "budget.evaluations=1000000", "generate.sample=0", *overrides),
    ]


def measure(command, folder):
    folder.mkdir(exist_ok=True)
    started, log = time.monotonic(), folder / "output.txt"
    with log.open("w") as output:
        process = subprocess.Popen(command, cwd=folder, env=ENVIRONMENT, stdout=output, stderr=output)
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        sys.exit(f"{command[:4]} failed:\n{log.read_text()[-2000:]}")
    return Used(time.monotonic() - started, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)


def print_table(header, *rows):
    print("Simulated models.\n")
    for row in (header, ["---"] * len(header), *rows):
        print(f"| {' | '.join(map(str, row))} |")
