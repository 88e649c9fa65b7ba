"""Which model plays each role, and what a run may spend."""

from typing import Any, Literal

from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt, model_validator

from evolve.settings import Settings

ROLES = ("orchestrator", "challenger", "verifier", "weak", "strong", "judge", "analyzer", "implementer")
_SLOWEST = 10  # tokens a second that a busy server may fall to
_QUEUE_SECONDS, _FLEX_QUEUE_SECONDS = 300, 900


class Price(Settings):
    """Dollars per million tokens. `[input, output]` and a single number for both are accepted too."""

    input: NonNegativeFloat
    output: NonNegativeFloat
    cached: NonNegativeFloat | None = None  # input read from a prefix cache; default: as input
    cache_write: NonNegativeFloat | None = None  # input written to one; default: as input

    @model_validator(mode="before")
    @classmethod
    def _from_short_forms(cls, given: Any) -> Any:
        if isinstance(given, int | float):
            given = [given, given]
        return dict(zip(cls.model_fields, given, strict=False)) if isinstance(given, list) else given

    def offers(self, tier: str) -> bool:
        """Whether this service tier has rates of its own."""
        return False

    def of(
        self,
        input_tokens: int,
        output_tokens: int,
        cached: int = 0,
        written: int = 0,
        tier: str | None = None,
    ) -> float:
        return (
            max(input_tokens - cached - written, 0) * self.input
            + cached * (self.input if self.cached is None else self.cached)
            + written * max(self.cache_write or 0, self.input)
            + output_tokens * self.output
        ) / 1e6


class ModelSettings(Settings):
    model: str
    api_base: str | None = None
    api_key_env: str | None = None
    temperature: NonNegativeFloat | None = None
    reasoning_effort: Literal["none", "minimal", "low", "medium", "high", "xhigh", "max"] | None = None
    service_tier: Literal["default", "flex", "priority"] | None = None
    max_tokens: PositiveInt = 8192
    context_tokens: PositiveInt = 100_000
    timeout: PositiveFloat | None = None
    patience: PositiveFloat = 120  # seconds of nothing but failures before the run stops
    concurrency: PositiveInt | None = None
    price: Price | None = None
    structured: bool = True  # whether the endpoint takes a JSON schema
    extra_body: dict[str, Any] = Field(default_factory=dict)

    @property
    def provider(self) -> str:
        return self.model.partition("/")[0]

    @property
    def endpoint(self) -> str:
        return self.api_base or self.provider

    @property
    def effort(self) -> str | None:
        """`extra_body` may hold it too, and only an argument is translated for the provider."""
        return self.extra_body.get("reasoning_effort") or self.reasoning_effort

    @property
    def tier(self) -> str | None:
        return self.service_tier or self.extra_body.get("service_tier")

    @property
    def costliest_tier(self) -> str | None:
        """A provider may serve a flex call at the standard tier, and one on `auto` at any."""
        return {"flex": None, "auto": "priority"}.get(self.tier or "", self.tier)

    @property
    def free(self) -> bool:
        """Also true if the price is unknown."""
        return not (self.price and (self.price.input or self.price.output))

    @property
    def seconds_allowed(self) -> float:
        queue = _FLEX_QUEUE_SECONDS if self.tier == "flex" else _QUEUE_SECONDS
        return self.timeout or max(queue + self.max_tokens / _SLOWEST, 600)

    @property
    def prompt_chars(self) -> int:
        """Room for a prompt, at a cautious three characters a token."""
        return 3 * max(self.context_tokens - self.max_tokens, self.context_tokens // 4)


class BudgetSettings(Settings):
    usd: PositiveFloat | None = None
    tokens: PositiveInt | None = None
    evaluations: PositiveInt | None = None
    iterations: PositiveInt | None = None
    minutes: PositiveFloat | None = None
