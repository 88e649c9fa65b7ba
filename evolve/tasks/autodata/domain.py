"""A domain: what kind of example is wanted, and when the referee accepts one. conf/domain/ has them."""

from typing import Annotated, Literal, Self

from pydantic import Field, NonNegativeInt, PositiveInt, field_validator, model_validator

from evolve.settings import Settings
from evolve.tasks.autodata.thresholds import Threshold, parse_thresholds


class Limits(Settings):
    context_chars: tuple[NonNegativeInt, NonNegativeInt]
    question_chars: PositiveInt
    answer_chars: NonNegativeInt
    criteria: tuple[PositiveInt, PositiveInt]
    overlap: Annotated[float, Field(ge=0, le=1)]  # share of the context that may be copied from the document
    calls_per_round: PositiveInt
    tokens_per_round: PositiveInt


class Domain(Settings):
    name: str
    scoring: Literal["rubric", "answer", "math", "match"]
    context: Literal["written", "document"]
    weak_tries: PositiveInt
    strong_tries: PositiveInt
    accept: dict[str, float | None]
    loop_judge: bool
    capabilities: tuple[str, ...]
    rounds: Annotated[int, Field(ge=1, le=100)]
    drafts: Annotated[int, Field(ge=1, le=10)]
    challengers: Annotated[int, Field(ge=1, le=10)]
    objective: Literal["pass", "margin"]
    order: Literal["cheapest", "published"]
    cut_off_is_wrong: bool
    strong_reads_source: bool
    strong_votes: PositiveInt
    limits: Limits

    @field_validator("accept")
    @classmethod
    def _known_thresholds(cls, accept: dict[str, float | None]) -> dict[str, float | None]:
        parse_thresholds(accept)
        return accept

    @model_validator(mode="after")
    def _can_accept(self) -> Self:
        limits = self.limits
        if self.scoring == "rubric" and self.strong_votes > 1:
            raise ValueError("strong_votes needs short answers to count, and scoring is rubric")
        if self.scoring != "rubric" and not limits.answer_chars:
            raise ValueError(f"scoring={self.scoring} needs a reference answer: raise limits.answer_chars")
        if limits.calls_per_round < self.challengers:
            raise ValueError("limits.calls_per_round is too small for so many challengers: raise it")
        if any(least > most for least, most in (limits.context_chars, limits.criteria)):
            raise ValueError("write limits.context_chars and limits.criteria as [least, most]")
        return self

    @property
    def thresholds(self) -> list[Threshold]:
        return parse_thresholds(self.accept)

    @property
    def roles(self) -> list[str]:
        judge = [] if self.scoring == "match" and not self.loop_judge else ["judge"]
        return ["orchestrator", "challenger", "verifier", "weak", "strong", *judge]
