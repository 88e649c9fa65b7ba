"""Asks a role's model until its reply can be used."""

import asyncio
import zlib
from collections import defaultdict, deque
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from typing import Any, TypeVar

from evolve.errors import EvolveError, Unresolved
from evolve.journal import Journal, digest
from evolve.models.backend import Message, Request
from evolve.models.budget import Budget
from evolve.models.endpoint import Endpoint
from evolve.models.roster import Roster
from evolve.models.secrets import redact
from evolve.models.transport import Transport
from evolve.prompts import Prompts
from evolve.tasking import gather_all

T = TypeVar("T")
PROMPTS = Prompts(__file__)
_SAMPLES = 5  # of one question, when replies are empty, cut off or unreadable
_WINDOW = 24  # a role's latest first replies; the run stops if half of them are unusable


class Unreadable(Unresolved):
    """The model answered, but never in the form that was asked for."""


class CutOff(Exception):
    def __init__(self, reply: str) -> None:
        self.reply = reply


@dataclass(frozen=True)
class Question:
    role: str
    key: str  # its place in the run: the same key gets the same reply, free, after a restart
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
            role: Transport(roster.backend(role), endpoints[model.endpoint], budget, journal)
            for role, model in self.models.items()
        }

    async def check(self) -> None:
        """One tiny call for each model, so that a wrong name or key shows before real spending."""
        distinct = {
            digest(f"{m.model} {redact(m.endpoint)} {m.api_key_env} {m.temperature} {m.extra_body}"): role
            for role, m in self.models.items()
        }
        await gather_all([self._check(role, f"check/{key}") for key, role in distinct.items()])

    async def ask(self, question: Question, read: Callable[[str], T | Awaitable[T]]) -> T:
        """Returns `read(reply)`. Its ValueError goes back to the model. Raises `Unresolved` in the end."""
        role, model = question.role, self.models[question.role]
        opening = [Message(role="system", content=question.reading)] if question.reading else []
        messages = opening = [*opening, Message(role="user", content=question.prompt)]
        repairs, problem = 0, ""
        for sample in range(_SAMPLES + question.repairs):
            key = f"{question.key}#{sample}"
            request = Request(model, messages, question.schema, zlib.crc32(f"{self._seed} {key}".encode()))
            try:
                call = await self._transports[role].fetch(request, role, key, question.evaluation)
            except Unresolved as error:
                self._observe(role, sample, f"are refused ({error})")
                raise
            reply, cut_off = call.reply or "", call.status == "cut off"
            if cut_off and question.cut_off_is_final:
                raise CutOff(reply)
            if cut_off or not reply.strip():
                problem = f"cut off: raise models.{role}.max_tokens" if cut_off else "empty"
                self._observe(role, sample, f"are {problem}")
                if sample - repairs + 1 == _SAMPLES:
                    break
                continue
            try:
                reading = read(reply)
                answer: T = await reading if isinstance(reading, Awaitable) else reading
            except ValueError as error:
                call.status = "unreadable"
                self._journal.save(call)
                if repairs == question.repairs:
                    hint = f"are unreadable ({error}): choose another models.{role}.model"
                    self._observe(role, 0, hint if question.blame_model else "")
                    raise Unreadable(str(error)) from None
                repairs += 1
                repair = Message(role="user", content=PROMPTS.render("repair", error=error))
                messages = [*opening, Message(role="assistant", content=reply), repair]
            else:
                self._observe(role, sample, "")
                return answer
        raise Unresolved(f"the {role}'s replies were {problem}")

    async def close(self) -> None:
        await asyncio.gather(*(backend.close() for backend in self._roster.backends.values()))

    async def _check(self, role: str, key: str) -> None:
        model = self.models[role]
        # A thinking budget in `extra_body` must fit in `max_tokens`.
        most = model.max_tokens if model.extra_body else min(model.max_tokens, 256)
        brief = {"max_tokens": most, "patience": min(model.patience, 3)}
        request = Request(
            model.model_copy(update=brief), [Message(role="user", content=PROMPTS.render("check"))]
        )
        try:
            await self._transports[role].fetch(request, role, key, None)
        except (Unresolved, EvolveError) as error:
            raise EvolveError(f"models.{role}: {error}") from None

    def _observe(self, role: str, sample: int, fault: str) -> None:
        if sample == 0 and self.stop_on_faults:  # later samples would count one hard question several times
            faults = self._faults[role]
            faults.append(fault)
            if fault and sum(map(bool, faults)) >= _WINDOW // 2:
                raise EvolveError(f"half of the {role}'s replies {fault}")
