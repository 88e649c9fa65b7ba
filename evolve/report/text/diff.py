"""What changed in behaviour between two agents."""

import textwrap
from collections.abc import Iterator, Sequence
from itertools import zip_longest

from evolve.report.behaviour import Behaviour, Document
from evolve.report.difference import Difference
from evolve.report.numbers import gain_in_words, with_interval
from evolve.report.text.lines import Line, columns, heading, one_line, remarks
from evolve.report.text.show import measure_table

_MOST_DOCUMENTS = 5


def behaviour_lines(difference: Difference, width: int) -> Iterator[Line]:
    found = difference.behaviour
    yield from heading(f"Behaviour of A = {difference.a} and B = {difference.b}, with 95% intervals")
    yield from remarks(found.simulated, found.lower_is_better)
    if not difference.patch:
        yield "Their files are the same."
    yield from ([(caveat, "yellow")] for caveat in found.caveats)
    measured = [
        (f"{side} on {each.split}", each) for side, each in zip("AB", found.measures, strict=True) if each
    ]
    if measured:
        yield from ("", *measure_table("", measured))
    if gain := found.gain:
        verdict = "is better" if gain.low > 0 else "is worse" if gain.high < 0 else "is within noise of A"
        opening = f"B {verdict}" if found.alike else "Under unlike settings"
        yield from heading(f"{opening}: gain {with_interval(gain, '+')} over {gain.count:,} pairs.")
        tied = gain.items - len(found.won) - len(found.lost)
        yield f"Items: B won {len(found.won):,}, lost {len(found.lost):,} and tied {tied:,}."
        yield from (*_documents("won ", found.won), *_documents("lost", found.lost))
    for side, edits in zip("AB", found.edits, strict=True):
        if edits:
            yield from heading(f"Edits that only {side} has")
            rows = ((edit.name, gain_in_words(edit.gain), one_line(edit.title)) for edit in edits)
            yield from columns(("edit", "effect", "title"), rows)
    yield from _questions(found, width)


def _documents(label: str, documents: Sequence[Document]) -> Iterator[Line]:
    for document in documents[:_MOST_DOCUMENTS]:
        yield f"  {label} {document.gain:<+7.2g} {one_line(document.title, 100)}"
    if rest := documents[_MOST_DOCUMENTS:]:
        yield f"  {label} {len(rest):,} more, which --json lists"


def _questions(found: Behaviour, width: int) -> Iterator[Line]:
    for title, *pair in found.questions:
        yield from heading(f"Questions on {one_line(title, 100)}")
        header = [f"{side}, run {each.run}: {each.verdict}" for side, each in zip("AB", pair, strict=True)]
        texts = (textwrap.wrap(each.text, max(width // 2 - 2, 20)) for each in pair)
        yield from columns(header, zip_longest(*texts, fillvalue=""))
