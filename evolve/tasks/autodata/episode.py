"""One scaffold on one document: the two functions that the host lends it, and their limits."""

import asyncio
import json
from collections import Counter
from collections.abc import Awaitable, Callable, Coroutine
from dataclasses import asdict
from typing import Any

from evolve.journal import digest
from evolve.models.gateway import Question, Unreadable
from evolve.models.replies import json_object
from evolve.prompts import shorten
from evolve.tasks.autodata.draft import Criterion, Draft, read_draft
from evolve.tasks.autodata.referee import ACCEPTED, INVALID, Referee, Round
from evolve.tasks.autodata.schemas import schema_problem
from evolve.text import prompt_size

_CHARS_PER_TOKEN = 4
_MOST_KEPT = 6000  # characters, of something that was refused
Rule = Callable[[Draft, str], Awaitable[Round]]


class Refused(ValueError):
    """Raised inside the scaffold, which may catch it."""


class Episode:
    def __init__(self, referee: Referee, key: str, rule: Rule) -> None:
        self.rounds: list[Round] = []
        self.asks: list[dict[str, Any]] = []
        self._referee, self._domain, self._key = referee, referee.domain, key
        self._rule_on = rule
        self._ruled: dict[Draft, Round] = {}
        self._sent: Counter[str] = Counter()
        self._chars = 0
        self._one_ruling = asyncio.Lock()
        self._pending: set[asyncio.Task[Any]] = set()
        self._failure: Exception | None = None

    @property
    def accepted(self) -> bool:
        return any(each.verdict == ACCEPTED for each in self.rounds)

    @property
    def most_calls(self) -> int:
        """Twice what can be granted, since a scaffold may learn of a limit by meeting it."""
        return 2 * self._domain.rounds * (self._domain.limits.calls_per_round + 1)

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

    async def _ask(self, role: object, prompt: object, reading: object, schema: Any) -> Any:
        self._refuse_if_over()
        if role not in ("orchestrator", "challenger"):
            raise Refused("only the orchestrator and the challenger can be asked")
        if not (isinstance(prompt, str) and prompt.strip() and isinstance(reading, str)):
            raise Refused("prompt and reading must be strings, and the prompt must say something")
        if len(self.asks) >= self._domain.rounds * self._domain.limits.calls_per_round:
            raise Refused("the episode has used up its calls")
        record = {"round": len(self.rounds) + 1, "role": role, "prompt": prompt, "reply": "", "error": ""}
        self.asks.append(record)
        try:
            answer = await self._send(str(role), prompt, self._referee.as_reading(reading), schema)
        except Refused as refusal:
            record |= {"prompt": shorten(prompt, _MOST_KEPT), "error": str(refusal)}
            raise
        record["reply"] = reply = json.dumps(answer, ensure_ascii=False) if schema else answer
        self._chars += prompt_size(reply)
        return answer

    async def _send(self, role: str, prompt: str, reading: str, schema: Any) -> Any:
        """What a provider would refuse is refused here, where it counts against the scaffold."""
        gateway = self._referee.gateway
        size, room = prompt_size(f"{prompt}{reading}{schema or ''}"), gateway.models[role].prompt_chars
        if size > room:
            raise Refused(f"the request has {size:,} characters, and the {role} has room for {room:,}")
        if schema is not None and (problem := schema_problem(schema)):
            raise Refused(f"the schema cannot be used: {problem}")
        self._chars += size
        if self._chars > _CHARS_PER_TOKEN * self._domain.rounds * self._domain.limits.tokens_per_round:
            raise Refused("the episode has used up its tokens")
        # Keyed by content and repetition: parallel asks may come in another order after a restart.
        name = digest(f"{role} {prompt} {schema} {digest(reading)}")[:10]
        self._sent[name] += 1
        key = f"{self._key}/ask/{name}/{self._sent[name]}"
        question = Question(role, key, prompt, reading, schema, self._referee.evaluation, blame_model=False)
        try:
            return await gateway.ask(question, json_object if schema else str)
        except Unreadable as error:
            raise Refused(f"the {role}'s reply is not JSON: {error}") from None

    async def _submit(self, given: object) -> dict[str, Any]:
        async with self._one_ruling:
            self._refuse_if_over()
            try:
                draft = read_draft(given, self._domain, self._referee.document)
            except ValueError as error:
                result = Round({"submitted": shorten(str(given), _MOST_KEPT)}, INVALID, str(error))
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
            rubric=tuple(
                Criterion(criterion=each.criterion, weight=each.weight)
                for each in sorted(draft.rubric, key=lambda each: each.criterion)
            ),
        )
        earlier = self._ruled.get(same)
        # The verifier reads labels and reference answers too, so a draft that it refused may be mended.
        if earlier and (earlier.shortfall is not None or earlier.draft == draft.model_dump(mode="json")):
            return earlier
        key = f"{self._key}/round/{len(self.rounds) + 1}/{digest(draft.model_dump_json())[:10]}"
        self._ruled[same] = await self._rule_on(draft, key)
        return self._ruled[same]
