"""Wires a configuration to the data-generating task."""

from collections.abc import Iterable, Mapping
from contextlib import AbstractAsyncContextManager, suppress
from dataclasses import replace
from itertools import chain
from typing import Any

from evolve.app.bundled import BASELINE_AGENT, CONF
from evolve.app.config import Config
from evolve.app.session import Session
from evolve.documents import Corpus, Document
from evolve.errors import EvolveError
from evolve.journal import Journal
from evolve.population.agents import Agent, load_agent, read_folder
from evolve.population.folder import Folder
from evolve.tasks.autodata.maths import require_math_verify
from evolve.tasks.autodata.problem import AutodataSetup
from evolve.tasks.autodata.task import AutodataTask
from evolve.tasks.problem import Problem
from evolve.text import prompt_size


def autodata_problem(config: Config) -> Problem:
    problem = _setup(config).problem(
        open_corpus(config), starting_agent(config), config.split, Folder(config.folder)
    )
    require_same_text(config, problem.values.values())
    return replace(problem, notices=[*problem.notices, *domain_warning(config, problem.agent)])


def open_task(session: Session, agent: Agent) -> AbstractAsyncContextManager[AutodataTask]:
    return _setup(session.config).open_task(session, agent)


def open_corpus(config: Config) -> Corpus:
    if not config.documents:
        raise EvolveError("no documents are given: add documents=PATH, for a file, a folder or a glob")
    return Corpus(config.documents, config.reader, document_room(config))


def document_room(config: Config, limits: Mapping[str, Mapping[str, int]] | None = None) -> int:
    """The `prompt_size` of a text that fits each model that reads it. `limits` replace a role's settings."""
    readers = config.models_for(_setup(config).readers)
    models = [model.model_copy(update=(limits or {}).get(role)) for role, model in readers.items()]
    return min(model.prompt_chars for model in models) * 3 // 4


def require_same_text(config: Config, documents: Iterable[Document]) -> None:
    """A model's limits may change in a continued run, unless that moves the cut in one of its documents."""
    before = document_room(config, _earlier_limits(Folder(config.folder)))
    if before == document_room(config):
        return
    long = (each for each in documents if each.cut or prompt_size(each.text) > before)
    now = {each.fingerprint: len(each.text) for each in long}
    corpus = Corpus(config.documents, config.reader, before)
    for earlier in chain(corpus, corpus.leftovers()) if now else ():
        if (length := now.get(earlier.fingerprint, len(earlier.text))) != len(earlier.text):
            raise EvolveError(
                f"cannot continue {config.folder}: it read {len(earlier.text):,} characters of {earlier.id}, "
                f"and would now read {length:,}. Restore context_tokens less max_tokens for the "
                f"{', '.join(_setup(config).readers)}, or choose another name"
            )


def domain_warning(config: Config, agent: Agent) -> list[str]:
    before, now = agent.memory.domain, config.domain.name
    differs = before and before != now
    return (
        [f"Warning: the agent evolved for domain={before}, and this run has domain={now}."] if differs else []
    )


def starting_agent(config: Config) -> Agent:
    """The agent named, or else the domain's."""
    if config.domain.scoring == "math":
        require_math_verify()
    if config.agent:
        return load_agent(config.agent, config.populations)
    return _setup(config).starting_agent(read_folder(BASELINE_AGENT))


def cot_agent(config: Config) -> Agent:
    """CoT Self-Instruct: asks the challenger once, with a plain chain-of-thought prompt, and submits."""
    return Agent(read_folder(CONF / "domain" / "cot"))


def _earlier_limits(folder: Folder) -> dict[str, dict[str, int]]:
    models: dict[str, Any] = {}
    with suppress(EvolveError), Journal.snapshot(folder.journal) as journal:  # a new run has no journal
        if journal.evaluations.last_id():
            models = journal.fact("settings")["models"]
    return {
        role: {key: each[key] for key in ("context_tokens", "max_tokens")} for role, each in models.items()
    }


def _setup(config: Config) -> AutodataSetup:
    return AutodataSetup(config.domain, config.config_dirs, config.concurrency)
