"""A candidate with some of the pending edits applied, whichever parent each was written for."""

import ast
import warnings
from collections.abc import Iterable, Sequence
from functools import lru_cache

from evolve.population.compose import Change, change_between, compose, conflict, rebase
from evolve.population.lineage import Population
from evolve.population.repository import Files


def syntax_error(before: Files, after: Files) -> str | None:
    """The first Python file that a change has broken."""
    for path, text in after.items():
        if path.endswith(".py") and text != before.get(path):
            error = _parse_error(text)
            if error and not _parse_error(before.get(path, "")):
                return f"{path} no longer compiles: {error}"
    return None


def _parse_error(source: str) -> str | None:
    try:
        with warnings.catch_warnings(action="ignore"):
            ast.parse(source.encode())
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        return str(error) or "nested too deeply"
    return None


class Variants:
    """Candidates and edits are named by their numbers."""

    def __init__(self, population: Population) -> None:
        self._population = population
        self.change = lru_cache(maxsize=4096)(self._change)
        self._clash = lru_cache(maxsize=65536)(self._do_clash)

    def files(self, parent: int, edits: Iterable[int]) -> Files:
        base = self._population.files(self._population.mutants[parent])
        return compose(base, [self.change(parent, edit) or {} for edit in sorted(edits)])

    def compatible(self, parent: int, edits: Sequence[int]) -> list[int]:
        """Those edits that fit the parent and each other. Earlier ones win a conflict."""
        chosen: list[int] = []
        for edit in edits:
            if self.change(parent, edit) and not any(
                self._clash(parent, min(edit, other), max(edit, other)) for other in chosen
            ):
                chosen.append(edit)
        return chosen

    def _change(self, parent: int, edit: int) -> Change | None:
        population, written = self._population, self._population.edits[edit]
        origin = population.files(population.parent(written))
        base = population.files(population.mutants[parent])
        change = rebase(change_between(origin, population.files(written)), change_between(origin, base))
        return None if change is None or syntax_error(base, compose(base, [change])) else change

    def _do_clash(self, parent: int, one: int, other: int) -> bool:
        first, second = self.change(parent, one) or {}, self.change(parent, other) or {}
        if conflict(first, second):
            return True
        shared_code = any(path.endswith(".py") for path in first.keys() & second.keys())
        return shared_code and bool(syntax_error(self.files(parent, []), self.files(parent, [one, other])))
