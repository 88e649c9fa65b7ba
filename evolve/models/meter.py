"""Makes one attempt at a call: reserves its worst case, journals it, and books what it cost."""

from evolve.journal import Call, Cost, Journal
from evolve.models.backend import Backend, Reply, Request, Unbilled
from evolve.models.budget import Budget
from evolve.models.replies import MAX_REPLY_CHARS, strip_reasoning
from evolve.models.settings import ModelSettings, Price

_TEMPLATE_TOKENS = 600  # what a chat template or a provider may add to a prompt
_FREE = Price(input=0, output=0)


class Meter:
    def __init__(self, backend: Backend, budget: Budget, journal: Journal) -> None:
        self._backend, self._budget, self._journal = backend, budget, journal
        self._most_billed = 0  # output tokens; some providers do not hold reasoning to max_tokens

    async def attempt(self, request: Request, key: str, evaluation: int | None) -> Call:
        """A call keeps its reservation unless the backend shows that it cost less."""
        call = self._worst_case(request, key, evaluation)
        reserved = _cost(call)
        await self._budget.reserve(reserved)
        try:
            self._journal.save(call)
            call.status = "lost"
            reply = await self._backend.complete(request)
        except Unbilled:
            call.status, call.usd, call.input_tokens, call.output_tokens = "failed", 0, 0, 0
            raise
        else:
            self._book(call, reply, request.model)
            if reply.fault:
                call.status = "failed"
                raise reply.fault
            call.status = "cut off" if reply.cut_off or len(reply.text) > MAX_REPLY_CHARS else "ok"
            call.reply = strip_reasoning(reply.text[:MAX_REPLY_CHARS]).encode(errors="replace").decode()
            return call
        finally:
            self._budget.settle(reserved, _cost(call))
            self._journal.save(call)

    def _worst_case(self, request: Request, key: str, evaluation: int | None) -> Call:
        model = request.model
        # No tokenizer makes more tokens than there are bytes.
        texts = (str(request.schema or ""), *(message["content"] for message in request.messages))
        most_input = _TEMPLATE_TOKENS + sum(len(text.encode(errors="replace")) for text in texts)
        most_output = max(model.max_tokens, self._most_billed)
        return Call(
            key=key,
            role=request.role,
            model=model.model,
            evaluation=evaluation,
            max_tokens=model.max_tokens,
            input_tokens=most_input,
            output_tokens=most_output,
            usd=(model.price or _FREE).of(most_input, most_output, 0, most_input, model.costliest_tier),
            prompt=[(m["role"], self._journal.keep_text(m["content"])) for m in request.messages],
        )

    def _book(self, call: Call, reply: Reply, model: ModelSettings) -> None:
        """What the server does not report stays as it was reserved."""
        written = call.input_tokens if reply.input_tokens is None else reply.written_tokens
        if reply.input_tokens is not None:
            call.input_tokens, call.cached_tokens = reply.input_tokens, reply.cached_tokens
        if reply.output_tokens is not None:
            call.output_tokens = reply.output_tokens
        if call.output_tokens > model.max_tokens:
            self._most_billed = max(self._most_billed, call.output_tokens)
        tokens = call.input_tokens, call.output_tokens, call.cached_tokens, written
        tier = reply.tier or model.costliest_tier
        call.usd = (model.price or _FREE).of(*tokens, tier) if reply.usd is None else reply.usd


def _cost(call: Call) -> Cost:
    return Cost(call.usd, call.input_tokens + call.output_tokens)
