"""What a Ray worker does with a job. It needs no disk in common with the driver."""

from io import BytesIO

from evolve.tasks.command.runner import Job, Run, Runner, Setup

_runners: dict[str, Runner] = {}


def run_on_worker(search: str, setup: Setup, snapshot: memoryview, job: Job) -> Run:
    """A worker process unpacks the snapshot once, and keeps its checkouts from one job to the next."""
    if search not in _runners:
        while _runners:
            _runners.popitem()[1].close()
        _runners[search] = Runner(setup, BytesIO(snapshot))
    return _runners[search].run(job)
