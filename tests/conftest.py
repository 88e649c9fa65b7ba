import os
import subprocess
import sys
from dataclasses import dataclass

import pytest

from evolve.cli import main

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


@dataclass
class Finished:
    status: int
    out: str
    err: str


@pytest.fixture
def evolve(tmp_path, monkeypatch, capsys):
    """The real command, in this process, in an empty folder."""
    monkeypatch.chdir(tmp_path)

    def call(*arguments, status=0):
        capsys.readouterr()
        finished = Finished(main([str(each) for each in arguments]), *capsys.readouterr())
        assert status is None or finished.status == status, finished.err
        return finished

    return call


@pytest.fixture
def spawn(tmp_path):
    """The real command, in a process group of its own."""
    started = []

    def start(*arguments, **options):
        command = [sys.executable, "-m", "evolve", *map(str, arguments)]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        started.append(subprocess.Popen(command, cwd=tmp_path, start_new_session=True, **pipes, **options))
        return started[-1]

    yield start
    for process in started:
        process.kill()
        process.communicate()
