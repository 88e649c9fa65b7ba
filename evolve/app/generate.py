"""`evolve generate`: the data set that a configuration describes."""

import asyncio
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractAsyncContextManager
from itertools import chain

from evolve.app.autodata import (
    cot_agent,
    document_room,
    domain_warning,
    open_corpus,
    open_task,
    starting_agent,
)
from evolve.app.config import Config
from evolve.app.session import Session, open_session
from evolve.datasets.agent import keep_agent
from evolve.datasets.benchmarks import Benchmarks
from evolve.datasets.curation import Curator
from evolve.datasets.generation import Generation
from evolve.datasets.pace import max_round_cost
from evolve.datasets.sides import Sides
from evolve.datasets.store import DocumentStore
from evolve.datasets.tasks import DatasetTask
from evolve.documents import Corpus, Document
from evolve.documents.formats.base import Unreadable
from evolve.errors import EvolveError
from evolve.evaluation.allowance import Allowance
from evolve.evaluation.evaluator import Evaluator
from evolve.population.agents import Agent
from evolve.population.folder import Folder
from evolve.report.dataset import DatasetSummary, summarise_dataset
from evolve.tasking import Jobs
from evolve.tasks.autodata.task import AutodataTask

DEFAULTS = ("generate=dataset",)  # overrides that go before the user's
Watch = Callable[[Generation, Sequence[str]], AbstractAsyncContextManager[None]]


def generate(config: Config, watch: Watch) -> DatasetSummary:
    if config.task.kind != "autodata":
        raise EvolveError(f"task={config.task.kind} makes no examples: evolve generate needs task=autodata")
    if config.caps.iterations:
        raise EvolveError("budget.iterations caps a search only: set budget.usd or budget.evaluations")
    corpus, agent = open_corpus(config), starting_agent(config)
    benchmarks, rest = Benchmarks(config.generate.benchmarks), iter(corpus)
    documents = chain([next(rest)], rest)  # a corpus with nothing in it fails before anything is written
    asyncio.run(_generate(config, agent, corpus, documents, benchmarks, watch))
    return summarise_dataset(Folder(config.folder))


async def _generate(
    config: Config,
    agent: Agent,
    corpus: Corpus,
    documents: Iterable[Document],
    benchmarks: Benchmarks,
    watch: Watch,
) -> None:
    # NAME@best moves on and the baseline agent comes with a release, but a data set keeps its own copy.
    named = agent.commit or not config.agent
    contents = {"agent": str(config.agent) if named else agent.digest}
    sections = ("documents", "domain", "reader", "split", "generate")
    async with (
        open_session(config, "dataset", config.domain.roles, sections, contents) as session,
        open_task(session, agent) as task,
        Jobs(session.budget.halt) as jobs,
    ):
        journal, kept_agent = session.journal, keep_agent(session.folder, session.journal, agent)
        journal.note("stopped", None)
        notices = list(_notices(session, agent, kept_agent, benchmarks))
        generation = _assemble(session, task, jobs, kept_agent, benchmarks)
        async with watch(generation, notices):
            try:
                stopped = await generation.make(kept_agent.files, documents)
            finally:
                for source in generation.sides.left_out:
                    corpus.skipped.add(
                        source, Unreadable("duplicate", "like documents in both train and test")
                    )
                journal.note(
                    "skipped", {"counts": corpus.skipped.counts, "summary": corpus.skipped.summary()}
                )
            if not config.generate.pilot:
                await generation.measure(cot_agent(config).files)
        journal.note("stopped", stopped)


def _assemble(
    session: Session, task: AutodataTask, jobs: Jobs, agent: Agent, benchmarks: Benchmarks
) -> Generation:
    config, journal = session.config, session.journal
    curator = Curator(journal, benchmarks)
    curator.catch_up(forget=config.generate.forget_benchmarks)
    allowance, opened = Allowance(session.budget, journal), DocumentStore(journal, document_room(config))
    evaluator = Evaluator(
        DatasetTask(task, curator, journal),
        opened,
        journal,
        allowance,
        jobs,
        config.concurrency,
        config.seed,
    )
    return Generation(
        settings=config.generate,
        journal=journal,
        opened=opened,
        evaluator=evaluator,
        gateway=session.gateway,
        jobs=jobs,
        commit=str(agent.commit),
        split_seed=config.split.seed,
        sides=Sides(
            journal, agent.memory, config.split.seed, config.generate.test_share, open_corpus(config)
        ),
        round_cost=max_round_cost(session.gateway, config.domain),
        rounds=config.domain.rounds,
    )


def _notices(session: Session, named: Agent, kept: Agent, benchmarks: Benchmarks) -> Iterator[str]:
    for role, before in kept.memory.solvers.items():
        if (now := session.gateway.models[role].model) != before:
            yield (
                f"Warning: the agent evolved against {before} as the {role} solver, and this run has {now}. "
                "Its gain may not carry over: check with generate.pilot=true."
            )
    yield from domain_warning(session.config, named)
    if dict(named.files) != dict(kept.files):
        yield f"The agent has changed since this data set began. It goes on with {str(kept.commit)[:10]}."
    dropped = session.journal.fact("benchmarks", {}).keys() - benchmarks.digests.keys()
    if dropped and session.config.generate.forget_benchmarks:
        yield f"Examples are no longer checked against {', '.join(sorted(dropped))}."
