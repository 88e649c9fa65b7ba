"""The rows of the journal. Scores are stored so that higher is better, whatever the task prints."""

from dataclasses import dataclass, field
from typing import Any, ClassVar, Literal


@dataclass(kw_only=True)
class Record:
    table: ClassVar[str]


@dataclass(kw_only=True)
class Item(Record):
    """A document, or whatever else a scaffold is evaluated on."""

    table = "items"
    id: str  # of a document, its fingerprint
    split: str
    name: str
    title: str = ""


@dataclass(kw_only=True)
class Call(Record):
    """One attempt at a model call. Until it is answered, its tokens and dollars are the most it can cost."""

    table = "calls"
    id: int | None = None
    key: str
    role: str
    model: str
    evaluation: int | None
    status: Literal["sent", "ok", "cut off", "unreadable", "failed", "lost"] = "sent"
    max_tokens: int
    input_tokens: int
    cached_tokens: int = 0
    output_tokens: int
    usd: float
    prompt: list[tuple[str, str]]  # each message's role, and the digest of its text
    reply: str | None = None


@dataclass(kw_only=True)
class Evaluation(Record):
    """One run of one scaffold on one item."""

    table = "evaluations"
    id: int | None = None
    key: str
    purpose: str  # train, validation or test in a search
    agent: str  # a commit
    item: str
    edits: list[int] = field(default_factory=list)  # put into that commit for this run; taken out if negative
    status: Literal["started", "scored", "crashed", "unresolved"] = "started"
    score: float | None = None
    usd: float = 0.0
    tokens: int = 0
    summary: dict[str, Any] = field(default_factory=dict)  # small, for counting over many rows
    trace: str = ""
    details: dict[str, Any] = field(default_factory=dict)


@dataclass(kw_only=True)
class Iteration(Record):
    table = "iterations"
    id: int
    parent: int
    had_choice: bool  # no candidate held 95% of the Boltzmann weight
    minibatch: list[tuple[str, list[int]]]  # each run's item and edits
    wanted: int | None = None  # edits asked of the proposer
    done: bool = False
    branch: list[int] = field(default_factory=list)  # what they are written for: edits, as in an evaluation
    evidence: list[int] = field(default_factory=list)  # the evaluations that the proposer is shown
    rewrite: int | None = None  # an edit to write again for that branch, instead of new ones


EditStatus = Literal["pending", "merged", "rejected", "dropped", "crashed", "superseded", "invalid"]


@dataclass(kw_only=True)
class Edit(Record):
    """One proposed diff. An invalid one has no commit."""

    table = "edits"
    id: int
    iteration: int
    parent: int
    title: str
    note: str
    evidence: list[int]  # the evaluations that its author read
    prompted_by: list[str]  # their items
    status: EditStatus = "pending"
    reason: str = ""
    sha: str | None = None
    effect: float | None = None  # on training items: posterior mean,
    error: float | None = None  # and standard deviation
    runs: int = 0
    base: list[int] = field(default_factory=list)  # the parent's working branch, when it was written
    origin: Literal["proposal", "rewrite", "step"] = "proposal"  # a step moves a number, and costs nothing
    source: int | None = None  # the edit that a rewrite or a step follows from


@dataclass(kw_only=True)
class Mutant(Record):
    """A scaffold that was sent to the gate. Number 0 is the baseline."""

    table = "mutants"
    id: int
    parent: int | None
    sha: str
    tree: str
    edits: list[int]
    title: str
    status: Literal["undecided", "candidate", "rejected"] = "undecided"
    reason: str = ""
    predicted: float | None = None  # the gain that screening expected
    predicted_error: float | None = None
    planned_pairs: int = 0
    pairs: int = 0
    gain: float | None = None  # over its parent on validation, with standard error and 95% interval
    error: float | None = None
    low: float | None = None
    high: float | None = None
    score: float | None = None  # what selection goes by
    spent_evaluations: int = 0  # by the whole run, at the verdict
    spent_usd: float = 0.0
    removed: list[int] = field(default_factory=list)  # the parent's edits that it leaves out
    alpha: float = 0.0  # the part of `gate.alpha` that its gate was given
    provisional: bool = False  # ahead of its parent, but not shown to be better than the baseline

    @property
    def confirmed(self) -> bool:
        """Only such a candidate may become the best."""
        return self.status == "candidate" and not self.provisional
