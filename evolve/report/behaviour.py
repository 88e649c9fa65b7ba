"""How two agents differ in what they did, from the runs that their searches have already paid for."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from evolve.evaluation.statistics import Estimate, differences, estimate_gain
from evolve.journal import Run
from evolve.nested import flatten
from evolve.report.lineage import Node, edit_nodes
from evolve.report.measures import OPTIMISTIC, SEEN_BEFORE, SPLITS, Measure, measure
from evolve.report.reading import Reading
from evolve.report.revision import Revision
from evolve.report.trajectories import trajectory

Pair = tuple[Run, Run]
_QUESTIONS = 3
_MODEL_SETTINGS = ("model", "temperature", "reasoning_effort", "max_tokens", "extra_body")
_NO_PART_IN_A_RUN = ("analyzer", "implementer")


@dataclass(frozen=True)
class Document:
    item: str
    title: str
    gain: float  # the mean over its pairs


@dataclass(frozen=True)
class Question:
    run: int
    verdict: str
    text: str


@dataclass
class Behaviour:
    """Whatever comes in twos is A's, then B's. A gain is B's over A, and positive when B is better."""

    simulated: bool
    lower_is_better: bool
    caveats: list[str]
    measures: list[Measure | None]
    edits: list[list[Node]]  # those that only this side has
    alike: bool = False  # measured on the same items, under the same settings
    gain: Estimate | None = None
    won: list[Document] = field(default_factory=list)
    lost: list[Document] = field(default_factory=list)
    questions: list[tuple[str, Question, Question]] = field(default_factory=list)


def behaviour(a: Revision | None, b: Revision | None, split: str | None = None) -> Behaviour:
    """A side that is None is a plain folder. Without a split, the most trustworthy that both were run on."""
    sides, splits = (a, b), [split] if split else SPLITS
    runs = [side.reading.runs_of(side.mutant) if side and side.mutant else {} for side in sides]
    found = Behaviour(
        simulated=any(side.reading.simulated for side in sides if side),
        lower_is_better=any(side.reading.lower_is_better for side in sides if side),
        caveats=[],
        measures=[],
        edits=[_own_edits(a, b), _own_edits(b, a)],
    )
    for label, side, own in zip("AB", sides, runs, strict=True):
        best_known = next((own[name] for name in splits if name in own), None)
        found.measures.append(measure(side.reading, best_known) if side and best_known else None)
        if not best_known:
            found.caveats.append(
                f"{label} has no {split or 'recorded'} runs of its own: evolve eval scores it."
            )
    if (
        a
        and b
        and all(found.measures)
        and not (runs[0] == runs[1] and _same_population(a.reading, b.reading))
    ):
        found.caveats += _unlike(a.reading, b.reading)
        shared = (_pairs(a.reading, b.reading, *(own.get(name, []) for own in runs)) for name in splits)
        if pairs := next(filter(None, shared), None):
            found.alike = not found.caveats
            _compare(found, a.reading, b.reading, pairs)
        else:
            found.caveats.append("Not measured alike: they share no item, so their scores do not compare.")
    for side, measured in zip(sides, found.measures, strict=True):
        if side and measured and (bias := _bias(side.reading, measured.split)) and bias not in found.caveats:
            found.caveats.append(bias)
    return found


def _bias(reading: Reading, split: str) -> str | None:
    if split == "test":
        return SEEN_BEFORE if len(reading.journal.fact("tests", {})) > 1 else None
    return (
        OPTIMISTIC if split == "validation" else "Edits were written from training items, which flatter them."
    )


