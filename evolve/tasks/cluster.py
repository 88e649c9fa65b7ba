"""Hands evaluations to a Ray cluster. Ray schedules them, and runs again those of a worker that is lost."""

import asyncio
import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, Literal

from pydantic import NonNegativeFloat, NonNegativeInt

from evolve.errors import EvolveError, Unresolved
from evolve.settings import Settings
from evolve.text import last_line


class LocalSettings(Settings):
    kind: Literal["local"]


class RaySettings(Settings):
    kind: Literal["ray"]
    address: str
    cpus: NonNegativeFloat
    gpus: NonNegativeFloat
    retries: NonNegativeInt
    autoscale: bool


ExecutorSettings = LocalSettings | RaySettings


class Cluster:
    def __init__(self, ray: Any, settings: RaySettings) -> None:
        self._ray, self._settings = ray, settings

    def share(self, value: object) -> Any:
        """An argument that is sent to each node once. The driver holds it, so it outlives any worker."""
        try:
            return self._ray.put(value)
        except TypeError as error:
            raise EvolveError(f"executor=ray must pickle what it sends to workers: {error}") from None

    def remote(self, function: Callable[..., Any], *, keep_workers: bool = False) -> Callable[..., Any]:
        """`function`, to be awaited. Ray ends a worker that has used a GPU, unless told to keep it."""
        ray, settings = self._ray, self._settings
        options = {"num_cpus": settings.cpus, "num_gpus": settings.gpus, "max_retries": settings.retries}
        on_cluster = ray.remote(**options, **({"max_calls": 0} if keep_workers else {}))(function)

        async def call(*arguments: object) -> Any:
            reference = on_cluster.remote(*arguments)
            try:
                return await reference
            except asyncio.CancelledError:
                ray.cancel(reference)
                raise
            except ray.exceptions.RayTaskError as error:
                if isinstance(error.cause, EvolveError | Unresolved):
                    raise error.cause from None
                raise EvolveError(
                    f"a Ray worker failed with {_cause(error.cause)}: "
                    "every node needs the same Python and packages as the driver"
                ) from None
            except ray.exceptions.RayError as error:
                raise Unresolved(f"Ray lost this evaluation: {_cause(error)}") from None

        return call


@contextmanager
def connect(settings: RaySettings) -> Iterator[Cluster]:
    """A connection that the caller has made already is used, and left open."""
    try:
        import ray
    except ImportError:
        raise EvolveError("executor=ray needs Ray: in evolve's checkout, pip install '.[ray]'") from None
    ours = not ray.is_initialized()
    try:
        if ours:
            ray.init(address=settings.address, logging_level=logging.ERROR, log_to_driver=False)
    except (ConnectionError, ValueError):
        raise EvolveError(
            f"no Ray cluster answers at executor.address={settings.address}: correct it, or start one"
        ) from None
    except ray.exceptions.RayError as error:
        raise EvolveError(f"cannot join the Ray cluster: {' '.join(str(error).split())}") from None
    try:
        nodes = [node["Resources"] for node in ray.nodes() if node["Alive"]]
        fits = (node.get("CPU", 0) >= settings.cpus and node.get("GPU", 0) >= settings.gpus for node in nodes)
        if not (settings.autoscale or any(fits)):
            raise EvolveError(
                f"no node has {settings.cpus:g} CPUs and {settings.gpus:g} GPUs: lower executor.cpus or "
                "executor.gpus, or set executor.autoscale=true to wait for one"
            )
        yield Cluster(ray, settings)
    finally:
        if ours:
            ray.shutdown()


def _cause(error: BaseException) -> str:
    return last_line(str(error))[:300] or type(error).__name__
