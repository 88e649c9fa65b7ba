"""Gives a caller's items their ids, and digests by which a later call is known to bring the same ones."""

import json
import random
import re
from collections.abc import Iterable, Mapping
from typing import Any

from evolve.errors import EvolveError
from evolve.journal import Item, digest

_LEAST = {"train": 2, "validation": 3, "test": 3}  # repeats on one item do not count as more evidence
SPLITS = ("train", "validation", "test")


def itemise(
    splits: Mapping[str, Iterable[Any]], seed: int
) -> tuple[list[Item], dict[str, Any], dict[str, str]]:
    """The items, each id's value, and each split's digest."""
    items, values = [], {}
    described: dict[str, list[str]] = {split: [] for split in SPLITS}
    for split, given in splits.items():
        texts = described[split]
        for position, value in enumerate(given):
            key = f"{split}/{position}"
            texts.append(_describe(value))
            items.append(Item(id=key, split=split, name=key, title=texts[-1][:80]))
            values[key] = value
        if len(texts) < _LEAST[split] and (texts or split != "test"):
            raise EvolveError(
                f"{split} has {len(texts)} items, and needs at least {_LEAST[split]}; "
                "for a single noisy problem, use seeds as items"
            )
    if seen := _telling(described["test"]) & {*described["train"], *described["validation"]}:
        raise EvolveError(f"{len(seen)} test items are also in train or validation: keep them in one split")
    random.Random(seed).shuffle(items)  # a gate or a test may reach only the start of a sorted file
    return items, values, {split: digest("\n".join(described[split])) for split in splits}


def _telling(descriptions: Iterable[str]) -> set[str]:
    """Those that tell one item from another, which the default `<Thing object>` does not."""
    return {text for text in descriptions if not re.search(r"<[^<>]+>", text)}


def _describe(value: Any) -> str:
    """The same in every process, as far as can be told from outside."""

    def plain(other: Any) -> Any:
        if isinstance(other, set | frozenset):
            return sorted(map(_describe, other))
        return re.sub(r" at 0x[0-9a-f]+", "", repr(other))

    return json.dumps(value, default=plain, skipkeys=True, ensure_ascii=False)
