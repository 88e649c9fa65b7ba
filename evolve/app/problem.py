"""What a search is given. Each kind of task builds one."""

from collections.abc import Awaitable, Callable, Iterable, Mapping, Sequence
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass, field
from typing import Any

from evolve.app.session import Session
from evolve.journal import Evaluation, Item
from evolve.population.agents import Agent
from evolve.search.task import Task
from evolve.search.workshop import Proposer


@dataclass(frozen=True)
class Problem:
    agent: Agent
    items: Sequence[Item]  # each with its split, in the order of use
    values: Mapping[str, Any]  # what the task is handed for each item's id
    open_task: Callable[[Session], AbstractAsyncContextManager[Task]]
    roles: Sequence[str] = ()  # the models that the task itself calls
    sections: Sequence[str] = ()  # the top-level settings that it depends on
    contents: Mapping[str, str] = field(default_factory=dict)  # digests of files that must not change
    notices: Sequence[str] = ()
    proposer: Callable[[Session], Proposer] | None = None  # default: analyzer and implementer
    # Further measures of one agent's test runs, for the final figure.
    review: Callable[[Any, Iterable[Evaluation]], Awaitable[dict[str, Any]]] | None = None
    lower_is_better: bool = False  # the task has negated its scores; reports turn them back
