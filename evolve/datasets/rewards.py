"""Scores a policy's response as the referee scored the solvers'."""

from collections.abc import Awaitable, Callable
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from evolve.errors import EvolveError
from evolve.models.gateway import Gateway, Question
from evolve.models.replies import strip_reasoning
from evolve.tasks.autodata.draft import Draft
from evolve.tasks.autodata.scoring import score

T = TypeVar("T")


class _Marking(BaseModel):
    scoring: str
    draft: Draft


def marking_of(scoring: str, draft: Draft) -> str:
    """All that scoring needs, as one string: trainers pass strings along unharmed."""
    return _Marking(scoring=scoring, draft=draft).model_dump_json()


async def reward(marking: str, response: str, judge: Callable[[], Gateway], key: str) -> float:
    """`judge` is called only if a model is needed. Raises `Unresolved` if it gives no verdict."""

    def ask_judge(
        reading: str, prompt: str, schema: dict[str, Any], read: Callable[[str], T]
    ) -> Awaitable[T]:
        return judge().ask(Question("judge", key, prompt, reading, schema), read)

    try:
        given = _Marking.model_validate_json(marking)
    except ValidationError:
        raise EvolveError(
            "this row's marking was not written by evolve export --format trl or verl"
        ) from None
    answer = strip_reasoning(response)
    return (await score(given.scoring, given.draft, answer, ask_judge)).score if answer.strip() else 0.0
