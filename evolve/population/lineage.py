"""Edits and mutants, kept in step in git and the journal: objects first, then the journal, then refs."""

import textwrap
import time
from collections.abc import Sequence

from evolve.journal import Edit, EditStatus, Journal, Mutant
from evolve.population.refs import BASELINE, BEST, MAIN, publish_refs
from evolve.population.repository import Files, Repository
from evolve.population.weave import NONE, Edits, Weave

_PUBLISH_EVERY = 2.0  # seconds; each time costs two git processes
_CORRECTIONS = 10**9  # added to a mutant's number, for a change that no edit accounts for


class Population:
    def __init__(self, repository: Repository, journal: Journal, baseline: Files) -> None:
        self.repository, self._journal = repository, journal
        self._footer = "\n\nSimulated: stand-in models took part." if journal.fact("simulated") else ""
        self.edits = {edit.id: edit for edit in journal.edits}
        self.mutants = {mutant.id: mutant for mutant in journal.mutants}
        if not self.mutants:
            self._add_baseline(baseline)
        self.weave = Weave(self.files(self.baseline))
        self._held: dict[int, Edits] = {0: NONE}
        for edit in self.edits.values():
            self._weave_in(edit)
        for needs, one, other in journal.fact("constraints", []):
            (self.weave.bind if needs else self.weave.separate)(one, other)
        self.best = self.mutants[journal.fact("best", 0)]
        self.held_back = publish_refs(repository, journal, restore=True)
        self._published_at = time.monotonic()

    @property
    def baseline(self) -> Mutant:
        return self.mutants[0]

    @property
    def candidates(self) -> list[Mutant]:
        """A scaffold that has been through the gate twice counts once."""
        return list({mutant.tree: mutant for mutant in self.having("candidate")}.values())

    def having(self, status: str) -> list[Mutant]:
        return [mutant for mutant in self.mutants.values() if mutant.status == status]

    def files(self, of: Mutant | Edit) -> Files:
        return self.repository.files(of.sha or "")

    def parent(self, of: Mutant | Edit) -> Mutant:
        return self.mutants[of.parent or 0]

    def edits_of(self, mutant: Mutant) -> Edits:
        """All that lie between the baseline and this mutant."""
        if mutant.id not in self._held:
            held = self.edits_of(self.parent(mutant)).union(mutant.edits).difference(mutant.removed)
            if self.weave.files(held) != (stored := self.files(mutant)):  # git has what was evaluated
                self.weave.add(_CORRECTIONS + mutant.id, held, stored)
                held |= {_CORRECTIONS + mutant.id}
            self._held[mutant.id] = held
        return self._held[mutant.id]

    def resolve(self, parent: Mutant, changes: Sequence[int]) -> Edits:
        """A parent's edits, with these put in or, where negative, taken out."""
        return self.edits_of(parent).symmetric_difference(map(abs, changes))

    def changes(self, parent: Mutant, edits: Edits) -> list[int]:
        """The reverse of `resolve`."""
        own = self.edits_of(parent)
        return [*sorted(edits - own), *sorted(-edit for edit in own - edits)]

    def base_of(self, edit: Edit) -> Edits:
        return self.resolve(self.parent(edit), edit.base)

    def constrain(self, one: int, other: int, *, needs: bool) -> None:
        """Runs have shown that one edit needs the other, or that the two clash."""
        self._journal.note("constraints", [*self._journal.fact("constraints", []), (needs, one, other)])
        (self.weave.bind if needs else self.weave.separate)(one, other)

    def with_tree(self, tree: str) -> Mutant | None:
        return next((mutant for mutant in self.mutants.values() if mutant.tree == tree), None)

    def add_edit(self, edit: Edit, files: Files | None) -> None:
        """Call inside a transaction. An edit without files is kept for the history alone."""
        if files is not None:
            parent = self.parent(edit)
            base = self._merge(parent, self.base_of(edit), f"Working branch of candidate/{parent.id}")
            edit.sha = self._commit(self.repository.write_tree(files), [base], edit.title, edit.note)
            self._journal.refs.set(f"refs/heads/edit/{edit.id}", edit.sha)
        self.edits[edit.id] = self._journal.save(edit)
        self._weave_in(edit)

    def close_edit(self, edit: Edit, status: EditStatus, reason: str) -> None:
        edit.status, edit.reason = status, reason
        self._journal.save(edit)

    def new_mutant(self, parent: Mutant, edits: Edits) -> Mutant:
        """Not journalled until `record`."""
        own = self.edits_of(parent)
        added, removed = sorted(edits - own), sorted(own - edits)
        shown = sorted(self.weave.visible(edits) - own, key=lambda edit: -(self.edits[edit].effect or 0))
        title = self.edits[shown[0]].title if shown else f"Remove: {self.edits[removed[0]].title}"
        title += f" (and {more} more)" if (more := len(added) + len(removed) - 1) else ""
        # Runs name an agent by its commit, so one scaffold keeps one.
        tree = self.repository.write_tree(self.weave.files(edits))
        sha = twin.sha if (twin := self.with_tree(tree)) else self._merge(parent, edits, f"Combine: {title}")
        number = len(self.mutants)
        return Mutant(
            id=number, parent=parent.id, sha=sha, tree=tree, edits=added, removed=removed, title=title
        )

    def record(self, mutant: Mutant) -> None:
        """Call inside a transaction."""
        self.mutants[mutant.id] = self._journal.save(mutant)
        if mutant.id:
            self._journal.refs.set(f"refs/heads/undecided/{mutant.id}", None)
            self._journal.refs.set(f"refs/heads/{mutant.status}/{mutant.id}", mutant.sha)

    def promote(self, candidate: Mutant, evidence: str) -> None:
        """Advance main to a candidate. Call inside a transaction."""
        subject = (
            f"Merge candidate/{candidate.id}: {candidate.title}" if candidate.id else "Return to baseline"
        )
        merge = self._commit(
            candidate.tree, [self._journal.refs.target(BEST), candidate.sha], subject, evidence
        )
        for name in (MAIN, BEST):
            self._journal.refs.set(name, merge)
        self._journal.note("best", candidate.id)
        self.best, self._published_at = candidate, 0.0

    def publish(self, *, now: bool = False) -> None:
        if now or time.monotonic() - self._published_at > _PUBLISH_EVERY:
            self.held_back = publish_refs(self.repository, self._journal)
            self._published_at = time.monotonic()

    def _weave_in(self, edit: Edit) -> None:
        if edit.sha:
            self.weave.add(edit.id, self.base_of(edit), self.files(edit))

    def _merge(self, parent: Mutant, edits: Edits, subject: str) -> str:
        """A commit that holds exactly these edits, and has the parent and their branches as its parents."""
        if not (changes := self.changes(parent, edits)):
            return parent.sha
        listed = [(self.edits[abs(number)], number > 0) for number in changes]
        only = listed[0][0]
        if changes == [only.id] and only.parent == parent.id and not only.base:
            return only.sha or ""
        body = "\n".join(
            f"- {'' if added else 'without '}edit/{edit.id}{_effect(edit)}: {edit.title}"
            for edit, added in listed
        )
        parents = [parent.sha, *(edit.sha or "" for edit, added in listed if added)]
        return self._commit(self.repository.write_tree(self.weave.files(edits)), parents, subject, body)

    def _add_baseline(self, files: Files) -> None:
        tree = self.repository.write_tree(files)
        sha = self._commit(tree, [], "Baseline", "The scaffold that evolution starts from.")
        with self._journal.transaction():
            self.record(
                Mutant(id=0, parent=None, sha=sha, tree=tree, edits=[], title="baseline", status="candidate")
            )
            for name in (BASELINE, MAIN, BEST):
                self._journal.refs.set(name, sha)

    def _commit(self, tree: str, parents: Sequence[str], subject: str, body: str) -> str:
        body = "\n".join(textwrap.fill(line, 88, break_long_words=False) for line in body.splitlines())
        subject = textwrap.shorten(subject, 100, placeholder="...")
        return self.repository.commit(tree, parents, f"{subject}\n\n{body}{self._footer}")


def _effect(edit: Edit) -> str:
    return "" if edit.effect is None else f" ({edit.effect:+.3g} ± {edit.error:.2g} in screening)"
