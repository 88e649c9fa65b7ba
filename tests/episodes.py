"""Plays scaffolds in the real sandbox, before the real referee, with simulated or scripted models."""

import asyncio
import json
import tempfile
import textwrap
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from evolve.app.autodata import open_corpus, open_task, starting_agent
from evolve.app.compose import compose
from evolve.app.session import open_session
from evolve.evaluation.task import Trial
from evolve.models.simulated import inner, models
from tests.support import SIMULATED, rows

DRAFT = """
async def draft(document, task, weak=44, strong=80):
    "An honest draft, on which the simulated solvers reach these levels."
    made = await ask("challenger", "Write.", reading=document["text"], schema=task["schema"])
    made["question"] = made["question"].partition("?")[0] + f"? (simulated levels {weak}/{strong})"
    return made
"""


def scaffold(body):
    code = textwrap.indent(textwrap.dedent(body).strip(), "    ")
    return {"agent.py": f"import asyncio\n{DRAFT}\nasync def run(document, files, task):\n{code}\n"}


def cast(monkeypatch, role, play):
    """Have a function of `Asked` play a simulated role."""
    monkeypatch.setitem(models._ROLES, role, (play, 0))


def blind_verifier(asked):
    checks = json.loads(inner.verifier(asked))
    return json.dumps({**dict.fromkeys(checks, True), "problems": ""})


def in_session(folder, overrides, work, documents=1):
    """Calls `work(task, agent, trials)`, and returns its result and the folder of the journal."""
    config = compose([*SIMULATED, f"populations={tempfile.mkdtemp(dir=folder)}", *overrides])
    agent = starting_agent(config)
    chosen = enumerate(islice(open_corpus(config), documents))
    trials = [Trial(number, f"episode/{number}", document, "train", number) for number, document in chosen]

    async def main():
        async with (
            open_session(config, "search", config.domain.roles, [], {}) as session,
            open_task(session, agent) as task,
        ):
            return await work(task, agent, trials)

    return asyncio.run(main()), config.folder


@dataclass
class Played:
    outcomes: list
    documents: list
    folder: Path

    @property
    def score(self):
        return sum(outcome.score for outcome in self.outcomes)

    @property
    def rounds(self):
        return [each for outcome in self.outcomes for each in outcome.details["rounds"]]

    @property
    def verdicts(self):
        return [each["verdict"] for each in self.rounds]

    def sent(self, role):
        """All that each call to a role was sent, from the journal."""
        texts = dict(rows(self.folder, "SELECT digest, text FROM texts"))
        calls = rows(self.folder, "SELECT prompt FROM calls WHERE role = ? AND key NOT LIKE 'check/%'", role)
        return ["\n".join(texts[key] for _, key in json.loads(prompt)) for (prompt,) in calls]


def play(folder, *overrides, files=None, documents=1):
    async def work(task, agent, trials):
        outcomes = [await task.evaluate(files or agent.files, trial) for trial in trials]
        return outcomes, [trial.item for trial in trials]

    (outcomes, read), journal = in_session(folder, overrides, work, documents)
    return Played(outcomes, read, journal)
