"""How a search stands: what was gained, what it cost, and what failed. Finished or still running."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from evolve.journal import Journal, Mutant, RoleUse
from evolve.journal.phase import phase_of
from evolve.population.folder import Folder
from evolve.text import last_line


@dataclass(frozen=True)
class Summary:
    path: str
    settings: dict[str, Any]
    simulated: bool
    finished: bool
    lower_is_better: bool  # if so, scores here are negated; gains are positive when better either way
    best: Mutant
    baseline: Mutant
    merges: int  # mutants that passed their gate at alpha
    gates: int
    candidates: int  # in the population, with the baseline and the provisional ones
    characters: tuple[int, int]  # of the baseline and of the best
    edits_changed_nothing: bool  # no item's score has ever differed
    undecided: list[Mutant]
    test: dict[str, Any] | None
    evaluations: dict[str, int]  # by status
    edits: dict[str, int]  # by status
    tried: bool  # whether any edit was run
    rounds: dict[str, int]  # by verdict, on training items
    draws: int
    draws_with_choice: int
    roles: list[RoleUse]
    usd: float
    minutes: float
    held_back: list[str]  # refs that were not moved, because of someone's own work
    apply: str | None  # the command that takes a patch into the user's own repository
    trouble: str | None  # why the run cannot have worked, and what to change


_ADVICE = {
    "too easy": "choose a weaker models.weak.model, or harder documents",
    "too hard": "choose a stronger models.weak.model",
    "failed on strong": "choose a stronger models.strong.model",
    "gap too small": "choose solvers that are further apart",
}


NO_CHANGE = "No edit has changed any item's score: check that the evaluation uses the files that are edited."


def summarise(folder: Folder) -> Summary:
    from evolve.population.repository import Repository  # `evolve log` must not wait for GitPython

    def size(mutant: Mutant) -> int:
        return sum(map(len, Repository(folder.agent).files(mutant.sha).values()))

    with Journal.snapshot(folder.journal) as journal:
        phase, mutants, roles = phase_of(journal), list(journal.mutants), journal.calls.by_role()
        rounds, edits = journal.episodes.count_by_verdict("train"), journal.edits.count_by_status()
        return Summary(
            path=str(folder.path),
            settings=journal.fact("settings"),
            simulated=journal.fact("simulated", False),
            finished=phase.finished,
            lower_is_better=journal.fact("lower is better", False),
            best=mutants[journal.fact("best", 0)],
            baseline=mutants[0],
            merges=sum(mutant.confirmed for mutant in mutants[1:]),
            gates=len(mutants) - 1,
            candidates=len({mutant.tree for mutant in mutants if mutant.status == "candidate"}),
            characters=(size(mutants[0]), size(mutants[journal.fact("best", 0)])),
            edits_changed_nothing=journal.evaluations.edits_changed_nothing(),
            undecided=[mutant for mutant in mutants if mutant.status == "undecided"],
            test=phase.test,
            evaluations=journal.evaluations.count_by_status(),
            edits=edits,
            tried=journal.edits.any_tried(),
            rounds=rounds,
            draws=len(journal.iterations),
            draws_with_choice=journal.iterations.count_with_choice(),
            roles=roles,
            usd=sum(role.usd for role in roles),
            minutes=journal.fact("minutes", 0),
            held_back=journal.fact("held back", []),
            apply=journal.fact("apply"),
            trouble=_trouble(journal, rounds, edits) if phase.finished else None,
        )


def headline(best: int, test: Mapping[str, Any] | None, *, finished: bool, tried: bool) -> str:
    """Only a finished search that tried an edit can have found no gain."""
    if not finished:
        leader = f"candidate/{best} is the best so far, on validation" if best else "no mutant has won so far"
        return f"Not finished: {leader}."
    if not tried:
        return "No result: no edit was tried."
    if not best:
        return "No measurable gain: the baseline is still the best agent."
    if not test:
        return f"candidate/{best} is the best on validation. No test split has measured its gain."
    gain = test["gain"]
    verdict = "Improved" if test["improved"] else "Worse" if gain["high"] < 0 else "No measurable gain"
    return (
        f"{verdict}: candidate/{best} against the baseline is {gain['mean']:+.3g} "
        f"(95% interval {gain['low']:+.3g} to {gain['high']:+.3g}), "
        f"over {gain['count']} pairs on {gain['items']} test items."
    )


def _trouble(journal: Journal, rounds: dict[str, int], edits: dict[str, int]) -> str | None:
    has_episodes = journal.fact("settings")["task"]["kind"] == "autodata"
    return (has_episodes and _episode_trouble(journal, rounds)) or _edit_trouble(journal, edits)


def _episode_trouble(journal: Journal, rounds: dict[str, int]) -> str | None:
    if rounds and not journal.episodes.any_accepted():
        commonest = next(iter(rounds))
        advice = _ADVICE.get(commonest, "choose a stronger models.challenger.model")
        return f"no example was accepted; most rounds ended as '{commonest}', so {advice}"
    if not rounds and (trace := journal.episodes.trace_without_draft()) is not None:
        return f"the agent submitted no draft, and one episode ended: {last_line(trace)[:200]}"
    return None


def _edit_trouble(journal: Journal, edits: dict[str, int]) -> str | None:
    if not edits:
        return "the budget ran out before any edit was written: raise it"
    if edits.keys() - {"invalid"} == {"pending"} and not journal.edits.any_tried():
        return "the budget ran out before any edit was tried: raise it"
    if edits.keys() == {"invalid"} and (last := journal.edits.last()):
        cause = f"no edit could be applied (the last: {' '.join(last.reason.split())[:200]})"
        if "implementer" not in journal.fact("settings")["models"] or "max_tokens" in last.reason:
            return cause
        return f"{cause}; choose a stronger models.implementer.model, or search.implementer=rule"
    return None
