"""What a search is given. Each kind of task builds one."""

from collections.abc import Awaitable, Callable, Iterable, Mapping, Sequence
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass, field
from typing import Any, Protocol

from evolve.evaluation.task import Task
from evolve.journal import Evaluation, Item, Journal
from evolve.models.gateway import Gateway
from evolve.population.agents import Agent
from evolve.population.folder import Folder
from evolve.search.propose.proposer import Proposer


class Resources(Protocol):
    """What an open run lends to its task."""

    @property
    def folder(self) -> Folder: ...

    @property
    def journal(self) -> Journal: ...

    @property
    def gateway(self) -> Gateway: ...


@dataclass(frozen=True)
class Problem:
    agent: Agent
    items: Sequence[Item]  # each with its split, in the order of use
    values: Mapping[str, Any]  # what the task is handed for each item's id
    open_task: Callable[[Resources], AbstractAsyncContextManager[Task]]
    roles: Sequence[str] = ()  # the models that the task itself calls
    sections: Sequence[str] = ()  # the top-level settings that it depends on
    contents: Mapping[str, str] = field(default_factory=dict)  # digests of files that must not change
    notices: Sequence[str] = ()
    proposer: Callable[[Resources], Proposer] | None = None  # default: analyzer and implementer
    # Further measures of one agent's test runs, for the final figure.
    review: Callable[[Any, Iterable[Evaluation]], Awaitable[dict[str, Any]]] | None = None
    lower_is_better: bool = False  # the task has negated its scores; reports turn them back
