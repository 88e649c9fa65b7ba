"""`evolve eval`: runs several agents on the same documents, which none of them has seen."""

import asyncio
import json
import math
import random
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from evolve.app.autodata import cot_agent, open_corpus, open_task, require_same_text, starting_agent
from evolve.app.compose import agents_domain, compose, load
from evolve.app.config import Config
from evolve.app.session import Session, open_session
from evolve.app.workspace import without_secrets
from evolve.documents import Document, Groups, Spool
from evolve.errors import EvolveError
from evolve.evaluation.allowance import Allowance
from evolve.evaluation.comparison import Arm, Comparison
from evolve.evaluation.evaluator import Evaluator
from evolve.evaluation.scores import Scores, score_agents
from evolve.journal import Item, digest
from evolve.population.agents import Agent, load_agent
from evolve.population.patch import PatchError
from evolve.report.terminal import dollars
from evolve.tasking import Jobs

_BUILT_IN = {"baseline": starting_agent, "cot": cot_agent}
_SECTIONS = ("domain", "reader", "task")
_MODEL_IDENTITY = {"model", "api_base", "temperature", "reasoning_effort", "max_tokens", "extra_body"}
_UPDATES = 10  # lines of progress in a whole run
_AHEAD = 4  # rows queued for each slot, so that none waits for a slow run


def evaluate(
    names: Sequence[str],
    overrides: Sequence[str],
    config_dirs: Sequence[Path],
    repeats: int,
    tell: Callable[[str], None],
) -> Scores:
    stored = [name for name in names if name not in _BUILT_IN]
    domain = agents_domain(stored, load(overrides, config_dirs), overrides, config_dirs)
    config = compose([*domain, *overrides], config_dirs)
    if config.agent or config.task.kind != "autodata":
        raise EvolveError("evolve eval takes agents as arguments and documents=PATH: drop agent= and task=")
    agents = {
        name: _BUILT_IN[name](config) if name in _BUILT_IN else load_agent(name, config.populations)
        for name in names
    }
    corpus = open_corpus(config)
    documents = Spool(corpus)
    if not any(each.startswith("name=") for each in overrides):
        config = config.model_copy(update={"name": _own_name(config, agents, documents)})
    groups = Groups(documents.headers.values())
    seen = set().union(*(groups.seen(agent.memory.known) for agent in agents.values()))
    unseen = sorted(groups.representatives - seen)
    if not unseen:
        raise EvolveError(f"these agents have seen all {len(documents)} documents: give others in documents=")
    require_same_text(config, (documents[key] for key in unseen))
    notes = [note for name, agent in agents.items() for note in _differences(name, agent, config)]
    notes += [f"Skipped {corpus.skipped.summary()}"] if corpus.skipped.total else []
    if copies := len(documents) - len(groups.representatives):
        notes.append(f"Left out {copies:,} near-duplicates of other documents.")
    return asyncio.run(_Eval(config, agents, documents, unseen, repeats, tell).run(len(seen), notes))


@dataclass
class _Eval:
    config: Config
    agents: Mapping[str, Agent]
    documents: Mapping[str, Document]
    unseen: Sequence[str]
    repeats: int
    tell: Callable[[str], None]

    def __post_init__(self) -> None:
        # Agents with the same files share their runs.
        digests = [agent.digest for agent in self.agents.values()]
        self._digests = dict(zip(self.agents, digests, strict=True))
        files = {agent.digest: agent.files for agent in self.agents.values()}
        self._arms = [Arm(key, partial(files.__getitem__, key), incumbent=key == digests[0]) for key in files]
        self._positions = {name: list(files).index(key) for name, key in self._digests.items()}
        # Shuffled, since a cap may stop it part of the way through.
        self._order = random.Random(self.config.seed).sample(self.unseen, len(self.unseen))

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
            journal.note("agents", self._digests)
            allowance = Allowance(session.budget, journal)
            evaluator = Evaluator(
                task, self.documents, journal, allowance, jobs, config.concurrency, config.seed
            )
            key = f"eval/{digest(task.goal)}/{{item}}/{{repeat}}/{{agent}}"  # the brief may change
            comparison = Comparison(evaluator, self._arms, self._order, "eval", key, always_repeat=True)
            await self._collect(session, comparison)
            await jobs.drain()
            return self._scores(session, comparison, seen, notes)

    async def _collect(self, session: Session, comparison: Comparison) -> None:
        caps, order, concurrency = self.config.caps, self._order, self.config.concurrency
        planned = int(min(len(order) * self.repeats, (caps.evaluations or math.inf) / len(self._arms)))
        budget = ", ".join(f"{name} {cap:g}" for name, cap in caps if cap)
        self.tell(f"{planned:,} runs of each agent, on {len(order[:planned]):,} documents. Budget: {budget}.")
        with session.journal.transaction():
            for item in order[:planned]:
                document = self.documents[item]
                session.journal.save(Item(id=item, split="eval", name=document.id, title=document.title))
        for rows in range(1, planned + 1):
            comparison.launch(min(rows + _AHEAD * concurrency, planned))
            if not await comparison.reach(rows):
                return
            if rows % max(planned // _UPDATES, concurrency) == 0:
                self.tell(f"{rows:,} of {planned:,} | {dollars(session.budget.spent.usd)}")

    def _scores(self, session: Session, comparison: Comparison, seen: int, notes: list[str]) -> Scores:
        rows, path = comparison.rows, str(self.config.folder)
        if not rows:
            raise EvolveError("the budget is too small to run every agent on one document: raise it")
        if all(any(run.status == "unresolved" for run in row) for row in rows):
            raise EvolveError(f"no document gave a result for every agent: see evolve show {path} --runs")
        agents = score_agents(comparison, self._positions)
        return Scores(
            path=path,
            agents=agents,
            documents=agents[0].score.items,
            seen=seen,
            runs=len(rows),
            unresolved=comparison.unresolved,
            unfunded=len(self._order) * self.repeats - len(rows),
            usd=session.budget.spent.usd,
            simulated=session.journal.fact("simulated"),
            notes=notes,
        )


def _own_name(config: Config, agents: Mapping[str, Agent], documents: Iterable[str]) -> str:
    """The same for the same question, so that the command resumes, and new for any other."""
    models = config.models_for(config.domain.roles).values()
    question = [
        sorted({agent.digest for agent in agents.values()}),
        sorted(documents),
        config.model_dump(mode="json", include={"seed", *_SECTIONS}),
        [model.model_dump(mode="json", include=_MODEL_IDENTITY) for model in models],
    ]
    return f"eval-{digest(json.dumps(without_secrets(question), sort_keys=True))[:8]}"


def _differences(name: str, agent: Agent, config: Config) -> Iterator[str]:
    for role, before in agent.memory.solvers.items():
        if (now := config.models_for([role])[role].model) != before:
            yield f"{name} evolved against {before} as the {role} solver, and is scored against {now}."
    if (domain := agent.memory.domain) and domain != config.domain.name:
        yield f"{name} evolved in the domain {domain}, and is scored in {config.domain.name}."
