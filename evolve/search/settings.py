"""The search's settings. conf/search/ has the defaults."""

import math
from typing import Annotated, Literal

from pydantic import Field, NonNegativeInt, PositiveInt

from evolve.settings import Settings

LEAST_PAIRS = 3  # of a sequential gate
ONE_GATE = 200  # evaluations; a pooled search with no more has a single gate, at its end
ONE_PASS = 25  # held-out items that are worth measuring however short the search was, if the budget allows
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
    gate_share: Share = 0.2

    @property
    def runs_per_edit(self) -> float:
        """What a search plans for when only its edits cost anything. The published loop needs no plan."""
        return 10 if self.method == "pooled" else math.inf

    def least_budget(self, train: int, validation: int) -> int:
        """Evaluations, to get as far as one verdict."""
        if self.method == "paper":
            return min(self.minibatch, train) + 1 + 2 * validation
        return 2 * self.minibatch + self.edits_per_analysis + 4 * LEAST_PAIRS


class SelectionSettings(Settings):
    temperature: Annotated[float, Field(ge=0, allow_inf_nan=True)]


class GateSettings(Settings):
    alpha: Annotated[float, Field(ge=0.001, le=0.5)]
