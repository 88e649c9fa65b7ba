"""Prints text as text: nothing from a model or a document is taken for markup or an escape sequence."""

import re
import sys
from collections.abc import Iterable

from rich.console import Console, RenderableType

_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
SIMULATED = "Simulated: stand-in models took part, and their dollars are imaginary."


def console(*, stderr: bool = False) -> Console:
    stream = sys.stderr if stderr else sys.stdout
    width = None if stream.isatty() else 160
    return Console(stderr=stderr, markup=False, highlight=False, emoji=False, width=width)


def show(pieces: Iterable[RenderableType]) -> None:
    out = console()
    for piece in pieces:
        out.print(piece, soft_wrap=isinstance(piece, str))


def tell(line: str) -> None:
    print(plain(line), file=sys.stderr, flush=True)


def plain(text: str) -> str:
    return _CONTROL.sub("\ufffd", text)


def dollars(usd: float) -> str:
    return f"${usd:,.2f}" if usd >= 0.1 or not usd else f"${usd:.2g}"
