"""The settings of `evolve generate`. conf/generate/ has the defaults."""

from typing import Annotated

from pydantic import BeforeValidator, Field, NonNegativeInt, PositiveInt

from evolve.settings import Settings


class GenerateSettings(Settings):
    examples: PositiveInt | None
    pilot: bool
    benchmarks: Annotated[
        list[str], BeforeValidator(lambda given: [given] if isinstance(given, str) else given)
    ]
    forget_benchmarks: bool = False
    test_share: Annotated[float, Field(ge=0, le=1)]
    sample: NonNegativeInt
    sample_share: Annotated[float, Field(ge=0, le=0.5)]
