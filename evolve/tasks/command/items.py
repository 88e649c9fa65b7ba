"""Reads and splits the items. Each becomes the text that the command is handed."""

import csv
import io
import json
import random
from collections.abc import Iterator, Sequence
from itertools import combinations, islice
from pathlib import Path
from typing import Any

from evolve.documents import SplitSettings, split_documents
from evolve.errors import EvolveError
from evolve.tasks.items import SPLITS

MOST_BYTES = 256 * 2**20
_SEEDS = (32, 500, 500)  # training seeds recur, so that edits are compared on the same ones


def command_items(paths: Sequence[Path], split: SplitSettings) -> tuple[dict[str, list[Any]], list[str]]:
    """Each split's items, from no file (seeds), one file or a file for each split; and notices."""
    if not paths:
        sizes = split.sizes or _SEEDS
        seeds = iter(random.Random(split.seed).sample(range(2**31), sum(sizes)))
        return {name: list(islice(seeds, size)) for name, size in zip(SPLITS, sizes, strict=True)}, []
    if len(paths) > len(SPLITS):
        raise EvolveError("task.items takes one file, or [train, validation] or [train, validation, test]")
    read = [read_items(path) for path in paths]
    parts = [list(dict.fromkeys(texts)) for texts in read]
    repeats = sum(map(len, read)) - sum(map(len, parts))
    for (one, texts), (other, more) in combinations(zip(paths, parts, strict=True), 2):
        if shared := set(texts) & set(more):
            raise EvolveError(f"{one} and {other} share {len(shared)} items: keep each item in one split")
    if len(paths) == 1:
        try:
            parts = list(vars(split_documents(parts[0], split.seed, sizes=split.sizes)).values())
        except EvolveError as error:
            raise EvolveError(f"task.items: {str(error).replace('documents', 'different items')}") from None
    return dict(zip(SPLITS, parts, strict=False)), [f"Skipped {repeats} repeated items."] * bool(repeats)


def read_items(path: Path) -> list[str]:
    readers = {".jsonl": _json_lines, ".ndjson": _json_lines, ".json": _json_list, ".txt": _lines}
    readers |= {".csv": _table, ".tsv": _table}
    if not path.is_file():
        raise EvolveError(f"task.items: there is no file {path}")
    if not (reader := readers.get(path.suffix.lower())):
        raise EvolveError(f"task.items: {path} must be one of {', '.join(readers)}")
    if path.stat().st_size > MOST_BYTES:
        raise EvolveError(f"task.items: {path} is larger than {MOST_BYTES >> 20} MB; give a sample of it")
    try:
        return list(reader(path.read_text(encoding="utf-8-sig")))
    except UnicodeDecodeError:
        raise EvolveError(f"task.items: {path} is not UTF-8 text; save it as UTF-8") from None
    except (ValueError, RecursionError) as error:
        raise EvolveError(f"task.items: {path}: {error}") from None


def _lines(text: str) -> Iterator[str]:
    return filter(None, map(str.strip, text.split("\n")))


def _json_lines(text: str) -> Iterator[str]:
    for number, line in enumerate(text.split("\n"), 1):
        try:
            if line.strip():
                yield _as_text(json.loads(line))
        except json.JSONDecodeError as error:
            raise ValueError(
                f"line {number} is not JSON ({error.msg}); write one item on each line"
            ) from None


def _json_list(text: str) -> Iterator[str]:
    if not isinstance(values := json.loads(text), list):
        raise ValueError("it must hold one list of items")
    return map(_as_text, values)


def _table(text: str) -> Iterator[str]:
    csv.field_size_limit(max(csv.field_size_limit(), MOST_BYTES))
    delimiter = max(",;\t|", key=next(_lines(text), "").count)
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=True)
    rows = filter(any, ([cell.strip() for cell in row] for row in reader))
    try:
        header = next(rows, [])
        names = [name for name in header if name]
        if len(set(names)) < len(names):
            raise ValueError("two columns have the same name; rename one")
        for row in rows:
            cells = dict(zip(header, row, strict=False))
            if any(row[len(header) :]) or len(row) < len(names):
                raise csv.Error(f"{len(row)} cells under {len(names)} column names")
            if any(cell for name, cell in zip(header[1:], row[1:], strict=False) if not name):
                raise csv.Error("a column has no name")
            if row != header:
                yield _as_text({name: cells.get(name, "") for name in names})
    except csv.Error as error:
        raise ValueError(
            f"line {reader.line_num}: {error}; the first line must name the columns, and a cell that holds "
            f"{delimiter!r} needs quotes"
        ) from None


def _as_text(value: object) -> str:
    """Keys are sorted, so that an item is known again however it was written."""
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, sort_keys=True)
    return text.encode(errors="backslashreplace").decode()
