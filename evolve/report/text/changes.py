"""A diff for reading."""

from collections.abc import Iterable, Iterator

from rich.console import Console

from evolve.report.changes import FileChange, Span
from evolve.report.text.lines import Line, Piece, heading

_SIGN_STYLES = {"+": "green", "-": "red"}


def change_lines(changes: Iterable[FileChange], out: Console) -> Iterator[Line]:
    coloured = bool(out.color_system) and not out.no_color
    for change in changes:
        yield from heading(f"{change.path}  +{change.added} -{change.removed}")
        for number, hunk in enumerate(change.hunks):
            if number:
                yield [("  ⋮", "dim")]
            for row in hunk:
                if row.sign == "~":
                    yield [("~ ", "yellow"), *(_words(span, coloured) for span in row.spans)]
                else:
                    yield [(f"{row.sign} {row.spans[0].text}", _SIGN_STYLES.get(row.sign, "dim"))]


def _words(span: Span, coloured: bool) -> Piece:
    """Without colour, git's brackets mark what went and what came."""
    text = span.text.replace("\n", "\n  ")
    if coloured:
        return text, {"+": "green underline", "-": "red strike"}.get(span.sign, "")
    return {"+": f"{{+{text}+}}", "-": f"[-{text}-]"}.get(span.sign, text), ""
