"""Rules on drafts. It belongs to the host: no scaffold can read or change it."""

from collections.abc import Awaitable, Callable, Iterable
from dataclasses import dataclass, field, replace
from itertools import product
from typing import Any, TypeVar

from pydantic import BaseModel

from evolve.documents import Document
from evolve.models.gateway import CutOff, Gateway, Question
from evolve.models.replies import reader_of
from evolve.tasking import gather_all
from evolve.tasks.autodata.copies import Copies
from evolve.tasks.autodata.domain import Domain
from evolve.tasks.autodata.draft import Draft
from evolve.tasks.autodata.inspections import Inspection, PassageInspection, Ruling
from evolve.tasks.autodata.near_misses import near_miss
from evolve.tasks.autodata.scoring import PROMPTS, Scored, majority, schema_of, score, solver_prompt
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
        if domain.scoring == "match" and (problem := near_miss(draft, result.weak)):
            result.verdict, result.reason = INVALID, problem
            return result
        if not verify_first and not await self._verify(draft, key, result):
            return result
        if not (
            await self._try("strong", draft, key, result) and await self._judge_tries(draft, key, result)
        ):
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
        if self._within_reach(result):
            await self._judge_tries(draft, key, result)
        return result

    def as_reading(self, text: str) -> str:
        """One wrapping for every role, so that they share a prefix cache. Tiny models do better without."""
        return PROMPTS.render("document", text=text) if text and self.domain.context == "written" else text

    async def _try(self, solver: str, draft: Draft, key: str, result: Round) -> bool:
        """One solver's tries, until the verdict is certain. False if the draft has failed."""
        done, planned = getattr(result, solver), getattr(self.domain, f"{solver}_tries")
        while len(done) < planned and not self._settled(solver, *self._tries(result)):
            numbers = range(len(done), len(done) + self._at_once(solver, result, planned - len(done)))
            done += await self._attempts(solver, draft, key, numbers)
        return self._within_reach(result)

    def _settled(self, solver: str, weak: Tries, strong: Tries) -> bool:
        domain, thresholds = self.domain, self.domain.thresholds
        # The weak tries of an accepted example are always finished: GRPO needs their spread.
        enough = solver == "strong" and bool(strong.scores) and not domain.loop_judge
        return bool(missed(thresholds, weak, strong)) or (enough and met(thresholds, weak, strong))

    def _at_once(self, solver: str, result: Round, left: int) -> int:
        """Tries that are needed whether they go well or badly need not wait for each other."""
        weak, strong = self._tries(result)
        for count, extreme in product(range(1, left) if self.domain.order == "cheapest" else (), (0.0, 1.0)):
            then = (weak if solver == "weak" else strong).followed_by(extreme, count)
            if self._settled(solver, *((then, strong) if solver == "weak" else (weak, then))):
                return count
        return left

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
        shape: type[BaseModel] = Inspection
        if self.domain.context == "document":
            shape, prompt = PassageInspection, PROMPTS.render("verifier-passage", draft=draft)
        else:
            shown = draft.model_dump_json(indent=1, exclude_defaults=True)
            prompt = PROMPTS.render("verifier", brief=self.brief, draft=shown, scoring=self.domain.scoring)
        schema = schema_of(shape)
        reading = self.as_reading(self.document.text)
        question = Question("verifier", f"{key}/verify", prompt, reading, schema, self.evaluation)
        inspection = dict(await self.gateway.ask(question, reader_of(shape)))
        if failed := [check for check, passed in inspection.items() if passed is False]:
            result.verdict = FAILED_CHECK
            result.reason = f"not met: {', '.join(failed)}. {inspection.get('problems', '')}".strip()
        return not failed

    async def _judge_tries(self, draft: Draft, key: str, result: Round) -> bool:
        """The loop judge, in a domain that has one. It reads scores and marks, and no response."""
        if not self.domain.loop_judge:
            return True
        prompt = PROMPTS.render(
            "loop-judge", draft=draft, solvers={"weak": result.weak, "strong": result.strong}
        )
        question = Question("judge", f"{key}/loop", prompt, "", schema_of(Ruling), self.evaluation)
        ruling = await self.gateway.ask(question, reader_of(Ruling))
        if ruling.verdict != ACCEPTED:
            result.verdict, result.reason, result.shortfall = ruling.verdict, ruling.reason, 1.0
        return ruling.verdict == ACCEPTED

    async def _attempts(self, solver: str, draft: Draft, key: str, numbers: Iterable[int]) -> list[Scored]:
        return await gather_all([self._solve(solver, draft, f"{key}/{solver}/{n}") for n in numbers])

    async def _solve(self, solver: str, draft: Draft, key: str) -> Scored:
        def ask_judge(
            reading: str, prompt: str, schema: dict[str, Any], read: Callable[[str], T]
        ) -> Awaitable[T]:
            return self.gateway.ask(
                Question("judge", f"{key}/judge", prompt, reading, schema, self.evaluation), read
            )

        domain, strong = self.domain, solver == "strong"
        source = self.as_reading(self.document.text) if strong and domain.strong_reads_source else ""
        question = Question(solver, key, solver_prompt(domain, draft), source, None, self.evaluation)
        question = replace(question, cut_off_is_final=domain.cut_off_is_wrong)
        votes = [replace(question, key=f"{key}/vote/{n}") for n in range(1, domain.strong_votes) if strong]
        replies = await gather_all(map(self._respond, [question, *votes]))
        if not (finished := [text for text, whole in replies if whole]):
            return Scored(replies[0][0], 0.0)
        return await score(domain.scoring, draft, majority(finished), ask_judge)

    async def _respond(self, question: Question) -> tuple[str, bool]:
        try:
            return await self.gateway.ask(question, str), True
        except CutOff as cut:
            return cut.reply, False
