"""OpenAI enforces a JSON schema only in strict mode, which takes a subset of schemas."""

import json
import re
from collections.abc import Mapping
from typing import Any

_MOST_DEPTH, _MOST_ENUM_CHARS = 10, 15_000


class _NotStrict(Exception):
    pass


def response_format(schema: Mapping[str, Any]) -> dict[str, Any]:
    """A schema that strict mode would refuse goes as it is."""
    try:
        form = {"schema": _strict(schema, 0), "strict": True}
    except _NotStrict:
        form = {"schema": schema}
    return {"type": "json_schema", "json_schema": {"name": "reply", **form}}


def _strict(schema: Mapping[str, Any], depth: int) -> dict[str, Any]:
    """Every property becomes required, so whatever meets the result meets the original."""
    if depth > _MOST_DEPTH or _unsupported(schema):
        raise _NotStrict
    result = {keyword: value for keyword, value in schema.items() if keyword != "default"}
    for group in schema.keys() & {"properties", "$defs"}:
        result[group] = {name: _strict(part, depth + 1) for name, part in schema[group].items()}
    if "items" in schema:
        result["items"] = _strict(schema["items"], depth + 1)
    if "properties" in schema:
        result |= {"required": list(schema["properties"]), "additionalProperties": False}
    return result


def _unsupported(schema: Mapping[str, Any]) -> bool:
    is_open = schema.get("additionalProperties") or not schema.get("properties")
    choices = json.dumps(schema.get("enum", []), ensure_ascii=False)
    return bool(
        (schema.get("type") == "object" and is_open)
        or re.search(r"\(\?<?[=!]", schema.get("pattern", ""))  # a lookaround
        or "\\" in choices  # a quotation mark or a line break in a literal
        or len(choices) > _MOST_ENUM_CHARS
    )
