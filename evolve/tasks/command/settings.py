"""The settings of `task=command`."""

from typing import Literal

from evolve.settings import Settings


class CommandSettings(Settings):
    kind: Literal["command"]
