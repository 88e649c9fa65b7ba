"""Decides what a failed call means, and whether it can have been billed."""

import re
import time
from collections.abc import Iterator
from contextlib import suppress
from email.utils import parsedate_to_datetime
from typing import Any

import aiohttp

from evolve.errors import EvolveError, Unresolved
from evolve.models.backend import Request, TimedOut, Transient, Unbilled
from evolve.models.secrets import redact, secrets_of

_NO_CONNECTION = aiohttp.ClientConnectorError | aiohttp.ConnectionTimeoutError
_NO_CREDIT = re.compile(
    r"insufficient.(quota|credit)|credit balance|specified (workspace )?API usage limits|spend_limit_reached"
    r"|billing.hard.limit|exceeded your current quota(?!.*RESOURCE_EXHAUSTED)",  # Gemini says so of rates too
    re.IGNORECASE,
)
_BAD_KEY = re.compile(r"API_KEY_INVALID")  # Gemini's, with a 400
_MODERATED = re.compile(r"moderation|flagged", re.IGNORECASE)  # a 403 about one request, not about the key
_OVERLOADED = re.compile(r'\s*\[?\s*\{.*"(error|message)"', re.DOTALL)  # the API's JSON, not a proxy's page
_RETRY_DELAY = re.compile(r'"retryDelay": ?"(\d+(?:\.\d+)?)s"')  # Gemini's Retry-After


def classify(error: Exception, sent: bool, request: Request) -> Exception:
    """Goes by what caused the error: litellm makes up a status where the server sent none."""
    model, causes = request.model, list(_causes(error))
    cause = redact(" ".join(str(error).split()), secrets_of(model.api_base, model.api_key_env))[:300]
    if any(isinstance(each, _NO_CONNECTION) for each in causes):
        return Unbilled(Transient(f"no connection: {cause}"))
    # By name, since litellm and the OpenAI SDK each have an HTTP client of their own.
    response = next((each.response for each in causes if type(each).__name__ == "HTTPStatusError"), None)
    status = response.status_code if response is not None else None
    if status in (408, 504, 524):
        return TimedOut(f"the server gave up waiting for the model: {cause}")
    if any(isinstance(each, TimeoutError) for each in causes):
        return TimedOut(f"no reply in {model.seconds_allowed:g} s: raise models.{request.role}.timeout")
    if response is None:
        return Transient(cause) if sent else Unbilled(EvolveError(f"{model.model} cannot be called: {cause}"))
    failure = _by_status(response, cause, request)
    refused = 400 <= response.status_code < 499 or (status in (503, 529) and _OVERLOADED.match(response.text))
    return Unbilled(failure) if refused else failure


def _by_status(response: Any, cause: str, request: Request) -> Exception:
    model, status, words = request.model, response.status_code, " ".join(response.text.split())
    pause = _retry_after(response.headers.get("retry-after", ""), words)
    if status == 402 and (pause is not None or "in_flight_budget_exhausted" in words):
        return Transient(cause, pause)
    if status == 402 or _NO_CREDIT.search(words):
        return EvolveError(f"{model.model} is out of credit, or at its spending limit: {cause}")
    if status == 429 and "PerDay" in words:
        return EvolveError(f"{model.model} has used up its quota for the day: {cause}")
    if status in (413, 429) and "Request too large for" in words:
        return EvolveError(
            f"one request to {model.model} is above your limit of tokens a minute: lower "
            f"models.{request.role}.max_tokens or reader.max_chars. {cause}"
        )
    if status == 401 or _BAD_KEY.search(words) or (status == 403 and not _MODERATED.search(words)):
        return EvolveError(f"{model.model} refused the API key ({model.api_key_env or 'none set'}): {cause}")
    if status in (400, 403, 413, 422):
        return Unresolved(f"{model.model} refused the request: {cause}")
    if status == 404:
        return EvolveError(f"{model.model} was not found; check its name and api_base: {cause}")
    return Transient(cause, pause)


def _retry_after(header: str, words: str) -> float | None:
    with suppress(ValueError):
        return float(header)
    with suppress(ValueError):
        return float(parsedate_to_datetime(header).timestamp() - time.time())
    return float(delay[1]) if (delay := _RETRY_DELAY.search(words)) else None


def _causes(error: BaseException | None) -> Iterator[Any]:
    for _ in range(20):  # a chain can be circular
        if error is None:
            return
        yield error
        error = error.__cause__ or error.__context__
