import asyncio
import shutil
import subprocess
import time
from contextlib import AsyncExitStack, contextmanager
from dataclasses import dataclass

import psutil
import pytest

from evolve.app.compose import compose
from evolve.app.run import problem_of
from evolve.app.session import open_session
from evolve.evaluation.task import Trial

_WORKS = shutil.which("bwrap") and not subprocess.call(
    ["bwrap", "--unshare-all", "--ro-bind", "/", "/", "true"]
)
NEEDS_SANDBOX = pytest.mark.skipif(not _WORKS, reason="needs bubblewrap, and user namespaces for it")


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return folder


def commit_all(folder):
    git = ["git", "-c", "user.name=test", "-c", "user.email=test@localhost", "-c", "commit.gpgSign=false"]
    for arguments in (["init"], ["add", "--all"], ["commit", "-m", "Start"]):
        subprocess.run([*git, *arguments], cwd=folder, check=True, capture_output=True)


def sleepers(seconds):
    return [each for each in psutil.process_iter(["cmdline"]) if each.info["cmdline"] == ["sleep", seconds]]


def wait_until(condition):
    """The deadline only keeps a failing test from hanging. It is below the default task.timeout."""
    deadline = time.monotonic() + 500
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def state_of(folder):
    return {path: path.lstat().st_ctime_ns for path in folder.rglob("*")}


@dataclass
class OpenTask:
    loop: asyncio.Runner
    task: object
    files: dict

    @property
    def goal(self):
        return self.task.goal

    def check(self, files):
        self.loop.run(self.task.check(files))

    def evaluate(self, files, item="item"):
        return self.loop.run(self.task.evaluate(files, Trial(0, "test", item, "train", 0)))

    def run(self, script, item="item"):
        return self.evaluate({"candidate.sh": script}, item)


@contextmanager
def opened(repo, command="sh candidate.sh", *overrides, sandbox=False):
    """The task as a run sets it up, for a test to hand it candidates. They are shell scripts by default."""
    write(repo, {"candidate.sh": "echo 1\n"})
    own = [f"agent={repo}", f"task.command={command}", "task.editable=[candidate.sh]"]
    places = [f"populations={repo.parent / 'populations'}", f"task.sandbox={sandbox}"]
    config = compose(["task=command", *own, *places, *overrides])
    problem, stack = problem_of(config), AsyncExitStack()

    async def enter():
        session = await stack.enter_async_context(open_session(config, "search", [], [], {}))
        return await stack.enter_async_context(problem.open_task(session))

    with asyncio.Runner() as loop:
        try:
            yield OpenTask(loop, loop.run(enter()), problem.agent.files)
        finally:
            loop.run(stack.aclose())
