"""Sets up the data-generating task: documents, domain and agent."""

from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path

from evolve.documents import Corpus, SplitSettings
from evolve.errors import EvolveError
from evolve.journal import digest
from evolve.population.agents import Agent, read_folder
from evolve.population.folder import Folder
from evolve.population.patch import PatchError
from evolve.population.repository import Files
from evolve.tasks.autodata.domain import Domain
from evolve.tasks.autodata.review import review
from evolve.tasks.autodata.sandbox import Sandbox
from evolve.tasks.autodata.selection import select_documents
from evolve.tasks.autodata.task import AutodataTask
from evolve.tasks.problem import Problem, Resources


@dataclass
class AutodataSetup:
    domain: Domain
    config_dirs: Sequence[Path]  # searched in order for the domain's folder
    concurrency: int

    @property
    def readers(self) -> list[str]:
        """The roles whose prompts hold a whole document."""
        return ["orchestrator", "challenger", "verifier", *["strong"] * self.domain.strong_reads_source]

    def starting_agent(self, baseline: Files) -> Agent:
        """The baseline, with the files of the domain's folder laid over it."""
        return Agent({**baseline, **{path: text for path, text in self._files.items() if path != "brief.md"}})

    def problem(self, corpus: Corpus, agent: Agent, split: SplitSettings, folder: Folder) -> Problem:
        selection = select_documents(corpus, agent.memory, split, folder)
        return Problem(
            agent=agent,
            items=selection.items,
            values=selection.documents,
            open_task=partial(self._open_search, agent=agent, facts=selection.facts),
            roles=self.domain.roles,
            sections=("documents", "domain", "reader", "split"),
            contents={"documents": selection.digest, "domain": digest(self._brief)},
            notices=selection.notices,
            review=partial(review, documents=selection.documents),
        )

    @asynccontextmanager
    async def open_task(self, resources: Resources, agent: Agent) -> AsyncIterator[AutodataTask]:
        async with Sandbox(self.concurrency) as sandbox:
            task = AutodataTask(resources.gateway, resources.journal, sandbox, self.domain, self._brief)
            try:
                await task.check(agent.files)
            except PatchError as error:
                raise EvolveError(f"agent: {error}") from None
            yield task

    def _open_search(
        self, resources: Resources, agent: Agent, facts: Mapping[str, str]
    ) -> AbstractAsyncContextManager[AutodataTask]:
        with resources.journal.transaction():
            for key, value in facts.items():
                resources.journal.note(key, value)
        return self.open_task(resources, agent)

    @property
    def _brief(self) -> str:
        return self._files["brief.md"].strip()

    @cached_property
    def _files(self) -> Files:
        folders = [folder / "domain" / self.domain.name for folder in self.config_dirs]
        for folder in folders:
            if (folder / "brief.md").is_file():
                return read_folder(folder)
        raise EvolveError(
            f"the domain needs {folders[0] / 'brief.md'}, which says what kind of example is wanted"
        )
