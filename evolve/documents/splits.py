"""Training, validation and test documents, fixed by the seed and the texts alone."""

import hashlib
import math
from collections.abc import Iterable, Set
from dataclasses import dataclass

from evolve.errors import EvolveError

Sizes = tuple[int, int, int]

_RATIO: Sizes = (2, 1, 1)
_SMALLEST = 3


@dataclass(frozen=True)
class Splits:
    train: list[str]
    validation: list[str]
    test: list[str]


def split_documents(
    fingerprints: Iterable[str], seed: int, seen: Set[str] = frozenset(), sizes: Sizes | None = None
) -> Splits:
    """Divide a corpus 2:1:1, and keep the first `sizes` of each part.

    Sizes that do not fit in those parts divide the corpus in their own proportion. Documents in
    `seen` fill the training part and then the validation part, and are never tested on.
    """
    order = sorted(set(fingerprints), key=lambda each: (each not in seen, _rank(each, seed)))
    unseen = sum(each not in seen for each in order)
    _require_enough(len(order), unseen, sizes)

    parts = _divide(order, unseen, _RATIO)
    if sizes is None:
        return Splits(*parts)
    if any(len(part) < size for part, size in zip(parts, sizes, strict=True)):
        parts = _divide(order, unseen, sizes)
    return Splits(*(part[:size] for part, size in zip(parts, sizes, strict=True)))


def _rank(fingerprint: str, seed: int) -> bytes:
    return hashlib.sha256(f"{seed}:{fingerprint}".encode()).digest()


def _divide(order: list[str], unseen: int, ratio: Sizes) -> tuple[list[str], list[str], list[str]]:
    train, validation, test = ratio
    test_start = len(order) - min(unseen, len(order) * test // sum(ratio))
    validation_start = test_start - test_start * validation // (train + validation)
    return order[:validation_start], order[validation_start:test_start], order[test_start:]


def _require_enough(total: int, unseen: int, sizes: Sizes | None) -> None:
    if sizes and min(sizes) < _SMALLEST:
        raise EvolveError(f"Split sizes {sizes} are too small: give each split at least {_SMALLEST}.")
    ratio = sizes or _RATIO
    needed = math.ceil(_SMALLEST * sum(ratio) / min(ratio))
    if total < needed:
        raise EvolveError(
            f"Too few documents: found {total}, and {needed} are needed to put {_SMALLEST} in each of "
            f"training, validation and test. Add {needed - total} more."
        )
    if unseen < _SMALLEST:
        raise EvolveError(
            f"This agent has already seen {total - unseen} of the {total} documents, and {_SMALLEST} unseen "
            f"ones are needed to test it. Add {_SMALLEST - unseen} more."
        )
