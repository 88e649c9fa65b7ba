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
    role: str = "default"
    is_check: bool = False  # the tiny call that tests a model's set-up


@dataclass(frozen=True)
class Reply:
    text: str
    input_tokens: int | None  # None if the server did not say
    output_tokens: int | None
    cached_tokens: int = 0  # the part of the input that a prefix cache served
    written_tokens: int = 0  # and the part written to one
    cut_off: bool = False  # max_tokens ended it
    tier: str | None = None  # the service tier that the provider says it used
    usd: float | None = None  # what the provider says it charged
    fault: Exception | None = None  # why the text, though paid for, is no answer


class Backend(Protocol):
    def prepare(self, role: str, model: ModelSettings) -> Price | None:
        """Refuse a model that cannot work, at no cost. Returns its list price, if one is known."""

    async def context_limit(self, model: ModelSettings) -> int | None:
        """The most tokens that the model's server takes in one call, if it says."""

    async def complete(self, request: Request) -> Reply:
        """One attempt. Raises `Transient`, `Unresolved` or `EvolveError`, bare or inside `Unbilled`."""

    async def close(self) -> None: ...


class Transient(Exception):
    """A failure that another attempt may not meet."""

    def __init__(self, cause: str, retry_after: float | None = None) -> None:
        super().__init__(cause)
        self.retry_after = retry_after


class TimedOut(Transient):
    """The model may only be slow, so each further attempt may be billed in full."""


class Stopped(Transient):
    """Something other than the model or `max_tokens` ended the reply, such as a content filter."""


class Unbilled(Exception):
    """Wraps a failure that provably came before the model ran. Every other counts at its reservation."""

    def __init__(self, failure: Exception) -> None:
        super().__init__(str(failure))
        self.failure = failure
