"""A draft example, and the checks on it that need no model."""

import re
from functools import lru_cache
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, StrictInt, ValidationError

from evolve.documents import Document
from evolve.models.replies import explain
from evolve.tasks.autodata.domain import Domain

_CITES_SOURCE = re.compile(
    r"\b(?:(?:the|this) (?:paper|manuscript)(?![- ](?:trail|tape|based))|the authors?'?s?(?= (?:of the paper|"
    r"propos|show|report|claim|argu|f[io]u?nd|us))|(?:table|figure|fig\.|appendix) \d+)\b",
    re.IGNORECASE,
)
_RUN = 8  # words in a row that count as copied
Label = Annotated[str, Field(max_length=80)]


class Criterion(BaseModel):
    model_config = ConfigDict(frozen=True, str_strip_whitespace=True)
    criterion: str = Field(min_length=1, max_length=1000)
    weight: StrictInt = Field(ge=-10, le=10)  # negative for a fault


class Draft(BaseModel):
    model_config = ConfigDict(frozen=True, str_strip_whitespace=True, coerce_numbers_to_str=True)
    question_type: Label = ""
    skills: tuple[Label, ...] = Field(default=(), max_length=8)
    context: str = ""
    question: str = Field(min_length=1)
    reference_answer: str = ""
    rubric: tuple[Criterion, ...] = Field(default=(), max_length=100)


def draft_schema(domain: Domain) -> dict[str, Any]:
    """The JSON that a challenger should write."""
    text = {"type": "string"}
    fields: dict[str, Any] = {"question": text, "reference_answer": text}
    if domain.context == "written":
        fields = {
            "question_type": text,
            "skills": {"type": "array", "items": text},
            "context": text,
            **fields,
        }
    if domain.scoring == "rubric":
        criterion = _object({"criterion": text, "weight": {"type": "integer"}})
        least, most = domain.limits.criteria
        fields["rubric"] = {"type": "array", "items": criterion, "minItems": least, "maxItems": most}
    return _object(fields)


def read_draft(given: object, domain: Domain, document: Document) -> Draft:
    """Freeze what a scaffold submitted. Raises ValueError if it breaks a limit."""
    try:
        draft = Draft.model_validate(given)
    except ValidationError as error:
        raise ValueError(explain(error)) from None
    if domain.context == "document":
        draft = draft.model_copy(update={"context": document.text})
    if domain.scoring != "rubric":
        draft = draft.model_copy(update={"rubric": ()})
    checks = _lengths, _self_contained, _rubric if domain.scoring == "rubric" else _short_answer
    for check in checks:
        if problem := check(draft, domain, document):
            raise ValueError(problem)
    return draft


def words(text: str) -> list[str]:
    return re.findall(r"-?\d+(?:[.,/]\d+)*|\w+", text.casefold())


def contains(text: str, phrase: str) -> bool:
    """Whole words only, whatever the case, the punctuation and the articles."""
    inner, outer = (
        " ".join([word for word in words(each) if word not in ("a", "an", "the")] or words(each))
        for each in (phrase, text)
    )
    return bool(inner) and f" {inner} " in f" {outer} "


def _lengths(draft: Draft, domain: Domain, document: Document) -> str | None:
    limits = domain.limits
    bounds = {"question": (1, limits.question_chars), "reference_answer": (0, limits.answer_chars)}
    if domain.context == "written":
        bounds["context"] = limits.context_chars
    for name, (least, most) in bounds.items():
        if not least <= (length := len(getattr(draft, name))) <= most:
            return f"the {name} has {length} characters, and must have {least} to {most}"
    return None


def _self_contained(draft: Draft, domain: Domain, document: Document) -> str | None:
    if domain.context == "document":
        return None
    shown = f"{draft.context}\n{draft.question}"
    if found := _CITES_SOURCE.search("\n".join([shown, *(each.criterion for each in draft.rubric)])):
        return f"it refers to {found[0]!r}, which solvers cannot see"
    text = _plain(document.text)
    shown_words = words(shown)
    runs = [" ".join(shown_words[at : at + _RUN]) for at in range(0, len(shown_words) - _RUN + 1, _RUN // 2)]
    copied = sum(run in text for run in runs) / max(len(runs), 1)
    if copied > domain.limits.overlap:
        return f"{copied:.0%} of it is copied from the document; the limit is {domain.limits.overlap:.0%}"
    return None


def _rubric(draft: Draft, domain: Domain, document: Document) -> str | None:
    least, most = domain.limits.criteria
    weights = [each.weight for each in draft.rubric]
    if not least <= len(weights) <= most:
        return f"the rubric has {len(weights)} criteria, and must have {least} to {most}"
    if 0 in weights or 2 * sum(weight > 0 for weight in weights) <= len(weights):
        return "most criteria must have a positive weight, and none a weight of 0"
    if len({each.criterion.casefold() for each in draft.rubric}) < len(weights):
        return "the rubric repeats a criterion"
    return None


def _short_answer(draft: Draft, domain: Domain, document: Document) -> str | None:
    if not draft.reference_answer:
        return "it has no reference answer"
    if domain.scoring == "match" and contains(draft.question, draft.reference_answer):
        return "the question gives the answer away"
    if domain.context == "document" and not contains(document.text, draft.reference_answer):
        return "the answer is not a phrase from the document"
    return None


@lru_cache(maxsize=512)
def _plain(text: str) -> str:
    return " ".join(words(text))


def _object(fields: dict[str, Any]) -> dict[str, Any]:
    return {"type": "object", "properties": fields, "required": list(fields), "additionalProperties": False}
