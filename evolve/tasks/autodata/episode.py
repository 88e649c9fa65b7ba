"""One scaffold on one document: the two functions that the host lends it, and their limits."""

import asyncio
import json
from collections.abc import Callable, Coroutine
from dataclasses import asdict
from typing import Any

from evolve.journal import digest
from evolve.models.gateway import Question, Unreadable
from evolve.models.replies import json_object
from evolve.prompts import shorten
from evolve.tasks.autodata.draft import Draft, read_draft
from evolve.tasks.autodata.referee import ACCEPTED, INVALID, Referee, Round


class Refused(ValueError):
    """Raised inside the scaffold, which may catch it."""


class Episode:
    def __init__(self, referee: Referee, key: str) -> None:
        self.rounds: list[Round] = []
        self.asks: list[dict[str, Any]] = []
        self._referee, self._domain, self._key = referee, referee.domain, key
        self._ruled: dict[Draft, Round] = {}
        self._sent: dict[str, int] = {}
        self._chars = 0
        self._one_ruling = asyncio.Lock()
        self._pending: set[asyncio.Task[Any]] = set()
        self._failure: Exception | None = None

    @property
    def accepted(self) -> bool:
        return any(each.verdict == ACCEPTED for each in self.rounds)

    @property
    def host_functions(self) -> dict[str, Callable[..., Any]]:
        async def ask(role: str, prompt: str, reading: str = "", schema: Any = None) -> Any:
            return await self._guard(self._ask(role, prompt, reading, schema))

        async def submit(draft: Any) -> Any:
            return await self._guard(self._submit(draft))

        return {"ask": ask, "submit": submit}

    async def finish(self) -> None:
        """Wait for calls that the scaffold left behind, and raise what it was not allowed to swallow."""
        if self._pending:
            await asyncio.wait(self._pending)
        if self._failure and not self.accepted:
            raise self._failure

    def abandon(self) -> None:
        for task in self._pending:
            task.cancel()

    async def _guard(self, work: Coroutine[Any, Any, Any]) -> Any:
        async def watched() -> Any:
            try:
                return await work
            except Refused as refusal:
                return refusal
            except Exception as error:
                self._failure = self._failure or error
                return Refused("the episode has been stopped")

        task = asyncio.create_task(watched())
        self._pending.add(task)
        task.add_done_callback(self._pending.discard)
        if isinstance(result := await asyncio.shield(task), Refused):
            raise ValueError(str(result))
        return result

    def _refuse_if_over(self) -> None:
        if self._failure or self.accepted or len(self.rounds) >= self._domain.rounds:
            raise Refused("the episode is over: an example was accepted, or no round is left")

    async def _ask(self, role: object, prompt: object, reading: object, schema: object) -> Any:
        self._refuse_if_over()
        limits, rounds = self._domain.limits, self._domain.rounds
        if role not in ("orchestrator", "challenger"):
            raise Refused("only the orchestrator and the challenger can be asked")
        if not (isinstance(prompt, str) and isinstance(reading, str) and isinstance(schema, dict | None)):
            raise Refused("prompt and reading must be strings, and schema a dict")
        request = f"{role} {prompt} {schema} {digest(reading)}"
        self._chars += len(request) + len(reading)
        if (
            len(self.asks) >= rounds * limits.calls_per_round
            or self._chars > 4 * rounds * limits.tokens_per_round
        ):
            raise Refused("the episode has used up its calls or its tokens")
        record = {"round": len(self.rounds) + 1, "role": role, "prompt": prompt, "reply": ""}
        self.asks.append(record)
        # Keyed by content and repetition: parallel asks may come in another order after a restart.
        name = digest(request)[:10]
        self._sent[name] = self._sent.get(name, 0) + 1
        key = f"{self._key}/ask/{name}/{self._sent[name]}"
        question = Question(
            str(role), key, prompt, reading, schema, self._referee.evaluation, blame_model=False
        )
        try:
            answer: Any = await self._referee.gateway.ask(question, json_object if schema else str)
        except Unreadable as error:
            raise Refused(f"the {role}'s reply is not JSON: {error}") from None
        record["reply"] = reply = json.dumps(answer, ensure_ascii=False) if schema else answer
        self._chars += len(reply)
        return answer

    async def _submit(self, given: object) -> dict[str, Any]:
        async with self._one_ruling:
            self._refuse_if_over()
            try:
                draft = read_draft(given, self._domain, self._referee.document)
            except ValueError as error:
                result = Round({"submitted": shorten(str(given), 6000)}, INVALID, str(error))
            else:
                result = await self._rule(draft)
            self.rounds.append(result)
        report = asdict(result)
        return {**report, "accepted": result.verdict == ACCEPTED}

    async def _rule(self, draft: Draft) -> Round:
        """A draft keeps its verdict when it comes again, even with other labels or spacing."""
        same = Draft(
            context=" ".join(draft.context.split()),
            question=" ".join(draft.question.split()),
            reference_answer="" if draft.rubric else draft.reference_answer,
            rubric=tuple(sorted(draft.rubric, key=lambda each: each.criterion)),
        )
        earlier = self._ruled.get(same)
        # The verifier reads labels and reference answers too, so a draft that it refused may be mended.
        if earlier and (earlier.shortfall is not None or earlier.draft == draft.model_dump(mode="json")):
            return earlier
        key = f"{self._key}/round/{len(self.rounds) + 1}/{digest(draft.model_dump_json())[:10]}"
        self._ruled[same] = await self._referee.rule(draft, key)
        return self._ruled[same]
