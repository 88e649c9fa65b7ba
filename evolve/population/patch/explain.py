"""Tell a model how its hunk differs from the part of the file that it most likely meant."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from os.path import commonprefix

from evolve.population.patch.diff import REMOVED, Hunk, Line, quote

_PLACES_PER_LINE = 20  # a line more common than this says little, and would make the vote quadratic
_SHOWN_AROUND = 3
_SHOWN_WIDTH = 2_000


def mismatch(lines: Sequence[str], hunk: Hunk) -> str:
    old = hunk.old
    start = _likeliest_start(lines, old)
    if start is None:
        first = next((line.text for line in old if line.text.strip()), "")
        return (
            f"nothing in the file resembles {quote(first)}. Check the file name, copy existing lines "
            "exactly, and start each new line with '+'."
        )
    for at, line in enumerate(old, start):
        if not 0 <= at < len(lines):
            problem = f"it quotes {quote(line.text)} beyond the {'start' if at < 0 else 'end'} of the file."
            break
        if line.text.strip() != lines[at].strip():
            problem = _difference(line, lines[at], at + 1)
            break
    else:
        problem = "it does not match the file."
    centre = min(max(at, 0), len(lines) - 1)
    first_shown = max(centre - _SHOWN_AROUND, 0)
    shown = enumerate(lines[first_shown : centre + _SHOWN_AROUND + 1], first_shown + 1)
    listing = "\n".join(f"{number:>5} |{_printable(text)}" for number, text in shown)
    return (
        f"{problem} The closest lines are:\n{listing}\n"
        "Copy context and removed lines from the file exactly, skip none, and start each new line with '+'."
    )


def _likeliest_start(lines: Sequence[str], old: Sequence[Line]) -> int | None:
    """Each quoted line votes for where the hunk would start. Failing that, shared words decide."""
    places: defaultdict[str, list[int]] = defaultdict(list)
    for at, text in enumerate(lines):
        places[text.strip()].append(at)
    solid = [(offset, line) for offset, line in enumerate(old) if line.text.strip()]
    votes = Counter(
        at - offset
        for offset, line in solid
        for at in (places[line.text.strip()] or places[line.written.strip()])[:_PLACES_PER_LINE]
    )
    if votes:
        return votes.most_common(1)[0][0]
    if not solid or not lines:
        return None
    offset, longest = max(solid, key=lambda pair: len(pair[1].text))
    words = set(longest.text.split())
    best = max(range(len(lines)), key=lambda at: len(words.intersection(lines[at].split())))
    return best - offset if words.intersection(lines[best].split()) else None


def _difference(line: Line, actual: str, number: int) -> str:
    wanted, found = line.text.strip(), actual.strip()
    if line.kind == REMOVED and line.written.strip() == found:
        return (
            f"line {number} itself starts with '-', so it needs a marker before that: "
            f"{quote(' ' + actual, 60)} keeps it and {quote('-' + actual, 60)} removes it."
        )
    if wanted and wanted in found:
        return f"{quote(wanted)} is only part of line {number}. Quote whole lines, however long."
    skipped = max(len(commonprefix([wanted, found])) - 40, 0)  # noqa: RUF071 (text, not paths)
    dots = "..." if skipped else ""
    return f"it has {dots}{quote(wanted[skipped:])} where line {number} has {dots}{quote(found[skipped:])}."


def _printable(text: str) -> str:
    shown = "".join(c if c.isprintable() or c == "\t" else repr(c)[1:-1] for c in text[:_SHOWN_WIDTH])
    return shown + (" [line continues]" if len(text) > _SHOWN_WIDTH else "")
