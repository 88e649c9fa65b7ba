"""A document, and what is done to every text whatever its format: tidy, fingerprint, cut."""

import hashlib
import re
import unicodedata
from dataclasses import dataclass

_COLOUR_CODE = re.compile(r"\x1b\[[0-9;]*[A-Za-z]")
# Control codes, soft hyphens, zero-width spaces, stray byte-order marks, and halves of surrogate pairs,
# which JSON can hold and UTF-8 cannot.
_INVISIBLE = re.compile("[\x00-\x08\x0e-\x1f\x7f-\x9f\xad\u200b\ud800-\udfff\ufeff\ufffe\uffff]")
_SYMBOL_RUN = re.compile(r"[^\x00-\x7f\w]{1000}")  # normalising a run of accents takes quadratic time
_BLANK_LINES = re.compile(r"\n\n\n+")
_ABSTRACT = re.compile(
    r"^[#* ]{0,9}(?:Abstract|ABSTRACT)\**(?: \{.*\})?(?:$| ?[.:—–]| (?=[A-Z]))[*\s]*", re.MULTILINE
)
_FRONT_MATTER_CHARS = 10_000

_STOP = r"(?<!\bal)(?<!\be\.g)(?<!\bi\.e)(?<!\bvs)(?<!\bFig)(?<!\b[A-Zv])(?<!\n\d)[.!?][\"'”’)\]]?"
_BREAKS = [  # best first; each match ends where the text may end
    re.compile(r"\S(?=\n\n#{1,6} )"),
    re.compile(_STOP + r"(?=\n\n)"),
    re.compile(_STOP + r"(?=\s+[^\sa-z])|[。！？]"),
    re.compile(r"\S(?=\n)"),
    re.compile(r"\S(?=\s)"),
]


@dataclass(frozen=True, slots=True)
class Document:
    id: str
    """For people to read; it need not be unique."""
    title: str
    text: str
    source: str
    """The file, and the place in it if it holds several documents."""
    fingerprint: str
    """Identifies the whole text, wherever it was cut."""
    full_length: int
    sketch: str = ""
    """Of the whole text, to find its near-duplicates."""

    @property
    def cut(self) -> bool:
        return len(self.text) < self.full_length


def tidy(text: str) -> str:
    """Make a text the same whichever editor saved it. Indentation stays, as code and lists need it."""
    text = _INVISIBLE.sub("", "\n".join(_COLOUR_CODE.sub("", text).splitlines()))
    text = text if text.isascii() else _SYMBOL_RUN.sub("\\g<0>\n", text)
    text = "\n".join(map(str.rstrip, text.split("\n")))
    return unicodedata.normalize("NFC", _BLANK_LINES.sub("\n\n", text).strip())


def one_line(text: str) -> str:
    return " ".join(tidy(text).split())


def fingerprint(tidy_text: str) -> str:
    letters = "".join(unicodedata.normalize("NFKC", tidy_text).split())
    for typeset, typed in zip("‘’“”‐–—", "''\"\"---", strict=True):  # word processors swap these unasked
        letters = letters.replace(typeset, typed)
    return hashlib.sha256(letters.encode()).hexdigest()[:16]


def shorten(text: str, limit: int) -> str:
    """The opening of a text, up to the best break that keeps at least 60% of `limit`."""
    if len(text) <= limit:
        return text
    # A short opening should hold a paper's abstract, not its authors and their addresses.
    abstract = _ABSTRACT.search(text, 0, _FRONT_MATTER_CHARS)
    if abstract and limit // 10 < abstract.start() < len(text) // 2:
        text = text[abstract.end() :]
        if len(text) <= limit:
            return text
    for pattern in _BREAKS:
        found = pattern.finditer(text, limit * 6 // 10, limit + 10)  # 10 more, to see what follows a break
        if ends := [match.end() for match in found if match.end() <= limit]:
            return text[: ends[-1]]
    return text[:limit]
