"""Long texts are stored as Zstandard frames. Short ones stay text, and can be read in any SQLite client."""

import json
from collections.abc import Mapping
from typing import Any

import zstandard

_LEAST_CHARS = 300  # a shorter text hardly shrinks
_LEVEL = 6


def compress(text: str | None, details: str | bytes = "") -> str | bytes | None:
    """A trace repeats its evaluation's details. Given those, as stored, it refers to them instead."""
    if text is None or len(text) < _LEAST_CHARS:
        return text
    return zstandard.ZstdCompressor(_LEVEL, dict_data=_dictionary(details)).compress(text.encode())


def decompress(stored: str | bytes, details: str | bytes = "") -> str:
    if isinstance(stored, str):
        return stored
    return zstandard.ZstdDecompressor(dict_data=_dictionary(details)).decompress(stored).decode()


def compress_row(columns: Mapping[str, Any]) -> dict[str, Any]:
    """Only the columns that no query looks into."""
    row = dict(columns)
    for name in ("reply", "details"):
        if name in row:
            row[name] = compress(row[name])
    if "trace" in row:
        row["trace"] = compress(row["trace"], row["details"])
    return row


def decompress_row(columns: Mapping[str, Any]) -> dict[str, Any]:
    row = dict(columns)
    if isinstance(row.get("reply"), bytes):
        row["reply"] = decompress(row["reply"])
    if "trace" in row:
        row["trace"] = decompress(row["trace"], row["details"])
    if isinstance(row.get("details"), bytes):
        row["details"] = json.loads(decompress(row["details"]))
    return row


def read_json(stored: bytes) -> Any:
    """A compressed value is left to `decompress_row`, which needs it as it is stored."""
    return stored if stored.startswith(zstandard.FRAME_HEADER) else json.loads(stored)


def _dictionary(details: object) -> zstandard.ZstdCompressionDict | None:
    if not isinstance(details, bytes):
        return None
    return zstandard.ZstdCompressionDict(zstandard.decompress(details), zstandard.DICT_TYPE_RAWCONTENT)
