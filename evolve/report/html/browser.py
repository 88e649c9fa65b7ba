"""The trajectories that a page holds: as many of the most telling as there is room for."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import TypeVar

from markupsafe import Markup

from evolve.report.html.page import fragment, size
from evolve.report.reading import Reading
from evolve.report.trajectories import Listed, trajectory

T = TypeVar("T")
_MOST_RUNS, _MOST_BYTES = 300, 7_000_000


@dataclass(frozen=True)
class Entry:
    run: Listed
    verdict: str
    question: str
    html: Markup


def entries(reading: Reading, wanted: Iterable[int]) -> list[Entry]:
    found, room = [], _MOST_BYTES
    for number in list(dict.fromkeys(wanted))[:_MOST_RUNS]:
        whole = trajectory(reading, number)
        html = fragment("trajectory", whole=whole)
        if (needed := size(html)) <= room:
            room -= needed
            question = whole.last_round["draft"].get("question", "") if whole.last_round else ""
            verdict = "left out" if whole.left_out else ["no draft", *whole.run.outcomes][-1]
            found.append(Entry(whole.run, verdict, question, html))
    return found


def spread(things: list[T], most: int) -> list[T]:
    """An even sample."""
    return things[:: math.ceil(len(things) / most) or 1]
