"""Gets one reply, within the endpoint's limit and through outages."""

import asyncio
import random
from collections import Counter
from dataclasses import replace
from uuid import uuid4

from evolve.errors import EvolveError, Unresolved
from evolve.journal import Call
from evolve.models.backend import Message, Request, Stopped, TimedOut, Transient, Unbilled
from evolve.models.endpoint import Endpoint
from evolve.models.meter import Meter
from evolve.models.secrets import public_address
from evolve.models.settings import ModelSettings
from evolve.prompts import Prompts

PROMPTS = Prompts(__file__)
_STRIKES = 8  # failures of one call while its endpoint answers others
_MOST_ATTEMPTS: dict[type, int] = {TimedOut: 2, Stopped: 5}  # each of these is paid for
_FLEX_ATTEMPTS, _FLEX_BACKOFF = 3, 2.0
_FIRST_BACKOFF, _LONGEST_BACKOFF, _LONGEST_RETRY_AFTER = 0.25, 10.0, 900.0


def tiny_request(model: ModelSettings, role: str, in_full: bool = False) -> Request:
    # A thinking budget must fit in `max_tokens`, and Claude's effort may become one.
    has_budget = "budget" in str(model.extra_body).lower() or (model.effort and "claude" in model.model)
    most = model.max_tokens if in_full or has_budget else min(model.max_tokens, 256)
    messages = [Message(role="user", content=PROMPTS.render("check"))]
    return Request(_without_flex(model).model_copy(update={"max_tokens": most}), messages, role=role)


class Transport:
    def __init__(self, meter: Meter, endpoint: Endpoint) -> None:
        self._meter, self._endpoint = meter, endpoint

    async def fetch(self, request: Request, key: str, evaluation: int | None) -> Call:
        if request.model.tier == "flex" and (call := await self._try_flex(request, key, evaluation)):
            return call
        return await self._persist(replace(request, model=_without_flex(request.model)), key, evaluation)

    async def _try_flex(self, request: Request, key: str, evaluation: int | None) -> Call | None:
        """None if the standard tier should take the call. A lack of spare capacity is no outage."""
        for attempt in range(_FLEX_ATTEMPTS):
            await asyncio.sleep(attempt * _FLEX_BACKOFF * random.uniform(0.5, 1))
            try:
                return await self._attempt(request, key, evaluation)
            except Unbilled as refusal:
                if not isinstance(refusal.failure, Transient) or refusal.failure.retry_after:
                    break
            except Transient:
                break
        return None

    async def _persist(self, request: Request, key: str, evaluation: int | None) -> Call:
        model, endpoint = request.model, self._endpoint
        paid: Counter[type] = Counter()  # failures of the request itself that may have been billed
        failures, strikes, backoff = 0, 0, _FIRST_BACKOFF
        while True:
            successes = endpoint.successes
            # An outage whose errors may be billed must not use up the budget: wait it out on tiny calls.
            probing = bool(paid) and endpoint.failing and not model.free
            try:
                if probing:
                    await self._attempt(tiny_request(model, request.role), f"probe/{uuid4().hex}", evaluation)
                    probing = False
                return await self._attempt(request, key, evaluation)
            except Unbilled as refusal:
                if not isinstance(refusal.failure, Transient):
                    raise refusal.failure from None
                failure = refusal.failure
            except Transient as error:
                failure = error
                paid[type(error)] += not probing
            failures += 1
            strikes += endpoint.successes > successes and failure.retry_after is None
            if strikes == _STRIKES or paid[type(failure)] == _MOST_ATTEMPTS.get(type(failure)):
                raise Unresolved(f"{model.model} failed {failures} times on one request: {failure}")
            if probing or not isinstance(failure, Stopped):
                self._note_outage(model, failure, failures)
                await asyncio.sleep(max(failure.retry_after or 0, backoff * random.uniform(0.5, 1)))
                backoff = min(2 * backoff, _LONGEST_BACKOFF, model.patience / 4)

    def _note_outage(self, model: ModelSettings, failure: Transient, failures: int) -> None:
        if (failure.retry_after or 0) > _LONGEST_RETRY_AFTER:
            raise EvolveError(f"{model.model} asks for a pause of {failure.retry_after:.0f} s: {failure}")
        if self._endpoint.failed(failure.retry_after) > model.patience and failures > 2:
            raise EvolveError(f"{public_address(model.endpoint)} keeps failing for {model.model}: {failure}")

    async def _attempt(self, request: Request, key: str, evaluation: int | None) -> Call:
        async with self._endpoint.slot():
            call = await self._meter.attempt(request, key, evaluation)
            self._endpoint.succeeded()
            return call


def _without_flex(model: ModelSettings) -> ModelSettings:
    return model.model_copy(update={"service_tier": "default"}) if model.tier == "flex" else model
