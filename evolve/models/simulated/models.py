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
_LEAST_CACHED = 1024  # tokens, as at OpenAI


class SimulatedModels:
    def __init__(self) -> None:
        self._cache: deque[int] = deque(maxlen=1024)  # a provider's prefix cache

    def prepare(self, role: str, model: ModelSettings) -> Price:
        if (played := model.model.rpartition("/")[2]) not in _ROLES:
            raise EvolveError(f"models.{role}.model: the simulated models are simulated/{'|'.join(_ROLES)}")
        return Price.model_validate(_PRICES.get(played, [2, 10, 0.2]))

    async def complete(self, request: Request) -> Reply:
        await asyncio.sleep(0)
        play, reasoning = _ROLES[request.model.model.rpartition("/")[2]]
        said = {message["role"]: message["content"] for message in reversed(request.messages)}
        reading, prompt = said.get("system", ""), said["user"]
        asked = inner.Asked(reading, prompt, request.schema or {}, random.Random(request.seed))
        text, reasoning = ("ready", 0) if prompt.endswith("word: ready") else (play(asked), reasoning)
        output_tokens, most = len(text) // 4 + reasoning, request.model.max_tokens
        cached = hash(reading) in self._cache
        if not cached and len(reading) // 4 >= _LEAST_CACHED:
            self._cache.append(hash(reading))
        return Reply(
            text=text[: 4 * max(most - reasoning, 0) + 3],
            input_tokens=sum(len(message["content"]) for message in request.messages) // 4,
            output_tokens=min(output_tokens, most),
            cached_tokens=len(reading) // 4 * cached,
            cut_off=output_tokens > most,
        )

    async def close(self) -> None:
        pass
