"""Apply a model's diff exactly, or refuse it with an error that the model can act on."""

from evolve.population.patch.apply import apply_diff
from evolve.population.patch.checks import check_change, check_path
from evolve.population.patch.diff import PatchError

__all__ = ["PatchError", "apply_diff", "check_change", "check_path"]
