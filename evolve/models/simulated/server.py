"""Serves the simulated models on loopback as an OpenAI-style API, for tests and benchmarks.

Point a role at it with `model=openai/simulated/ROLE` and `api_base=URL`.
"""

import asyncio
import threading
import zlib
from collections import Counter
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from typing import Any

from aiohttp import web

from evolve.models.backend import Request
from evolve.models.settings import ModelSettings
from evolve.models.simulated.models import SimulatedModels

# Sees each request and its body first. It may wait, or answer in the model's place.
Interference = Callable[[web.Request, dict[str, Any]], Awaitable[web.StreamResponse | None]]


def application(interfere: Interference | None = None, *, vary: bool = True) -> web.Application:
    """Without `vary`, a question gets the same answer every time."""
    models = SimulatedModels()
    answered: Counter[int] = Counter()

    async def complete(request: web.Request) -> web.StreamResponse:
        body = await request.json() if request.can_read_body else {}
        if interfere and (instead := await interfere(request, body)) is not None:
            return instead
        if not request.path.endswith("chat/completions"):
            raise web.HTTPNotFound
        # The nth answer to a question is always the same, however many attempts failed in between.
        messages = body["messages"]
        opening = messages[: 1 + (messages[0]["role"] == "system")]
        question = zlib.crc32(f"{body['model']} {opening}".encode())
        answered[question] += vary
        most = body.get("max_tokens") or body.get("max_completion_tokens") or 8192
        schema = body.get("response_format", {}).get("json_schema", {}).get("schema")
        model = ModelSettings(model=body["model"], max_tokens=most)
        reply = await models.complete(Request(model, messages, schema, question + (answered[question] << 32)))
        usage = {
            "prompt_tokens": reply.input_tokens,
            "completion_tokens": reply.output_tokens,
            "prompt_tokens_details": {
                "cached_tokens": reply.cached_tokens,
                "cache_write_tokens": reply.written_tokens,
            },
        }
        return completion(reply.text, "length" if reply.cut_off else "stop", usage)

    app = web.Application(client_max_size=2**26)
    app.router.add_route("*", "/{path:.*}", complete)
    return app


def completion(text: str, finish_reason: str = "stop", usage: dict[str, Any] | None = None) -> web.Response:
    choice = {"index": 0, "message": {"role": "assistant", "content": text}, "finish_reason": finish_reason}
    body = {"id": "simulated", "object": "chat.completion", "created": 0, "model": "simulated"}
    return web.json_response({**body, "choices": [choice], "usage": usage})


@contextmanager
def serving(interfere: Interference | None = None, *, vary: bool = True) -> Iterator[str]:
    """Yields the address of a server that runs in a thread."""
    loop = asyncio.new_event_loop()
    runner = web.AppRunner(application(interfere, vary=vary), shutdown_timeout=0.1, handler_cancellation=True)
    loop.run_until_complete(runner.setup())
    loop.run_until_complete(web.TCPSite(runner, "127.0.0.1", 0, backlog=1024).start())
    thread = threading.Thread(target=loop.run_forever, daemon=True)
    thread.start()
    try:
        yield f"http://127.0.0.1:{runner.addresses[0][1]}/v1"
    finally:
        loop.call_soon_threadsafe(loop.stop)
        thread.join()
        loop.run_until_complete(runner.cleanup())
        loop.close()
