"""Gives a caller's items their ids, and digests by which a later call is known to bring the same ones."""

import json
import re
from collections.abc import Iterable, Mapping
from typing import Any

from evolve.errors import EvolveError
from evolve.journal import Item, digest

_LEAST = {"train": 2, "validation": 1}


def itemise(splits: Mapping[str, Iterable[Any]]) -> tuple[list[Item], dict[str, Any], dict[str, str]]:
    """The items, each id's value, and each split's digest."""
    items, values, contents = [], {}, {}
    for split, given in splits.items():
        texts = []
        for position, value in enumerate(given):
            key = f"{split}/{position}"
            texts.append(_describe(value))
            items.append(Item(id=key, split=split, name=key, title=texts[-1][:80]))
            values[key] = value
        if len(texts) < _LEAST.get(split, 0):
            raise EvolveError(f"{split} has {len(texts)} items, and needs at least {_LEAST[split]}")
        contents[split] = digest("\n".join(texts))
    return items, values, contents


def _describe(value: Any) -> str:
    """The same in every process, as far as can be told from outside."""

    def plain(other: Any) -> Any:
        if isinstance(other, set | frozenset):
            return sorted(map(_describe, other))
        return re.sub(r" at 0x[0-9a-f]+", "", repr(other))

    return json.dumps(value, default=plain, skipkeys=True, ensure_ascii=False)
