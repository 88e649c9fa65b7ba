"""Small operations on text."""

import re
from bisect import bisect_right

UNSPACED = re.compile("[\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff]")  # Thai, Lao, Japanese and Chinese


def last_line(text: str) -> str:
    """As a terminal shows it, after a progress bar."""
    return text.rstrip().rpartition("\n")[2].rpartition("\r")[2].strip()


def spaced(text: str) -> str:
    """In a script that is written without spaces, each character counts as a word."""
    return text if text.isascii() else UNSPACED.sub(r" \g<0> ", text)


def prompt_size(text: str) -> int:
    """The room that a text takes, in ASCII characters, of which three make a token.

    Tokenizers work on bytes, and merge those of other scripts less: a Chinese character counts as four.
    """
    return len(text) + 3 * (len(text.encode(errors="replace")) - len(text)) // 2


def chars_within(text: str, room: int) -> int:
    """The length at which to cut a text so that it fits in the room."""
    if prompt_size(opening := text[:room]) <= room:
        return room
    return bisect_right(range(1, len(opening)), room, key=lambda count: prompt_size(opening[:count]))
