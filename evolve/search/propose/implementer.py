"""Writes one change for one root cause: as a unified diff, or as one new rule for small models."""

import difflib
from collections.abc import Mapping
from typing import Any, Protocol

from pydantic import BaseModel, Field

from evolve.models.replies import reader_of
from evolve.population.patch import PatchError, apply_diff
from evolve.population.repository import Files


class Style(Protocol):
    analyzer_prompt: str
    implementer_prompt: str

    def shown(self, files: Files) -> Files:
        """The files that the models are shown."""

    def schema(self, files: Files) -> Mapping[str, Any] | None: ...

    def apply(self, files: Files, reply: str) -> Files:
        """Raises ValueError with words that the model can act on."""


class DiffStyle:
    analyzer_prompt, implementer_prompt = "analyzer", "implementer"

    def shown(self, files: Files) -> Files:
        return files

    def schema(self, files: Files) -> None:
        return None

    def apply(self, files: Files, reply: str) -> Files:
        return apply_diff(files, reply)


class _Rule(BaseModel):
    new_rule: str = Field(min_length=8, max_length=200)
    after: str


class RuleStyle:
    """A model too small for diffs picks a bullet point in a Markdown file, and writes another below it."""

    analyzer_prompt, implementer_prompt = "analyzer-rule", "implementer-rule"

    def shown(self, files: Files) -> Files:
        return {path: files[path] for path, _ in _bullets(files).values()}

    def schema(self, files: Files) -> Mapping[str, Any]:
        schema = _Rule.model_json_schema()
        schema["properties"]["after"]["enum"] = list(_bullets(files))
        return schema

    def apply(self, files: Files, reply: str) -> Files:
        rule, bullets = reader_of(_Rule)(reply), _bullets(files)
        text = " ".join(rule.new_rule.split()).removeprefix("- ")
        if rule.after not in bullets:
            raise PatchError("`after` must be one of the existing rules, word for word")
        if text in bullets:
            raise PatchError("that rule is there already: write a different one")
        path, number = bullets[rule.after]
        old = files[path].splitlines()
        new = [*old[: number + 1], f"- {text}", *old[number + 1 :]]
        return apply_diff(files, "\n".join(difflib.unified_diff(old, new, path, path, lineterm="")) + "\n")


def _bullets(files: Files) -> dict[str, tuple[str, int]]:
    return {
        line[2:].strip(): (path, number)
        for path, text in files.items()
        for number, line in enumerate(text.splitlines())
        if path.endswith(".md") and line.startswith("- ")
    }


STYLES: dict[str, Style] = {"diff": DiffStyle(), "rule": RuleStyle()}
