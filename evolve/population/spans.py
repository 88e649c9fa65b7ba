"""Where two texts differ: by whole lines in code, and word by word in prose."""

import ast
import re
import warnings
from collections.abc import Iterator
from difflib import SequenceMatcher
from functools import lru_cache
from itertools import accumulate
from pathlib import PurePosixPath
from typing import NamedTuple

from evolve.population.repository import Files

_WORD = re.compile(r"\S+[ \t]*|[ \t]+|\s")
_LINE = re.compile(r".*\n|.+")
_DEFINITION = re.compile(r"\s*(?:\w+ )*?(?:def|class|function|func|fn) (\w+)")
_PROSE = ("", ".md", ".markdown", ".txt", ".rst", ".prompt")
_NEAR = 2  # changes with no more words than this between them are one change
_MOST_COMPARISONS = 4_000_000  # past this, a rewritten block is one change


class Span(NamedTuple):
    """Replaces `text[start:end]`."""

    start: int
    end: int
    text: str


class Token(NamedTuple):
    text: str
    scope: str = ""


class Hunk(NamedTuple):
    path: str
    start: int  # in the file as it was
    old: str
    new: str
    prose: bool

    @property
    def end(self) -> int:
        return self.start + len(self.old)


def hunks_between(before: Files, after: Files) -> list[Hunk]:
    """In order. A file that is made or deleted has one, even if it is empty."""
    hunks = []
    for path in sorted(path for path in {*before, *after} if before.get(path) != after.get(path)):
        old, new = before.get(path, ""), after.get(path, "")
        prose = _is_prose(path, old or new)
        spans = _spans(old, new, prose) or [Span(0, 0, "")]
        hunks += [Hunk(path, start, old[start:end], text, prose) for start, end, text in spans]
    return hunks


def _is_prose(path: str, text: str) -> bool:
    """By its name, unless it holds Python."""
    parsed = _python(text) if PurePosixPath(path).suffix.lower() in _PROSE else None
    return parsed is not None and (isinstance(parsed, str) or not parsed.body)


@lru_cache(maxsize=16)
def _spans(before: str, after: str, prose: bool) -> list[Span]:
    by_line = list(_differences(_lines(before, prose), _lines(after, prose), near=0))
    if not prose:
        return by_line
    return [
        Span(lines.start + words.start, lines.start + words.end, words.text)
        for lines in by_line
        for words in _differences(_words(before[lines.start : lines.end]), _words(lines.text), near=_NEAR)
    ]


def _lines(text: str, prose: bool) -> list[Token]:
    """A line of code is the same only within the same function, however common its text."""
    lines, enclosing = [], list[tuple[int, str]]()
    for line in _LINE.findall(text):
        if not prose and line.strip():
            depth = len(line) - len(line.lstrip())
            enclosing = [each for each in enclosing if each[0] < depth or line.lstrip()[0] in ")#"]
            enclosing += [(depth, found[1])] if (found := _DEFINITION.match(line)) else []
        lines.append(Token(line, enclosing[-1][1] if enclosing and line.strip() else ""))
    return lines


def _words(text: str) -> list[Token]:
    return list(map(Token, _WORD.findall(text)))


def extent(text: str, hunk: Hunk) -> tuple[int, int]:
    """The hunk's range, widened to the whole of any Python statement that it cuts into."""
    start, end = hunk.start, hunk.end
    for first, last in _long_statements(text):
        start, end = first if first < start < last else start, last if first < end < last else end
    return start, end


def syntax_error(before: Files, after: Files) -> str | None:
    """The first Python file that a change has broken."""
    for path, text in after.items():
        if path.endswith(".py") and text != before.get(path):
            error = _python(text)
            if isinstance(error, str) and not isinstance(_python(before.get(path, "")), str):
                return f"{path} no longer compiles: {error}"
    return None


@lru_cache(maxsize=64)
def _python(source: str) -> ast.Module | str:
    """Its syntax tree, or why it has none."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(source.encode())
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        return str(error) or "nested too deeply"


@lru_cache(maxsize=64)
def _long_statements(source: str) -> list[tuple[int, int]]:
    """Those of several lines, and such headers of blocks. One that holds a long text goes by its lines."""
    offsets = list(accumulate(map(len, _LINE.findall(source)), initial=0))
    parsed, found = _python(source), []
    for node in () if isinstance(parsed, str) else ast.walk(parsed):
        if isinstance(node, ast.stmt) and node.end_lineno and node.end_lineno > node.lineno:
            body = getattr(node, "body", None)
            last = body[0].lineno - 1 if body else node.end_lineno
            if node.lineno < last < len(offsets) and (body or not any(map(_is_long_text, ast.walk(node)))):
                found.append((offsets[node.lineno - 1], offsets[last]))
    return found


def _is_long_text(node: ast.AST) -> bool:
    return isinstance(node, ast.Constant | ast.JoinedStr) and node.end_lineno != node.lineno


def _differences(old: list[Token], new: list[Token], near: int) -> Iterator[Span]:
    shortest = min(len(old), len(new))
    # The tail is matched first, so that text put before a similar passage counts as inserted before it.
    tail = next((n for n in range(shortest) if old[-1 - n] != new[-1 - n]), shortest)
    head = next((n for n in range(shortest - tail) if old[n] != new[n]), shortest - tail)
    offsets = list(accumulate((len(token.text) for token in old), initial=0))[head:]
    old, new = old[head : len(old) - tail], new[head : len(new) - tail]
    blocks = []
    if len(old) * len(new) <= _MOST_COMPARISONS:
        blocks = SequenceMatcher(None, old, new, autojunk=len(new) > 1000).get_matching_blocks()
    i = j = 0
    for a, b, size in [*(block for block in blocks if block.size > near), (len(old), len(new), 0)]:
        if (i, j) != (a, b):
            yield Span(offsets[i], offsets[a], "".join(token.text for token in new[j:b]))
        i, j = a + size, b + size
