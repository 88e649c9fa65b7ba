"""The part of JSON Schema that a scaffold may ask for. A provider's refusal would look like an outage."""

import re
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, NonNegativeInt, ValidationError
from pydantic.alias_generators import to_camel

from evolve.models.replies import explain


class _Schema(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, alias_generator=to_camel, allow_inf_nan=False)
    type: Literal["object", "array", "string", "integer", "number", "boolean"]
    title: str = ""
    description: str = ""
    enum: list[str | int] = []
    properties: dict[str, "_Schema"] = {}
    required: list[str] = []
    additional_properties: bool = False
    items: "_Schema | None" = None
    min_items: NonNegativeInt = 0
    max_items: NonNegativeInt | None = None
    min_length: NonNegativeInt = 0
    max_length: NonNegativeInt | None = None
    pattern: str = ""
    minimum: float | None = None
    maximum: float | None = None

    def model_post_init(self, context: Any) -> None:
        if any(getattr(self, name) is None for name in self.model_fields_set):
            raise ValueError("no keyword may be None")
        if self.type == "array" and not self.items:
            raise ValueError("an array needs items")
        if set(self.required) - set(self.properties):
            raise ValueError("required names something that is not in properties")
        ranges = (
            (self.min_items, self.max_items),
            (self.min_length, self.max_length),
            (self.minimum, self.maximum),
        )
        if ("enum" in self.model_fields_set and not self.enum) or any(
            least is not None and most is not None and least > most for least, most in ranges
        ):
            raise ValueError("no value can meet it")
        try:
            re.compile(self.pattern[:1000])
        except (re.error, RecursionError, OverflowError) as error:
            raise ValueError(f"the pattern is broken: {error}") from None


def schema_problem(schema: object) -> str | None:
    try:
        return None if _Schema.model_validate(schema).type == "object" else 'its type must be "object"'
    except ValidationError as error:
        return explain(error)
