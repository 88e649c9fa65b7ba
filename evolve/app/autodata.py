"""Sets up the data-generating task: documents, domain and agent."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import partial
from pathlib import Path

from evolve.app.bundled import BASELINE_AGENT, CONF
from evolve.app.config import Config
from evolve.app.problem import Problem
from evolve.app.session import Session
from evolve.documents import Corpus, split_documents
from evolve.errors import EvolveError
from evolve.journal import Item, digest
from evolve.population.agents import Agent, load_agent, read_folder
from evolve.population.patch import PatchError
from evolve.tasks.autodata.maths import require_math_verify
from evolve.tasks.autodata.review import review
from evolve.tasks.autodata.sandbox import Sandbox
from evolve.tasks.autodata.task import AutodataTask


def autodata_problem(config: Config) -> Problem:
    corpus, agent = open_corpus(config), starting_agent(config)
    documents = {document.fingerprint: document for document in corpus}
    splits = split_documents(documents, config.split.seed, set(agent.memory.seen), config.split.sizes)
    items = [
        Item(id=key, split=split, name=documents[key].id, title=documents[key].title)
        for split, keys in vars(splits).items()
        for key in keys
    ]
    used = {item.id: documents[item.id] for item in items}
    notices = [f"Skipped {corpus.skipped.summary()}"] if corpus.skipped.total else []
    if cut := sum(document.cut for document in used.values()):
        notices.append(
            f"{cut} of {len(used)} documents are cut to fit (reader.max_chars, or a model's context)"
        )
    return Problem(
        agent=agent,
        items=items,
        values=used,
        open_task=partial(open_task, agent=agent),
        roles=config.domain.roles,
        sections=("documents", "domain", "reader", "split"),
        contents={"documents": digest(" ".join(sorted(documents))), "domain": digest(_brief(config))},
        notices=notices,
        review=partial(review, documents=used),
    )


@asynccontextmanager
async def open_task(session: Session, agent: Agent) -> AsyncIterator[AutodataTask]:
    config = session.config
    async with Sandbox(config.concurrency) as sandbox:
        task = AutodataTask(session.gateway, session.journal, sandbox, config.domain, _brief(config))
        try:
            await task.check(agent.files)
        except PatchError as error:
            raise EvolveError(f"agent: {error}") from None
        yield task


def open_corpus(config: Config) -> Corpus:
    if not config.documents:
        raise EvolveError("no documents are given: add documents=PATH, for a file, a folder or a glob")
    readers = ["orchestrator", "challenger", "verifier", *["strong"] * config.domain.strong_reads_source]
    room = min(model.prompt_chars for model in config.models_for(readers).values()) * 3 // 4
    return Corpus(
        config.documents, config.reader.model_copy(update={"max_chars": min(config.reader.max_chars, room)})
    )


def starting_agent(config: Config) -> Agent:
    """The agent named, or else the baseline with the files of the domain's folder laid over it."""
    if config.domain.scoring == "math":
        require_math_verify()
    if config.agent:
        return load_agent(config.agent, config.populations)
    own = {path: text for path, text in read_folder(_domain_folder(config)).items() if path != "brief.md"}
    return Agent(read_folder(BASELINE_AGENT) | own)


def cot_agent(config: Config) -> Agent:
    """CoT Self-Instruct: asks the challenger once, with a plain chain-of-thought prompt, and submits."""
    return Agent(read_folder(CONF / "domain" / "cot"))


def _brief(config: Config) -> str:
    return read_folder(_domain_folder(config))["brief.md"].strip()


def _domain_folder(config: Config) -> Path:
    folders = [folder / "domain" / config.domain.name for folder in config.config_dirs]
    for folder in folders:
        if (folder / "brief.md").is_file():
            return folder
    raise EvolveError(
        f"the domain needs {folders[0] / 'brief.md'}, which says what kind of example is wanted"
    )
