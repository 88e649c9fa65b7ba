"""Tables as spreadsheets save them."""

import csv
from collections.abc import Iterator
from itertools import islice
from typing import IO

from evolve.decoding import Undecodable, checked, open_text
from evolve.documents.formats.base import MAX_BYTES, Found, Unreadable, explain, too_many_bytes
from evolve.documents.formats.records import from_record, names_text, no_text

_DELIMITERS = ",;\t|"
_HEADER_WITHIN = 20  # lines; a title, a date or Excel's "sep=;" may come first


def read_csv(file: IO[bytes], text_key: str | None) -> Iterator[Found]:
    csv.field_size_limit(max(csv.field_size_limit(), MAX_BYTES))  # the default is shorter than a paper
    lines = _lines(open_text(file, newline=""))
    header, delimiter, header_line = _find_header(lines, text_key)
    # Without strictness a stray quote swallows the rows that follow it.
    rows = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    in_step = True
    while True:
        place = f":{header_line + rows.line_num + 1}"
        try:
            row = list(map(checked, next(rows)))
        except StopIteration:
            return
        except Undecodable as error:
            yield explain(error, place)
            continue
        except csv.Error as error:
            in_step = False  # the next lines may be the rest of this cell, so a row must now fit exactly
            yield Unreadable("broken", f"{error}; check this row's quotes", place)
            continue
        if not any(map(str.strip, row)) or row == header:
            continue
        if any(map(str.strip, row[len(header) :])) or (not in_step and len(row) != len(header)):
            detail = f"{len(row)} cells under {len(header)} columns; quote cells that hold {delimiter!r}"
            yield Unreadable("broken", detail, place)
        else:
            cells = row + [""] * (len(header) - len(row))
            yield from_record(dict(zip(header, cells, strict=False)), text_key, place)


def _lines(file: IO[str]) -> Iterator[str]:
    while line := file.readline(MAX_BYTES + 1):
        if len(line) > MAX_BYTES:
            raise too_many_bytes()
        yield line


def _find_header(lines: Iterator[str], text_key: str | None) -> tuple[list[str], str, int]:
    """The header is the first line that names a text column; the delimiter is the one that reveals it."""
    likeliest: list[str] = []
    for number, line in enumerate(islice(lines, _HEADER_WITHIN), 1):
        for delimiter in sorted(_DELIMITERS, key=line.count, reverse=True):
            cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
            names = [cell for cell in cells if cell.strip()]
            if texts := [name for name in names if names_text([name], text_key)]:
                if len(set(texts)) < len(texts):
                    raise Unreadable("ambiguous", "two text columns have the same name; rename one")
                return cells[: cells.index(names[-1]) + 1], delimiter, number
            if len(likeliest) < 2 and len(names) > len(likeliest):
                likeliest = names
    raise no_text(likeliest, text_key) if likeliest else Unreadable("empty", "no rows")
