"""Evaluates a scaffold by running one episode on one document."""

from collections.abc import Callable
from dataclasses import asdict
from functools import partial

from evolve.documents import Document
from evolve.evaluation.task import Outcome, Trial
from evolve.journal import Journal
from evolve.models.gateway import Gateway
from evolve.population.patch import PatchError
from evolve.population.repository import Files
from evolve.tasks.autodata.copies import Copies
from evolve.tasks.autodata.domain import Domain
from evolve.tasks.autodata.draft import draft_schema
from evolve.tasks.autodata.episode import Episode
from evolve.tasks.autodata.referee import INVALID, Referee, Round
from evolve.tasks.autodata.sandbox import Sandbox, ScaffoldError, WorkerLost
from evolve.tasks.autodata.scoring import PROMPTS
from evolve.tasks.autodata.transcript import transcript

_NEAR_MISS = 0.5  # under the margin objective, the most that a miss earns
_FAR = 0.5  # and the shortfall at which it earns nothing


class AutodataTask:
    def __init__(
        self, gateway: Gateway, journal: Journal, sandbox: Sandbox, domain: Domain, brief: str
    ) -> None:
        self.domain, self._brief = domain, brief
        self._gateway, self._sandbox, self._copies = gateway, sandbox, Copies(journal)
        rules = PROMPTS.render("rules", domain=domain)
        self.goal = PROMPTS.render("goal", domain=domain, brief=brief, rules=rules)
        self._told = {
            "brief": brief,
            "rules": rules,
            "form": PROMPTS.render("form", domain=domain),
            "rounds": domain.rounds,
            "drafts": domain.drafts,
            "challengers": domain.challengers,
        }

    def referee(self, document: Document, evaluation: int | None) -> Referee:
        return Referee(self._gateway, self.domain, self._brief, self._copies, document, evaluation)

    async def check(self, files: Files) -> None:
        try:
            await self._sandbox.check(files)
        except ScaffoldError as error:
            raise PatchError(f"the scaffold does not load in the sandbox: {error}") from None

    async def evaluate(self, files: Files, trial: Trial) -> Outcome:
        document: Document = trial.item
        referee = self.referee(document, trial.evaluation)
        episode, error = await self._run_episode(
            files, trial, partial(Episode, referee, trial.key, referee.rule)
        )
        details = {
            "title": document.title or document.id,
            "cut": document.cut,
            "context_is_document": self.domain.context == "document",
            "rounds": [asdict(each) for each in episode.rounds],
            "asks": episode.asks,
            "error": error,
        }
        summary = {"accepted": episode.accepted, "verdicts": [each.verdict for each in episode.rounds]}
        crashed = bool(error) and not episode.accepted
        return Outcome(
            0.0 if crashed else self._score(episode), transcript(details), crashed, summary, details
        )

    async def measure(self, files: Files, trial: Trial) -> Round | None:
        """The scaffold's first valid draft, with every try made and no verifier."""
        referee = self.referee(trial.item, trial.evaluation)
        episode, _ = await self._run_episode(
            files, trial, partial(Episode, referee, trial.key, referee.rescore)
        )
        return next((each for each in episode.rounds if each.verdict != INVALID), None)

    async def _run_episode(
        self, files: Files, trial: Trial, begin: Callable[[], Episode]
    ) -> tuple[Episode, str]:
        """A lost worker is replaced once, free, as calls are journalled. Twice is the scaffold's doing."""
        document = {"title": trial.item.title, "text": trial.item.text}
        told = {**self._told, "schema": draft_schema(self.domain, document["text"])}
        inputs = {"document": document, "files": dict(files), "task": told}
        for _ in range(2):
            episode, failure = begin(), None
            try:
                try:
                    host = episode.host_functions
                    await self._sandbox.run(files, inputs, host, episode.most_calls, trial.seed)
                except (ScaffoldError, WorkerLost) as error:
                    failure = error
                await episode.finish()
            finally:
                episode.abandon()
            if not isinstance(failure, WorkerLost):
                break
            self._gateway.budget.check()  # raises after Ctrl-C
        return episode, str(failure or "")

    def _score(self, episode: Episode) -> float:
        if episode.accepted or self.domain.objective == "pass":
            return float(episode.accepted)
        nearest = min((each.shortfall for each in episode.rounds if each.shortfall is not None), default=_FAR)
        return _NEAR_MISS * max(1 - nearest / _FAR, 0)
