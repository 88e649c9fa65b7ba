"""Matching words cannot tell a wrong answer from a right one that is worded a little differently."""

from collections.abc import Sequence

from evolve.tasks.autodata.draft import Draft, words
from evolve.tasks.autodata.scoring import Scored


def near_miss(draft: Draft, weak: Sequence[Scored]) -> str | None:
    """Why the weak solver's failure proves nothing, if a try marked wrong has most of the answer's words."""
    wanted = set(words(draft.reference_answer)) - {"a", "an", "the", *words(draft.question)}
    if any(not each.score and 2 * len(wanted & set(words(each.response))) > len(wanted) for each in weak):
        return "the weak solver gave most of the answer's words, so matching cannot show that it failed"
    return None
