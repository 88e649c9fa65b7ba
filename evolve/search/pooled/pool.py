"""The pending edits: what is known of each, which run together, and which make way for new ones."""

import random
from collections import Counter
from collections.abc import Sequence, Set

from evolve.journal import Edit, EditStatus, Evaluation, Mutant
from evolve.search.parts import Lab
from evolve.search.pooled.evidence import Evidence

_WORTH_A_PLACE = 0.72  # an edit stays while its expected upside is this share of an untried one's
_DECIDED = 0.6  # a chance of helping above which an edit no longer takes up a place
_WINNER = 0.12  # and the standard deviations above zero at which it goes into the mutant
_SETTLED = 0.1  # what certainty about an edit would be worth, as a share of an untried one's upside
_RAREST, _COMMONEST = 0.1, 0.95  # an edit that is always on, or never, teaches nothing
_REFIT_SHARE = 0.02  # the model is refitted when this share of its evidence is new


class Pool:
    def __init__(self, lab: Lab) -> None:
        self._lab, self._evidence = lab, Evidence()
        self.edits = {edit.id: edit for edit in lab.population.edits.values() if edit.status == "pending"}
        self._runs: Counter[int] = Counter()
        self.suspects: set[int] = set()  # sit out while a crash is traced
        self._unfitted = 0
        self.effects = self._evidence.fit()

    def observe(self, parent: Mutant, runs: Sequence[Evaluation]) -> None:
        known, scale = self._lab.population.edits, self._lab.evaluator.scale
        for run in runs:
            resolved = run.status in ("scored", "crashed")
            if resolved and all(known[edit].status != "crashed" for edit in run.edits):
                self._evidence.add_run(parent.id, run.edits, run.item, scale.at_worst(run))
                self._runs.update(run.edits)
                self._unfitted += 1

    def observe_gate(self, mutant: Mutant) -> None:
        if mutant.gain is not None and mutant.error is not None:
            self._evidence.add_total(mutant.edits, mutant.gain, mutant.error)

    def refit(self, *, now: bool = False) -> bool:
        if not now and self._unfitted <= _REFIT_SHARE * len(self._evidence):
            return False
        self.effects, self._unfitted = self._evidence.fit(), 0
        for edit in self.edits.values():
            if self._runs[edit.id]:
                (edit.effect, edit.error), edit.runs = self.effects[edit.id][:2], self._runs[edit.id]
                self._lab.journal.save(edit)
        return True

    def drop_losers(self, spared: Set[int]) -> None:
        least = _WORTH_A_PLACE * self.effects.untried.upside
        for edit in [edit for edit in self.edits.values() if edit.id not in spared]:
            if self.effects[edit.id].upside < least and self.effects[edit.id].chance < _DECIDED:
                self.remove(edit, "dropped", f"{self.effects[edit.id].chance:.0%} likely to help")

    def remove(self, edit: Edit, status: EditStatus, reason: str) -> None:
        self.edits.pop(edit.id, None)
        self._lab.population.close_edit(edit, status, reason)
        if status == "crashed":
            self._evidence.forget(edit.id)

    @property
    def undecided(self) -> int:
        return sum(self.effects[edit].chance < _DECIDED for edit in self.edits)

    @property
    def has_doubts(self) -> bool:
        """Whether more runs could still change a choice that matters."""
        beliefs = [self.effects[edit] for edit in self.edits]
        return any(
            each.upside - max(each.mean, 0) > _SETTLED * self.effects.untried.upside for each in beliefs
        )

    def subset(self, parent: Mutant, item: str, rng: random.Random) -> list[int]:
        """Thompson sampling, kept from the extremes. No edit runs on an item that its author read."""
        drawn = [
            edit.id
            for edit in self.edits.values()
            if edit.id not in self.suspects
            and item not in edit.prompted_by
            and rng.random() < min(max(self.effects[edit.id].chance, _RAREST), _COMMONEST)
        ]
        rng.shuffle(drawn)
        return sorted(self._lab.variants.compatible(parent.id, drawn))

    def winners(self, parent: Mutant) -> list[int]:
        likely = [
            edit
            for edit in self.edits
            if self._runs[edit] and self.effects[edit].mean > _WINNER * self.effects[edit].deviation
        ]
        likely.sort(key=lambda edit: -self.effects[edit].mean)
        return self._lab.variants.compatible(parent.id, likely)
