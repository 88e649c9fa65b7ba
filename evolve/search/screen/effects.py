"""Acts on what is known of each edit: records it, steps a number further, or sends the edit back."""

import math
from collections import Counter
from collections.abc import Iterable

import numpy as np

from evolve.journal import EditStatus, Iteration, Journal
from evolve.population.lineage import Population
from evolve.search.propose.editor import Editor
from evolve.search.propose.steps import NumberChange
from evolve.search.screen.branches import Branch, Branches
from evolve.search.training import Training

_HELPED, _HARMED = 0.5, 1.5  # typical effects, from which a further step or the opposite is worth a run
_CRASHES = 2  # of steps, after which they stop if they are the majority
_CLEAR = 1.0  # standard deviations by which an edit must have helped, to be written again


class Effects:
    def __init__(
        self, journal: Journal, population: Population, training: Training, branches: Branches, editor: Editor
    ) -> None:
        self._journal, self._population, self._training = journal, population, training
        self._branches, self._editor = branches, editor
        self._runs, self._counted = Counter[int](), 0
        self._numbers: dict[int, NumberChange | None] = {}

    def record(self, branch: Branch, is_open: Iterable[bool]) -> None:
        """Each edit's effect on this branch, for the history. A dropped edit may be pending again."""
        results, posterior = self._training.results, self._branches.posterior
        assert posterior
        self._runs.update(edit for run in results[self._counted :] if run.is_training for edit in run.edits)
        self._counted, to_score = len(results), posterior.to_score(branch.mean[0])
        why = "worth less than a new edit" if np.ptp(posterior.scores) else "every run has scored the same"
        moves = zip(
            branch.moves, branch.mean[1:], branch.covariance.diagonal()[1:] ** 0.5, is_open, strict=True
        )
        for number, gain, doubt, stays in moves:
            edit, is_on = self._population.edits[number], number in branch.edits
            status: EditStatus = "pending" if is_on or stays else "dropped"
            status, reason = (
                ("merged", edit.reason) if edit.status == "merged" else (status, why * (status == "dropped"))
            )
            if number in self._training.scored and (edit.runs, edit.status) != (self._runs[number], status):
                edit.effect, edit.runs = -to_score(gain) if is_on else to_score(gain), self._runs[number]
                edit.error = (to_score(gain + doubt) - to_score(gain - doubt)) / 2
                self._population.close_edit(edit, status, reason)

    def follow_up(self, iteration: Iteration, branch: Branch) -> None:
        """Where changing a number helped, goes further. Where it did harm, goes the other way."""
        edits, posterior = self._population.edits, self._branches.posterior
        assert posterior
        steps = [edit for edit in edits.values() if edit.origin == "step"]
        if sum(step.status == "crashed" for step in steps) >= max(_CRASHES, len(steps) / 2):
            return
        followed, typical = {step.source for step in steps}, posterior.typical
        for number, gain, variance in zip(
            branch.moves, branch.mean[1:], branch.covariance.diagonal()[1:], strict=True
        ):
            helped = number in branch.edits
            clear = -gain > max(math.sqrt(variance), (_HELPED if helped else _HARMED) * typical)
            if not clear or number in followed or not (change := self._number(number)):
                continue
            step = (
                change.further() if helped else change.opposite() if edits[number].origin != "step" else None
            )
            if not step or any(
                (known := self._number(other)) and known.direction == step.direction for other in edits
            ):
                continue
            note = f"edit/{number} " + (
                "helped, so this goes further." if helped else "did harm, so this is its opposite."
            )
            if proposal := step.proposal(self._population.weave.files(branch.edits), note):
                self._editor.add_step(iteration, branch.edits, edits[number], proposal)
                self._branches.forget()

    def to_rewrite(self, branch: Branch) -> int | None:
        """An edit that helped where it was written, and that the branch cannot have beside its own."""
        population, posterior = self._population, self._branches.posterior
        assert posterior
        for number, moved in branch.moves.items():
            edit = population.edits[number]
            conflicts = number not in branch.edits and branch.edits - moved
            if (
                conflicts
                and number in self._training.scored
                and self._editor.can_rewrite(edit)
                and not self._number(number)
            ):
                gain, doubt = posterior.gain(population.base_of(edit) | {number}, population.base_of(edit))
                if gain > _CLEAR * doubt:
                    return number
        return None

    def _number(self, edit: int) -> NumberChange | None:
        if edit not in self._numbers:
            change = self._population.weave.changes.get(edit)
            self._numbers[edit] = NumberChange.of(change) if change else None
        return self._numbers[edit]
