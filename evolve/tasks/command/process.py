"""Runs a program within limits, keeps a bounded part of its output, and leaves nothing of it running."""

import os
import selectors
import signal
import subprocess
import threading
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

from evolve.tasks.command.memory import uses_more

_HEAD, _TAIL = 20_000, 1_000_000  # bytes kept of each stream
_POLL, _MEASURE_EVERY = 0.05, 0.2  # seconds


@dataclass(frozen=True)
class Limits:
    seconds: float
    memory: int  # bytes
    memory_folders: Sequence[str] = ()  # whose files count as memory


@dataclass(frozen=True)
class Finished:
    status: int | None  # None if it was cut short
    out: str
    err: str
    memory_passed: int | None = None  # the limit in bytes, if that cut it short


class _Capture:
    def __init__(self) -> None:
        self._kept, self._dropped = bytearray(), 0

    def add(self, data: bytes) -> None:
        self._kept += data
        if (extra := len(self._kept) - _HEAD - _TAIL) > 0:
            del self._kept[_HEAD : _HEAD + extra]
            self._dropped += extra

    def __str__(self) -> str:
        gap = f"\n[... {self._dropped:,} bytes left out ...]\n".encode() if self._dropped else b""
        return (self._kept[:_HEAD] + gap + self._kept[_HEAD:]).decode(errors="replace")


def run_process(
    arguments: Sequence[str], folder: Path, env: Mapping[str, str], limits: Limits, stop: threading.Event
) -> Finished:
    deadline, out, err = time.monotonic() + limits.seconds, _Capture(), _Capture()
    measured, passed = time.monotonic(), None
    with (
        subprocess.Popen(
            arguments,
            cwd=folder,
            env=env,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            start_new_session=True,
        ) as process,
        selectors.DefaultSelector() as pipes,
    ):
        assert process.stdout and process.stderr
        pipes.register(process.stdout, selectors.EVENT_READ, out)
        pipes.register(process.stderr, selectors.EVENT_READ, err)
        try:
            while (status := process.poll()) is None and time.monotonic() < deadline and not stop.is_set():
                if time.monotonic() - measured > _MEASURE_EVERY:
                    if uses_more(process.pid, limits.memory, limits.memory_folders):
                        passed = limits.memory
                        break
                    measured = time.monotonic()
                if pipes.get_map():
                    _read(pipes, _POLL)
                else:
                    with suppress(subprocess.TimeoutExpired):
                        process.wait(_POLL)
        finally:
            _end_tree(process)
        _read(pipes, 0)
    return Finished(status, str(out), str(err), passed)


def _read(pipes: selectors.BaseSelector, timeout: float) -> None:
    for pipe, _ in pipes.select(timeout):
        if data := os.read(pipe.fd, 2**20):  # no pipe holds more
            pipe.data.add(data)
        else:
            pipes.unregister(pipe.fd)


def _end_tree(process: "subprocess.Popen[bytes]") -> None:
    """Its group, and the descendants that have left the group."""
    descendants = psutil.Process(process.pid).children(recursive=True) if process.returncode is None else []
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(process.pid, signal.SIGKILL)
    for descendant in descendants:
        with suppress(psutil.Error):
            descendant.kill()
