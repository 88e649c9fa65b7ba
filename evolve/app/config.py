"""The whole configuration, validated."""

from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, NonNegativeInt, ValidationError, field_validator

from evolve.datasets.settings import GenerateSettings
from evolve.documents import ReaderSettings, SplitSettings
from evolve.errors import EvolveError
from evolve.models.backends import is_simulated
from evolve.models.replies import explain
from evolve.models.settings import ROLES, BudgetSettings, ModelSettings
from evolve.search.settings import GateSettings, SearchSettings, SelectionSettings
from evolve.settings import Settings
from evolve.tasks.autodata.domain import Domain
from evolve.tasks.cluster import LocalSettings, RaySettings
from evolve.tasks.command.settings import CommandSettings

_TIED_TO_PROVIDER = (
    "api_base",
    "api_key_env",
    "price",
    "extra_body",
    "concurrency",
    "reasoning_effort",
    "service_tier",
)


class AutodataSettings(Settings):
    kind: Literal["autodata"]


class FunctionSettings(Settings):
    kind: Literal["function"]
    goal: str


def _listed(given: Any) -> Any:
    return [] if given is None else given if isinstance(given, list) else [given]


class Config(Settings):
    name: str
    populations: Path
    seed: NonNegativeInt
    documents: Annotated[list[str], BeforeValidator(_listed)]
    agent: str | None
    concurrency: Annotated[int, Field(ge=1, le=4096)]
    task: Annotated[AutodataSettings | FunctionSettings | CommandSettings, Field(discriminator="kind")]
    executor: Annotated[LocalSettings | RaySettings, Field(discriminator="kind")]
    domain: Domain
    reader: ReaderSettings
    split: SplitSettings
    generate: GenerateSettings
    search: SearchSettings
    selection: SelectionSettings
    gate: GateSettings
    budget: BudgetSettings
    default_budget: BudgetSettings
    models: dict[str, dict[str, Any]]
    config_dirs: list[Path] = Field(exclude=True)  # the user's first

    @field_validator("name")
    @classmethod
    def _names_a_folder(cls, name: str) -> str:
        if not name.strip(". ") or "@" in name or ".." in Path(name).parts or Path(name).is_absolute():
            raise ValueError("must name a folder inside `populations`, and hold no @")
        return name

    @field_validator("models")
    @classmethod
    def _known_roles(cls, models: dict[str, Any]) -> dict[str, Any]:
        if unknown := models.keys() - {"default", *ROLES}:
            raise ValueError(f"{min(unknown)} is no role; the roles are {', '.join(ROLES)}")
        return models

    @property
    def folder(self) -> Path:
        return self.populations / self.name

    @property
    def caps(self) -> BudgetSettings:
        caps = self.budget if self.budget != BudgetSettings() else self.default_budget
        if caps == BudgetSettings():
            raise EvolveError("a run needs a cap: set budget.usd, or another of the budget keys")
        return caps

    @property
    def dollars_are_imaginary(self) -> bool:
        names = [str(role["model"]) for role in self.models.values() if role.get("model")]
        return bool(names) and all(map(is_simulated, names))

    def models_for(self, roles: Iterable[str]) -> dict[str, ModelSettings]:
        return {role: self._model(role) for role in roles}

    def _model(self, role: str) -> ModelSettings:
        shared, own = ({k: v for k, v in self.models[n].items() if v is not None} for n in ("default", role))
        providers = {str(each["model"]).partition("/")[0] for each in (shared, own) if "model" in each}
        if not providers:
            presets = sorted(
                {path.stem for folder in self.config_dirs for path in folder.glob("models/*.yaml")}
            )
            raise EvolveError(f"no model is chosen for the {role}: add models={'|'.join(presets)}")
        # A key, an address or a price meant for one server must not reach another.
        if len(providers) > 1:
            shared = {key: value for key, value in shared.items() if key not in _TIED_TO_PROVIDER}
        elif own.get("api_base", shared.get("api_base")) != shared.get("api_base"):
            shared.pop("api_key_env", None)
        given = shared | own
        # A preset gives it by model, so that it does not pass to a model that the user puts in its place.
        if isinstance(efforts := given.get("reasoning_effort"), dict):
            given["reasoning_effort"] = efforts.get(given["model"])
        try:
            return ModelSettings.model_validate(given)
        except ValidationError as error:
            raise EvolveError(f"bad value for models.{role}.{explain(error)}") from None
