"""The settings of `task=command`."""

from pathlib import Path
from typing import Annotated, Literal

from pydantic import AfterValidator, BeforeValidator, Field

from evolve.settings import Settings

_ONE_OR_MORE = BeforeValidator(lambda given: [given] if isinstance(given, str) else given or [])
Names = Annotated[list[str], _ONE_OR_MORE]
Paths = Annotated[list[Annotated[Path, AfterValidator(Path.expanduser)]], _ONE_OR_MORE]


class CommandSettings(Settings):
    kind: Literal["command"]
    command: str | None
    goal: str
    editable: Names
    context: Names
    exclude: Names
    items: Paths
    lower_is_better: bool
    timeout: Annotated[float, Field(gt=0)]
    memory_gb: Annotated[float, Field(gt=0)] | None = None
    sandbox: bool
    read: Paths
    write: Paths
    env: Names
    gpus: bool
    network: bool
