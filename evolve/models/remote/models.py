"""The backend: checks a role's settings and server, and makes one attempt at a call."""

import asyncio
import os
import re
from urllib.parse import urlsplit

import aiohttp
import litellm

from evolve.errors import EvolveError
from evolve.models.backend import Reply, Request
from evolve.models.remote.arguments import api_key, arguments, check_extra_body
from evolve.models.remote.exchange import Exchange
from evolve.models.remote.failures import classify
from evolve.models.remote.prices import list_price, register_unlisted
from evolve.models.remote.responses import read_response
from evolve.models.settings import ModelSettings, Price

_KEY_OWNERS = {f"{name.upper()}_API_KEY": name for name in ("openai", "anthropic", "gemini", "openrouter")}
_LISTING_TIMEOUT = aiohttp.ClientTimeout(total=30)


class RemoteModels:
    def prepare(self, role: str, model: ModelSettings) -> Price | None:
        try:
            provider = litellm.get_llm_provider(model.model)[1]
        except Exception:
            raise EvolveError(
                f"models.{role}.model names no provider that litellm knows: write it as openai/NAME, "
                "anthropic/NAME, hosted_vllm/NAME and so on"
            ) from None
        _check_key(role, model, provider)
        check_extra_body(role, model)
        register_unlisted(model)
        return list_price(model)

    async def context_limit(self, model: ModelSettings) -> int | None:
        if model.provider != "hosted_vllm" or not model.api_base:
            return None
        url, headers = f"{model.api_base.rstrip('/')}/models", {"Authorization": f"Bearer {api_key(model)}"}
        try:
            async with aiohttp.request("GET", url, headers=headers, timeout=_LISTING_TIMEOUT) as response:
                served = {each["id"]: each for each in (await response.json())["data"]}
            entry = served[model.model.partition("/")[2]]
            return int(entry.get("max_model_len") or entry["meta"]["n_ctx"])  # vLLM's, or llama.cpp's
        except (aiohttp.ClientError, TimeoutError, LookupError, TypeError, ValueError):
            return None  # the server does not say; if it is down, the first call reports that

    async def complete(self, request: Request) -> Reply:
        exchange = Exchange()
        try:
            # litellm's own timeout restarts with every byte that trickles in.
            async with asyncio.timeout(request.model.seconds_allowed):
                response = await litellm.acompletion(**arguments(request), logger_fn=exchange.record)
            return read_response(response, exchange.body, request)
        except Exception as error:
            raise classify(error, exchange.sent, request) from None

    async def close(self) -> None:
        await litellm.close_litellm_async_clients()  # type: ignore[attr-defined,no-untyped-call]


def _check_key(role: str, model: ModelSettings, provider: str) -> None:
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
