"""A draft example, and the checks on it that need no model."""

import re
from functools import lru_cache
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, StrictInt, ValidationError

from evolve.documents import Document
from evolve.documents.document import one_line, tidy
from evolve.models.replies import explain
from evolve.tasks.autodata.domain import Domain
from evolve.tasks.autodata.matching import contains
from evolve.text import UNSPACED, spaced

_REPORTS = r"(?:propos|show|report|claim|argu|f[io]u?nd|introduc|present|describ|conclud|observ|evaluat)"
# Only what is surely a reference to the source: a question may be about paper, or about a book's authors.
_CITES_SOURCE = re.compile(
    rf"\b(?:(?:the|this) paper {_REPORTS}\w*"
    r"|(?:the|this) paper['’]s (?:method|approach|result|finding|claim|main|key|propos)\w*"
    r"|(?:according to|(?:described|proposed|reported|shown|presented|defined) in) (?:the|this) paper(?! ?-)"
    r"|(?:in|throughout) this paper"
    rf"|the authors (?:of (?:the|this) paper|{_REPORTS}\w*))\b",
    re.IGNORECASE,
)
_EXHIBIT = re.compile(r"\b(?:in|see|from|of|to|See) ((?:Table|Figure|Fig\.) \d+)\b")
_MOST_PHRASES = 500  # providers limit the size of an enum
_RUN = 8  # words in a row that count as copied
# Tidied, since unseen characters could split a copied word or make an old draft look new.
Text = Annotated[str, AfterValidator(tidy)]
Line = Annotated[str, AfterValidator(one_line)]
Label = Annotated[Line, Field(max_length=80)]


class Criterion(BaseModel):
    model_config = ConfigDict(frozen=True)
    criterion: Line = Field(min_length=1, max_length=1000)
    weight: StrictInt = Field(ge=-10, le=10)  # negative for a fault
    capability: Label = ""


class Draft(BaseModel):
    model_config = ConfigDict(frozen=True, coerce_numbers_to_str=True)
    question_type: Label = ""
    skills: tuple[Label, ...] = Field(default=(), max_length=8)
    context: Text = ""
    question: Text = Field(min_length=1)
    reference_answer: Text = ""
    rubric: tuple[Criterion, ...] = Field(default=(), max_length=100)


def draft_schema(domain: Domain, document: str = "") -> dict[str, Any]:
    """The JSON that a challenger should write."""
    text, limits = {"type": "string"}, domain.limits
    fields: dict[str, Any] = {}
    if domain.context == "written":
        fields |= {"question_type": text, "skills": {"type": "array", "items": text}}
        fields |= {"context": text} if limits.context_chars[1] else {}
    fields |= {"question": text, "reference_answer": text} if limits.answer_chars else {"question": text}
    if domain.context == "document" and 0 < len(phrases := _phrases(document)) <= _MOST_PHRASES:
        fields["reference_answer"] = {
            **text,
            "enum": phrases,
        }  # small models stray from the passage otherwise
    if domain.scoring == "rubric":
        tag = {"capability": {**text, "enum": list(domain.capabilities)}} if domain.capabilities else {}
        criterion = _object({"criterion": text, **tag, "weight": {"type": "integer"}})
        least, most = limits.criteria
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
    return re.findall(r"-?\d+(?:[.,/]\d+)*|\w+", spaced(text).casefold())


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
    whole = "\n".join([shown, draft.reference_answer, *(each.criterion for each in draft.rubric)])
    # A context may hold a table of its own, under a caption.
    unseen = [name for name in _EXHIBIT.findall(whole) if not re.search(rf"(?m)^\W*{name}\b", shown)]
    if cited := [*_CITES_SOURCE.findall(whole), *unseen]:
        return f"it refers to a source that solvers cannot see: {cited[0]!r}"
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
    if domain.capabilities and not {each.capability for each in draft.rubric} <= set(domain.capabilities):
        return f"each criterion needs one of these capabilities: {', '.join(domain.capabilities)}"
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


def _phrases(passage: str) -> list[str]:
    """Every run of one to three words inside a clause. None where no spaces mark the words."""
    if UNSPACED.search(passage):
        return []
    clauses = (re.findall(r"\w+(?:[-.,'/]\w+)*%?", clause) for clause in re.split(r"[.,;:()]\s", passage))
    runs = (each[at : at + size] for each in clauses for at in range(len(each)) for size in (1, 2, 3))
    return list(dict.fromkeys(map(" ".join, runs)))


def _object(fields: dict[str, Any]) -> dict[str, Any]:
    return {"type": "object", "properties": fields, "required": list(fields), "additionalProperties": False}
