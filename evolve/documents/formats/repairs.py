"""Rewrites the parts of an HTML, JATS or Word tree that would read wrongly as text."""

import re
from copy import deepcopy

from lxml import etree

from evolve.documents.formats.base import Unreadable
from evolve.documents.formats.markup import Element, attribute, name

_MOST_COPIES = 200_000  # elements, in one document
_WIDEST = 100
_LONGEST_COPY = 300  # characters
_NO_BAR = re.compile(r"0+(?:\.0*)?[a-z%]*")


def repair(root: Element) -> bool:
    """False if there was nothing to repair."""
    return _mark_binomials(root) | _fill_spans(root)


def _mark_binomials(root: Element) -> bool:
    """Rename fractions that have no bar, which are no divisions."""
    bars = root.iterfind(".//{*}f/{*}fPr/{*}type")
    found = [list(bar.iterancestors())[1] for bar in bars if attribute(bar, "val") == "noBar"]
    found += [each for each in root.iter("{*}mfrac") if _NO_BAR.fullmatch(each.get("linethickness", ""))]
    for fraction in found:
        etree.strip_elements(fraction, "{*}fPr")
        for part in fraction.iterchildren("{*}num", "{*}den"):
            part.tag = "mrow"
        fraction.tag = "stack"
    return bool(found)


def _fill_spans(root: Element) -> bool:
    """Repeat a cell in each place that it covers, so that every value stays under its heading."""
    copied = 0
    above: dict[Element | None, list[tuple[Element, int]]] = {}  # each column's cell, and its rows to come
    for row in list(root.iter("{*}tr")):
        cells = [cell for cell in row if name(cell) in ("td", "th", "tc")]
        columns = above[row.getparent()] = _columns(cells, above.get(row.getparent(), []))
        if len(columns) == len(cells) and all(
            new is old for (new, _), old in zip(columns, cells, strict=True)
        ):
            continue
        if (copied := copied + sum(1 for cell, _ in columns for _ in cell.iter())) > _MOST_COPIES:
            raise Unreadable("oversized", "its tables span too many cells")
        for cell in cells:
            row.remove(cell)
        one_cell = len({cell for cell, _ in columns}) == 1  # a heading across the table, or a layout
        own = set(cells)
        for cell, _ in columns[:1] if one_cell else columns:
            row.append(cell if cell in own else _copy(cell))
            own.discard(cell)
    return copied > 0


def _copy(cell: Element) -> Element:
    """A page that is laid out as a table may have its whole article in one cell."""
    is_short = sum(len(text) for text in cell.itertext()) <= _LONGEST_COPY
    return deepcopy(cell) if is_short else cell.makeelement("td")


def _columns(cells: list[Element], above: list[tuple[Element, int]]) -> list[tuple[Element, int]]:
    columns: list[tuple[Element, int]] = []

    def carry_down() -> None:
        while len(columns) < len(above) and above[len(columns)][1] > 0:
            cell, rows = above[len(columns)]
            columns.append((cell, rows - 1))

    for cell in cells:
        carry_down()
        grid, merge = cell.find("{*}tcPr/{*}gridSpan"), cell.find("{*}tcPr/{*}vMerge")
        width = _count(cell.get("colspan", "") if grid is None else attribute(grid, "val"))
        continues = merge is not None and attribute(merge, "val") != "restart" and len(columns) < len(above)
        shown = above[len(columns)][0] if continues else cell
        columns += [(shown, _count(cell.get("rowspan", "")) - 1)] * min(width, _WIDEST)
    carry_down()
    while any(rows > 0 for _, rows in above[len(columns) :]):  # a short row, left of a spanned cell
        columns.append((above[0][0].makeelement("td"), 0))
        carry_down()
    return columns


def _count(written: str) -> int:
    return max(int(written[:6]), 1) if (written := written.strip()).isdecimal() else 1
