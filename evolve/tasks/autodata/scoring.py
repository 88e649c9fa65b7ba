"""Scores one response. The judge marks; the arithmetic is done here."""

import re
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field
from functools import cache
from statistics import mode
from typing import Any, Protocol, TypeVar

from pydantic import BaseModel, StrictBool

from evolve.models.replies import reader_of
from evolve.prompts import Prompts, shorten
from evolve.tasks.autodata.domain import Domain
from evolve.tasks.autodata.draft import Criterion, Draft
from evolve.tasks.autodata.matching import matches
from evolve.tasks.autodata.maths import same_formula

T = TypeVar("T")
PROMPTS = Prompts(__file__)
_FINAL_ANSWER = re.compile(r"final answer(?: is)?[* ]{0,3}[:\n]", re.IGNORECASE)
_MOST_RESPONSE = 200_000  # characters that a judge reads


class AskJudge(Protocol):
    def __call__(
        self, reading: str, prompt: str, schema: dict[str, Any], read: Callable[[str], T]
    ) -> Awaitable[T]: ...


@dataclass(frozen=True)
class Scored:
    response: str
    score: float
    marks: list[bool] = field(default_factory=list)  # one for each criterion


class _Mark(BaseModel):
    criterion: int
    evidence: str = ""
    met: StrictBool


class _Marks(BaseModel):
    marks: list[_Mark]


class _Comparison(BaseModel):
    reason: str = ""
    equivalent: StrictBool


@cache
def schema_of(shape: type[BaseModel]) -> dict[str, Any]:
    return shape.model_json_schema()


def rubric_score(rubric: Sequence[Criterion], marks: Sequence[bool]) -> float:
    earned = sum(each.weight for each, met in zip(rubric, marks, strict=True) if met)
    return max(earned / sum(each.weight for each in rubric if each.weight > 0), 0.0)


def final_answer(response: str) -> str:
    """All that follows the last marker: a formula may take several lines, and a retraction counts too."""
    return _FINAL_ANSWER.split(response)[-1].strip(" \n*").removesuffix(".").strip("*")


def majority(responses: Sequence[str]) -> str:
    """The first response whose final answer is the commonest, but for spacing."""
    answers = ["".join(final_answer(response).split()) for response in responses]
    return responses[answers.index(mode(answers))]


def solver_prompt(domain: Domain, draft: Draft) -> str:
    template = "solver-passage" if domain.context == "document" else "solver"
    return PROMPTS.render(template, draft=draft, scoring=domain.scoring)


async def score(scoring: str, draft: Draft, response: str, ask_judge: AskJudge) -> Scored:
    if scoring == "rubric":
        return await _by_rubric(draft, response, ask_judge)
    if scoring == "match":
        right = matches(response, draft.reference_answer, draft.question, draft.context)
        return Scored(response, float(right))
    answer = final_answer(response)
    if answer == draft.reference_answer.removesuffix("."):
        return Scored(response, 1.0)
    if scoring == "math" and await same_formula(draft.reference_answer, answer):
        return Scored(response, 1.0)
    prompt = PROMPTS.render("judge-answer", draft=draft, answer=shorten(answer, 4000))
    comparison = await ask_judge("", prompt, schema_of(_Comparison), reader_of(_Comparison))
    return Scored(response, float(comparison.equivalent))


async def _by_rubric(draft: Draft, response: str, ask_judge: AskJudge) -> Scored:
    def read(reply: str) -> list[bool]:
        marks = sorted(reader_of(_Marks)(reply).marks, key=lambda mark: mark.criterion)
        if [mark.criterion for mark in marks] != list(range(1, len(draft.rubric) + 1)):
            raise ValueError(f"give exactly one mark for each criterion, 1 to {len(draft.rubric)}")
        return [mark.met for mark in marks]

    reading = PROMPTS.render("judge-rubric", draft=draft)
    prompt = PROMPTS.render("judge-response", response=shorten(response, _MOST_RESPONSE))
    marks = await ask_judge(reading, prompt, schema_of(_Marks), read)
    return Scored(response, rubric_score(draft.rubric, marks), marks)
