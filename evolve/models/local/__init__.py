"""Open models in this process, through transformers: `local/HF_NAME` or `local/FOLDER`."""

from evolve.models.local.models import LocalModels

__all__ = ["LocalModels"]
