"""The SQLite record of what happened."""

from evolve.journal.records import Call, Edit, EditStatus, Evaluation, Item, Iteration, Mutant
from evolve.journal.store import FORMAT, Journal, digest

__all__ = [
    "FORMAT", "Call", "Edit", "EditStatus", "Evaluation", "Item", "Iteration", "Journal", "Mutant", "digest",
]  # fmt: skip
