"""Evolve an agent's scaffold, one measured diff at a time."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from evolve.app.optimize import Result, optimize
    from evolve.errors import EvolveError, Unresolved
    from evolve.evaluation.task import Outcome
    from evolve.population.patch import PatchError, apply_diff

__all__ = ["EvolveError", "Outcome", "PatchError", "Result", "Unresolved", "apply_diff", "optimize"]

# Imported on first use, so that the reading commands start at once.
_HOMES = {
    "EvolveError": "evolve.errors",
    "Outcome": "evolve.evaluation.task",
    "PatchError": "evolve.population.patch",
    "Result": "evolve.app.optimize",
    "Unresolved": "evolve.errors",
    "apply_diff": "evolve.population.patch",
    "optimize": "evolve.app.optimize",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'evolve' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
