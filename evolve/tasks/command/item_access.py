"""Refuses an edit that newly reaches for the item, which may hold the answer.

It reads the source, so it stops the plain ways that a model would write, and not code made to deceive it.
"""

import ast
import re
from collections.abc import Iterator
from contextlib import suppress

from evolve.population.patch import PatchError
from evolve.population.repository import Files

_ITEM = re.compile(r"""EVOLVE_ITEM|(?<![^\s'"`=<(])/item(?![\w/.-])""")
_NAMED = r"""\s*['"](?!EVOLVE(?!_SEED['"]))\w+['"]\s*[,)\]]"""  # one variable, other than the item or split
_ROUTES = {
    "the environment": re.compile(
        rf"\bos\.environb?\b(?!(?:\[|\.(?:get|setdefault|pop)\(){_NAMED})"
        rf"|\b(?:[gG]etenvb?|env::var|LookupEnv)\((?!{_NAMED})"
        r"|\bimport\b.*\b(?:environ|getenv)b?\b|\w\.environb?\b(?![\[.])|\bexpandvars\(|\bprintenv\b"
        r"|\bprocess\.env\b(?!\.\w)|\benv::vars\b|\.Environ\(|/proc/[^/\s]+/(?:environ|cmdline)|EVOLVE_SPLIT"
    ),
    "the evaluator's variables": re.compile(
        r"\b(?:import|from) __main__\b|(?:modules\[|modules\.get\(|import\w*\()['\"]__main__"
        r"|\b(?:_getframe|currentframe|f_back|get_objects|get_referrers|inspect\.stack)\b"
    ),
}
_PASSED = {"the arguments or the input": re.compile(r"\b(?:argv|argparse|stdin)\b|(?<![\w.])input\(\)")}
_PROSE = (".md", ".txt", ".rst")
_COMMENT = re.compile(r"(?m)(?:^|\s)(?:#|//).*|/\*(?s:.*?)\*/")


class ItemAccess:
    """Whatever the starting code does, an edit may do too."""

    def __init__(self, baseline: Files, command: str) -> None:
        own = "\n".join(code for _, code in _code(baseline))
        routes = {"the item": _ITEM, **_ROUTES, **(_PASSED if _ITEM.search(command) else {})}
        self._closed = {name: route for name, route in routes.items() if not route.search(own)}
        if "the item" not in self._closed:
            self._closed.clear()

    @property
    def is_open(self) -> bool:
        return not self._closed

    def check(self, files: Files) -> None:
        for path, code in _code(files):
            for name, route in self._closed.items():
                if found := route.search(code):
                    raise PatchError(
                        f"{path} reaches for {name} ({found[0].strip()}), where the answer may be. "
                        "Work only from what the program is already given."
                    )


def _code(files: Files) -> Iterator[tuple[str, str]]:
    """A comment that only mentions the item neither reads it nor permits that."""
    for path, text in files.items():
        if path.endswith(".py"):
            yield path, _without_remarks(text)
        elif not path.endswith(_PROSE):
            yield path, _COMMENT.sub("", text)


def _without_remarks(source: str) -> str:
    with suppress(SyntaxError, ValueError, RecursionError):
        tree = ast.parse(source.removeprefix("\ufeff"))
        for node in ast.walk(tree):
            if isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant):
                node.value.value = ""
        return ast.unparse(tree)
    return source
