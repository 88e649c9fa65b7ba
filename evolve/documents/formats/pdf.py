"""PDFs that have a text layer, through PDFium."""

import re
import threading
import unicodedata
from collections import Counter
from contextlib import closing, suppress
from itertools import chain, groupby, pairwise
from pathlib import Path
from typing import IO

import pypdfium2
from pypdfium2.raw import FPDF_PAGEOBJ_IMAGE

from evolve.documents.formats.base import MAX_CHARS, Extract, Unreadable, too_many_chars
from evolve.documents.formats.pdf_layout import PageLayout, title_lines, without_references

MAX_PAGES = 5000

_PDFIUM = threading.Lock()  # it must never run in two threads at once
_HYPHEN = "\ufffe"  # PDFium's mark for a hyphen that ends a line
_BROKEN_WORD = re.compile(rf"(?<![\w-])([\w-]+){_HYPHEN}\n?(?=([\w-]+))")
_NOT_A_TITLE = re.compile(r"^(untitled|microsoft word)|\.(pdf|dvi|docx?|tex|indd|qxd)$", re.IGNORECASE)
# A font that does not name its ligatures leaves their codes, which are these in TeX's OT1 and T1 encodings.
_TEX_LIGATURES = dict(
    zip("\x0b\x0c\r\x0e\x0f\x1b\x1c\x1d\x1e\x1f", ["ff", "fi", "fl", "ffi", "ffl"] * 2, strict=True)
)
_LIGATURE = re.compile(r"[\x0b-\x0f\x1b-\x1f](?=[a-z])|(?<=[A-Za-z])[\x0b\x0c\x0e\x0f\x1b-\x1f]")
_MARGIN_LINES = 3
_LEAST_PAGE_CHARS = 100  # a scanner's stamp is shorter


def read_pdf(file: IO[bytes]) -> Extract:
    pages, repaired, sizes, scanned, length = [], [], [], 0, 0
    with _PDFIUM, closing(pypdfium2.PdfDocument(file)) as pdf:
        if len(pdf) > MAX_PAGES:
            raise Unreadable("oversized", f"more than {MAX_PAGES:,} pages; divide it")
        stated_title = pdf.get_metadata_value("Title").strip()
        for page in pdf:
            with closing(page):
                layer = page.get_textpage()
                layout, columns = PageLayout(layer), _by_columns(page, layer)
                pages.append(columns or layout.text)
                repaired.append(_with_ligatures(columns or layout.with_scripts()))
                sizes.append([(_with_ligatures(line).strip(), size) for line, size in layout.line_sizes()])
                if len(pages[-1]) < _LEAST_PAGE_CHARS:
                    scanned += any(True for _ in page.get_objects([FPDF_PAGEOBJ_IMAGE]))
            if (length := length + len(pages[-1])) > MAX_CHARS:
                raise too_many_chars()
    if scanned > len(pages) / 2:
        raise Unreadable("scanned", f"{scanned} of {len(pages)} pages are images with no text; run OCR on it")
    lines = without_references(_without_margins(repaired), dict(chain.from_iterable(sizes)))
    title = _title(stated_title, _joined(title_lines(sizes[0] if sizes else [])))
    return Extract(_joined(lines), title, unrepaired=_joined(_without_margins(pages)))


def count_pages(path: Path) -> int:
    """0 for a file that cannot be opened."""
    with _PDFIUM, suppress(pypdfium2.PdfiumError, OSError), closing(pypdfium2.PdfDocument(path)) as pdf:
        return len(pdf)
    return 0


def _title(stated: str, shown: str) -> str:
    """The one in the metadata, unless it is a file's name, or only the start of the one on the page."""
    shown = " ".join(shown.split())
    return shown if _NOT_A_TITLE.search(stated) or shown.startswith(stated) else stated


def _joined(lines: list[str]) -> str:
    text = re.sub("[\ufb00-\ufb06]", lambda m: unicodedata.normalize("NFKC", m[0]), "\n".join(lines))
    text = re.sub(r"\n(?=[,.;)](?: |$))", "", text, flags=re.M)  # PDFium ends a line after a superscript
    return _mend_words(text)


def _with_ligatures(text: str) -> str:
    return _LIGATURE.sub(lambda match: _TEX_LIGATURES[match[0]], text)


def _by_columns(page: pypdfium2.PdfPage, layer: pypdfium2.PdfTextPage) -> str | None:
    """The text of a page that is drawn across both columns, row by row. None if it is in reading order."""
    left, bottom, right, top = page.get_bbox()
    boxes = [layer.get_rect(index) for index in range(layer.count_rects())]
    middle, wide = (left + right) / 2, (right - left) / 4
    sides = [box[0] > middle for box in boxes if box[2] - box[0] > wide and not box[0] < middle < box[2]]
    crossings = sum(one != other for one, other in pairwise(sides))
    if crossings < max(8, len(boxes) / 3):
        return None
    parts = []
    for spanning, band in groupby(sorted(boxes, key=lambda box: -box[3]), lambda b: b[0] < middle < b[2]):
        _, lows, _, highs = zip(*band, strict=True)
        for start, end in [(left, right)] if spanning else [(left, middle), (middle, right)]:
            parts.append(layer.get_text_bounded(start, max(min(lows), bottom), end, min(max(highs), top)))
    return "\n".join(parts).replace("\x02", _HYPHEN)


def _without_margins(texts: list[str]) -> list[str]:
    """Drop page numbers and running heads: lines at the ends of most odd or most even pages."""
    pages = [[line.replace("\r", "").strip() for line in text.split("\n") if line.strip()] for text in texts]
    margins = (page[:_MARGIN_LINES] + page[-_MARGIN_LINES:] for page in pages)
    counts = Counter(shape for margin in margins for shape in set(map(_shape, margin)))
    running = {shape for shape, count in counts.items() if count >= max(3, len(pages) * 0.4)}
    for page in pages:
        unused = set(running)  # a page has one number; a second is data
        for end in (0, -1):
            while page and _shape(page[end]) in unused:
                unused.remove(_shape(page.pop(end)))
    return [line for page in pages for line in page]


def _shape(line: str) -> str:
    """A line without the page number that may start or end it."""
    return re.sub(r"^\d{1,5}\b|\b\d{1,5}(?= ?(of|/|-?$))", "0", line)


def _mend_words(text: str) -> str:
    """Rejoin words broken at a line's end. The rest of the document shows which hyphens are real."""
    known = set(re.findall(r"[\w-]+", re.sub(rf"(?<!\S)\S*{_HYPHEN}\s*\S*", " ", text).lower()))

    def mend(match: re.Match[str]) -> str:
        head, tail = match[1], match[2]
        if f"{head}{tail}".lower() in known:
            return head
        real = (
            f"{head}-{tail}".lower() in known
            or "-" in head + tail  # typesetters break a compound only at its own hyphens
            or not (head[-1] + tail[0]).isalpha()
            or not (head[-1] + tail[0]).islower()
            or (head.lower() in known and tail.lower() in known and len(head + tail) > 4)
        )
        return f"{head}-" if real else head

    return _BROKEN_WORD.sub(mend, text).replace(_HYPHEN, "-")
