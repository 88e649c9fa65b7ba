"""The search's settings. conf/search/ has the defaults."""

from typing import Annotated, Literal

from pydantic import Field, NonNegativeInt, PositiveInt

from evolve.settings import Settings

Share = Annotated[float, Field(gt=0, lt=0.5)]


class SearchSettings(Settings):
    method: Literal["pooled", "paper"]
    minibatch: PositiveInt
    trajectories: PositiveInt
    implementer: Literal["diff", "rule"]
    repairs: NonNegativeInt
    test_share: Share
    parallel: PositiveInt = 1
    pool: PositiveInt = 1
    edits_per_analysis: PositiveInt = 1
    gate_share: Share = 0.15


class SelectionSettings(Settings):
    temperature: Annotated[float, Field(ge=0, allow_inf_nan=True)]


class GateSettings(Settings):
    alpha: Annotated[float, Field(ge=0.001, le=0.5)]
