"""Finds the rows of a spreadsheet that describe the data and are no items: units and totals."""

import re
from collections.abc import Iterator, Mapping, Sequence

Row = Sequence[str]

_NUMBER = re.compile(r"[$€£¥]?\s?([-+−]?\d[\d.,'’\s]*+(?:[eE][-+]?\d{1,2})?)\s?[%$€£¥]?")
_TOTAL = re.compile(r"(?:(?:grand|sub)[- ]?)?totals?|gesamt\w*|summe|[合总小][计計]", re.IGNORECASE)
_OTHER_SUMMARY = re.compile(r"sum|average|mean|overall|all|平均", re.IGNORECASE)
_UNIT = re.compile(r"\(.*\)|\[.*\]|units?:?", re.IGNORECASE)
_BLANK = ("", "-", "–", "—")
_LONGEST_UNIT = 16
_LEAST_ROWS = 2
_FOOTER_ROWS = 3


def summary_rows(rows: Mapping[int, Row]) -> dict[int, str]:
    """What each such row holds, by line. Raises ValueError for one that could be an item or a total."""
    lines, found = list(rows), {}
    if len(lines) <= _LEAST_ROWS:
        return {}
    data: list[Row] = []
    since_total = 0
    for at, line in enumerate(lines):
        row, in_footer = rows[line], at >= len(lines) - _FOOTER_ROWS
        labels = [cell.rstrip(": ") for cell in row if cell not in _BLANK and not _NUMBER.fullmatch(cell)]
        is_total = len(labels) == 1 and bool(_TOTAL.fullmatch(labels[0]))
        may_sum_all = in_footer and (is_total or _stands_out(row, labels, data))
        if (may_sum_all and _adds_up(row, data)) or (
            is_total and _adds_up(row, data[since_total:]) and len(data) - since_total >= _LEAST_ROWS
        ):
            found[line] = "totals"
        elif is_total and line == lines[-1] and not since_total:
            raise ValueError(
                f"line {line} is labelled {labels[0]!r}, but is not the sum of the rows above it; "
                "delete it, or move it up if it is an item"
            )
        else:
            data.append(row)
        if is_total:
            since_total = len(data)
    if lines[0] not in found and _is_units(data[0], data[1:]):
        found[lines[0]] = "units"
    return dict(sorted(found.items()))


def _stands_out(row: Row, labels: Sequence[str], above: Sequence[Row]) -> bool:
    """It is labelled like a summary, or has no label where the other rows have one."""
    if len(above) < _LEAST_ROWS:
        return False
    if labels:
        is_new = all(labels[0] not in other for other in above)
        return len(labels) == 1 and is_new and bool(_OTHER_SUMMARY.fullmatch(labels[0]))
    return any(not cell and all(other[at] for other in above[1:]) for at, cell in enumerate(row))


def _adds_up(row: Row, above: Sequence[Row]) -> bool:
    """Whether it has numbers, and each is its column's sum, mean or count, to the digits shown."""
    columns = [at for at, cell in enumerate(row) if _NUMBER.fullmatch(cell)]
    return bool(columns) and any(
        all(_summarises(row[at], [other[at] for other in above], point) for at in columns) for point in ".,"
    )


def _summarises(cell: str, column: Sequence[str], point: str) -> bool:
    values, shown = list(_numbers(column, point)), next(_numbers([cell], point), None)
    if shown is None or not values:
        return shown == len(column)
    rounding = 0.51 / 10 ** sum(map(str.isdigit, cell.partition(point)[2]))
    return abs(shown - sum(values)) <= rounding or abs(shown - sum(values) / len(values)) <= min(
        rounding, 0.051
    )


def _numbers(cells: Sequence[str], point: str) -> Iterator[float]:
    for cell in cells:
        if (number := _NUMBER.fullmatch(cell)) and cell.count(point) <= 1:
            yield float(re.sub(rf"[^\deE+\-{point}]", "", number[1].replace("−", "-")).replace(",", "."))


def _is_units(row: Row, below: Sequence[Row]) -> bool:
    """Short words above the columns of numbers, and nothing but a unit above the others."""
    above_numbers = []
    for at, cell in enumerate(row):
        column = [other[at] for other in below if other[at] not in _BLANK]
        if len(column) >= _LEAST_ROWS and all(map(_NUMBER.fullmatch, column)):
            above_numbers.append(cell)
        elif cell not in _BLANK and not _UNIT.fullmatch(cell):
            return False
    return any(above_numbers) and not any(
        _NUMBER.fullmatch(cell) or len(cell) > _LONGEST_UNIT for cell in above_numbers
    )
