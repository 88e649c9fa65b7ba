"""Gets one reply: within the budget and the endpoint's limit, through outages, and into the journal."""

import asyncio
import random
from dataclasses import replace

from evolve.errors import EvolveError, Unresolved
from evolve.journal import Call, Cost, Journal
from evolve.models.backend import Backend, Request, Transient
from evolve.models.budget import Budget
from evolve.models.endpoint import Endpoint
from evolve.models.replies import MAX_REPLY_CHARS, strip_reasoning
from evolve.models.secrets import public_address
from evolve.models.settings import Price

_STRIKES = 8  # failures of one call while its endpoint answers others
_LONGEST_BACKOFF, _LONGEST_RETRY_AFTER = 10.0, 900.0
_TEMPLATE_TOKENS = 600  # what a chat template or a provider may add to a prompt
_FREE = Price(input=0, output=0)


class Transport:
    def __init__(self, backend: Backend, endpoint: Endpoint, budget: Budget, journal: Journal) -> None:
        self._backend, self._endpoint, self._budget, self._journal = backend, endpoint, budget, journal

    async def fetch(self, request: Request, role: str, key: str, evaluation: int | None) -> Call:
        """The journalled reply for this key, or else a new one."""
        model = request.model
        if call := self._journal.calls.answered(key, model.max_tokens):
            return call
        # No tokenizer makes more tokens than there are bytes.
        texts = (str(request.schema or ""), *(message["content"] for message in request.messages))
        most_input = _TEMPLATE_TOKENS + sum(len(text.encode(errors="replace")) for text in texts)
        call = Call(
            key=key,
            role=role,
            model=model.model,
            evaluation=evaluation,
            max_tokens=model.max_tokens,
            input_tokens=most_input,
            output_tokens=model.max_tokens,
            usd=(model.price or _FREE).of(most_input, model.max_tokens, written=most_input),
            prompt=[(m["role"], self._journal.keep_text(m["content"])) for m in request.messages],
        )
        return await self._persist(request, call)

    async def _persist(self, request: Request, call: Call) -> Call:
        model, endpoint = request.model, self._endpoint
        strikes, failures, backoff = 0, 0, 0.25
        while True:
            successes = endpoint.successes
            try:
                return await self._attempt(request, replace(call))
            except Transient as error:
                failure = error
            if (failure.retry_after or 0) > _LONGEST_RETRY_AFTER:
                raise EvolveError(f"{model.model} asks for a pause of {failure.retry_after:.0f} s: {failure}")
            failures += 1
            if endpoint.failed(failure.retry_after) > model.patience and failures > 2:
                raise EvolveError(
                    f"{public_address(model.endpoint)} keeps failing for {model.model}: {failure}"
                )
            await asyncio.sleep(max(failure.retry_after or 0, backoff * random.uniform(0.5, 1)))
            backoff = min(2 * backoff, _LONGEST_BACKOFF, model.patience / 4)
            strikes += endpoint.successes > successes and failure.retry_after is None
            if strikes == _STRIKES:
                raise Unresolved(f"{model.model} failed {failures} times on one request: {failure}")

    async def _attempt(self, request: Request, call: Call) -> Call:
        most = _cost(call)
        async with self._endpoint.slot():
            await self._budget.reserve(most)
            try:
                self._journal.save(call)
                reply = await self._backend.complete(request)
            except (Transient, Unresolved, EvolveError) as failure:
                if isinstance(failure, Transient) and failure.maybe_billed:
                    call.status = "lost"
                else:
                    call.status, call.usd, call.input_tokens, call.output_tokens = "failed", 0, 0, 0
                raise
            else:
                self._endpoint.succeeded()
                tokens = reply.input_tokens, reply.output_tokens, reply.cached_tokens
                call.input_tokens, call.output_tokens, call.cached_tokens = tokens
                call.usd = (request.model.price or _FREE).of(*tokens, reply.written_tokens)
                call.status = "cut off" if reply.cut_off or len(reply.text) > MAX_REPLY_CHARS else "ok"
                call.reply = strip_reasoning(reply.text[:MAX_REPLY_CHARS]).encode(errors="replace").decode()
                return call
            finally:
                self._budget.settle(most, _cost(call))
                self._journal.save(call)


def _cost(call: Call) -> Cost:
    return Cost(call.usd, call.input_tokens + call.output_tokens)
