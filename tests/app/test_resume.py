"""Stopping the real process, and continuing."""

import os
import resource
import signal
import sqlite3
import time
from contextlib import suppress

import pytest

from tests.support import SIMULATED, git, rows

RUN = ("run", *SIMULATED, "budget.evaluations=250", "concurrency=8")


def wait_for_calls(population, count, process):
    while process.poll() is None:
        with suppress(sqlite3.OperationalError):
            if rows(population, "SELECT count(*) FROM calls")[0][0] >= count:
                return
        time.sleep(0.01)
    raise AssertionError(process.communicate()[1])


def assert_whole(population, stops):
    assert git(population, "fsck", "--strict", "--no-dangling") == git(population, "status", "--short") == ""
    refs = rows(population, "SELECT target || ' ' || name FROM refs WHERE target IS NOT NULL")
    assert sorted(git(population, "show-ref").splitlines()) == sorted(ref for (ref,) in refs)
    assert not rows(
        population, "SELECT key FROM calls WHERE reply IS NOT NULL GROUP BY key HAVING count(*) > 1"
    )
    assert rows(population, "SELECT count(*) FROM calls WHERE status = 'lost'")[0][0] <= 8 * stops
    assert not rows(population, "SELECT 1 FROM evaluations WHERE status IN ('started', 'unresolved')")
    [(used,)] = rows(population, "SELECT (SELECT count(*) FROM evaluations) + (SELECT count(*) FROM edits)")
    assert 150 < used <= 250


def test_a_run_survives_each_way_of_being_stopped(spawn, evolve, tmp_path):
    population = tmp_path / "populations/cs"
    stops = [(signal.SIGKILL, -9), (signal.SIGINT, 130), (signal.SIGTERM, 143), (signal.SIGKILL, -9)]
    for number, (stop, status) in enumerate(stops, 1):
        process = spawn(*RUN)
        wait_for_calls(population, 350 * number, process)
        os.killpg(process.pid, stop)  # as a terminal does, to the sandbox's workers too
        assert "Traceback" not in process.communicate()[1] and process.returncode == status
    assert "Continuing after" in evolve(*RUN).err
    assert_whole(population, len(stops))


def test_a_full_disk_stops_the_run_with_one_line_and_it_continues(spawn, evolve, tmp_path):
    process = spawn(*RUN, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (3_000_000,) * 2))
    error = process.communicate()[1]
    assert process.returncode == 1 and "Finished work is kept" in error and "Traceback" not in error
    evolve(*RUN)
    assert_whole(tmp_path / "populations/cs", 1)


@pytest.mark.parametrize("reader", ["log", "show"])
def test_a_second_process_is_refused_and_a_reader_is_not(spawn, evolve, tmp_path, reader):
    long = (*RUN, "budget.evaluations=100000")
    wait_for_calls(tmp_path / "populations/cs", 200, spawn(*long))
    assert "another process" in evolve(*long, status=1).err
    assert "baseline" in evolve(reader, "cs").out.lower()
