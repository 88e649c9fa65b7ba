"""The backend: one thread does all the computing, on whatever requests are waiting."""

import asyncio
import threading
import time
from concurrent.futures import Future
from queue import SimpleQueue

from evolve.errors import EvolveError
from evolve.models.backend import Reply, Request
from evolve.models.local.decoding import Completion, decode, next_batch, settle
from evolve.models.local.loading import LoadedModel
from evolve.models.settings import ModelSettings, Price

_GATHER = 0.1  # seconds for the callers that have just been answered to ask again, and share a batch
_LAST_WAIT = 2.0  # for the thread on closing; only a download or a load takes longer


class _Closed(Exception):
    pass


class LocalModels:
    def __init__(self) -> None:
        self._loaded: dict[str, LoadedModel] = {}
        self._arrivals: SimpleQueue[tuple[Request, Future[Reply]] | None] = SimpleQueue()
        self._closed = False
        self._thread = threading.Thread(target=self._serve, name="local-models", daemon=True)

    def prepare(self, role: str, model: ModelSettings) -> Price:
        if unknown := model.extra_body.keys() - {"chat_template_kwargs"}:
            raise EvolveError(
                f"models.{role}.extra_body.{min(unknown)} means nothing to a local model: "
                "it takes only chat_template_kwargs"
            )
        if model.reasoning_effort:
            raise EvolveError(
                f"models.{role}.reasoning_effort means nothing to a local model: use its chat template's "
                f"own switch, such as models.{role}.extra_body.chat_template_kwargs.enable_thinking=false"
            )
        return Price(input=0, output=0)

    async def context_limit(self, model: ModelSettings) -> None:
        """Known only once the model is loaded."""

    async def complete(self, request: Request) -> Reply:
        if not self._thread.ident:
            self._thread.start()
        reply: Future[Reply] = Future()
        self._arrivals.put((request, reply))
        return await asyncio.wrap_future(reply)

    async def close(self) -> None:
        self._closed = True
        self._arrivals.put(None)
        if self._thread.is_alive():
            await asyncio.to_thread(self._thread.join, _LAST_WAIT)
        self._loaded.clear()

    def _serve(self) -> None:
        waiting: list[Completion] = []
        while not self._closed:
            waiting += self._admit(block=not waiting)
            if batch := next_batch(waiting):
                try:
                    decode(batch)
                except Exception as error:  # such as running out of memory; no caller may be left waiting
                    failure = EvolveError(f"{batch[0].request.model.model} stopped: {error!r:.300}")
                    for completion in batch:
                        settle(completion.reply, failure)
            waiting = [completion for completion in waiting if not completion.reply.done()]

    def _admit(self, block: bool) -> list[Completion]:
        arrivals = [self._arrivals.get()] if block else []
        time.sleep(_GATHER)
        arrivals += [self._arrivals.get() for _ in range(self._arrivals.qsize())]
        admitted = []
        for request, reply in filter(None, arrivals):
            try:
                self._stop_if_closed()
                admitted.append(Completion(self._model(request.model), request, reply))
            except Exception as error:
                settle(reply, error)
        return admitted

    def _model(self, settings: ModelSettings) -> LoadedModel:
        if settings.model not in self._loaded:
            model = self._loaded[settings.model] = LoadedModel(settings.model.removeprefix("local/"))
            # Reading a batch of prompts can take a minute, so closing is noticed between layers.
            for module in model.network.modules():
                if type(module).__name__.endswith(("Layer", "Block")):
                    module.register_forward_pre_hook(self._stop_if_closed)
        return self._loaded[settings.model]

    def _stop_if_closed(self, *_: object) -> None:
        if self._closed:
            raise _Closed
