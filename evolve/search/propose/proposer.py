"""What a proposer is given, and what it gives back."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from typing import Protocol

from evolve.journal import Edit, Evaluation
from evolve.population.repository import Files


@dataclass(frozen=True)
class Brief:
    """Holds training runs only: no proposer sees a validation or test item."""

    key: str
    files: Files
    runs: Sequence[Evaluation]  # worst first
    wanted: int
    check: Callable[[Files], Awaitable[None]]  # raises PatchError
    score: Callable[[Evaluation], float]  # a number even for a crash
    rewrite: Edit | None = None  # an edit that conflicts with these files, to be written again for them


@dataclass(frozen=True)
class Proposal:
    title: str
    note: str
    files: Files | None  # None if no usable change came of it,
    problem: str = ""  # and why


class Proposer(Protocol):
    can_rewrite: bool
    least_batch: int  # edits that are worth asking for at once

    async def propose(self, brief: Brief) -> Sequence[Proposal]:
        """At least one proposal, and no more than are wanted. The same key must cost nothing again."""
