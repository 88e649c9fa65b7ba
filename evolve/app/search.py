"""Assembles a search from its parts, runs it, and takes the final figure."""

import math
from collections import Counter
from dataclasses import asdict
from typing import Any

from evolve.app.config import Config
from evolve.app.session import Session, open_session
from evolve.errors import EvolveError
from evolve.evaluation.allowance import Allowance
from evolve.evaluation.evaluator import Evaluator
from evolve.evaluation.task import Task
from evolve.journal.phase import begin_search, end_search, finish, phase_of
from evolve.population.lineage import Population
from evolve.population.repository import Repository
from evolve.report.progress import Progress, Watcher
from evolve.search import scheduler
from evolve.search.final import final_test
from evolve.search.gate.means import MeansGate
from evolve.search.gate.sequential import SequentialGate
from evolve.search.loop import Search
from evolve.search.parts import Gate, Screening
from evolve.search.propose.editor import Editor
from evolve.search.propose.models import ModelProposer
from evolve.search.recheck import recheck
from evolve.search.sampler import ItemSampler
from evolve.search.screen.branches import Branches
from evolve.search.screen.mutants import GatePlanner
from evolve.search.screen.paper import NoScreening
from evolve.search.screen.pooled import PooledScreening
from evolve.search.training import Training
from evolve.tasking import Jobs
from evolve.tasks.problem import Problem

_FOR_PAIRS = 0.8  # of the test's dollars, where a review with fresh tries needs the rest


async def run_search(config: Config, problem: Problem, watcher: Watcher, recheck_share: float = 0) -> None:
    """The outcome is in the journal; `report.summary` reads it."""
    share = search_share(config, problem, recheck_share)
    roles = [*problem.roles, *([] if problem.proposer else ["analyzer", "implementer"])]
    sections = ["task", "search", "selection", "gate", *problem.sections]
    # NAME@best moves on and the baseline agent comes with a release, but a population keeps its own copy.
    fixed = (config.agent and problem.agent.commit) or (not config.agent and config.task.kind == "autodata")
    agent = str(config.agent) if fixed else problem.agent.digest
    async with (
        open_session(config, "search", roles, sections, {"agent": agent, **problem.contents}) as session,
        problem.open_task(session) as task,
    ):
        population = _open_population(session, problem)
        try:
            async with Jobs(session.budget.halt) as jobs:
                evaluator, journal, budget = (
                    _evaluator(session, problem, task, jobs),
                    session.journal,
                    session.budget,
                )
                search = _assemble(session, problem, task, population, evaluator, watcher, share)
                progress = Progress(journal, population, evaluator, search.screening.spread, share)
                async with watcher.watching(progress, problem.notices):
                    if phase_of(journal).needs_search(budget.caps.model_dump()):
                        begin_search(journal)
                        await scheduler.run(search, jobs)
                        end_search(journal, budget.caps.model_dump())
                    budget.share = 1
                    if not phase_of(journal).finished:
                        test = await _measure(session, problem, task, population, evaluator, recheck_share)
                        await jobs.drain()
                        finish(journal, test)
        finally:
            population.publish(now=True)
            session.journal.note("held back", population.held_back)


def search_share(config: Config, problem: Problem, recheck_share: float) -> float:
    """The part of the budget that the search itself may use."""
    sizes = Counter(item.split for item in problem.items)
    share = 1 - recheck_share - (config.search.test_share if sizes["test"] else 0)
    least = math.ceil(config.search.least_budget(sizes["train"], sizes["validation"]) / share)
    if (config.caps.evaluations or least) < least:
        raise EvolveError(f"budget.evaluations is too small for one verdict: give at least {least}")
    if config.search.method == "pooled" and config.caps.iterations == 1:
        raise EvolveError("search=pooled tries an iteration's edits in later ones: raise budget.iterations")
    return share


def _open_population(session: Session, problem: Problem) -> Population:
    journal = session.journal
    if not journal.mutants.baseline():
        with journal.transaction():
            journal.items.clear()
            for item in problem.items:
                journal.save(item)
            journal.note("memory", asdict(problem.agent.memory))
            journal.note("lower is better", problem.lower_is_better)
    return Population(Repository(session.folder.agent, create=True), journal, problem.agent.files)


def _evaluator(session: Session, problem: Problem, task: Task, jobs: Jobs) -> Evaluator:
    config, journal = session.config, session.journal
    if not all(item.id in problem.values for item in journal.items):
        raise EvolveError(
            "the agent has seen other documents since this run began: name its commit in agent="
        )
    allowance = Allowance(session.budget, journal, config.search.runs_per_edit)
    return Evaluator(task, problem.values, journal, allowance, jobs, config.concurrency, config.seed)


def _assemble(
    session: Session,
    problem: Problem,
    task: Task,
    population: Population,
    evaluator: Evaluator,
    watcher: Watcher,
    share: float,
) -> Search:
    config, journal, settings = session.config, session.journal, session.config.search
    session.budget.share, pooled = share, settings.method == "pooled"
    train, validation = map(journal.items.in_split, ("train", "validation"))
    training = Training(evaluator, journal, population, train, settings.minibatch)
    proposer = (
        problem.proposer(session)
        if problem.proposer
        else ModelProposer(session.gateway, population, task.goal, settings)
    )
    editor = Editor(evaluator, journal, population, task, proposer, guarded=pooled)
    screening: Screening
    gate: Gate
    if pooled:
        branches = Branches(population, training)
        gates = GatePlanner(population, branches, config.gate.alpha, settings.gate_share, len(validation))
        screening = PooledScreening(
            settings, journal, population, training, editor, branches, gates, config.seed
        )
        gate = SequentialGate(evaluator, population, validation)
    else:
        sampler = ItemSampler(train, config.seed, journal.iterations.count_items_drawn())
        screening = NoScreening(settings, population, training, editor, sampler, len(validation))
        gate = MeansGate(evaluator, journal, population, validation)
    temperature = config.selection.temperature
    return Search(
        journal, population, training, screening, editor, gate, temperature, config.seed, watcher.verdict
    )


async def _measure(
    session: Session,
    problem: Problem,
    task: Task,
    population: Population,
    evaluator: Evaluator,
    recheck_share: float,
) -> dict[str, Any] | None:
    journal, caps, share = session.journal, session.budget.caps, session.config.search.test_share
    validation, items = map(journal.items.in_split, ("validation", "test"))
    if recheck_share:
        await recheck(evaluator, journal, population, validation, recheck_share, share if items else 0)
    for_pairs = _FOR_PAIRS if problem.review and (caps.usd or caps.tokens) else 1
    if not (tested := await final_test(evaluator, journal, population, items, share, for_pairs)):
        return None
    comparison, test = tested
    for arm, side in enumerate(("best", "baseline")):
        whole = (journal.evaluations[run.id] for run in comparison.runs(arm))
        test[side] |= await problem.review(task, whole) if problem.review else {}
    return test
