"""Models behind an HTTP API, through litellm."""

import asyncio
import gc
import os
import re
import time
import warnings
from contextlib import suppress
from email.utils import parsedate_to_datetime
from typing import Any
from urllib.parse import urlsplit

from evolve.errors import EvolveError, Unresolved
from evolve.models.backend import Reply, Request, Transient
from evolve.models.secrets import redact, secrets_of
from evolve.models.settings import ModelSettings, Price

# Read by litellm on import: no price download, no .env file, and no connection limit below ours.
os.environ.setdefault("LITELLM_LOCAL_MODEL_COST_MAP", "True")
os.environ.setdefault("LITELLM_OFFLINE_MODE", "true")
os.environ.setdefault("LITELLM_MODE", "PRODUCTION")
os.environ.setdefault("AIOHTTP_CONNECTOR_LIMIT_PER_HOST", "0")
warnings.filterwarnings("ignore", "Items? .* `ReadOnly` qualifier")  # pydantic, about litellm's own types

import litellm  # noqa: E402

litellm.suppress_debug_info = True
gc.freeze()  # or every full collection walks the objects of that import again

_RATES = ("input_cost_per_token", "output_cost_per_token")
_CACHE_RATES = ("cache_read_input_token_cost", "cache_creation_input_token_cost")
_INTRODUCED: set[str] = set()  # models whose entries in litellm's price list are ours, and are no prices
_KEY_OWNERS = {f"{name.upper()}_API_KEY": name for name in ("openai", "anthropic", "openrouter")}
_NO_CREDIT = re.compile(r"insufficient.(quota|credit)|credit balance", re.I)
_MODERATED = re.compile(r"moderation|flagged", re.I)  # a 403 about one request, not about the key
_UNREACHED = re.compile(r"cannot connect|connection refused|connection error", re.I)


class RemoteModels:
    def prepare(self, role: str, model: ModelSettings) -> Price | None:
        try:
            provider = litellm.get_llm_provider(model.model)[1]
        except Exception:
            raise EvolveError(
                f"models.{role}.model names no provider that litellm knows: write it as openai/NAME, "
                "anthropic/NAME, hosted_vllm/NAME and so on"
            ) from None
        if urlsplit(model.api_base or "").username:
            raise EvolveError(
                f"models.{role}.api_base holds a password: take it out, export the key, and name its "
                f"variable in models.{role}.api_key_env"
            )
        owner = _KEY_OWNERS.get(model.api_key_env or "")
        if owner and not model.api_base and provider != owner:
            raise EvolveError(
                f"{model.api_key_env} would be sent to {provider}: name that provider's key in "
                f"models.{role}.api_key_env"
            )
        if model.api_key_env and not os.environ.get(model.api_key_env):
            if not re.fullmatch(r"[A-Z][A-Z0-9_]*", model.api_key_env):
                raise EvolveError(f"models.{role}.api_key_env takes the name of a variable, not the key")
            raise EvolveError(f"{model.model} ({role}) needs an API key: export {model.api_key_env}=...")
        _introduce(model)
        return _list_price(model.model)

    async def complete(self, request: Request) -> Reply:
        model = request.model
        try:
            # litellm's own timeout restarts with every byte that trickles in.
            async with asyncio.timeout(model.timeout):
                response = await litellm.acompletion(**_arguments(request))
            return _reply(response, request)
        except Transient:
            raise
        except Exception as error:
            raise _classify(error, model) from None

    async def close(self) -> None:
        await litellm.close_litellm_async_clients()  # type: ignore[attr-defined,no-untyped-call]


def _introduce(model: ModelSettings) -> None:
    """litellm prices every reply, though we never ask, and searches at length for a model that it lacks."""
    if model.provider in ("openai", "hosted_vllm") and model.api_base and not _list_price(model.model):
        try:
            litellm.get_model_info(model.model)
        except Exception:
            rates = dict.fromkeys(_RATES + _CACHE_RATES, 1e-6)
            litellm.register_model(
                {model.model: {"litellm_provider": model.provider, "mode": "chat", **rates}}
            )
            _INTRODUCED.add(model.model)


