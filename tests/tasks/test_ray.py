"""executor=ray on a real cluster of two nodes. This file runs itself again where there is only loopback."""

import asyncio
import os
import signal
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

from benchmarks.isolated import ISOLATED, is_isolated
from evolve import EvolveError, Outcome, optimize
from tests.command_support import NEEDS_SANDBOX, write
from tests.support import ROOT, rows

pytestmark = [pytest.mark.slow, NEEDS_SANDBOX]
INSIDE = "EVOLVE_TEST_RAY" in os.environ
ADDRESS = "127.0.0.1:6379"

if not INSIDE:

    def test_on_two_nodes():
        pytest.importorskip("ray")
        with tempfile.TemporaryDirectory() as folder:  # short, for the names of Ray's sockets
            env = {**os.environ, "EVOLVE_TEST_RAY": "1", "TMPDIR": folder, "HOME": folder}
            command = [*ISOLATED, "-m", "pytest", "-q", "-x", "--tb=short", "-m", "slow", __file__]
            finished = subprocess.run(command, cwd=ROOT, env=env, capture_output=True, text=True, timeout=600)
        assert finished.returncode == 0 and "3 passed" in finished.stdout, finished.stdout + finished.stderr


def start_node(*options, without=None):
    hide = ["bwrap", "--dev-bind", "/", "/", "--tmpfs", str(without)] if without else []
    command = [*hide, sys.executable, "-m", "ray.scripts.scripts", "start", "--block", *options]
    return subprocess.Popen([*command, "--object-store-memory=100000000"], cwd=ROOT)


def lose(node):
    for process in psutil.Process(node.pid).children(recursive=True):
        with suppress(psutil.Error):
            process.send_signal(signal.SIGKILL)


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    """The second node cannot see the driver's files, and alone has a GPU, if only in name."""
    import ray

    assert is_isolated()
    os.environ |= {"RAY_health_check_period_ms": "1000", "RAY_health_check_failure_threshold": "3"}
    start_node("--head", "--node-ip-address=127.0.0.1", "--num-cpus=1", "--include-dashboard=false")
    ray.init(ADDRESS)
    options = (f"--address={ADDRESS}", "--node-ip-address=127.0.0.2", "--num-cpus=2", "--num-gpus=1")
    second = start_node(*options, without=tmp_path_factory.getbasetemp())
    while len(ray.nodes()) < 2:
        assert second.poll() is None
        time.sleep(0.2)
    ray.shutdown()
    return second


if INSIDE:
    ON_RAY = ("executor=ray", f"executor.address={ADDRESS}", "concurrency=6")

    def test_a_command_runs_in_the_sandbox_of_a_node_with_a_gpu(cluster, evolve, tmp_path):
        script = 'echo "$PWD gpu=$CUDA_VISIBLE_DEVICES"; tr -dc 0-9. < knob.py'
        write(tmp_path / "repo", {"knob.py": "GAIN = 8.0\n", "eval.sh": script})
        own = ("agent=repo", "task.command=sh eval.sh", "task.editable=[knob.py]", "budget.evaluations=90")
        run = ("run", "task=command", *own, "models=simulated", *ON_RAY)
        assert "no node has 1 CPUs and 2 GPUs" in evolve(*run, "executor.gpus=2", status=1).err
        assert "Improved" in evolve(*run, "executor.gpus=0.5").out
        traces = rows("populations/command", "SELECT trace FROM evaluations")
        assert all("/checkout gpu=0" in trace for (trace,) in traces)

    def search(evaluate, population):
        return optimize(
            {"text": "a\n"},
            evaluate,
            train=range(10),
            validation=range(10, 30),
            propose=lambda files, outcomes: {"text": files["text"] + f"{time.time_ns()}\n"},
            population=population,
            overrides=[*ON_RAY, "budget.evaluations=80"],
        )

    def test_errors_cross_from_workers(cluster, tmp_path):
        async def raises(files, item):
            await asyncio.sleep(0)
            raise KeyError("on a worker")

        lock = threading.Lock()
        with pytest.raises(EvolveError, match="KeyError: 'on a worker'"):
            search(raises, tmp_path / "raises")
        with pytest.raises(EvolveError, match="must pickle"):
            search(lambda files, item: lock.locked(), tmp_path / "locked")

    def test_losing_a_node_loses_no_result_and_counts_none_twice(cluster, tmp_path):
        marks, driver_only = Path(tempfile.mkdtemp()), str(tmp_path)

        def evaluate(files, item):
            on_second = not Path(driver_only).exists()
            if on_second and len(files["text"]) > 2:
                (marks / "in flight").touch()
                time.sleep(600)
            time.sleep(0.05)
            return Outcome(len(files["text"]), "second" if on_second else "head")

        def lose_it_at_work():
            while not (marks / "in flight").exists():
                time.sleep(0.05)
            lose(cluster)

        threading.Thread(target=lose_it_at_work, daemon=True).start()
        result = search(evaluate, tmp_path / "lost")
        runs = rows(tmp_path / "lost", "SELECT key, status FROM evaluations")
        assert (marks / "in flight").exists() and result.merges
        assert {status for _, status in runs} == {"scored"}
        assert len(dict(runs)) == len(runs) == result.summary.evaluations["scored"] <= 80
