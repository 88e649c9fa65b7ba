"""The models of a run, checked and priced before anything is spent or written."""

from collections.abc import Mapping

from evolve.errors import EvolveError
from evolve.models.backend import Backend
from evolve.models.backends import backend_name, is_simulated, open_backend
from evolve.models.settings import BudgetSettings, ModelSettings


class Roster:
    def __init__(self, models: Mapping[str, ModelSettings], caps: BudgetSettings, flex: bool = False) -> None:
        """`flex` makes the half-price tier the default, for OpenAI's models that have it."""
        self.backends = {name: open_backend(name) for name in set(map(backend_name, models.values()))}
        self.models: dict[str, ModelSettings] = {}
        for role, model in models.items():
            listed = self.backends[backend_name(model)].prepare(role, model)
            self.models[role] = model.model_copy(update={"price": model.price or listed})
            # Elsewhere, or at a price of the user's own, a flex call cannot be booked at its true price.
            has_flex = model.provider == "openai" and not model.price and listed and listed.offers("flex")
            if flex and has_flex and not model.tier:
                self.models[role] = self.models[role].model_copy(update={"service_tier": "flex"})
            if caps.usd and not self.models[role].price:
                raise EvolveError(
                    f"budget.usd cannot be held, because the price of {model.model} is unknown: set "
                    f"'models.{role}.price=[INPUT,OUTPUT]' in dollars per million tokens, or 0 if it is free"
                )
        self.simulated = any(is_simulated(model.model) for model in models.values())

    def backend(self, role: str) -> Backend:
        return self.backends[backend_name(self.models[role])]

    @property
    def free(self) -> bool:
        return all(model.free for model in self.models.values())
