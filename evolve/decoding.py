"""Users' bytes to text. chardet names the encoding, and no byte is ever replaced or dropped in silence."""

import io
import re
from typing import IO

_CHUNK = 2**16
_LOOK_AHEAD = 1024  # chunks; a stream that is ASCII this far is taken as UTF-8
_PRIOR = {"Windows-1252": 0.05}  # a few accents fit many code pages, and this is by far the commonest
_ESCAPED_BYTE = re.compile("[\udc80-\udcff]")


class Undecodable(ValueError):
    """Bytes that are not text in the encoding of the rest."""

    def __init__(self, line: int | None = None) -> None:
        where = f"line {line} has " if line else ""
        super().__init__(f"{where}bytes that are not text in the file's encoding; save it as UTF-8")


def decode(data: bytes) -> str:
    """The whole text, without a byte-order mark, and with every line ending as a line feed."""
    try:
        text = open_text(io.BytesIO(data)).read().removeprefix("\ufeff")
    except UnicodeError:  # half a character of UTF-16 cannot be escaped
        raise Undecodable from None
    if bad := _ESCAPED_BYTE.search(text):
        raise Undecodable(text.count("\n", 0, bad.start()) + 1)
    return text


def open_text(file: IO[bytes], newline: str | None = None) -> IO[str]:
    """A stream in which a bad byte stays escaped, so that it costs one record: pass each to `checked`."""
    encoding = _encoding(_sample(file))
    file.seek(0)
    return io.TextIOWrapper(file, encoding, errors="surrogateescape", newline=newline)


def checked(text: str) -> str:
    if not text.isascii() and _ESCAPED_BYTE.search(text):
        raise Undecodable
    return text


def _sample(file: IO[bytes]) -> bytes:
    """The opening, and the first stretch that goes beyond ASCII: only there do most encodings differ."""
    opening = file.read(_CHUNK)
    if opening.isascii():
        for _ in range(_LOOK_AHEAD):
            if not (chunk := file.read(_CHUNK)):
                break
            if not chunk.isascii():
                return opening + chunk + file.read(_CHUNK)
    return opening + file.read(_CHUNK)


def _encoding(sample: bytes) -> str:
    import chardet  # slow to import, and the reading commands never need it

    guesses = chardet.detect_all(sample, ignore_threshold=True, encoding_era=chardet.EncodingEra.MODERN_WEB)
    best = max(guesses, key=lambda guess: guess["confidence"] + _PRIOR.get(guess["encoding"] or "", 0))
    name = (best["encoding"] or "ascii").lower()
    if name.startswith(("utf-16", "utf-32")):
        return name
    return "utf-8-sig" if name in ("ascii", "utf-8") or _mostly_utf8(sample) else name


def _mostly_utf8(sample: bytes) -> bool:
    """chardet rules UTF-8 out for one bad byte, and its next choice would garble every other accent."""
    text = sample.decode(errors="replace")
    beyond_ascii = len(text) - len(text.encode("ascii", "ignore"))
    return 0 < 2 * text.count("\ufffd") <= beyond_ascii
