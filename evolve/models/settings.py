"""Which model plays each role, and what a run may spend."""

from typing import Any

from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt

from evolve.settings import Settings


class Price(Settings):
    """Dollars per million tokens."""

    input: NonNegativeFloat
    output: NonNegativeFloat
    cached: NonNegativeFloat | None = None  # input served from a prefix cache; default: as input

    def of(self, input_tokens: int, output_tokens: int, cached_tokens: int = 0) -> float:
        cached = self.input if self.cached is None else self.cached
        fresh = input_tokens - cached_tokens
        return (fresh * self.input + cached_tokens * cached + output_tokens * self.output) / 1e6


class ModelSettings(Settings):
    model: str
    api_base: str | None = None
    api_key_env: str | None = None
    temperature: NonNegativeFloat | None = None
    max_tokens: PositiveInt = 8192
    context_tokens: PositiveInt = 100_000
    timeout: PositiveFloat = 600
    concurrency: PositiveInt | None = None
    price: Price | None = None
    extra_body: dict[str, Any] = Field(default_factory=dict)

    @property
    def provider(self) -> str:
        return self.model.partition("/")[0]


class BudgetSettings(Settings):
    usd: PositiveFloat | None = None
    tokens: PositiveInt | None = None
    evaluations: PositiveInt | None = None
    iterations: PositiveInt | None = None
    minutes: PositiveFloat | None = None
