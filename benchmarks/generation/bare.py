"""Sends recorded requests through litellm with its default settings, and does nothing else."""

import asyncio
import json
import sys
from pathlib import Path

import litellm


async def main(url, path, concurrency):
    bodies = iter(json.loads(Path(path).read_text()))

    async def work():
        for body in bodies:
            await litellm.acompletion(
                **body | {"model": f"openai/{body['model']}"}, api_base=url, api_key="none"
            )

    await asyncio.gather(*(work() for _ in range(int(concurrency))))
    await litellm.close_litellm_async_clients()


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
