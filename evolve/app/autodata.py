"""Wires a configuration to the data-generating task."""

from contextlib import AbstractAsyncContextManager

from evolve.app.bundled import BASELINE_AGENT, CONF
from evolve.app.config import Config
from evolve.app.session import Session
from evolve.documents import Corpus
from evolve.errors import EvolveError
from evolve.population.agents import Agent, load_agent, read_folder
from evolve.population.folder import Folder
from evolve.tasks.autodata.maths import require_math_verify
from evolve.tasks.autodata.problem import AutodataSetup
from evolve.tasks.autodata.task import AutodataTask
from evolve.tasks.problem import Problem


def autodata_problem(config: Config) -> Problem:
    return _setup(config).problem(
        open_corpus(config), starting_agent(config), config.split, Folder(config.folder)
    )


def open_task(session: Session, agent: Agent) -> AbstractAsyncContextManager[AutodataTask]:
    return _setup(session.config).open_task(session, agent)


def open_corpus(config: Config) -> Corpus:
    if not config.documents:
        raise EvolveError("no documents are given: add documents=PATH, for a file, a folder or a glob")
    room = min(model.prompt_chars for model in config.models_for(_setup(config).readers).values()) * 3 // 4
    return Corpus(config.documents, config.reader, room)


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


def _setup(config: Config) -> AutodataSetup:
    return AutodataSetup(config.domain, config.config_dirs, config.concurrency)
