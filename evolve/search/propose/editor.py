"""Briefs the proposer, checks what it writes, and stores that as edits."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import islice, takewhile

from evolve.errors import BudgetExhausted
from evolve.evaluation.evaluator import Evaluator
from evolve.evaluation.task import Task
from evolve.journal import Edit, Evaluation, Iteration, Journal
from evolve.population.lineage import Population
from evolve.population.patch import PatchError, check_change
from evolve.population.repository import Files
from evolve.population.spans import syntax_error
from evolve.population.weave import Edits
from evolve.search.parts import Request
from evolve.search.propose.guards import quotation, repeated_line, same_change
from evolve.search.propose.proposer import Brief, Proposal, Proposer

_MOST_FAILURES = 24  # proposals in a row that could not be run,
_FAILURES_FOR_A_SCAFFOLD = 4  # and this many of them for the same scaffold, before no more are paid for
_MEMORY = 0.85  # the weight of each earlier proposal in `novelty`


class Editor:
    def __init__(
        self,
        evaluator: Evaluator,
        journal: Journal,
        population: Population,
        task: Task,
        proposer: Proposer,
        *,
        guarded: bool,
    ) -> None:
        """If `guarded`, it also refuses repeats and quotations, which the published search lets through."""
        self._evaluator, self._journal, self._population = evaluator, journal, population
        self._task, self._proposer, self._guarded = task, proposer, guarded
        self._affordable, self._rewritten = True, journal.iterations.rewritten()
        edits = [edit for edit in population.edits.values() if edit.sha]
        trees = population.repository.trees([edit.sha or "" for edit in edits])
        self._trees = {tree: edit.id for tree, edit in zip(trees, edits, strict=True)}

    @property
    def least_batch(self) -> int:
        return self._proposer.least_batch

    @property
    def failures(self) -> int:
        """The latest proposals in a row that could not be run."""
        return sum(1 for _ in takewhile(lambda edit: not edit.sha, self._latest(2 * _MOST_FAILURES)))

    def can_write(self, branch: Edits) -> bool:
        if (failures := self.failures) < _MOST_FAILURES:
            return self._affordable
        here = sum(self._population.base_of(edit) == branch for edit in self._latest(failures))
        return self._affordable and here < _FAILURES_FOR_A_SCAFFOLD and failures < 2 * _MOST_FAILURES

    def can_rewrite(self, edit: Edit) -> bool:
        return self._proposer.can_rewrite and edit.origin == "proposal" and edit.id not in self._rewritten

    @property
    def novelty(self) -> float:
        """The chance that the next proposal can be run, as the latest ones suggest."""
        weights = [(_MEMORY**age, bool(edit.sha)) for age, edit in enumerate(self._latest(_MOST_FAILURES))]
        return (2 + sum(weight for weight, ran in weights if ran)) / (
            2 + sum(weight for weight, _ in weights)
        )

    async def write(self, iteration: Iteration, ask: Callable[[], Request | None]) -> list[Edit]:
        """The request is journalled, so that after a restart the proposer is asked the same."""
        population, allowance = self._population, self._evaluator.allowance
        parent = population.mutants[iteration.parent]
        if iteration.wanted is not None and (written := self._written_in(iteration)):
            return written
        if not iteration.evidence:
            if not (request := ask()):
                iteration.wanted = 0
                return []
            iteration.wanted, iteration.evidence, iteration.rewrite = (
                request.wanted,
                request.evidence,
                request.rewrite,
            )
            iteration.branch = population.changes(parent, request.branch)
            self._rewritten.add(request.rewrite or 0)
            self._journal.save(iteration)
        files = population.weave.files(population.resolve(parent, iteration.branch))
        runs = [self._journal.evaluations[number] for number in iteration.evidence]
        wanted, check = iteration.wanted or 1, partial(self._check, files, runs)
        rewrite, score = population.edits.get(iteration.rewrite or 0), self._evaluator.scale.at_worst
        try:
            allowance.check(wanted)
            with allowance.proposals(wanted):
                brief = Brief(f"propose/{iteration.id}", files, runs, wanted, check, score, rewrite)
                proposals = await self._proposer.propose(brief)
        except BudgetExhausted:  # the edits so far may still be worth a gate
            self._affordable = False
            return []
        allowance.edits += len(proposals)
        with self._journal.transaction():
            return [self._store(proposal, self._draft(iteration, runs, rewrite)) for proposal in proposals]

    def add_step(self, iteration: Iteration, branch: Edits, source: Edit, proposal: Proposal) -> None:
        """An edit that follows from another's result, and costs nothing."""
        assert proposal.files is not None
        if not self._repeat(branch, proposal.files):
            edit = self._draft(iteration, [], source)
            edit.origin, edit.base = "step", self._population.changes(self._population.parent(edit), branch)
            with self._journal.transaction():
                self._store(proposal, edit)

    def _latest(self, most: int) -> list[Edit]:
        """Of those that were paid for, the newest first."""
        return list(
            islice(
                (each for each in reversed(self._population.edits.values()) if each.origin != "step"), most
            )
        )

    def _written_in(self, iteration: Iteration) -> list[Edit]:
        edits = self._population.edits.values()
        return [edit for edit in edits if edit.iteration == iteration.id and edit.origin != "step"]

    async def _check(self, before: Files, runs: Sequence[Evaluation], after: Files) -> None:
        check_change(before, after)
        quoted = self._guarded and quotation(before, after, [run.trace for run in runs], self._task.goal)
        if problem := syntax_error(before, after) or quoted:
            raise PatchError(problem)
        await self._task.check(after)

    def _draft(self, iteration: Iteration, runs: Sequence[Evaluation], source: Edit | None) -> Edit:
        return Edit(
            id=len(self._population.edits) + 1,
            iteration=iteration.id,
            parent=iteration.parent,
            title="",
            note="",
            evidence=source.evidence if source else [run.id or 0 for run in runs],
            prompted_by=source.prompted_by if source else sorted({run.item for run in runs}),
            base=iteration.branch,
            origin="rewrite" if source else "proposal",
            source=source.id if source else None,
        )

    def _store(self, proposal: Proposal, edit: Edit) -> Edit:
        edit.title, edit.note = " ".join(proposal.title.split())[:120], proposal.note
        files, branch = proposal.files, self._population.base_of(edit)
        problem = proposal.problem if files is None else self._repeat(branch, files, edit.source)
        if files is None or problem:
            files, edit.status, edit.reason = None, "invalid", problem or ""
        else:
            self._trees[self._population.repository.write_tree(files)] = edit.id
        self._population.add_edit(edit, files)
        return edit

    def _repeat(self, branch: Edits, files: Files, source: int | None = None) -> str | None:
        """Why running these files would teach nothing new."""
        population = self._population
        tree = population.repository.write_tree(files)
        if twin := population.with_tree(tree):
            return f"already tried, as {twin.status}/{twin.id}"
        known = self._trees.get(tree) or (self._guarded and same_change(population.weave, branch, files))
        if known and known != source:
            return f"already tried, as edit/{known}"
        return repeated_line(population.weave.files(branch), files) if self._guarded else None
