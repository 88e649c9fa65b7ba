"""The settings of `evolve generate`. conf/generate/ has the defaults."""

from pydantic import PositiveInt

from evolve.settings import Settings


class GenerateSettings(Settings):
    examples: PositiveInt | None
