"""Prices from litellm's list, with its tiers for service, long context and region."""

import math
import os
import re
from typing import Any

import litellm
from litellm.llms.openai.data_residency import infer_openai_data_residency

from evolve.models.settings import ModelSettings, Price

_RATES = ("input_cost_per_token", "output_cost_per_token")
_CACHE_RATES = ("cache_read_input_token_cost", "cache_creation_input_token_cost")
_REGISTERED: set[str] = set()  # models whose entries in the list are ours, and are no prices


class ListPrice(Price):
    """The fields of `Price` hold the rates for a short prompt at the standard tier."""

    model: str
    region: dict[str, Any]
    surcharge: float
    tiers: frozenset[str]

    def offers(self, tier: str) -> bool:
        return tier in self.tiers

    def of(
        self,
        input_tokens: int,
        output_tokens: int,
        cached: int = 0,
        written: int = 0,
        tier: str | None = None,
    ) -> float:
        parts = litellm.cost_per_token(
            self.model,
            prompt_tokens=input_tokens,
            completion_tokens=output_tokens,
            # litellm would count these as free where the list has no rate for them.
            cache_read_input_tokens=cached if self.cached is not None else 0,
            cache_creation_input_tokens=written if self.cache_write else 0,
            service_tier=tier,
            **self.region,
        )
        return self.surcharge * sum(parts)


def listing(name: str) -> dict[str, Any]:
    """The model's entry in the list. It is empty unless it is this provider's."""
    provider, _, bare = name.partition("/")
    if _REGISTERED & {name, bare}:
        return {}
    if name in litellm.model_cost:
        return dict(litellm.model_cost[name])
    entry = litellm.model_cost.get(bare.removeprefix("converse/"), {})
    # One provider has several names there, such as bedrock and bedrock_converse.
    return (
        dict(entry)
        if re.fullmatch(rf"{re.escape(provider)}([-_].+)?", entry.get("litellm_provider", ""))
        else {}
    )


def list_price(model: ModelSettings) -> ListPrice | None:
    entry = listing(model.model)
    rates = (entry.get("tiered_pricing") or [{}])[0] | entry
    if any(rates.get(name) is None for name in _RATES):
        return None
    per_million = [rates.get(name) and 1e6 * rates[name] for name in _RATES + _CACHE_RATES]
    surcharges = entry.get("provider_specific_entry") or {}  # Anthropic's
    options = [str(model.extra_body.get(name)) for name in ("inference_geo", "speed")]
    return ListPrice(
        **dict(zip(Price.model_fields, per_million, strict=True)),
        model=model.model,
        region=_region(model),
        surcharge=math.prod(surcharges.get(option, 1) for option in options),
        tiers=frozenset(tier for tier in ("flex", "priority") if f"{_RATES[0]}_{tier}" in entry),
    )


def register_unlisted(model: ModelSettings) -> None:
    """litellm prices every reply, though we never ask, and searches at length for a model that it lacks."""
    if model.provider in ("openai", "hosted_vllm") and model.api_base and not list_price(model):
        try:
            litellm.get_model_info(model.model)
        except Exception:
            rates = dict.fromkeys(_RATES + _CACHE_RATES, 1e-6)
            litellm.register_model(
                {model.model: {"litellm_provider": model.provider, "mode": "chat", **rates}}
            )
            _REGISTERED.add(model.model)


def _region(model: ModelSettings) -> dict[str, Any]:
    """From the address and the variables by which litellm chooses one."""
    if model.provider == "bedrock":
        return {"region_name": os.getenv("AWS_REGION_NAME") or os.getenv("AWS_REGION")}
    if model.provider == "vertex_ai":
        location = os.getenv("VERTEXAI_LOCATION") or os.getenv("VERTEX_LOCATION")
        return {"vertex_location": location or "us-central1"}
    return {"data_residency": infer_openai_data_residency(model.provider, model.api_base)}
