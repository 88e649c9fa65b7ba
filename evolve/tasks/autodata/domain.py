"""A domain: what kind of example is wanted, and when the referee accepts one. conf/domain/ has them."""

from typing import Annotated, Literal

from pydantic import Field, NonNegativeInt, PositiveInt, field_validator

from evolve.settings import Settings
from evolve.tasks.autodata.thresholds import Threshold, parse_thresholds


class Limits(Settings):
    context_chars: tuple[NonNegativeInt, NonNegativeInt]
    question_chars: PositiveInt
    answer_chars: PositiveInt
    criteria: tuple[PositiveInt, PositiveInt]
    overlap: Annotated[float, Field(ge=0, le=1)]  # share of the context that may be copied from the document
    calls_per_round: PositiveInt
    tokens_per_round: PositiveInt


class Domain(Settings):
    name: str
    scoring: Literal["rubric", "answer", "match"]
    context: Literal["written", "document"]
    weak_tries: PositiveInt
    strong_tries: PositiveInt
    accept: dict[str, float | None]
    rounds: Annotated[int, Field(ge=1, le=100)]
    drafts: Annotated[int, Field(ge=1, le=10)]
    objective: Literal["pass", "margin"]
    order: Literal["cheapest", "published"]
    cut_off_is_wrong: bool
    strong_reads_source: bool
    limits: Limits

    @field_validator("accept")
    @classmethod
    def _known_thresholds(cls, accept: dict[str, float | None]) -> dict[str, float | None]:
        parse_thresholds(accept)
        return accept

    @property
    def thresholds(self) -> list[Threshold]:
        return parse_thresholds(self.accept)

    @property
    def roles(self) -> list[str]:
        judge = [] if self.scoring == "match" else ["judge"]
        return ["orchestrator", "challenger", "verifier", "weak", "strong", *judge]
