"""Asks a role's model until its reply can be used."""

import asyncio
import zlib
from collections import defaultdict, deque
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any, TypeVar

from evolve.errors import EvolveError, Unresolved
from evolve.journal import Call, Journal, digest
from evolve.models.backend import Message, Request
from evolve.models.budget import Budget
from evolve.models.endpoint import Endpoint
from evolve.models.meter import Meter
from evolve.models.roster import Roster
from evolve.models.secrets import redact
from evolve.models.settings import ModelSettings
from evolve.models.transport import Transport, tiny_request
from evolve.prompts import Prompts
from evolve.tasking import gather_all

T = TypeVar("T")
PROMPTS = Prompts(__file__)
_SAMPLES = 5  # of one question, when replies are empty, cut off or unreadable
_WINDOW = 24  # a role's latest first replies; the run stops if half of them are unusable
# Their prompts quote the search's history, which has grown by the time of a restart.
_REPLAYED_BY_KEY = ("analyzer", "implementer")


class Unreadable(Unresolved):
    """The model answered, but never in the form that was asked for."""


class CutOff(Exception):
    def __init__(self, reply: str) -> None:
        self.reply = reply


@dataclass(frozen=True)
class Question:
    role: str
    key: str  # its place in the run: the same key and prompt get the same reply, free, after a restart
    prompt: str
    reading: str = ""  # sent first and apart, so that prefix caches hit and the journal stores it once
    schema: Mapping[str, Any] | None = None
    evaluation: int | None = None
    repairs: int = 2  # how often an unreadable reply goes back with the reason
    cut_off_is_final: bool = False  # raise `CutOff` instead of asking again
    # Whether unreadable replies point to the model. Not where a scaffold asks, or a diff is refused.
    blame_model: bool = True


