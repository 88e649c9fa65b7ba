"""Rewrites SEARCH/REPLACE blocks as hunks, so that they are placed and checked like any other."""

import re
from collections.abc import Iterator, Mapping
from itertools import takewhile

from evolve.population.patch.diff import ADDED, CONTEXT, REMOVED, PatchError

_SEARCH = re.compile(r"<{5,9} ?SEARCH>?\s*")
_DIVIDER = re.compile(r"={5,9}\s*")
_REPLACE = re.compile(r">{5,9} ?REPLACE\s*")


def as_hunks(reply: str, files: Mapping[str, str]) -> str:
    """A marker that is a line of one of the files is only text."""
    lines, written = iter(reply.split("\n")), []
    for line in lines:
        is_block = _SEARCH.fullmatch(line) and not any(line.strip() in text for text in files.values())
        written += _hunk(_until_replace(lines)) if is_block else [line]
    return "\n".join(written)


def _until_replace(lines: Iterator[str]) -> list[str]:
    inside: list[str] = []
    for line in lines:
        if _REPLACE.fullmatch(line):
            return inside
        if _SEARCH.fullmatch(line):
            break
        inside.append(line.removesuffix("\r"))
    raise PatchError("A SEARCH block looks cut off: it lacks '>>>>>>> REPLACE'. Send the whole diff again.")


def _hunk(block: list[str]) -> list[str]:
    dividers = [at for at, line in enumerate(block) if _DIVIDER.fullmatch(line)]
    if len(dividers) != 1:
        raise PatchError(
            f"A SEARCH block has {len(dividers)} lines of '=======', and needs one. Send a unified diff."
        )
    old, new = block[: dividers[0]], block[dividers[0] + 1 :]
    start = _shared(old, new)
    end = _shared(old[start:][::-1], new[start:][::-1])
    return [
        "@@" if old else f"@@ -0,0 +1,{len(new)} @@",
        *(CONTEXT + line for line in old[:start]),
        *(REMOVED + line for line in old[start : len(old) - end]),
        *(ADDED + line for line in new[start : len(new) - end]),
        *(CONTEXT + line for line in old[len(old) - end :]),
        "*** End of File",  # closes the hunk
    ]


def _shared(one: list[str], other: list[str]) -> int:
    return len(list(takewhile(lambda pair: pair[0] == pair[1], zip(one, other, strict=False))))
