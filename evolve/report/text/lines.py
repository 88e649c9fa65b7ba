"""Styled lines. Rich's tables take a second for each thousand rows, so long listings are laid out here."""

from collections.abc import Iterable, Iterator, Sequence

from rich.cells import cell_len
from rich.console import Console
from rich.segment import Segment, Segments
from rich.style import Style

from evolve.report.terminal import SIMULATED, plain

Piece = tuple[str, str]  # text, and its style
Line = str | Sequence[Piece]

VERDICT_STYLES = {
    "candidate": "green", "merged": "green", "accepted": "green", "undecided": "yellow", "pending": "yellow",
    "rejected": "red", "crashed": "red",
}  # fmt: skip


def write(out: Console, lines: Iterable[Line]) -> None:
    segments = []
    for line in lines:
        for text, style in [(line, "")] if isinstance(line, str) else line:
            segments.append(Segment(plain(text), Style.parse(style) if style else None))
        segments.append(Segment.line())
    out.print(Segments(segments), soft_wrap=True)


def heading(text: str) -> list[Line]:
    return ["", [(text, "bold")]]


def one_line(text: str, most: int = 300) -> str:
    text = " ".join(text.split())
    return text if len(text) <= most else text[: most - 1] + "…"


def indented(text: str) -> str:
    return "\n".join(f"  {line}" for line in text.splitlines())


def remarks(simulated: bool, lower_is_better: bool) -> Iterator[Line]:
    if simulated:
        yield [(SIMULATED, "yellow")]
    if lower_is_better:
        yield "Lower scores are better. A gain is positive when the score falls."


def columns(header: Sequence[str], rows: Iterable[Sequence[str | Piece]]) -> list[list[Piece]]:
    """Every column but the last is padded."""
    table = [[(name, "bold") for name in header]]
    table += [[(cell, "") if isinstance(cell, str) else cell for cell in row] for row in rows]
    widths = [max(cell_len(row[column][0]) for row in table) + 2 for column in range(len(header) - 1)]
    return [
        [
            (text + " " * (width - cell_len(text)), style)
            for (text, style), width in zip(row, [*widths, 0], strict=True)
        ]
        for row in table
    ]