class Gateway:
    def __init__(self, roster: Roster, budget: Budget, journal: Journal, concurrency: int, seed: int) -> None:
        self.models, self.budget = roster.models, budget
        self.stop_on_faults = True  # off while questions that failed before are asked again
        self._roster, self._journal, self._seed = roster, journal, seed
        self._faults: dict[str, deque[str]] = defaultdict(lambda: deque(maxlen=_WINDOW))
        limits: dict[str, list[int]] = defaultdict(list)
        for model in self.models.values():
            limits[model.endpoint] += [model.concurrency] if model.concurrency else []
        endpoints = {name: Endpoint(min(given, default=concurrency)) for name, given in limits.items()}
        self._transports = {
            role: Transport(Meter(roster.backend(role), budget, journal), endpoints[model.endpoint])
            for role, model in self.models.items()
        }

    async def check(self) -> None:
        """One tiny call for each model, so that a wrong name or key shows before real spending."""
        distinct = {}
        for role, m in self.models.items():
            options = [m.model, redact(m.endpoint), m.api_key_env, m.temperature, m.extra_body]
            options += filter(
                None, [m.reasoning_effort, m.provider == "hosted_vllm" and _takes_schemas(role, m)]
            )
            distinct[digest(" ".join(map(str, options)))] = role
        await gather_all([self._check(role, f"check/{key}") for key, role in distinct.items()])
        await gather_all([self._check_context(role) for role in self.models])

    async def ask(self, question: Question, read: Callable[[str], T | Awaitable[T]]) -> T:
        """Returns `read(reply)`. Its ValueError goes back to the model. Raises `Unresolved` in the end."""
        role = question.role
        opening = [Message(role="system", content=question.reading)] if question.reading else []
        messages = opening = [*opening, Message(role="user", content=question.prompt)]
        calls: list[Call] = []
        repairs, problem = 0, ""
        while len(calls) - repairs < _SAMPLES:
            call, fresh = await self._sample(question, messages, len(calls))
            calls.append(call)
            # Later samples would count one hard question several times, and replays a fault since mended.
            counts = fresh and len(calls) == 1
            reply, cut_off = call.reply or "", call.status == "cut off"
            if cut_off and question.cut_off_is_final:
                raise CutOff(reply)
            if cut_off or not reply.strip():
                problem = f"cut off: raise models.{role}.max_tokens" if cut_off else "empty"
                self._observe(role, counts, f"are {problem}")
                continue
            try:
                reading = read(reply)
                answer: T = await reading if isinstance(reading, Awaitable) else reading
            except ValueError as error:
                call.status = "unreadable"
                self._journal.save(call)
                if repairs == question.repairs:
                    raise self._unreadable(question, calls, error) from None
                repairs += 1
                repair = Message(role="user", content=PROMPTS.render("repair", error=error))
                messages = [*opening, Message(role="assistant", content=reply), repair]
            else:
                self._observe(role, counts, "")
                return answer
        self._discard(calls)
        raise Unresolved(f"the {role}'s replies were {problem}")

    async def close(self) -> None:
        await asyncio.gather(*(backend.close() for backend in self._roster.backends.values()))

    async def _sample(self, question: Question, messages: list[Message], number: int) -> tuple[Call, bool]:
        """The journalled reply, or else a new one, and whether it is new."""
        role, model, key = question.role, self.models[question.role], f"{question.key}#{number}"
        if role in _REPLAYED_BY_KEY:
            # Edits may already follow from an answer, so a higher max_tokens must not replace it.
            least = 0 if self._journal.calls.has_answer(question.key) else model.max_tokens
            known = self._journal.calls.answered(key, least)
        else:
            prompt = [(message["role"], digest(message["content"])) for message in messages]
            known = self._journal.calls.answered(key, model.max_tokens, prompt)
        if known:
            return known, False
        request = Request(model, messages, question.schema, zlib.crc32(f"{self._seed} {key}".encode()), role)
        try:
            return await self._transports[role].fetch(request, key, question.evaluation), True
        except Unresolved as error:
            self._observe(role, number == 0, f"fail ({error})")
            raise Unresolved(f"the {role} gave no reply: {error}") from None

    def _unreadable(self, question: Question, calls: list[Call], error: ValueError) -> Unreadable:
        role = question.role
        if not question.blame_model:
            self._observe(role, True, "")
            return Unreadable(str(error))
        self._discard(calls)
        problem = f"unreadable ({error}): choose another models.{role}.model"
        self._observe(role, True, f"are {problem}")
        return Unreadable(f"the {role}'s replies were {problem}")

    def _discard(self, calls: list[Call]) -> None:
        """Keeps them from being replayed, since a server may be mended. A cut-off waits for more tokens."""
        for call in calls:
            if call.status != "cut off":
                self._journal.save(replace(call, key=f"discarded/{call.id}/{call.key}"))

    async def _check(self, role: str, key: str) -> None:
        model = self.models[role]
        if self._journal.calls.answered(key, 0):
            return
        brief = {"patience": min(model.patience, 3), "structured": _takes_schemas(role, model)}
        # Options are tested as they will be sent, and vLLM's reasoning must be seen to end.
        in_full = bool(model.extra_body or model.effort or model.provider == "hosted_vllm")
        request = replace(tiny_request(model.model_copy(update=brief), role, in_full), is_check=True)
        try:
            await self._transports[role].fetch(request, key, None)
        except (Unresolved, EvolveError) as error:
            raise EvolveError(f"models.{role}: {error}") from None

    async def _check_context(self, role: str) -> None:
        model = self.models[role]
        limit = await self._roster.backend(role).context_limit(model)
        if limit and limit < max(model.context_tokens, model.max_tokens + 1):
            raise EvolveError(
                f"the server of {model.model} takes {limit:,} tokens in a call: raise its limit, or set "
                f"models.{role}.context_tokens={limit} with models.{role}.max_tokens well below that"
            )

    def _observe(self, role: str, counts: bool, fault: str) -> None:
        if counts and self.stop_on_faults:
            faults = self._faults[role]
            faults.append(fault)
            if fault and sum(map(bool, faults)) >= _WINDOW // 2:
                raise EvolveError(f"half of the {role}'s replies {fault}")


def _takes_schemas(role: str, model: ModelSettings) -> bool:
    return model.structured and role not in ("weak", "strong")
