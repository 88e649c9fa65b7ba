"""The simulated models behind log-normal latency, in a process of their own, with a record of every call."""

import asyncio
import json
import random
import sys
import time

from aiohttp import web

from benchmarks.generation.dialect import Dialect
from evolve.models.simulated.server import application

SIGMA = 0.8


async def serve(median: float, keep_bodies: bool) -> None:
    rng, dialect, calls, bodies = random.Random(0), Dialect(), [], []

    async def delay(request, body):
        call = {"role": body["model"].rpartition("/")[2], "start": time.time()}
        call["check"] = body["messages"][-1]["content"].endswith("word: ready")
        calls.append(call)
        if keep_bodies:
            bodies.append(body)
        await asyncio.sleep(median * rng.lognormvariate(0, SIGMA))
        call["end"] = time.time()
        return await dialect.answer(body)

    async def record(request):
        return web.json_response({"calls": calls, "bodies": bodies})

    app = application(delay)
    app.router.add_get("/v1/record", record)
    runner = web.AppRunner(app, access_log=None)
    await runner.setup()
    await web.TCPSite(runner, "127.0.0.1", 0, backlog=2048).start()
    print(f"http://127.0.0.1:{runner.addresses[0][1]}/v1", flush=True)
    await asyncio.Event().wait()


if __name__ == "__main__":
    asyncio.run(serve(*json.loads(sys.argv[1])))