def _compare(found: Behaviour, a: Reading, b: Reading, pairs: Sequence[Pair]) -> None:
    found.measures = [measure(a, [run for run, _ in pairs]), measure(b, [run for _, run in pairs])]
    before = [(old.item, _score(a, old, a.highest)) for old, _ in pairs]
    after = [(new.item, _score(b, new, b.worst)) for _, new in pairs]
    found.gain, gains = estimate_gain(after, before, b.highest - b.worst), differences(after, before)
    if unresolved := sum(run.status == "unresolved" for pair in pairs for run in pair):
        found.caveats.append(f"{unresolved} runs were unresolved, and count against B in the gain.")
    by_item = defaultdict(list)
    for item, difference in gains:
        by_item[item].append(difference)
    documents = [Document(item, b.title(item), sum(each) / len(each)) for item, each in by_item.items()]
    documents.sort(key=lambda document: -abs(document.gain))
    found.won = [document for document in documents if document.gain > 0]
    found.lost = [document for document in documents if document.gain < 0]
    # The biggest loss is shown too, so that the sample does not flatter B.
    telling = dict.fromkeys([*found.won[:1], *found.lost[:1], *documents])
    for document in list(telling)[:_QUESTIONS]:
        own = [(pair, gain) for pair, (item, gain) in zip(pairs, gains, strict=True) if item == document.item]
        (old, new), _ = max(own, key=lambda each: each[1] * document.gain)
        if (first := _question(a, old)) and (second := _question(b, new)):
            found.questions.append((document.title, first, second))


def _score(reading: Reading, run: Run, if_unresolved: float) -> float:
    """As a gate counts it."""
    if run.status == "unresolved":
        return if_unresolved
    return reading.worst if run.score is None else run.score


def _question(reading: Reading, run: Run) -> Question | None:
    last = trajectory(reading, run.id).last_round
    return Question(run.id, last["verdict"], last["draft"].get("question", "")) if last else None


def _pairs(a: Reading, b: Reading, old: Sequence[Run], new: Sequence[Run]) -> list[Pair]:
    if _same_population(a, b):
        # Where the two met at a gate, those runs are fresh. A parent's own gate selected it.
        met = {_comparison_key(run) for run in old} & {_comparison_key(run) for run in new}
        old, new = ([run for run in runs if not met or _comparison_key(run) in met] for runs in (old, new))
    elif not _same_items(a, b):
        return []
    waiting = defaultdict(list)
    for run in reversed(old):
        waiting[run.item].append(run)
    return [(waiting[run.item].pop(), run) for run in new if waiting[run.item]]


def _comparison_key(run: Run) -> str:
    return run.key.rsplit("/", 2)[0]


def _same_population(a: Reading, b: Reading) -> bool:
    return a.folder.journal.samefile(b.folder.journal)


def _same_items(a: Reading, b: Reading) -> bool:
    """A document's id is its fingerprint, but any other item's is only its place in a list."""
    if a.has_rounds and b.has_rounds:
        return True
    first, second = ({**each.journal.fact("contents", {}), "agent": None} for each in (a, b))
    return first == second and a.lower_is_better == b.lower_is_better


def _unlike(a: Reading, b: Reading) -> Iterator[str]:
    first, second = _conditions(a), _conditions(b)
    differing = [key for key in {**first, **second} if first.get(key) != second.get(key)]
    if differing:
        told = "; ".join(
            f"{key} is {first.get(key)} for A and {second.get(key)} for B" for key in differing[:3]
        )
        more = f", and {len(differing) - 3} more settings differ" if differing[3:] else ""
        yield f"Not measured alike: {told}{more}. evolve eval scores both under the same settings."
    elif not a.has_rounds and not _same_population(a, b):
        yield "Perhaps not measured alike: the code that scored the two populations is not compared."


def _conditions(reading: Reading) -> dict[str, Any]:
    """The settings that bear on a score."""
    settings = reading.settings
    models = {
        role: {key: model.get(key) for key in _MODEL_SETTINGS}
        for role, model in settings.get("models", {}).items()
        if role not in _NO_PART_IN_A_RUN
    }
    sections = {name: settings.get(name, {}) for name in ("task", "domain", "reader")}
    brief = {"the digest of the domain's files": reading.journal.fact("contents", {}).get("domain")}
    return flatten({"models": models, **sections, **brief})


def _own_edits(side: Revision | None, other: Revision | None) -> list[Node]:
    if not side:
        return []
    shared = set(other.edits) if other and _same_population(side.reading, other.reading) else set()
    return edit_nodes(side.reading, [side.reading.edits[edit] for edit in side.edits if edit not in shared])
