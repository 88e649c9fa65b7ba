"""Turns a minibatch into edits: briefs the proposer, checks what it writes, and stores it."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Protocol

from evolve.errors import EvolveError
from evolve.evaluation.task import Task
from evolve.journal import Edit, Evaluation, Iteration
from evolve.population.patch import PatchError, check_change
from evolve.population.repository import Files
from evolve.population.variants import syntax_error
from evolve.prompts import shorten
from evolve.search.parts import Lab


@dataclass(frozen=True)
class Brief:
    """Holds training runs only: no proposer sees a validation or test item."""

    key: str
    files: Files
    runs: Sequence[Evaluation]  # worst first
    wanted: int
    check: Callable[[Files], Awaitable[None]]  # raises PatchError
    score: Callable[[Evaluation], float]  # a number even for a crash


@dataclass(frozen=True)
class Proposal:
    title: str
    note: str
    files: Files | None  # None if no usable change came of it,
    problem: str = ""  # and why


class Proposer(Protocol):
    async def propose(self, brief: Brief) -> Sequence[Proposal]:
        """At least one proposal, and no more than are wanted. The same key must cost nothing again."""


class Workshop:
    def __init__(self, lab: Lab, task: Task, proposer: Proposer) -> None:
        self._lab, self._task, self._proposer = lab, task, proposer
        edits = [edit for edit in lab.population.edits.values() if edit.sha]
        trees = lab.population.repository.trees([edit.sha or "" for edit in edits])
        self._tried = {tree: f"edit/{edit.id}" for tree, edit in zip(trees, edits, strict=True)}

    def refuse_broken_baseline(self, runs: Sequence[Evaluation]) -> None:
        """A first minibatch of nothing but crashes is a mistake in the set-up, not something to evolve."""
        journal = self._lab.journal
        if all(run.status == "crashed" for run in runs) and not journal.evaluations.any_scored():
            journal.evaluations.reopen("crashed")
            raise EvolveError(f"the baseline crashes on every item so far:\n{shorten(runs[0].trace, 1500)}")

    async def propose(self, iteration: Iteration, runs: Sequence[Evaluation], wanted: int) -> list[Edit]:
        lab, allowance = self._lab, self._lab.allowance
        if iteration.wanted is None:
            iteration.wanted = wanted
            lab.journal.save(iteration)
        elif written := [edit for edit in lab.population.edits.values() if edit.iteration == iteration.id]:
            return written
        evidence = self._evidence(runs)
        if not iteration.wanted or not evidence:
            return []
        files = lab.population.files(lab.population.mutants[iteration.parent])
        check = partial(self._check, files)
        score = lab.evaluator.scale.at_worst
        brief = Brief(f"propose/{iteration.id}", files, evidence, iteration.wanted, check, score)
        allowance.check(iteration.wanted)
        allowance.proposing += iteration.wanted
        try:
            proposals = await self._proposer.propose(brief)
        finally:
            allowance.proposing -= iteration.wanted
        allowance.edits += len(proposals)
        with lab.journal.transaction():
            return [self._store(proposal, iteration, evidence) for proposal in proposals]

    def _evidence(self, runs: Sequence[Evaluation]) -> list[Evaluation]:
        lab = self._lab
        resolved = [run for run in runs if run.status != "unresolved"]
        # A crash that an edit may have caused says nothing about the parent.
        useful = [run for run in resolved if not (run.status == "crashed" and run.edits)]
        # An edit is screened on the items that its author did not read, so some must be left.
        most = lab.settings.trajectories
        most = min(most, max(len(lab.train) // 2, 1)) if lab.settings.method == "pooled" else most
        return sorted(useful, key=lab.evaluator.scale.at_worst)[:most]

    async def _check(self, before: Files, after: Files) -> None:
        check_change(before, after)
        if problem := syntax_error(before, after):
            raise PatchError(problem)
        await self._task.check(after)

    def _store(self, proposal: Proposal, iteration: Iteration, evidence: Sequence[Evaluation]) -> Edit:
        population = self._lab.population
        edit = Edit(
            id=len(population.edits) + 1,
            iteration=iteration.id,
            parent=iteration.parent,
            title=" ".join(proposal.title.split())[:120],
            note=proposal.note,
            evidence=[run.id or 0 for run in evidence],
            prompted_by=sorted({run.item for run in evidence}),
            reason=proposal.problem,
        )
        tree = None if proposal.files is None else population.repository.write_tree(proposal.files)
        if tree and (twin := population.with_tree(tree)):
            tree, edit.reason = None, f"already tried, as {twin.status}/{twin.id}"
        elif tree and tree in self._tried:
            edit.reason, tree = f"already tried, as {self._tried[tree]}", None
        if tree:
            self._tried[tree] = f"edit/{edit.id}"
        else:
            edit.status = "invalid"
        self._lab.failed_proposals = 0 if tree else self._lab.failed_proposals + 1
        population.add_edit(edit, tree)
        return edit
