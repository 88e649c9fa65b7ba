"""What the gateway asks of anything that produces model replies."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol, TypedDict

from evolve.models.settings import ModelSettings, Price


class Message(TypedDict):
    role: str
    content: str


@dataclass(frozen=True)
class Request:
    model: ModelSettings
    messages: Sequence[Message]
    schema: Mapping[str, Any] | None = None  # the JSON schema that the reply should follow
    seed: int = 0  # differs from call to call; for backends that can be reproducible


@dataclass(frozen=True)
class Reply:
    text: str
    input_tokens: int
    output_tokens: int
    cached_tokens: int = 0  # the part of the input that a prefix cache served
    written_tokens: int = 0  # and the part written to one
    cut_off: bool = False  # max_tokens ended it


class Backend(Protocol):
    def prepare(self, role: str, model: ModelSettings) -> Price | None:
        """Refuse a model that cannot work, at no cost. Returns its list price, if one is known."""

    async def complete(self, request: Request) -> Reply:
        """One attempt, with no retries. Raises `Transient`, `Unresolved` or `EvolveError`."""

    async def close(self) -> None: ...


class Transient(Exception):
    """A failure that another attempt may not meet."""

    def __init__(self, cause: str, retry_after: float | None = None, maybe_billed: bool = False) -> None:
        super().__init__(cause)
        self.retry_after, self.maybe_billed = retry_after, maybe_billed
