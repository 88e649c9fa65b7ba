"""Rules on drafts. It belongs to the host: no scaffold can read or change it."""

from collections.abc import Awaitable, Callable, Iterable
from dataclasses import dataclass, field
from typing import Any, TypeVar

from pydantic import BaseModel, StrictBool

from evolve.documents import Document
from evolve.models.gateway import CutOff, Gateway, Question
from evolve.models.replies import reader_of
from evolve.tasking import gather_all
from evolve.tasks.autodata.copies import Copies
from evolve.tasks.autodata.domain import Domain
from evolve.tasks.autodata.draft import Draft
from evolve.tasks.autodata.scoring import PROMPTS, Scored, score
from evolve.tasks.autodata.thresholds import Tries, met, missed

T = TypeVar("T")
ACCEPTED, FAILED_CHECK, INVALID = "accepted", "failed the check", "invalid"


@dataclass
class Round:
    draft: dict[str, Any]
    verdict: str = ""
    reason: str = ""
    weak: list[Scored] = field(default_factory=list)
    strong: list[Scored] = field(default_factory=list)
    shortfall: float | None = None  # how far the scores were from the thresholds


class _Inspection(BaseModel):
    problems: str
    grounded: StrictBool
    no_leak: StrictBool
    needs_reasoning: StrictBool
    fair_marking: StrictBool
    no_instructions: StrictBool
    labels_fit: StrictBool


class _PassageInspection(BaseModel):
    """All that a very small model can be asked. Code checks the rest of a question on a passage."""

    grounded: StrictBool


@dataclass
class Referee:
    """For one document, in one evaluation."""

    gateway: Gateway
    domain: Domain
    brief: str
    copies: Copies
    document: Document
    evaluation: int | None

    async def rule(self, draft: Draft, key: str) -> Round:
        """Cheapest check first: most drafts are too easy, and one weak try often shows it."""
        domain, result = self.domain, Round(draft.model_dump(mode="json"))
        # A near miss earns a margin, so under that objective it must be verified first.
        verify_first = domain.order == "published" or domain.objective == "margin"
        if verify_first and not await self._verify(draft, key, result):
            return result
        if not await self._try("weak", draft, key, result):
            return result
        if not verify_first and not await self._verify(draft, key, result):
            return result
        if not await self._try("strong", draft, key, result):
            return result
        if self.copies.claim(f"{draft.context}\n{draft.question}", self.document.fingerprint):
            result.verdict, result.shortfall = ACCEPTED, 0.0
        else:
            result.verdict, result.reason = INVALID, "it is a near-copy of another document's example"
        return result

    async def rescore(self, draft: Draft, key: str) -> Round:
        """Every try of both solvers, whatever the scores: a measurement, not a filter."""
        result = Round(draft.model_dump(mode="json"), ACCEPTED)
        solvers = ("weak", self.domain.weak_tries), ("strong", self.domain.strong_tries)
        result.weak, result.strong = await gather_all(
            [self._attempts(solver, draft, key, range(tries)) for solver, tries in solvers]
        )
        self._within_reach(result)
        return result

    async def _try(self, solver: str, draft: Draft, key: str, result: Round) -> bool:
        """One solver's tries, until the verdict is certain. False if the draft has failed."""
        domain, done = self.domain, getattr(result, solver)
        planned = domain.weak_tries if solver == "weak" else domain.strong_tries
        while len(done) < planned:
            at_once = range(planned) if domain.order == "published" else [len(done)]
            done += await self._attempts(solver, draft, key, at_once)
            if not self._within_reach(result):
                return False
            # The weak tries are always finished: their spread is what reinforcement learning needs.
            if solver == "strong" and met(domain.thresholds, *self._tries(result)):
                break
        return True

    def _within_reach(self, result: Round) -> bool:
        thresholds, (weak, strong) = self.domain.thresholds, self._tries(result)
        if threshold := missed(thresholds, weak, strong):
            result.verdict, result.reason = threshold.failure, f"it needs {threshold}"
            result.shortfall = sum(
                each.shortfall(weak.as_if_done(), strong.as_if_done()) for each in thresholds
            )
        return threshold is None

    def _tries(self, result: Round) -> tuple[Tries, Tries]:
        return (
            Tries(self.domain.weak_tries, [each.score for each in result.weak]),
            Tries(self.domain.strong_tries, [each.score for each in result.strong]),
        )

    async def _verify(self, draft: Draft, key: str, result: Round) -> bool:
        shape: type[BaseModel] = _Inspection
        if self.domain.context == "document":
            shape, prompt = _PassageInspection, PROMPTS.render("verifier-passage", draft=draft)
        else:
            shown = draft.model_dump_json(indent=1, exclude_defaults=True)
            prompt = PROMPTS.render("verifier", brief=self.brief, draft=shown, scoring=self.domain.scoring)
        schema = shape.model_json_schema()
        question = Question("verifier", f"{key}/verify", prompt, self.document.text, schema, self.evaluation)
        inspection = dict(await self.gateway.ask(question, reader_of(shape)))
        if failed := [check for check, passed in inspection.items() if passed is False]:
            result.verdict = FAILED_CHECK
            result.reason = f"not met: {', '.join(failed)}. {inspection.get('problems', '')}".strip()
        return not failed

    async def _attempts(self, solver: str, draft: Draft, key: str, numbers: Iterable[int]) -> list[Scored]:
        return await gather_all([self._solve(solver, draft, f"{key}/{solver}/{n}") for n in numbers])

    async def _solve(self, solver: str, draft: Draft, key: str) -> Scored:
        def ask_judge(
            reading: str, prompt: str, schema: dict[str, Any], read: Callable[[str], T]
        ) -> Awaitable[T]:
            return self.gateway.ask(
                Question("judge", f"{key}/judge", prompt, reading, schema, self.evaluation), read
            )

        domain = self.domain
        template = "solver-passage" if domain.context == "document" else "solver"
        prompt = PROMPTS.render(template, draft=draft, scoring=domain.scoring)
        source = self.document.text if solver == "strong" and domain.strong_reads_source else ""
        question = Question(
            solver, key, prompt, source, None, self.evaluation, cut_off_is_final=domain.cut_off_is_wrong
        )
        try:
            response = await self.gateway.ask(question, str)
        except CutOff as cut:
            return Scored(cut.reply, 0.0)
        return await score(domain.scoring, draft, response, ask_judge)