def _list_price(name: str) -> Price | None:
    if _INTRODUCED & {name, name.partition("/")[2]}:
        return None
    known = litellm.model_cost.get(name) or litellm.model_cost.get(name.partition("/")[2], {})
    if name not in litellm.model_cost and known.get("litellm_provider") != name.partition("/")[0]:
        return None
    if any(known.get(field) is None for field in _RATES):
        return None
    return Price.model_validate([known.get(field) and 1e6 * known[field] for field in _RATES + _CACHE_RATES])


def _arguments(request: Request) -> dict[str, Any]:
    model = request.model
    messages: list[dict[str, Any]] = [dict(message) for message in request.messages]
    if "claude" in model.model and messages[0]["role"] == "system":  # Anthropic caches only on request
        block = {"type": "text", "text": messages[0]["content"], "cache_control": {"type": "ephemeral"}}
        messages[0]["content"] = [block]
    schema = {"type": "json_schema", "json_schema": {"name": "reply", "schema": request.schema}}
    # An address of the user's own is sent only the key that they name for it.
    key = os.environ[model.api_key_env] if model.api_key_env else model.api_base and "none"
    optional = {
        "api_base": model.api_base,
        "api_key": key,
        "temperature": model.temperature,
        "response_format": schema if request.schema and model.structured else None,
    }
    return {
        "model": model.model,
        "messages": messages,
        "max_tokens": model.max_tokens,
        "timeout": model.timeout,
        "max_retries": 0,
        **{name: value for name, value in optional.items() if value is not None},
        **_extra(model),
    }


def _extra(model: ModelSettings) -> dict[str, Any]:
    # For these two, litellm puts unknown arguments in the body itself and would send "extra_body" as a field.
    if model.provider == "ollama_chat":  # Ollama silently drops what does not fit
        return {"num_ctx": model.context_tokens, **model.extra_body}
    if model.provider == "anthropic" or not model.extra_body:
        return dict(model.extra_body)
    return {"extra_body": dict(model.extra_body)}


def _reply(response: Any, request: Request) -> Reply:
    choice, usage = response.choices[0], getattr(response, "usage", None)
    native = (getattr(choice, "provider_specific_fields", None) or {}).get("native_finish_reason")
    if native in ("error", "abort"):
        raise Transient(f"the server ended the reply with {native!r}", maybe_billed=True)
    text = choice.message.content or ""
    details = getattr(usage, "prompt_tokens_details", None)
    sent = sum(len(message["content"]) for message in request.messages)
    return Reply(
        text=text,
        # A server that reports no usage must not look free.
        input_tokens=getattr(usage, "prompt_tokens", 0) or sent // 3,
        output_tokens=getattr(usage, "completion_tokens", 0) or min(len(text) // 3, request.model.max_tokens),
        cached_tokens=getattr(details, "cached_tokens", 0) or 0,
        written_tokens=getattr(details, "cache_creation_tokens", 0) or 0,
        cut_off=choice.finish_reason == "length",
    )


def _classify(error: Exception, model: ModelSettings) -> Exception:
    words = " ".join(str(error).split()) or f"no reply in {model.timeout:g} s"
    cause = redact(words, secrets_of(model.api_base, model.api_key_env))[:300]
    status = getattr(error, "status_code", None)
    if status == 402 or _NO_CREDIT.search(words):
        return EvolveError(f"{model.model} is out of credit: {cause}")
    if status in (400, 413, 422) or (status == 403 and _MODERATED.search(words)):
        return Unresolved(f"{model.model} refused the request: {cause}")
    if status in (401, 403):
        return EvolveError(f"{model.model} refused the API key ({model.api_key_env or 'none set'}): {cause}")
    if status == 404:
        return EvolveError(f"{model.model} was not found; check its name and api_base: {cause}")
    never_ran = status in (429, 502, 503, 529) or bool(_UNREACHED.search(words))
    answered = bool(getattr(error, "litellm_response_headers", None)) and status != 408
    return Transient(cause, _retry_after(error), maybe_billed=not (never_ran or answered))


def _retry_after(error: Exception) -> float | None:
    header = (getattr(error, "litellm_response_headers", None) or {}).get("retry-after", "")
    with suppress(ValueError):
        return float(header)
    with suppress(ValueError):
        return float(parsedate_to_datetime(header).timestamp() - time.time())
    return None
