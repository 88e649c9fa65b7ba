"""Reads what a model wrote. Each reader raises ValueError with words that the model can act on."""

import json
import re
from collections.abc import Callable
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from evolve.models.latex import ADVICE, restore_latex

M = TypeVar("M", bound=BaseModel)

MAX_REPLY_CHARS = 2_000_000
_MAX_OPENINGS = 50  # prose before the JSON may hold braces, but not without end
_OPENING = re.compile(r'\{\s*"')
_BLOCKS = re.compile(r"\s*(<think>.*?</think>\s*)*", re.DOTALL)
_JSON_START = re.compile(r'\s*(```(json)?\s*)?\{\s*"')
_QUOTE = re.compile(r'(?<!\\)"')


def strip_reasoning(text: str) -> str:
    """Drop leading <think> blocks, even one that the chat template opened or that never closes."""
    if text.lstrip().startswith("<think>") or closes_reasoning(text):
        answer = _BLOCKS.sub("", text.partition("</think>")[2], count=1)
        return "" if answer.startswith("<think>") else answer
    return text


def closes_reasoning(text: str) -> bool:
    """Whether it ends a <think> block that it did not open. A tag in backticks or in JSON is only quoted."""
    thought, closed, answer = text.partition("</think>")
    if not closed or "<think>" in thought:
        return False
    in_json = _JSON_START.match(thought) and len(_QUOTE.findall(thought)) % 2
    return answer.startswith("\n") or not (in_json or (thought.endswith("`") and answer.startswith("`")))


def json_object(text: str) -> dict[str, Any]:
    """The last JSON object in a reply: a model that shows a template first puts its answer after it."""
    decoder, position = json.JSONDecoder(strict=False), 0
    found: dict[str, Any] | str = "the reply holds no JSON object"
    for _ in range(_MAX_OPENINGS):
        if not (opening := _OPENING.search(text, position)):
            break
        try:
            found, position = decoder.raw_decode(text, opening.start())
            source = text[opening.start() : position]
        except RecursionError:
            raise ValueError("the JSON is nested too deeply") from None
        except json.JSONDecodeError as error:
            # Do not fall back on an object inside or before a broken one: it would be the wrong answer.
            following = text.find("\n\n", error.pos)
            found = f"the JSON is broken: {error}" + (f"; {ADVICE}" if "escape" in error.msg else "")
            position = len(text) if following < 0 else following
    else:
        raise ValueError("the reply holds too many JSON objects")
    if isinstance(found, str):
        raise ValueError(found)
    restored = restore_latex(source)
    return found if restored == source else dict(decoder.decode(restored))


def explain(error: ValidationError) -> str:
    problems = error.errors(include_input=False, include_url=False)[:5]
    return "; ".join(f"{'.'.join(map(str, problem['loc']))}: {problem['msg']}" for problem in problems)


def reader_of(shape: type[M]) -> Callable[[str], M]:
    def read(text: str) -> M:
        try:
            return shape.model_validate(json_object(text))
        except ValidationError as error:
            raise ValueError(explain(error)) from None

    return read
