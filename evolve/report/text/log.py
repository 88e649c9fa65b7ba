"""The lineage as a tree."""

from collections.abc import Iterator, Mapping

from rich.cells import cell_len
from rich.console import Console

from evolve.report.lineage import Node, tree
from evolve.report.measures import OPTIMISTIC, SEEN_BEFORE
from evolve.report.numbers import with_interval
from evolve.report.reading import Reading
from evolve.report.status import Status
from evolve.report.terminal import dollars
from evolve.report.text.lines import VERDICT_STYLES, Line, Piece, columns, one_line, remarks

_ROOM_FOR_WORDS = 60  # columns; with fewer to spare, the title and the reason get a line of their own


def log_lines(reading: Reading, state: Status, known: Mapping[str, Node], out: Console) -> Iterator[Line]:
    yield from _status_lines(reading, state)
    if not known:
        return
    rows = list(_tree_lines(list(tree(reading, known)), out))
    yield from ("", *rows, "")
    yield "Intervals are 95%. A gain is over the parent, on validation pairs or, if marked, in screening."
    yield OPTIMISTIC
    if out.is_terminal and len(rows) > out.height:  # the top has scrolled away
        yield from ("", *_status_lines(reading, state))


def _status_lines(reading: Reading, state: Status) -> Iterator[Line]:
    yield from remarks(reading.simulated, reading.lower_is_better)
    yield [(state.headline, "bold")]
    if state.test_seen_before:
        yield SEEN_BEFORE
    progress = "Finished" if state.finished else "Running or stopped early"
    cost = f", {dollars(state.usd)}" if state.usd else ""
    yield f"{progress}: {state.evaluations:,} evaluations, {len(reading.edits):,} edits{cost}."


def _tree_lines(rows: list[tuple[str, Node]], out: Console) -> Iterator[Line]:
    header, *table = columns(
        ("revision", "verdict", "validation score", "gain", ""), (_cells(*row) for row in rows)
    )
    room = out.width - sum(cell_len(text) for text, _ in header)
    if not out.is_terminal:
        room = 300
    yield header
    for (_, node), cells, (below, _) in zip(rows, table, [*rows[1:], ("", None)], strict=True):
        if room >= _ROOM_FOR_WORDS:
            yield [*cells, *_words(node, room)]
        else:
            stems = "".join("│" if mark in "│├└●" else " " for mark in below.split("─")[0]).rstrip().ljust(5)
            yield cells
            yield [(stems + " ", ""), *_words(node, out.width - len(stems) - 1)]


def _cells(lines: str, node: Node) -> list[str | Piece]:
    screened = " train" if node.gain and node.gain.split == "train" else ""
    return [
        (f"{lines} {node.name}", "bold" if node.verdict == "candidate" else ""),
        ("best" if node.best else node.verdict, VERDICT_STYLES.get(node.verdict, "dim")),
        with_interval(node.score),
        with_interval(node.gain, "+") + screened,
        "",
    ]


def _words(node: Node, room: int) -> list[Piece]:
    """The title gives way to the reason, down to half of the room."""
    reason = one_line(f": {node.reason}") if node.reason else ""
    title = one_line(node.title, max(room - len(reason), room // 2, 2))
    return [(title, ""), (one_line(reason, max(room - len(title), 2)), "dim")]
