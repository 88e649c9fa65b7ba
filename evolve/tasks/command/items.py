"""Reads and splits the items. Each becomes the text that the command is handed."""

import csv
import io
import json
import random
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from itertools import combinations, islice
from pathlib import Path
from typing import Any

from evolve.decoding import decode
from evolve.documents import SplitSettings, split_documents
from evolve.errors import EvolveError
from evolve.journal import Journal
from evolve.population.folder import Folder
from evolve.tasks.command.summary_rows import summary_rows
from evolve.tasks.items import SPLITS

MOST_BYTES = 256 * 2**20
DATA_ROWS_ONLY = "data rows only"  # a fact in the journal
_SEEDS = (32, 500, 500)  # training seeds recur, so that edits are compared on the same ones


def command_items(
    paths: Sequence[Path], split: SplitSettings, every_row: bool = False
) -> tuple[dict[str, list[Any]], list[str]]:
    """Each split's items, from no file (seeds), one file or a file for each split; and notices."""
    if not paths:
        sizes = split.sizes or _SEEDS
        seeds = iter(random.Random(split.seed).sample(range(2**31), sum(sizes)))
        return {name: list(islice(seeds, size)) for name, size in zip(SPLITS, sizes, strict=True)}, []
    if len(paths) > len(SPLITS):
        raise EvolveError("task.items takes one file, or [train, validation] or [train, validation, test]")
    notices: list[str] = []
    read = [read_items(path, notices.append, every_row) for path in paths]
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
    notices += [f"Skipped {repeats} repeated items."] * bool(repeats)
    return dict(zip(SPLITS, parts, strict=False)), notices


def began_with_every_row(folder: Folder) -> bool:
    """A search that took totals and units for items must keep them, or its splits would change."""
    with suppress(EvolveError), Journal.snapshot(folder.journal) as journal:  # a new run has no journal
        return bool(journal.mutants.baseline()) and not journal.fact(DATA_ROWS_ONLY)
    return False


def read_items(
    path: Path, tell: Callable[[str], None] = lambda _: None, every_row: bool = False
) -> list[str]:
    def table(text: str) -> Iterator[str]:
        names, rows = _table(text)
        left_out = {} if every_row else summary_rows(rows)
        if left_out:
            which = ", ".join(f"line {line} ({what})" for line, what in islice(left_out.items(), 10))
            tell(f"Skipped rows of {path.name} that are no items: {which}.")
        return (_as_text(dict(zip(names, rows[line], strict=True))) for line in rows if line not in left_out)

    readers = {".jsonl": _json_lines, ".ndjson": _json_lines, ".json": _json_list, ".txt": _lines}
    readers |= {".csv": table, ".tsv": table}
    if not path.is_file():
        raise EvolveError(f"task.items: there is no file {path}")
    if not (reader := readers.get(path.suffix.lower())):
        raise EvolveError(f"task.items: {path} must be one of {', '.join(readers)}")
    if path.stat().st_size > MOST_BYTES:
        raise EvolveError(f"task.items: {path} is larger than {MOST_BYTES >> 20} MB; give a sample of it")
    try:
        return list(reader(decode(path.read_bytes())))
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


def _table(text: str) -> tuple[list[str], dict[int, list[str]]]:
    """The columns' names, and the rows by line."""
    csv.field_size_limit(max(csv.field_size_limit(), MOST_BYTES))
    delimiter = max(",;\t|", key=next(_lines(text), "").count)
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=True)
    rows = filter(any, ([cell.strip() for cell in row] for row in reader))
    found = {}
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
                found[reader.line_num] = [cells.get(name, "") for name in names]
    except csv.Error as error:
        raise ValueError(
            f"line {reader.line_num}: {error}; the first line must name the columns, and a cell that holds "
            f"{delimiter!r} needs quotes"
        ) from None
    return names, found


def _as_text(value: object) -> str:
    """Keys are sorted, so that an item is known again however it was written."""
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, sort_keys=True)
    return text.encode(errors="backslashreplace").decode()
