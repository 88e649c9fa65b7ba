"""Each guard is tried on files and a server made here, and beside a run that is allowed the same thing."""

import os
import socket
import sys
import time
from pathlib import Path

import pytest

from tests.command_support import NEEDS_SANDBOX, commit_all, opened, sleepers, wait_until, write

pytestmark = NEEDS_SANDBOX
COMMAND = "sh candidate.sh"


def can(task, script):
    return task.run(f"if ({script}) >/dev/null; then echo 1; else echo 0; fi").score == 1


@pytest.mark.parametrize("allowed", [False, True])
def test_network_files_and_variables_are_closed_until_opened(tmp_path, monkeypatch, allowed):
    home = write(tmp_path / "home", {"notes/private": "text", "cache/kept": ""})
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}:/usr/bin:/bin")
    monkeypatch.setenv("MY_API_KEY", "made-up-for-this-test")
    openings = ["task.network=true", f"task.read=[{home}/notes]", f"task.write=[{home}/cache]"]
    openings = [*openings, "task.env=[MY_API_KEY]"] * allowed
    with (
        socket.create_server(("127.0.0.1", 0)) as server,
        opened(tmp_path / "repo", COMMAND, *openings, sandbox=True) as task,
    ):
        assert can(task, "python -c 'import socket, yaml' && touch here /tmp/scratch")
        assert (
            can(task, f'python -c "import socket; socket.create_connection({server.getsockname()})"')
            == allowed
        )
        assert can(task, f"cat {home}/notes/private") == allowed
        assert can(task, "printenv MY_API_KEY") == allowed
        assert "made-up" not in task.run("env; echo 1").trace
        task.run(f"touch {home}/cache/new {home}/notes/new {tmp_path}/repo/new")
        assert not can(task, "cat /tmp/scratch")
    assert list(tmp_path.rglob("new")) == [home / "cache/new"] * allowed


def test_held_out_items_stay_hidden_inside_a_folder_that_is_shown(tmp_path):
    items = "\n".join(f"held-out-{number}" for number in range(20))
    repo = write(tmp_path / "repo", {"data/items.txt": items, "data/table": "shown"})
    commit_all(repo)
    places = (
        f"task.items={repo}/data/items.txt",
        f"task.read=[{repo}/data]",
        f"populations={repo}/data/runs",
    )
    with opened(repo, COMMAND, *places, sandbox=True) as task:
        assert can(task, "grep shown data/table")
        assert not can(task, f"grep -Rs 'held-out-[0-9]' . {tmp_path} | grep .")
        assert not can(task, f"ls .git || ls {repo}/.git || ls data/runs/command/journal.sqlite")
        assert not can(task, "touch data/table")
    assert (repo / "data/runs/command/journal.sqlite").exists()


def test_a_repository_stays_hidden_when_the_folder_around_it_is_shown(tmp_path):
    repo = write(tmp_path / "projects/repo", {".env": "A=1", "../beside": ""})
    with opened(repo, COMMAND, f"task.read=[{repo.parent}]", sandbox=True) as task:
        assert can(task, f"cat {repo.parent}/beside")
        assert not can(task, f"cat {repo}/.env || cat .env")


@pytest.mark.parametrize("stop", ["kill", pytest.param("terminate", marks=pytest.mark.slow)])
def test_commands_end_with_the_run(tmp_path, spawn, stop):
    seconds = f"3600.{time.time_ns()}"
    write(tmp_path / "repo", {"a.py": ""})
    own = ("agent=repo", f"task.command=sleep {seconds}", "task.editable=[a.py]")
    process = spawn(
        "run", "task=command", *own, "models=simulated", env={**os.environ, "TMPDIR": str(tmp_path)}
    )
    wait_until(lambda: sleepers(seconds) or process.poll() is not None)
    assert sleepers(seconds)
    getattr(process, stop)()
    wait_until(lambda: process.poll() is not None and not sleepers(seconds))
