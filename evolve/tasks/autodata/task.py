"""Evaluates a scaffold by running one episode on one document."""

from dataclasses import asdict

from evolve.documents import Document
from evolve.errors import Unresolved
from evolve.journal import Journal
from evolve.models.gateway import Gateway
from evolve.population.patch import PatchError
from evolve.population.repository import Files
from evolve.search.task import Outcome, Trial
from evolve.tasks.autodata.copies import Copies
from evolve.tasks.autodata.domain import Domain
from evolve.tasks.autodata.draft import draft_schema
from evolve.tasks.autodata.episode import Episode
from evolve.tasks.autodata.referee import Referee
from evolve.tasks.autodata.sandbox import Sandbox, ScaffoldError, WorkerLost
from evolve.tasks.autodata.scoring import PROMPTS
from evolve.tasks.autodata.transcript import transcript

_NEAR_MISS, _FAR = (
    0.5,
    0.5,
)  # the margin objective: the most that a miss earns, and the shortfall that earns 0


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
            "schema": draft_schema(domain),
        }

    def referee(self, document: Document, evaluation: int | None) -> Referee:
        return Referee(self._gateway, self.domain, self._brief, self._copies, document, evaluation)

    async def check(self, files: Files) -> None:
        try:
            await self._sandbox.check(files)
        except ScaffoldError as error:
            raise PatchError(f"the scaffold does not load in the sandbox: {error}") from None

    async def evaluate(self, files: Files, trial: Trial) -> Outcome:
        try:
            episode, error = await self._play(files, trial)
        except WorkerLost:  # its calls are journalled, so playing it again is free
            self._gateway.budget.check()
            episode, error = await self._play(files, trial)
        document: Document = trial.item
        details = {
            "title": document.title or document.id,
            "cut": document.cut,
            "rounds": [asdict(each) for each in episode.rounds],
            "asks": episode.asks,
            "error": error,
        }
        summary = {"accepted": episode.accepted, "verdicts": [each.verdict for each in episode.rounds]}
        crashed = bool(error) and not episode.accepted
        return Outcome(
            0.0 if crashed else self._score(episode), transcript(details), crashed, summary, details
        )

    async def _play(self, files: Files, trial: Trial) -> tuple[Episode, str]:
        document: Document = trial.item
        episode, error = Episode(self.referee(document, trial.evaluation), trial.key), ""
        inputs = {"document": {"title": document.title, "text": document.text}, "files": dict(files)}
        try:
            try:
                await self._sandbox.run(
                    files, {**inputs, "task": self._told}, episode.host_functions, trial.seed
                )
            except ScaffoldError as failure:
                error = str(failure)
            except Unresolved:
                await episode.finish()
                raise
            await episode.finish()
        finally:
            episode.abandon()
        return episode, error

    def _score(self, episode: Episode) -> float:
        if episode.accepted or self.domain.objective == "pass":
            return float(episode.accepted)
        nearest = min((each.shortfall for each in episode.rounds if each.shortfall is not None), default=_FAR)
        return _NEAR_MISS * max(1 - nearest / _FAR, 0)
