"""`evolve eval`: runs several agents on the same documents, which none of them has seen."""

import asyncio
import json
import math
import random
from collections import deque
from collections.abc import AsyncIterator, Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path

from evolve.app.autodata import cot_agent, open_corpus, open_task, starting_agent
from evolve.app.compose import compose
from evolve.app.config import Config
from evolve.app.session import Session, open_session
from evolve.app.workspace import without_secrets
from evolve.documents import Document
from evolve.errors import BudgetExhausted, EvolveError
from evolve.journal import Evaluation, Item, Journal, digest
from evolve.population.agents import Agent, load_agent
from evolve.population.patch import PatchError
from evolve.report.scores import Run, Scores, score_agents
from evolve.report.terminal import dollars
from evolve.search.allowance import Allowance
from evolve.search.evaluator import Evaluator
from evolve.tasking import Jobs

_BUILT_IN = {"baseline": starting_agent, "cot": cot_agent}
_SECTIONS = ("domain", "reader", "task")
_MODEL_IDENTITY = {"model", "api_base", "temperature", "max_tokens", "extra_body"}
_UPDATES = 10  # lines of progress in a whole run

Row = list["asyncio.Future[Evaluation]"]  # every agent on one document


def evaluate(
    names: Sequence[str],
    overrides: Sequence[str],
    config_dirs: Sequence[Path],
    repeats: int,
    tell: Callable[[str], None],
) -> Scores:
    config = compose(overrides, config_dirs)
    if config.agent or config.task.kind != "autodata":
        raise EvolveError("evolve eval takes agents as arguments and documents=PATH: drop agent= and task=")
    agents = {
        name: _BUILT_IN[name](config) if name in _BUILT_IN else load_agent(name, config.populations)
        for name in names
    }
    corpus = open_corpus(config)
    documents = {document.fingerprint: document for document in corpus}
    if not any(each.startswith("name=") for each in overrides):
        config = config.model_copy(update={"name": _own_name(config, agents, documents)})
    seen = documents.keys() & {key for agent in agents.values() for key in agent.memory.seen}
    unseen = {key: documents[key] for key in sorted(documents.keys() - seen)}
    if not unseen:
        raise EvolveError(f"these agents have seen all {len(documents)} documents: give others in documents=")
    notes = [note for name, agent in agents.items() for note in _differences(name, agent, config)]
    notes += [f"Skipped {corpus.skipped.summary()}"] if corpus.skipped.total else []
    return asyncio.run(Contest(config, agents, unseen, repeats, tell).run(len(seen), notes))


@dataclass
class Contest:
    config: Config
    agents: Mapping[str, Agent]
    documents: Mapping[str, Document]
    repeats: int
    tell: Callable[[str], None]

    def __post_init__(self) -> None:
        # Agents with the same files share their runs.
        self._keys = {name: _files_digest(agent) for name, agent in self.agents.items()}
        self._scaffolds = {self._keys[name]: agent.files for name, agent in self.agents.items()}
        # Shuffled, since a cap may stop it part of the way through.
        self._order = random.Random(self.config.seed).sample(list(self.documents), len(self.documents))

    async def run(self, seen: int, notes: list[str]) -> Scores:
        config = self.config
        async with (
            open_session(config, "eval", config.domain.roles, _SECTIONS, {}) as session,
            open_task(session, next(iter(self.agents.values()))) as task,
            Jobs(session.budget.halt) as jobs,
        ):
            journal = session.journal
            for name, agent in self.agents.items():
                try:
                    await task.check(agent.files)
                except PatchError as error:
                    raise EvolveError(f"{name}: {error}") from None
            journal.note("agents", self._keys)
            allowance = Allowance(session.budget, journal)
            evaluator = Evaluator(
                task, self.documents, journal, allowance, jobs, config.concurrency, config.seed
            )
            rows = await self._play(session, evaluator, f"eval/{digest(task.goal)}")  # the brief may change
            await jobs.drain()
            if not rows:
                raise EvolveError("the budget is too small to run every agent on one document: raise it")
            wanted, usd = len(self._order) * self.repeats, session.budget.spent.usd
            return score_agents(rows, str(config.folder), wanted, seen, usd, journal.fact("simulated"), notes)

    async def _play(self, session: Session, evaluator: Evaluator, prefix: str) -> list[dict[str, Run]]:
        caps, order = self.config.caps, self._order
        planned = int(min(len(order) * self.repeats, (caps.evaluations or math.inf) / len(self._scaffolds)))
        budget = ", ".join(f"{name} {cap:g}" for name, cap in caps if cap)
        self.tell(f"{planned:,} runs of each agent, on {len(order[:planned]):,} documents. Budget: {budget}.")

        def submit(index: int) -> Row:
            repeat, item = index // len(order), order[index % len(order)]
            document, place = self.documents[item], f"{prefix}/{item}/{repeat}"
            session.journal.save(Item(id=item, split="eval", name=document.id, title=document.title))
            return [
                evaluator.submit(
                    Evaluation(key=f"{place}/{key}", purpose="eval", agent=key, item=item),
                    partial(self._scaffolds.__getitem__, key),
                    luck=place,
                )
                for key in self._scaffolds
            ]

        rows = []
        async for runs in _whole_rows(map(submit, range(planned)), evaluator):
            rows.append({name: runs[key] for name, key in self._keys.items()})
            if len(rows) % max(planned // _UPDATES, evaluator.concurrency) == 0:
                self.tell(f"{len(rows):,} of {planned:,} | {dollars(session.budget.spent.usd)}")
        return rows


async def _whole_rows(rows: Iterator[Row], evaluator: Evaluator) -> AsyncIterator[dict[str, Run]]:
    """In launch order, since quick failures finish first, until the budget runs out."""
    ahead = deque(islice(rows, 4 * evaluator.concurrency))
    try:
        while ahead:
            yield {run.agent: Run.of(run) for run in [await job for job in ahead[0]]}
            ahead.popleft()
            ahead.extend(islice(rows, 1))
    except BudgetExhausted:
        for row in ahead:
            for job in row:
                evaluator.withdraw(job)


def _files_digest(agent: Agent) -> str:
    return digest(json.dumps(dict(agent.files), sort_keys=True))


def _own_name(config: Config, agents: Mapping[str, Agent], documents: Iterable[str]) -> str:
    """The same for the same question, so that the command resumes, and new for any other."""
    models = config.models_for(config.domain.roles).values()
    question = [
        sorted(set(map(_files_digest, agents.values()))),
        sorted(documents),
        config.model_dump(mode="json", include={"seed", *_SECTIONS}),
        [model.model_dump(mode="json", include=_MODEL_IDENTITY) for model in models],
    ]
    return f"eval-{digest(json.dumps(without_secrets(question), sort_keys=True))[:8]}"


def _differences(name: str, agent: Agent, config: Config) -> Iterator[str]:
    for role, before in agent.memory.solvers.items():
        if (now := config.models_for([role])[role].model) != before:
            yield f"{name} evolved against {before} as the {role} solver, and is scored against {now}."
    if agent.population:
        with closing(Journal(agent.population.journal)) as journal:
            domain = journal.fact("settings", {}).get("domain", {}).get("name")
        if domain and domain != config.domain.name:
            yield f"{name} evolved in the domain {domain}, and is scored in {config.domain.name}."
