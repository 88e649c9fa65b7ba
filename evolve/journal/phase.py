"""How far a search has come. The journal stores that as two facts, which only this module touches."""

from dataclasses import dataclass
from typing import Any, Literal

from evolve.journal.store import Journal


@dataclass(frozen=True)
class Phase:
    """A run searches, tests and is finished. Under other caps it goes through the three again."""

    name: Literal["searching", "testing", "finished"]
    caps: dict[str, Any]  # under which the search last ended; empty if it never has
    test: dict[str, Any] | None  # the final figure, if it is finished and had something to test

    @property
    def finished(self) -> bool:
        return self.name == "finished"

    def needs_search(self, caps: dict[str, Any]) -> bool:
        return caps != self.caps


def phase_of(journal: Journal) -> Phase:
    caps = journal.fact("searched", {})
    if result := journal.fact("result"):
        return Phase("finished", caps, result["test"])
    searched = caps == journal.fact("settings", {}).get("budget")
    return Phase("testing" if searched else "searching", caps, None)


def begin_search(journal: Journal) -> None:
    journal.note("result", None)


def end_search(journal: Journal, caps: dict[str, Any]) -> None:
    journal.note("searched", caps)


def finish(journal: Journal, test: dict[str, Any] | None) -> None:
    journal.note("result", {"test": test})
