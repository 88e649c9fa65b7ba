"""Chooses a backend by the model's prefix. Each is imported only if it is used."""

from evolve.errors import EvolveError
from evolve.models.backend import Backend
from evolve.models.settings import ModelSettings


def backend_name(model: ModelSettings) -> str:
    return model.provider if model.provider in ("simulated", "local") else "remote"


def is_simulated(name: str) -> bool:
    """Also true of the stand-in when a server offers it, as `openai/simulated/weak`."""
    return "simulated" in name.split("/")[:-1]


def open_backend(name: str) -> Backend:
    if name == "simulated":
        from evolve.models.simulated import SimulatedModels

        return SimulatedModels()
    if name == "local":
        try:
            from evolve.models.local import LocalModels
        except ModuleNotFoundError as error:
            raise EvolveError(
                f"local models need {error.name}: in evolve's checkout, pip install '.[local]'"
            ) from None
        return LocalModels()
    from evolve.models.remote import RemoteModels

    return RemoteModels()
