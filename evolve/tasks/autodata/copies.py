"""Remembers accepted examples, to refuse a near-copy that is offered for another document."""

import zlib

import numpy as np

from evolve.journal import Journal
from evolve.tasks.autodata.draft import words

_BANDS, _ROWS = 16, 4  # MinHash finds 99% of pairs that are 70% alike; each is then compared exactly
_ALIKE = 0.7
_MULTIPLIERS = np.random.default_rng(0).integers(2**63, size=(_BANDS * _ROWS, 1), dtype=np.uint64) * 2 + 1


def shingles(text: str) -> set[int]:
    found = words(text)
    return {zlib.crc32(" ".join(found[at : at + 3]).encode()) for at in range(max(len(found) - 2, 1))}


def likeness(one: set[int], other: set[int]) -> float:
    """Jaccard similarity."""
    return len(one & other) / len(one | other)


def bands(hashes: set[int]) -> list[int]:
    signature = (_MULTIPLIERS * np.fromiter(hashes, np.uint64)).min(axis=1)
    return [zlib.crc32(rows.tobytes(), band) for band, rows in enumerate(signature.reshape(_BANDS, _ROWS))]


class Copies:
    def __init__(self, journal: Journal) -> None:
        self._journal = journal

    def claim(self, text: str, item: str) -> bool:
        """False if another document has the example already. The first to claim it keeps it."""
        journal, hashes = self._journal, shingles(text)
        keys = bands(hashes)
        owners = {
            owner
            for owner, digest in journal.claims.in_bands(keys)
            if likeness(hashes, shingles(journal.text(digest))) >= _ALIKE
        }
        if owners and item not in owners:
            return False
        with journal.transaction():
            journal.claims.add(keys, item, journal.keep_text(text))
        return True
