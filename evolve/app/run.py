"""`evolve run`: the search that a configuration describes."""

import asyncio

from evolve.app.autodata import autodata_problem
from evolve.app.config import Config
from evolve.app.search import run_search
from evolve.errors import EvolveError
from evolve.population.folder import Folder
from evolve.report.progress import Watcher
from evolve.report.summary import Summary, summarise
from evolve.tasks.command.problem import command_problem
from evolve.tasks.problem import Problem


def run(config: Config, watcher: Watcher) -> Summary:
    asyncio.run(run_search(config, problem_of(config), watcher))
    return summarise(Folder(config.folder))


def problem_of(config: Config) -> Problem:
    if config.task.kind == "function":
        raise EvolveError("task=function needs a Python function: call evolve.optimize")
    if config.task.kind == "command":
        return command_problem(
            config.task,
            agent=config.agent,
            split=config.split,
            executor=config.executor,
            folder=Folder(config.folder),
            populations=config.populations,
            minibatch=config.search.minibatch,
            concurrency=config.concurrency,
        )
    if config.executor.kind == "ray":
        raise EvolveError("executor=ray is for task=command and evolve.optimize: raise concurrency instead")
    return autodata_problem(config)
