"""Every mutant and edit of a search with its figures, and their order as a tree."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from evolve.evaluation.statistics import Estimate
from evolve.journal import Edit, Mutant, Run
from evolve.report.measures import score_of
from evolve.report.reading import Reading, name_of

_Z95 = 1.96


@dataclass(frozen=True)
class Gain:
    """Positive when better, even where lower scores are."""

    mean: float
    low: float  # the 95% interval
    high: float
    split: str  # validation: a gate's pairs. train: the posterior of screening
    count: int  # of those pairs, or of the training runs that carried the edit


@dataclass(frozen=True)
class Node:
    name: str
    parent: str | None
    commit: str | None
    title: str
    verdict: str
    reason: str
    score: Estimate | None  # on validation; an edit has none
    gain: Gain | None  # over its parent
    edits: list[str]  # those that a mutant combines
    best: bool = False
    removed: Sequence[str] = ()  # the parent's edits that it leaves out


def nodes(reading: Reading) -> dict[str, Node]:
    """By name: mutants, then edits."""
    validation = defaultdict(list)
    for run in reading.evaluations.runs("validation"):
        validation[run.agent].append(run)
    mutants = [mutant_node(reading, each, validation[each.sha]) for each in reading.mutants.values()]
    return {node.name: node for node in (*mutants, *edit_nodes(reading, list(reading.edits.values())))}


def mutant_node(reading: Reading, mutant: Mutant, validation: Sequence[Run]) -> Node:
    return Node(
        name=name_of(mutant),
        parent=None if mutant.parent is None else name_of(reading.mutants[mutant.parent]),
        commit=mutant.sha,
        title=mutant.title if mutant.id else "The starting scaffold",
        verdict=mutant.status,
        reason=mutant.reason or ("at the gate" if mutant.id else ""),
        score=score_of(reading, validation),
        gain=_at_gate(mutant),
        edits=[f"edit/{number}" for number in mutant.edits],
        removed=[f"edit/{number}" for number in mutant.removed],
        best=mutant.id == reading.best,
    )


def edit_nodes(reading: Reading, edits: Sequence[Edit]) -> list[Node]:
    """An edit that was never screened, as in the published search, has the gain of its gate."""
    alone = {mutant.sha: mutant for mutant in reading.mutants.values()}
    return [
        Node(
            name=name_of(edit),
            parent=name_of(reading.mutants[edit.parent]),
            commit=edit.sha,
            title=edit.title,
            verdict=edit.status,
            reason=edit.reason or ("no verdict yet" if edit.status == "pending" else ""),
            score=None,
            gain=_in_screening(edit) or (_at_gate(alone[edit.sha]) if edit.sha in alone else None),
            edits=[],
        )
        for edit in edits
    ]


def _at_gate(mutant: Mutant) -> Gain | None:
    if mutant.gain is None or mutant.low is None or mutant.high is None:
        return None
    return Gain(mutant.gain, mutant.low, mutant.high, "validation", mutant.pairs)


def _in_screening(edit: Edit) -> Gain | None:
    if edit.effect is None or edit.error is None:
        return None
    margin = _Z95 * edit.error
    return Gain(edit.effect, edit.effect - margin, edit.effect + margin, "train", edit.runs)


def tree(reading: Reading, known: Mapping[str, Node]) -> Iterator[tuple[str, Node]]:
    """Each node with the lines drawn before it. A candidate is followed by the edits that it merged, then
    by whatever else was tried on it. One child carries on in its column, so a long lineage stays narrow."""
    weight = Counter([name_of(mutant) for mutant in reading.ancestry(reading.best)] * len(known))
    for mutant in reversed(reading.mutants.values()):
        node = known[name_of(mutant)]
        weight[node.parent or ""] += weight[node.name] + (mutant.status == "candidate")
    merged, tried = _placed(reading, known)

    def branch(node: Node | None, first: str, rest: str) -> Iterator[tuple[str, Node]]:
        while node:
            candidates = [child for child in tried[node.name] if child.verdict == "candidate"]
            trunk = max(candidates, key=lambda child: weight[child.name], default=None)
            others = [child for child in tried[node.name] if child is not trunk]
            yield first + _mark(node), node
            yield from ((f"{rest}{'│' if trunk or others else ' '} +", edit) for edit in merged[node.name])
            for child in others:
                last = child is others[-1] and not trunk
                yield from branch(child, rest + ("└─" if last else "├─"), rest + ("  " if last else "│ "))
            node, first = trunk, rest

    return branch(known["baseline"], "", "")


def _placed(
    reading: Reading, known: Mapping[str, Node]
) -> tuple[dict[str, list[Node]], dict[str, list[Node]]]:
    """Under each name, the edits that it merged and its other children."""
    merged, tried = defaultdict(list), defaultdict(list)
    mutants = [known[name_of(mutant)] for mutant in reading.mutants.values()]
    # In the published search an edit and its mutant are one commit, and get one line.
    placed = set() if reading.pooled else {edit for mutant in mutants for edit in mutant.edits}
    for mutant in mutants:
        for edit in mutant.edits:
            if mutant.verdict == "candidate" and known[edit].verdict == "merged" and edit not in placed:
                merged[mutant.name].append(known[edit])
                placed.add(edit)
    for node in (*(known[name_of(edit)] for edit in reading.edits.values()), *mutants):
        if node.parent and node.name not in placed:
            tried[node.parent].append(node)
    return merged, tried


def _mark(node: Node) -> str:
    return "·" if node.name.startswith("edit/") else "●" if node.verdict == "candidate" else "○"
