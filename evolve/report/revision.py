"""One revision of a population: why it was written, what it changes, and the evidence for it."""

import re
from dataclasses import dataclass
from pathlib import Path

from evolve.errors import EvolveError
from evolve.journal import Edit, Mutant, Run
from evolve.population.agents import Agent, load_agent, memory_of
from evolve.population.repository import Files, Repository
from evolve.report.changes import patches
from evolve.report.lineage import Node, edit_nodes, mutant_node
from evolve.report.measures import SPLITS, Measure, measure
from evolve.report.reading import Reading, name_of
from evolve.report.trajectories import Listed, listed


@dataclass(frozen=True)
class Revision:
    reading: Reading
    commit: str | None  # an invalid edit has none
    record: Mutant | Edit | None  # a commit of the user's own has no record

    @property
    def mutant(self) -> Mutant | None:
        """The mutant that has this scaffold, and so its runs."""
        if isinstance(edit := self.record, Edit):
            return next((each for each in self.reading.mutants.values() if each.sha == edit.sha), None)
        return edit

    @property
    def edits(self) -> list[int]:
        """All that lie between the baseline and this scaffold."""
        if isinstance(self.record, Edit):
            line, own = self.reading.ancestry(self.record.parent), [*self.record.base, self.record.id]
        else:
            line, own = self.reading.ancestry(self.record.id if self.record else 0), []
        held: set[int] = set()
        for changes in (*([*mutant.edits, *mutant.removed] for mutant in line), map(abs, own)):
            held.symmetric_difference_update(changes)
        return sorted(held & self.reading.edits.keys())

    def runs(self) -> list[Run]:
        """A mutant's own runs. For an edit, also the training runs that carried it."""
        runs = self.reading.evaluations.runs_of(self.mutant.sha) if self.mutant else []
        if isinstance(self.record, Edit):
            runs += self.reading.evaluations.runs_carrying(self.record.id)
        return runs

    def scaffold(self) -> Agent:
        return Agent(self.files(), memory_of(self.reading.folder), self.commit, self.reading.folder)

    def files(self) -> Files:
        if not self.commit:
            raise EvolveError("that edit could not be applied, so it has no files; evolve show says why")
        return Repository(self.reading.folder.agent).files(self.commit)


@dataclass(frozen=True)
class Note:
    edit: Node
    text: str  # the analyzer's
    read: list[int]  # the runs that it was written from


@dataclass(frozen=True)
class Account:
    population: str
    node: Node
    notes: list[Note]
    measures: list[Measure]
    files: list[str]
    patch: str  # against its parent
    runs: list[int]


def split_name(name: str) -> tuple[str, str | None]:
    """NAME@REV as its two parts. A path that exists is taken whole."""
    population, at, revision = name.rpartition("@")
    return (population, revision) if at and not Path(name).expanduser().exists() else (name, None)


def revision_of(reading: Reading, name: str) -> Revision:
    """The journal is asked first: it is ahead of git's refs in a running search, and knows invalid edits."""
    if not reading.mutants:  # a data set has one: the agent that made it
        reading.require_search()
    repository, (_, revision) = Repository(reading.folder.agent), split_name(name)
    if record := _named(reading, "best" if revision is None else revision):
        return Revision(reading, record.sha, record)
    commit = load_agent(name).commit or ""
    return Revision(reading, commit, _holding(reading, repository, commit))


def runs_named(reading: Reading, name: str) -> list[Listed]:
    """Without a revision, all of the population's."""
    whole = split_name(name)[1] is None
    return listed(reading, reading.evaluations.runs() if whole else revision_of(reading, name).runs())


def _named(reading: Reading, revision: str) -> Mutant | Edit | None:
    if match := re.fullmatch(r"edit/(\d{1,9})", revision):
        return reading.edits.get(int(match[1]))
    if revision == "best":
        return reading.mutants[reading.best]
    return next((mutant for mutant in reading.mutants.values() if name_of(mutant) == revision), None)


def _holding(reading: Reading, repository: Repository, commit: str) -> Mutant | Edit | None:
    """By tree, since main is a merge commit and evaluations name the candidate's."""
    [tree] = repository.trees([commit])
    mutant = next((each for each in reading.mutants.values() if each.tree == tree), None)
    return mutant or next((edit for edit in reading.edits.values() if edit.sha == commit), None)


def account(revision: Revision) -> Account:
    reading, record = revision.reading, revision.record
    by_split = reading.runs_of(revision.mutant) if revision.mutant else {}
    if isinstance(record, Mutant):
        edits = [reading.edits[number] for number in record.edits]
        node = mutant_node(reading, record, by_split.get("validation", []))
    else:
        edits = [record] if record else []
        [node] = edit_nodes(reading, edits) or [_unrecorded_node(revision)]
    return Account(
        population=str(reading.folder.path),
        node=node,
        notes=notes(reading, edits),
        measures=[measure(reading, by_split[split]) for split in SPLITS if split in by_split],
        files=sorted(revision.files()) if revision.commit else [],
        patch=_patch(revision),
        runs=[run.id for run in revision.runs()],
    )


def notes(reading: Reading, edits: list[Edit]) -> list[Note]:
    pairs = zip(edit_nodes(reading, edits), edits, strict=True)
    return [Note(node, edit.note, edit.evidence) for node, edit in pairs]


def _unrecorded_node(revision: Revision) -> Node:
    commit = revision.commit or ""
    subject = Repository(revision.reading.folder.agent).subject(commit)
    reason = "the search did not make this commit; evolve eval can score it"
    return Node(commit[:10], None, commit, subject, "not measured", reason, None, None, [])


def _patch(revision: Revision) -> str:
    record, repository = revision.record, Repository(revision.reading.folder.agent)
    commit = revision.commit
    if isinstance(record, Mutant):
        parent = None if record.parent is None else revision.reading.mutants[record.parent].sha
    else:
        parent = commit and repository.resolve(f"{commit}^")
    return patches(repository, {commit: parent})[commit] if commit and parent else ""
