"""All that is known here of the problem: a scaffold is run on an item, and a score comes back."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Protocol

if TYPE_CHECKING:
    from evolve.population.repository import Files


@dataclass(frozen=True)
class Outcome:
    score: float | None  # higher is better; None or NaN is a crash, and counts as the worst usual score
    trace: str = ""  # what happened, for the analyzer
    crashed: bool = False  # the scaffold itself broke
    summary: dict[str, Any] = field(default_factory=dict)  # a few values that reports count
    details: dict[str, Any] = field(default_factory=dict)  # the whole trajectory


@dataclass(frozen=True)
class Trial:
    evaluation: int  # its row in the journal
    key: str  # its place in the run, the same after a restart
    item: Any
    split: str
    seed: int


class Task(Protocol):
    goal: str  # tells the analyzer and the implementer what the scaffold is for, and what it may do

    async def check(self, files: "Files") -> None:
        """Raise `PatchError` for a scaffold that cannot work, at no cost."""

    async def evaluate(self, files: "Files", trial: Trial) -> Outcome:
        """Raises `Unresolved` when the fault is the infrastructure's."""
