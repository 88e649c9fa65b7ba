"""Edits and mutants, kept in step in git and the journal: objects first, then the journal, then refs."""

import textwrap
import time
from collections.abc import Sequence

from unidiff.patch import PatchSet

from evolve.journal import Edit, EditStatus, Journal, Mutant
from evolve.population.refs import BASELINE, BEST, MAIN, publish_refs
from evolve.population.repository import Files, Repository

_PUBLISH_EVERY = 2.0  # seconds; each time costs two git processes


class Population:
    def __init__(self, repository: Repository, journal: Journal, baseline: Files) -> None:
        self.repository, self._journal = repository, journal
        self._footer = "\n\nSimulated: stand-in models took part." if journal.fact("simulated") else ""
        self._changed_lines: dict[int, list[str]] = {}
        self.edits = {edit.id: edit for edit in journal.edits}
        self.mutants = {mutant.id: mutant for mutant in journal.mutants}
        if not self.mutants:
            self._add_baseline(baseline)
        self.best = self.mutants[journal.fact("best", 0)]
        self.held_back = publish_refs(repository, journal, restore=True)
        self._published_at = time.monotonic()

    @property
    def baseline(self) -> Mutant:
        return self.mutants[0]

    def having(self, status: str) -> list[Mutant]:
        return [mutant for mutant in self.mutants.values() if mutant.status == status]

    def files(self, of: Mutant | Edit) -> Files:
        return self.repository.files(of.sha or "")

    def parent(self, of: Mutant | Edit) -> Mutant:
        return self.mutants[of.parent or 0]

    def changed_lines(self, edit: Edit) -> list[str]:
        """What an edit adds and removes, from the diff as git writes it."""
        if edit.sha and edit.id not in self._changed_lines:
            patch = PatchSet(self.repository.diff(self.parent(edit).sha, edit.sha))
            lines = (line for file in patch for hunk in file for line in hunk)
            self._changed_lines[edit.id] = [str(line) for line in lines if line.is_added or line.is_removed]
        return self._changed_lines.get(edit.id, [])

    def with_tree(self, tree: str) -> Mutant | None:
        return next((mutant for mutant in self.mutants.values() if mutant.tree == tree), None)

    def add_edit(self, edit: Edit, tree: str | None) -> None:
        """Call inside a transaction. An edit without a tree is kept for the history alone."""
        if tree:
            edit.sha = self._commit(tree, [self.parent(edit).sha], edit.title, edit.note)
            self._journal.refs.set(f"refs/heads/edit/{edit.id}", edit.sha)
        self.edits[edit.id] = self._journal.save(edit)

    def close_edit(self, edit: Edit, status: EditStatus, reason: str) -> None:
        edit.status, edit.reason = status, reason
        self._journal.save(edit)

    def new_mutant(self, parent: Mutant, edits: Sequence[Edit], tree: str) -> Mutant:
        """A merge of the edits' branches that holds exactly `tree`. Not journalled until `record`."""
        shas = [edit.sha for edit in edits if edit.sha]
        title = edits[0].title + (f" (and {len(edits) - 1} more)" if edits[1:] else "")
        if len(edits) == 1 and edits[0].parent == parent.id:
            sha = shas[0]
        else:
            listing = "\n".join(f"- edit/{edit.id}{_effect(edit)}: {edit.title}" for edit in edits)
            sha = self._commit(tree, [parent.sha, *shas], f"Combine: {title}", listing)
        ids = [edit.id for edit in edits]
        return Mutant(id=len(self.mutants), parent=parent.id, sha=sha, tree=tree, edits=ids, title=title)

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
