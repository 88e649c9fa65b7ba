"""The default proposer: an analyzer names causes, and an implementer writes a change for each."""

from evolve.errors import EvolveError, Unresolved
from evolve.models.gateway import Gateway, Question
from evolve.population.lineage import Population
from evolve.population.repository import Files
from evolve.prompts import shorten_to_fit
from evolve.search.propose.analyzer import PROMPTS, Cause, analyze
from evolve.search.propose.history import changed_text, history
from evolve.search.propose.implementer import STYLES
from evolve.search.propose.proposer import Brief, Proposal
from evolve.search.settings import SearchSettings
from evolve.tasking import gather_all
from evolve.text import prompt_size

_MOST_HISTORY = 24_000  # characters
_MOST_FAILURES = 3  # analyses in a row


class ModelProposer:
    can_rewrite = True

    def __init__(self, gateway: Gateway, population: Population, goal: str, settings: SearchSettings) -> None:
        self._gateway, self._population, self._goal = gateway, population, goal
        self._style, self._repairs = STYLES[settings.implementer], settings.repairs
        self._room = min(gateway.models[role].prompt_chars for role in ("analyzer", "implementer"))
        self._failures, self.least_batch = 0, settings.edits_per_analysis  # one analysis serves them all
        size = prompt_size(self._reading(population.files(population.baseline)))
        if size > 0.7 * self._room:
            raise EvolveError(
                f"the scaffold's {size:,} characters leave the analyzer no room: make fewer files editable, "
                "or raise models.analyzer.context_tokens and models.implementer.context_tokens"
            )

    async def propose(self, brief: Brief) -> list[Proposal]:
        reading = self._reading(brief.files)
        past = history(self._population, min((self._room - prompt_size(reading)) // 4, _MOST_HISTORY))
        if edit := brief.rewrite:
            note = PROMPTS.render(
                "rewrite",
                edit=edit,
                change=shorten_to_fit(changed_text(self._population, edit), self._room // 8),
            )
            return [await self._implement(brief, 0, Cause(title=edit.title, note=note), reading, past)]
        try:
            causes = await analyze(self._gateway, brief, reading, past, self._style.analyzer_prompt)
        except Unresolved as error:
            self._failures += 1
            if self._failures >= _MOST_FAILURES:
                raise EvolveError(f"models.analyzer keeps failing: {error}") from None
            return [Proposal("No analysis", "", None, f"the analyzer failed: {error}")]
        self._failures = 0
        return await gather_all(
            self._implement(brief, number, cause, reading, past) for number, cause in enumerate(causes)
        )

    async def _implement(self, brief: Brief, number: int, cause: Cause, reading: str, past: str) -> Proposal:
        async def read(reply: str) -> Files:
            files = self._style.apply(brief.files, reply)
            await brief.check(files)
            return files

        question = Question(
            role="implementer",
            key=f"{brief.key}/implement/{number}",
            prompt=PROMPTS.render(self._style.implementer_prompt, cause=cause, history=past),
            reading=reading,
            schema=self._style.schema(brief.files),
            repairs=self._repairs,
            blame_model=False,
        )
        try:
            return Proposal(cause.title, cause.note, await self._gateway.ask(question, read))
        except Unresolved as error:
            return Proposal(cause.title, cause.note, None, str(error))

    def _reading(self, files: Files) -> str:
        return PROMPTS.render("scaffold", goal=self._goal, files=self._style.shown(files))
