"""The SQLite record of what happened. All SQL is in this package, behind typed queries."""

from evolve.journal.calls import Cost, RoleUse
from evolve.journal.database import FORMAT, StorageError
from evolve.journal.evaluations import Run
from evolve.journal.records import Call, Edit, EditStatus, Evaluation, Item, Iteration, Mutant
from evolve.journal.store import Journal, digest

__all__ = [
    "FORMAT", "Call", "Cost", "Edit", "EditStatus", "Evaluation", "Item", "Iteration", "Journal", "Mutant",
    "RoleUse", "Run", "StorageError", "digest",
]  # fmt: skip
