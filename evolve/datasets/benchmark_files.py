"""Every text in a benchmark file. No column is singled out, since each benchmark names them differently."""

import csv
import gzip
import io
import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import IO

from evolve.documents import formats
from evolve.documents.formats.base import MAX_BYTES, Unreadable, explain, read_text
from evolve.errors import EvolveError

_BETWEEN_VALUES = re.compile(r"[\s,\ufeff]*")


def read_texts(path: Path) -> Iterator[str]:
    """A file that cannot be read in full is an error: what is skipped would pass as checked."""
    zipped = path.suffix.lower() == ".gz"
    reader = _READERS.get(Path(path.stem if zipped else path).suffix.lower())
    try:
        if reader and path.is_file():
            with gzip.open(path) if zipped else path.open("rb") as file:
                yield from reader(file)  # type: ignore[arg-type]
        else:
            yield from _prose(path)
    except Exception as error:  # parsers raise all sorts on damaged files
        problem = explain(error, f":{error.lineno}" if isinstance(error, json.JSONDecodeError) else "")
        raise EvolveError(
            f"generate.benchmarks: cannot read {path}{problem.place}: {problem.detail}"
        ) from None


def _json(file: IO[bytes]) -> Iterator[str]:
    """One value, or one on each line."""
    text, decoder, at = read_text(file), json.JSONDecoder(strict=False), 0
    while (gap := _BETWEEN_VALUES.match(text, at)) and gap.end() < len(text):
        value, at = decoder.raw_decode(text, gap.end())
        yield from _strings(value)


def _table(file: IO[bytes]) -> Iterator[str]:
    """The cells under every delimiter. A benchmark may have no header, and a wrong guess would hide it."""
    csv.field_size_limit(max(csv.field_size_limit(), MAX_BYTES))
    text, cells = read_text(file), set()
    for delimiter in ",;\t|":
        for row in csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True):
            cells.update(row)
    yield from (cell for cell in cells if " " in cell or not cell.isascii())  # no row of numbers or names


def _parquet(file: IO[bytes]) -> Iterator[str]:
    from pyarrow.parquet import ParquetFile

    for batch in ParquetFile(file).iter_batches(batch_size=256):
        yield from _strings(batch.to_pylist())


def _prose(path: Path) -> Iterator[str]:
    """The whole text, in case lines are wrapped, and each line, in case it is a question."""
    for found in formats.read(path, None):
        if isinstance(found, Unreadable):
            raise found
        yield from (found.text, *found.text.splitlines())


def _strings(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, list | tuple | dict):
        for each in value.values() if isinstance(value, dict) else value:
            yield from _strings(each)


_READERS = {
    ".json": _json,
    ".jsonl": _json,
    ".ndjson": _json,
    ".csv": _table,
    ".tsv": _table,
    ".parquet": _parquet,
}
