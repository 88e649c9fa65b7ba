"""What the size and position of a PDF's letters show: raised digits, the title, and the reference list."""

import ctypes
import math
import re
from collections.abc import Mapping, Sequence
from itertools import dropwhile, takewhile
from statistics import median
from typing import NamedTuple

import pypdfium2
from pypdfium2 import raw

_LARGER = 1.05
_SCRIPT_START = re.compile(r"(?<=[^\s(\[{,;=+−-])(?:\r\n)?[-−–+]?\d")
_REFERENCES = re.compile(
    r"(?:[\dIVX]{1,4}\.? ?)?"
    r"(?:references?(?: and notes| cited)?|bibliography|(?:literature|works) cited|参考文献):?",
    re.IGNORECASE,
)
_APPENDIX = re.compile(r"(?:[A-Z]\.? )?(?:appendi(?:x|ces)|supplementa\w+|附录)\b", re.IGNORECASE)
_YEAR = re.compile(r"(?<!\d)(?:1[89]|20)\d\d(?!\d)")
_LONGEST_REFERENCE = 12  # lines
_LONGEST_TITLE = 5


class Glyph(NamedTuple):
    size: float  # 0 unless it is upright, which arXiv's stamp in the margin is not
    baseline: float


class PageLayout:
    def __init__(self, layer: pypdfium2.PdfTextPage) -> None:
        self._layer = layer
        self.text = str(layer.get_text_range())

    def line_sizes(self) -> list[tuple[str, float]]:
        """Each line's size is that of its largest initial, since a title may be in small capitals."""
        sizes = []
        for line in re.finditer(r"(?:[^\r\n]|\r(?!\n))+", self.text):
            initials = [word.start() for word in re.finditer(r"\b\w", line[0])][:3]
            size = max((self._glyph(line.start() + at).size for at in initials), default=0)
            sizes.append((line[0].strip(), size))
        return sizes

    def with_scripts(self) -> str:
        """Raised and lowered numbers are marked, or ten to the sixth would read 106."""
        pieces, done, text = [], 0, self.text
        for match in _SCRIPT_START.finditer(text):
            if match.start() <= done:
                continue
            start = end = match.end() - len(match[0].lstrip())
            base, first = self._glyph(match.start() - 1), self._glyph(start)
            rise = first.baseline - base.baseline
            if not (0 < first.size < 0.9 * base.size and 0.1 * base.size < abs(rise) < 0.7 * base.size):
                continue
            while end < len(text) and not text[end].isspace() and _in_line(self._glyph(end), first):
                end += 1
            pieces += [text[done : match.start()], "^{" if rise > 0 else "_{", text[start:end], "}"]
            done = end
        return "".join(pieces) + text[done:]

    def _glyph(self, position: int) -> Glyph:
        index = raw.FPDFText_GetCharIndexFromTextIndex(self._layer, position)
        matrix, x, y = raw.FS_MATRIX(), ctypes.c_double(), ctypes.c_double()
        raw.FPDFText_GetMatrix(self._layer, index, matrix)
        raw.FPDFText_GetCharOrigin(self._layer, index, x, y)
        upright = abs(matrix.b) < abs(matrix.a)
        return Glyph(raw.FPDFText_GetFontSize(self._layer, index) * abs(matrix.d) * upright, y.value)


def _in_line(one: Glyph, other: Glyph) -> bool:
    return math.isclose(one.size, other.size, rel_tol=0.05) and abs(one.baseline - other.baseline) < 0.5


def title_lines(first_page: Sequence[tuple[str, float]]) -> list[str]:
    """The first run of lines in the largest type, if that stands out."""
    worded = [(line, size) for line, size in first_page if sum(map(str.isalpha, line)) > 1]
    largest = max((size for _, size in worded), default=0)

    def is_large(line: tuple[str, float]) -> bool:
        return line[1] * _LARGER > largest

    run = [line for line, _ in takewhile(is_large, dropwhile(lambda line: not is_large(line), worded))]
    return run if len(run) <= _LONGEST_TITLE and len(run) < len(worded) else []


def without_references(lines: Sequence[str], sizes: Mapping[str, float]) -> list[str]:
    """Each reference list is dropped. What follows it, such as an appendix, stays."""
    kept, at = [], 0
    while at < len(lines):
        length = _list_length(lines[at + 1 :], sizes) if _REFERENCES.fullmatch(lines[at]) else 0
        if not length:
            kept.append(lines[at])
        at += 1 + length
    return kept


def _list_length(lines: Sequence[str], sizes: Mapping[str, float]) -> int:
    """A list ends at larger type, at an appendix, or where the years of publication stop."""
    usual = median([sizes[line] for line in lines[:10] if line in sizes] or [math.inf])
    dated: list[int] = []
    end = len(lines)
    for at, line in enumerate(lines):
        if sizes.get(line, 0) > usual * _LARGER or (_APPENDIX.match(line) and not line[0].islower()):
            end = at
            break
        if at - (dated[-1] if dated else 0) > _LONGEST_REFERENCE:
            end = dated[-1] + 1 if dated else 0
            break
        if _YEAR.search(line):
            dated.append(at)
    return end if len(dated) >= max(2, end / 6) else 0
