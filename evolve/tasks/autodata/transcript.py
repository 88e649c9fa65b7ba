"""An episode as text, round by round, for the analyzer and for people."""

from collections.abc import Iterator, Mapping
from typing import Any

Details = Mapping[str, Any]


def transcript(details: Details) -> str:
    """Verdicts first, so that a shortened transcript still says what happened."""
    verdicts = ", ".join(each["verdict"] for each in details["rounds"]) or "no draft was submitted"
    lines = [f"Document: {details['title']}", f"Verdicts: {verdicts}"]
    for number, each in enumerate(details["rounds"], 1):
        lines += [
            "",
            f"## Round {number}: {each['verdict']}" + (f" ({each['reason']})" if each["reason"] else ""),
        ]
        lines += [*_asks(details, number), *_round(each, not details.get("context_is_document"))]
    if unsubmitted := list(_asks(details, len(details["rounds"]) + 1)):
        lines += ["", "## Nothing was submitted after this", *unsubmitted]
    if details["error"]:
        lines += ["", "## The scaffold failed", details["error"]]
    return "\n".join(lines)


def _asks(details: Details, number: int) -> Iterator[str]:
    for ask in details["asks"]:
        if ask["round"] == number and ask.get("error"):
            yield f"The host refused to ask the {ask['role']}: {ask['error']}"
        elif ask["round"] == number and ask["role"] == "orchestrator":
            yield f"Orchestrator: {ask['reply']}"


def _round(each: Details, with_context: bool) -> Iterator[str]:
    draft = each["draft"]
    for name in ("submitted", "question_type", "context", "question", "reference_answer"):
        if draft.get(name) and (with_context or name != "context"):
            yield f"{name.replace('_', ' ').capitalize()}: {draft[name]}"
    for number, criterion in enumerate(draft.get("rubric", []), 1):
        yield f"  {number}. [{criterion['weight']:+d}] {criterion['criterion']}"
    for solver in ("weak", "strong"):
        for number, scored in enumerate(each[solver], 1):
            met = [str(at) for at, mark in enumerate(scored["marks"], 1) if mark]
            marks = f", criteria met: {' '.join(met) or 'none'}" if scored["marks"] else ""
            heading = f"{solver.capitalize()} try {number} (score {scored['score']:.2f}{marks})"
            yield f"{heading}: {scored['response']}"
