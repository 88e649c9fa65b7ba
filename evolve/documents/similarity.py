"""Recognises two versions or formats of one text, by MinHash with one permutation (Li et al., 2012).

Sketches are stored in populations and agents, so the way that one is made must not change.
"""

import base64
import re
import unicodedata
from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

ALIKE = 0.3
"""The least Jaccard similarity of near-duplicates."""

_BINS = 128
_SHINGLE = 24  # bytes of letters and digits: five English words, or eight Chinese characters
_MULTIPLIERS = np.array([0x9E3779B97F4A7C15, 0xC2B2AE3D27D4EB4F, 0xD6E8FEB86659FD93], np.uint64)
_ASCII_SYMBOLS = bytes(code for code in range(128) if not chr(code).isalnum())
_BEYOND_ASCII = re.compile(r"[^\x00-\x7f]+")
_BATCH = 512  # sketches that are compared one by one, before they are indexed
_MOST_PER_BAND = 16  # or thousands of copies of one text would take quadratic time

Signature = NDArray[np.uint16]


def sketch(text: str) -> str:
    """Spaces and punctuation are ignored, as formats differ in them. Empty for a text of a few words."""
    if not text.isascii():
        text = _BEYOND_ASCII.sub(_plain_letters, text)
    letters = text.casefold().encode().translate(None, _ASCII_SYMBOLS)
    if (count := len(letters) - _SHINGLE + 1) < 1:
        return ""
    hashes = np.zeros(count, np.uint64)
    for part, multiplier in enumerate(_MULTIPLIERS):
        hashes ^= np.ndarray(count, "<u8", letters, offset=8 * part, strides=(1,))
        hashes *= multiplier
        hashes ^= hashes >> np.uint64(32)
    least = np.full(_BINS, np.iinfo(np.uint64).max, np.uint64)
    np.minimum.at(least, (hashes >> np.uint64(57)).astype(np.intp), hashes)
    return base64.b64encode((~least).astype("<u2").tobytes()).decode()  # 0 marks an empty bin


class SketchIndex:
    """Finds near-duplicates among millions, at about a kilobyte each. Pairs of bins are the bands."""

    def __init__(self, sketches: Mapping[str, str] | None = None) -> None:
        self._keys: list[str] = []
        self._signatures = np.zeros((_BATCH, _BINS), np.uint16)
        self._bands = np.zeros(0, np.uint32)  # sorted
        self._rows = np.zeros(0, np.uint32)  # of each band's signature
        for key, each in (sketches or {}).items():
            self.add(key, each)

    def add(self, key: str, sketch: str) -> None:
        if not sketch:
            return
        if len(self._keys) == len(self._signatures):
            self._signatures = np.concatenate([self._signatures, np.zeros_like(self._signatures)])
        self._signatures[len(self._keys)] = _signature(sketch)
        self._keys.append(key)
        if len(self._keys) % _BATCH == 0:
            self._index(len(self._keys) - _BATCH)

    def near(self, sketch: str) -> list[str]:
        """The keys of the texts that are near-duplicates of this one."""
        if not (sketch and self._keys):
            return []
        own, count = _signature(sketch), len(self._keys)
        bands = _bands(own)[own.view("<u4") != 0]
        starts, ends = self._bands.searchsorted(bands), self._bands.searchsorted(bands, "right")
        places = starts[:, None] + np.arange(_MOST_PER_BAND)
        rows = np.union1d(
            self._rows[places[places < ends[:, None]]], np.arange(count - count % _BATCH, count)
        )
        others = self._signatures[rows]
        shared, either = ((others == own) & (own != 0)).sum(axis=1), ((others | own) != 0).sum(axis=1)
        return [self._keys[row] for row in rows[shared >= ALIKE * either]]

    def _index(self, first: int) -> None:
        bands = _bands(self._signatures[first : first + _BATCH]).ravel()
        order = bands.argsort(kind="stable")
        places = self._bands.searchsorted(bands[order], "right")
        self._bands = np.insert(self._bands, places, bands[order])
        self._rows = np.insert(self._rows, places, first + order // (_BINS // 2))


def group_near_duplicates(sketches: Mapping[str, str]) -> dict[str, str]:
    """Each key's group, named by its first key. A near-duplicate of any member belongs to the group."""
    index, position = SketchIndex(), {key: at for at, key in enumerate(sketches)}
    parent = {key: key for key in sketches}

    def root(key: str) -> str:
        while parent[key] != key:
            parent[key] = parent[parent[key]]
            key = parent[key]
        return key

    for key, each in sketches.items():
        roots = {key, *map(root, index.near(each))}
        parent.update(dict.fromkeys(roots, min(roots, key=position.__getitem__)))
        index.add(key, each)
    return {key: root(key) for key in sketches}


def _plain_letters(run: re.Match[str]) -> str:
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKC", run[0])))


def _signature(sketch: str) -> Signature:
    return np.frombuffer(base64.b64decode(sketch), "<u2")


def _bands(signatures: Signature) -> NDArray[np.uint32]:
    return signatures.view(np.uint32) ^ (np.arange(_BINS // 2, dtype=np.uint32) * np.uint32(0x9E3779B1))
