"""A deterministic stand-in for every role, for dry runs and tests. It says nothing about any real model."""

from evolve.models.simulated.models import SimulatedModels

__all__ = ["SimulatedModels"]
