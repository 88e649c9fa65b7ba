"""The two kinds of evaluation in a data set: making an example, and measuring one."""

from dataclasses import asdict, dataclass, replace
from typing import Any

from evolve.datasets.curation import Curator
from evolve.datasets.examples import accepted_round, episode_key, scores
from evolve.evaluation.task import Outcome, Trial
from evolve.journal import Journal
from evolve.journal.episodes import GENERATE
from evolve.population.repository import Files
from evolve.tasking import gather_all
from evolve.tasks.autodata.draft import Draft
from evolve.tasks.autodata.referee import ACCEPTED
from evolve.tasks.autodata.scoring import solver_prompt
from evolve.tasks.autodata.task import AutodataTask


@dataclass
class DatasetTask:
    inner: AutodataTask
    curator: Curator
    journal: Journal
    goal: str = ""

    async def check(self, files: Files) -> None:
        await self.inner.check(files)

    async def evaluate(self, files: Files, trial: Trial) -> Outcome:
        return await (self._make if trial.split == GENERATE else self._measure)(files, trial)

    async def _make(self, agent: Files, trial: Trial) -> Outcome:
        outcome = await self.inner.evaluate(agent, trial)
        summary, details = outcome.summary | {"cut": outcome.details["cut"]}, dict(outcome.details)
        if summary["accepted"]:
            accepted = accepted_round(details)
            draft = Draft.model_validate(accepted["draft"])
            summary |= {"type": draft.question_type, "skills": draft.skills, **_scores(accepted)}
            summary |= self.curator.judge(draft, trial.item.fingerprint)
            details["prompt"] = solver_prompt(self.inner.domain, draft)
        # The trace would repeat the details, for an analyzer that a data set does not have.
        return replace(outcome, summary=summary, details=details, trace=details["error"])

    async def _measure(self, cot: Files, trial: Trial) -> Outcome:
        """Fresh tries on a document's example, and on a CoT draft from the same document."""
        [episode] = self.journal.evaluations.with_keys([episode_key(trial.item.fingerprint)])
        draft = Draft.model_validate(accepted_round(episode.details)["draft"])
        referee = self.inner.referee(trial.item, trial.evaluation)
        fresh, baseline = await gather_all(
            [referee.rescore(draft, f"{trial.key}/fresh"), self.inner.measure(cot, trial)]
        )
        assert fresh
        rounds = {"fresh": asdict(fresh)} | ({"cot": asdict(baseline)} if baseline else {})
        summary = {
            name: _scores(each) | {"passes": each["verdict"] == ACCEPTED} for name, each in rounds.items()
        }
        return Outcome(float(fresh.verdict == ACCEPTED), summary=summary, details=rounds)


def _scores(ruled: dict[str, Any]) -> dict[str, Any]:
    return {solver: scores(ruled[solver]) for solver in ("weak", "strong")}
