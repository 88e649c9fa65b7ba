"""How much memory a run may have, and how much it has.

It is measured: a limit on address space would stop CUDA and the JVM, which reserve far more than they use.
"""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

import psutil

_FOR_RUNS = 0.8  # of the machine's memory; the rest is for the search and the system


def memory_share(runs_at_once: float) -> int:
    """In bytes. It does not depend on what is free, so that every candidate gets the same."""
    return int(_FOR_RUNS * min([psutil.virtual_memory().total, *_cgroup_limits()]) / runs_at_once)


def uses_more(pid: int, limit: int, folders: Sequence[str]) -> bool:
    """Counts a process, its descendants, and the files in `folders` that its sandbox keeps in memory."""
    try:
        root = psutil.Process(pid)
        tree = [root, *root.children(recursive=True)]
    except psutil.Error:
        return False
    room = limit - sum(_stored(tree[-1].pid, folder) for folder in folders)
    # Forked workers share pages. Dividing those among them is slow, so it is done only when it matters.
    return all(sum(_held(each, exact=exact) for each in tree) > room for exact in (False, True))


def _held(process: psutil.Process, *, exact: bool) -> int:
    """Without mapped files, whose pages the system can drop."""
    with suppress(psutil.Error):
        memory = process.memory_full_info() if exact and psutil.LINUX else process.memory_info()
        return int(min(memory.rss - getattr(memory, "shared", 0), getattr(memory, "pss", memory.rss)))
    return 0


def _stored(pid: int, folder: str) -> int:
    with suppress(OSError):
        handle = os.open(f"/proc/{pid}/root{folder}", os.O_RDONLY | os.O_DIRECTORY)
        try:
            if os.fstat(handle).st_dev != Path(folder).stat().st_dev:  # until the sandbox is up, it is ours
                usage = os.fstatvfs(handle)
                return (usage.f_blocks - usage.f_bfree) * usage.f_frsize
        finally:
            os.close(handle)
    return 0


def _cgroup_limits() -> Iterator[int]:
    """A container or a batch job may have less than its machine."""
    with suppress(OSError):
        for line in Path("/proc/self/cgroup").read_text().splitlines():
            group = Path(line.split(":", 2)[2])
            for each in (group, *group.parents):
                for name in (f"{each}/memory.max", f"memory{each}/memory.limit_in_bytes"):
                    with suppress(OSError, ValueError):  # no such file, or "max"
                        yield int(Path(f"/sys/fs/cgroup/{name}").read_text())
