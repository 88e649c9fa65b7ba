"""Prints what `--json` asks for."""

import json
import math
from dataclasses import is_dataclass
from typing import Any


def print_json(value: object) -> None:
    print(json.dumps(_plain_data(value), default=str))


def _plain_data(value: Any) -> Any:
    """JSON has no infinity, so an interval with nothing to go by has null ends."""
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if isinstance(value, list | tuple):
        return [_plain_data(each) for each in value]
    if isinstance(value, dict):
        return {key: _plain_data(each) for key, each in value.items()}
    return _plain_data(vars(value)) if is_dataclass(value) else value
