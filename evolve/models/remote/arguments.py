"""A request as litellm's arguments, in each provider's form."""

import os
from typing import Any

from evolve.errors import EvolveError
from evolve.models.backend import Request
from evolve.models.remote.prices import listing
from evolve.models.remote.strict import response_format
from evolve.models.settings import ModelSettings
from evolve.nested import flatten

_EXPLICIT = {"mode": "explicit"}
# Each would buy more than was reserved: further replies, a longer one, or another model's.
_UNRESERVED = {
    *("n", "best_of", "generationConfig.candidateCount", "generationConfig.maxOutputTokens", "model"),
    *("max_tokens", "max_completion_tokens", "max_output_tokens", "num_predict", "n_predict"),
}


def check_extra_body(role: str, model: ModelSettings) -> None:
    for key, value in flatten(model.extra_body).items():
        if key in _UNRESERVED and value != 1:
            raise EvolveError(
                f"models.{role}.extra_body.{key} would get round the budget, which reserves one reply of "
                f"models.{role}.max_tokens for each call: take it out"
            )


def api_key(model: ModelSettings) -> str | None:
    """An address of the user's own is sent only the key that they name for it."""
    return os.environ[model.api_key_env] if model.api_key_env else model.api_base and "none"


def arguments(request: Request) -> dict[str, Any]:
    model, entry = request.model, listing(request.model.model)
    form = response_format(request.schema) if request.schema and model.structured else None
    breakpoints = entry.get("supports_prompt_cache_breakpoint")
    # Left unset, an OpenAI project's own default applies, which may cost more than was reserved.
    standard = (
        "default" if model.provider == "openai" and model.price and model.price.offers("priority") else None
    )
    optional = {
        "api_base": model.api_base,
        "api_key": api_key(model),
        "temperature": model.temperature,
        "reasoning_effort": model.effort,
        "service_tier": standard if model.tier in (None, "default") else model.tier,
        "response_format": form,
        # Otherwise each whole prompt is written to the cache, at a surcharge, and none is read.
        "prompt_cache_options": _EXPLICIT if breakpoints else None,
        # litellm refuses these for a model that its list lacks.
        "allowed_openai_params": None if entry else _passed_on(model),
    }
    return {
        "model": model.model,
        "messages": _messages(request, bool(breakpoints)),
        "max_tokens": model.max_tokens,
        "timeout": model.seconds_allowed,
        "max_retries": 0,
        **{name: value for name, value in optional.items() if value is not None},
        **_extra(model, has_schema=bool(form)),
    }


def _passed_on(model: ModelSettings) -> list[str] | None:
    given = {"reasoning_effort": model.effort, "service_tier": model.tier}
    takes_openai_form = model.provider in ("openai", "hosted_vllm", "openrouter")
    return [name for name, value in given.items() if value and takes_openai_form] or None


def _messages(request: Request, breakpoints: bool) -> list[dict[str, Any]]:
    """Marks the end of the reading, for providers that cache a prefix only on request."""
    messages: list[dict[str, Any]] = [dict(message) for message in request.messages]
    if messages[0]["role"] == "system":
        block = {"type": "text", "text": messages[0]["content"]}
        if "claude" in request.model.model:
            messages[0]["content"] = [block | {"cache_control": {"type": "ephemeral"}}]
        elif breakpoints:
            messages[0]["content"] = [block | {"prompt_cache_breakpoint": _EXPLICIT}]
    return messages


def _extra(model: ModelSettings, has_schema: bool) -> dict[str, Any]:
    body = {k: v for k, v in model.extra_body.items() if k not in ("reasoning_effort", "service_tier")}
    if model.provider == "openrouter" and has_schema:  # or it may choose a route that ignores the schema
        body["provider"] = {"require_parameters": True, **body.get("provider", {})}
    # For these two, litellm puts unknown arguments in the body itself and would send "extra_body" as a field.
    if model.provider == "ollama_chat":  # Ollama silently drops what does not fit
        return {"num_ctx": model.context_tokens, **body}
    return body if model.provider == "anthropic" or not body else {"extra_body": body}
