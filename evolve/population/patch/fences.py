"""Cut a reply into fenced blocks and the text between them."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from evolve.population.patch.diff import PatchError

_FENCE = re.compile(r"([ \t]*+)(`{3,}+|~{3,}+)([^`]*)")
_BRACKETS = {"<diff>": "</diff>", "<patch>": "</patch>", "*** Begin Patch": "*** End Patch"}
_HEADER = re.compile(r"([ \t]*+)(?:@@|--- |\+\+\+ |diff --git )")
FENCE_ADVICE = "Inside a diff, a fence that belongs to the file needs its marker: ' ```', '+```' or '-```'."


class Block(NamedTuple):
    lines: list[str]
    label: str | None  # what follows the opening fence; None outside fences


def blocks(reply: str) -> Iterator[Block]:
    lines = (line.removesuffix("\r") for line in reply.removesuffix("\n").split("\n"))
    outside: list[str] = []
    in_hunk = False
    for line in lines:
        fence = _FENCE.fullmatch(line)
        if fence and not (in_hunk and fence[1]):  # in a hunk, an indented fence is context
            block = Block(_read_until(lines, fence[2], margin=fence[1]), fence[3].strip())
        elif line.rstrip() in _BRACKETS:
            block = Block(_read_until(lines, _BRACKETS[line.rstrip()], margin=""), "diff")
        else:
            outside.append(line)
            in_hunk = in_hunk or bool(_HEADER.match(line))
            continue
        yield Block(_without_margin(outside), None)
        yield block
        outside, in_hunk = [], False
    yield Block(_without_margin(outside), None)


def _read_until(lines: Iterator[str], closer: str, margin: str) -> list[str]:
    inside: list[str] = []
    for written in lines:
        line = written.removeprefix(margin)
        if line.startswith(closer) and not line[len(closer) :].rstrip().strip(closer[-1]):
            return _without_margin(inside)
        inside.append(written)
        if len(inside) == 1 and _HEADER.match(written) and not written.startswith(margin):
            margin = ""  # only the opening fence was indented
    raise PatchError(
        f"The reply looks cut off: it lacks a closing {closer[:20]}. Send the whole diff again, "
        f"shorter if need be. {FENCE_ADVICE}"
    )


def _without_margin(lines: list[str]) -> list[str]:
    """Undo the indentation of a whole diff, headers and all."""
    for index, line in enumerate(lines):
        if header := _HEADER.match(line):
            if any(later.startswith(("+", "-")) for later in lines[index:]):
                break
            return lines[:index] + [later.removeprefix(header[1]) for later in lines[index:]]
    return lines
