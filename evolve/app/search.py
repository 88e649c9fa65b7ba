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
from evolve.report.progress import Watcher
from evolve.search.final import final_test
from evolve.search.loop import Search
from evolve.search.paper.gate import MeansGate
from evolve.search.paper.screening import NoScreening
from evolve.search.parts import Gate, Lab, Screening
from evolve.search.pooled.gate import SequentialGate
from evolve.search.pooled.screening import PooledScreening
from evolve.search.proposer import ModelProposer
from evolve.search.recheck import recheck
from evolve.search.workshop import Workshop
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
                lab = _lab(session, problem, task, population, jobs)
                async with watcher.watching(lab, problem.notices):
                    await _search(session, problem, task, lab, jobs, watcher, share)
                    if recheck_share:
                        await recheck(lab, recheck_share)
                    await _conclude(session, problem, task, lab, jobs)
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


def _lab(session: Session, problem: Problem, task: Task, population: Population, jobs: Jobs) -> Lab:
    config, journal = session.config, session.journal
    train, validation, test = map(journal.items.in_split, ("train", "validation", "test"))
    if not all(item in problem.values for item in (*train, *validation, *test)):
        raise EvolveError(
            "the agent has seen other documents since this run began: name its commit in agent="
        )
    allowance = Allowance(session.budget, journal, config.search.runs_per_edit)
    evaluator = Evaluator(task, problem.values, journal, allowance, jobs, config.concurrency, config.seed)
    return Lab(config.search, journal, population, evaluator, train, validation, test, config.seed)


async def _search(
    session: Session, problem: Problem, task: Task, lab: Lab, jobs: Jobs, watcher: Watcher, share: float
) -> None:
    config, journal, budget = session.config, session.journal, session.budget
    if not phase_of(journal).needs_search(budget.caps.model_dump()):
        return
    budget.share = share
    screening, gate = _parts(config, lab)
    if problem.proposer:
        proposer = problem.proposer(session)
    else:
        proposer = ModelProposer(session.gateway, lab.population, task.goal, config.search)
    begin_search(journal)
    workshop = Workshop(lab, task, proposer)
    await Search(lab, screening, workshop, gate, config.selection.temperature, jobs, watcher.verdict).run()
    end_search(journal, budget.caps.model_dump())
    budget.share = 1


def _parts(config: Config, lab: Lab) -> tuple[Screening, Gate]:
    if config.search.method == "paper":
        return NoScreening(lab), MeansGate(lab)
    return PooledScreening(lab, config.gate.alpha), SequentialGate(lab, config.gate.alpha)


async def _conclude(session: Session, problem: Problem, task: Task, lab: Lab, jobs: Jobs) -> None:
    caps = session.budget.caps
    if phase_of(session.journal).finished:
        return
    test: dict[str, Any] | None = None
    if tested := await final_test(lab, _FOR_PAIRS if problem.review and (caps.usd or caps.tokens) else 1):
        comparison, test = tested
        for arm, side in enumerate(("best", "baseline")):
            whole = (session.journal.evaluations[run.id] for run in comparison.runs(arm))
            test[side] |= await problem.review(task, whole) if problem.review else {}
    await jobs.drain()
    finish(session.journal, test)
