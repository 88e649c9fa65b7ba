"""The limits here are small, and each candidate stops growing by itself."""

import sys

import psutil
import pytest

from tests.command_support import NEEDS_SANDBOX, opened

LIMIT = "task.memory_gb=0.05"
HOLD = f"{sys.executable} -Sc 'import time; held = b\"x\" * 30_000_000; time.sleep(3600)'"
BOTH = pytest.mark.parametrize("sandbox", [False, pytest.param(True, marks=NEEDS_SANDBOX)])


@BOTH
def test_processes_that_pass_the_limit_together_are_a_crash_and_the_next_run_works(tmp_path, sandbox):
    with opened(tmp_path / "repo", "sh candidate.sh", LIMIT, sandbox=sandbox) as task:
        outcome = task.run(f"echo 9; {HOLD} & {HOLD} & wait")
        assert outcome.score is None and "task.memory_gb, 0.05 GB" in outcome.trace
        assert task.run("echo 2").score == 2


@NEEDS_SANDBOX
@pytest.mark.parametrize("folder", ["/tmp", "/dev/shm"])
def test_files_that_the_sandbox_keeps_in_memory_count(tmp_path, folder):
    with opened(tmp_path / "repo", "sh candidate.sh", LIMIT, sandbox=True) as task:
        assert "task.memory_gb" in task.run(f"head -c 60000000 /dev/zero > {folder}/big; sleep 3600").trace


@BOTH
def test_reserved_and_shared_memory_is_not_held_against_a_run(tmp_path, sandbox):
    code = "import mmap, os, time; m = mmap.mmap(-1, 10**9); held = b'x' * 25_000_000; os.fork(); os.fork()"
    with opened(tmp_path / "repo", "sh candidate.sh", LIMIT, sandbox=sandbox) as task:
        assert task.run(f'{sys.executable} -Sc "{code}; time.sleep(1)"; echo 3').score == 3


def test_by_default_the_runs_at_once_fit_in_the_machine(tmp_path):
    with opened(tmp_path / "repo", "sh candidate.sh", "concurrency=8") as task:
        assert 0 < 8 * task.task.setup.limits().memory <= 0.8 * psutil.virtual_memory().total


@pytest.mark.skipif(not psutil.LINUX, reason="only Linux has the setting")
@BOTH
def test_the_kernel_would_end_the_command_before_the_search(tmp_path, sandbox):
    with opened(tmp_path / "repo", sandbox=sandbox) as task:
        assert task.run("cat /proc/self/oom_score_adj").score == 1000
