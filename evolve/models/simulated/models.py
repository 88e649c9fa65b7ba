"""The simulated backend: `simulated/ROLE` plays that role."""

import asyncio
import random
from collections import deque

from evolve.errors import EvolveError
from evolve.models.backend import Reply, Request
from evolve.models.settings import ModelSettings, Price
from evolve.models.simulated import inner, outer

# Each role, and the tokens that it is billed for reasoning before it answers.
_ROLES = {
    "orchestrator": (inner.orchestrator, 600),
    "challenger": (inner.challenger, 2000),
    "verifier": (inner.verifier, 1000),
    "weak": (inner.weak, 1500),
    "strong": (inner.strong, 1500),
    "judge": (inner.judge, 600),
    "analyzer": (outer.analyzer, 3000),
    "implementer": (outer.implementer, 1500),
}
_PRICES = {"weak": [0.1, 0.5, 0.01], "judge": [0.75, 4.5, 0.075]}  # the rest are priced as a large model
# As at OpenAI and Anthropic: the shortest prefix that is cached, in tokens, and the cost of writing one.
_LEAST_CACHED, _WRITE_FACTOR = 1024, 1.25


class SimulatedModels:
    def __init__(self) -> None:
        self._cache: deque[int] = deque(maxlen=1024)  # a provider's prefix cache

    def prepare(self, role: str, model: ModelSettings) -> Price:
        if (played := model.model.rpartition("/")[2]) not in _ROLES:
            raise EvolveError(f"models.{role}.model: the simulated models are simulated/{'|'.join(_ROLES)}")
        rates = _PRICES.get(played, [2, 10, 0.2])
        return Price.model_validate([*rates, _WRITE_FACTOR * rates[0]])

    async def context_limit(self, model: ModelSettings) -> None:
        pass

    async def complete(self, request: Request) -> Reply:
        play, reasoning = _ROLES[request.model.model.rpartition("/")[2]]
        said = {message["role"]: message["content"] for message in reversed(request.messages)}
        reading, prompt = said.get("system", ""), said["user"]
        # A prefix serves only the same model and schema, and only calls that start after it is written.
        prefix, prefix_tokens = hash((request.model.model, str(request.schema), reading)), len(reading) // 4
        cached = prefix in self._cache
        written = not cached and prefix_tokens >= _LEAST_CACHED
        await asyncio.sleep(0)
        if written:
            self._cache.append(prefix)
        asked = inner.Asked(reading, prompt, request.schema or {}, random.Random(request.seed))
        text, reasoning = ("ready", 0) if prompt.endswith("word: ready") else (play(asked), reasoning)
        output_tokens, most = len(text) // 4 + reasoning, request.model.max_tokens
        return Reply(
            text=text[: 4 * max(most - reasoning, 0) + 3],
            input_tokens=sum(len(message["content"]) for message in request.messages) // 4,
            output_tokens=min(output_tokens, most),
            cached_tokens=prefix_tokens * cached,
            written_tokens=prefix_tokens * written,
            cut_off=output_tokens > most,
        )

    async def close(self) -> None:
        pass
