"""How a search stands: what was gained, what it cost, and what failed. Finished or still running."""

from contextlib import closing
from dataclasses import dataclass
from typing import Any

from evolve.journal import Edit, Journal, Mutant
from evolve.population.folder import Folder


@dataclass(frozen=True)
class RoleUse:
    role: str
    model: str
    calls: int
    input_tokens: int
    output_tokens: int
    usd: float
    cut_off: int
    unreadable: int
    failed: int
    lost_usd: float  # the part of `usd` that is assumed: calls with no answer, counted at their most


@dataclass(frozen=True)
class Summary:
    path: str
    settings: dict[str, Any]
    simulated: bool
    finished: bool
    lower_is_better: bool  # if so, scores here are negated; gains are positive when better either way
    best: Mutant
    baseline: Mutant
    merges: int
    gates: int
    undecided: list[Mutant]
    test: dict[str, Any] | None
    evaluations: dict[str, int]  # by status
    edits: dict[str, int]  # by status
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


def summarise(folder: Folder) -> Summary:
    with closing(Journal(folder.journal)) as journal:
        journal.db.execute("BEGIN")  # one view of a run that may be going on
        mutants = list(journal.select(Mutant))
        result, roles, rounds = journal.fact("result"), role_use(journal), verdict_counts(journal, "train")
        edits = dict(journal.rows("SELECT status, count(*) FROM edits GROUP BY 1"))
        [(draws, with_choice)] = journal.rows("SELECT count(*), total(had_choice) FROM iterations")
        return Summary(
            path=str(folder.path),
            settings=journal.fact("settings"),
            simulated=journal.fact("simulated", False),
            finished=bool(result),
            lower_is_better=journal.fact("lower is better", False),
            best=mutants[journal.fact("best", 0)],
            baseline=mutants[0],
            merges=sum(mutant.status == "candidate" for mutant in mutants[1:]),
            gates=len(mutants) - 1,
            undecided=[mutant for mutant in mutants if mutant.status == "undecided"],
            test=result and result["test"],
            evaluations=dict(journal.rows("SELECT status, count(*) FROM evaluations GROUP BY 1")),
            edits=edits,
            rounds=rounds,
            draws=draws,
            draws_with_choice=int(with_choice),
            roles=roles,
            usd=sum(role.usd for role in roles),
            minutes=journal.fact("minutes", 0),
            held_back=journal.fact("held back", []),
            apply=journal.fact("apply"),
            trouble=_trouble(journal, rounds, edits) if result else None,
        )


def role_use(journal: Journal) -> list[RoleUse]:
    rows = journal.rows(
        """SELECT role, model, count(*), sum(input_tokens), sum(output_tokens), total(usd),
            sum(status = 'cut off'), sum(status = 'unreadable'), sum(status IN ('failed', 'lost')),
            total(usd * (status IN ('sent', 'lost')))
        FROM calls GROUP BY role ORDER BY total(usd) DESC, role"""
    )
    return [RoleUse(*row) for row in rows]


def verdict_counts(journal: Journal, purpose: str) -> dict[str, int]:
    query = """SELECT value, count(*) FROM evaluations, json_each(summary, '$.verdicts')
        WHERE purpose = ? GROUP BY 1 ORDER BY 2 DESC"""
    return dict(journal.rows(query, purpose))


def _trouble(journal: Journal, rounds: dict[str, int], edits: dict[str, int]) -> str | None:
    if rounds and not journal.rows(
        "SELECT 1 FROM evaluations WHERE json_extract(summary, '$.accepted') LIMIT 1"
    ):
        commonest = next(iter(rounds))
        advice = _ADVICE.get(commonest, "choose a stronger models.challenger.model")
        return f"no example was accepted; most rounds ended as '{commonest}', so {advice}"
    first = "SELECT trace FROM evaluations WHERE json_extract(summary, '$.verdicts') = '[]' LIMIT 1"
    if not rounds and (traces := journal.rows(first)):
        ending = traces[0][0].strip().rpartition("\n")[2]
        return f"the agent submitted no draft, and one episode ended: {ending[:200]}"
    if not edits:
        return "the budget ran out before any edit was written: raise it"
    if edits.keys() - {"invalid"} == {"pending"} and not journal.rows(
        "SELECT 1 FROM edits WHERE runs UNION ALL SELECT 1 FROM mutants WHERE id LIMIT 1"
    ):
        return "the budget ran out before any edit was tried: raise it"
    if edits.keys() == {"invalid"} and (last := journal.find(Edit, "1 ORDER BY id DESC")):
        return (
            f"no edit could be applied (the last: {' '.join(last.reason.split())[:200]}); choose a stronger "
            "models.implementer.model, or search.implementer=rule"
        )
    return None
