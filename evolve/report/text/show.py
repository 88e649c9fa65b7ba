"""A revision, a list of runs, or one run."""

import shlex
from collections.abc import Iterator, Sequence

from rich.console import Console

from evolve.report.changes import readable
from evolve.report.lineage import Node
from evolve.report.measures import OPTIMISTIC, Measure
from evolve.report.numbers import gain_in_words, shares, with_interval
from evolve.report.revision import Account
from evolve.report.terminal import dollars
from evolve.report.text.changes import change_lines
from evolve.report.text.lines import (
    VERDICT_STYLES,
    Line,
    columns,
    heading,
    indented,
    one_line,
)
from evolve.report.trajectories import Listed, Trajectory


def account_lines(account: Account, out: Console) -> Iterator[Line]:
    node = account.node
    yield [(f"{node.name}{' (best)' if node.best else ''}: {node.title}", "bold")]
    yield _verdict(node)
    if node.commit:
        yield f"Commit {node.commit[:10]}" + (f", on {node.parent}." if node.parent else ".")
    if node.removed:
        yield f"It leaves out its parent's {', '.join(node.removed)}."
    for note in account.notes:
        yield from heading(f"Note on {note.edit.name}: {note.edit.title}")
        if note.text:
            yield indented(note.text)
        if note.edit.gain and note.edit.gain != node.gain:
            yield f"  Effect: {gain_in_words(note.edit.gain)}."
        yield [(f"  Written from runs {', '.join(map(str, note.read))}.", "dim")]
    yield from change_lines(readable(account.patch), out)
    if account.files and not account.patch:
        yield from (*heading("Files"), *(f"  {path}" for path in account.files))
    yield from _evidence(account)
    if runs := account.runs or [run for note in account.notes for run in note.read]:
        yield from heading("Trajectories")
        if account.runs:
            name = shlex.quote(f"{account.population}@{node.name}")
            yield f"  evolve show {name} --runs    # all {len(runs):,}"
        yield f"  evolve show {shlex.quote(account.population)} --run {runs[-1]}"


def _verdict(node: Node) -> Line:
    reason = f": {node.reason}" if node.reason else ""
    return [(node.verdict.capitalize(), VERDICT_STYLES.get(node.verdict, "")), (reason, "")]


def _evidence(account: Account) -> Iterator[Line]:
    if account.node.gain or account.measures:
        yield from heading("Evidence, with 95% intervals")
    if account.node.gain:
        yield f"Gain over its parent: {gain_in_words(account.node.gain)}."
    if account.measures:
        yield from measure_table("split", [(each.split, each) for each in account.measures])
    if any(each.split == "validation" for each in account.measures):
        yield OPTIMISTIC


def measure_table(label: str, measures: Sequence[tuple[str, Measure]]) -> Sequence[Line]:
    rows = (
        (
            name,
            with_interval(each.score),
            f"{each.score.count:,} on {each.score.items:,} items" if each.score else "unresolved",
            dollars(each.usd_per_run) if each.usd_per_run else "-",
            shares(each.outcomes),
        )
        for name, each in measures
    )
    return columns((label, "score", "runs", "per run", "outcomes"), rows)


def listing_lines(runs: Sequence[Listed]) -> Iterator[Line]:
    rows = (
        (str(run.id), run.split, _agent(run), _score(run), one_line(run.title, 50), ", ".join(run.outcomes))
        for run in runs
    )
    yield from columns(("run", "split", "agent", "score", "item", "outcomes"), rows)


def trajectory_lines(whole: Trajectory) -> Iterator[Line]:
    run = whole.run
    cost = f", {dollars(run.usd)}" if run.usd else ""
    yield [
        (
            f"Run {run.id}: {run.agent} on {one_line(run.title)} ({run.split}). Score {_score(run)}{cost}.",
            "bold",
        )
    ]
    if whole.left_out:
        yield f"Left out of the data set: {whole.left_out}."
    if run.edits:
        carried = (f"edit/{edit}" if edit > 0 else f"no edit/{-edit}" for edit in run.edits)
        yield f"It carried {', '.join(carried)}."
    yield ""
    for line in (whole.trace or "It left no trace.").splitlines():
        label, colon, rest = line.partition(": ")
        if whole.has_rounds and line.startswith("## "):
            yield [(line, "bold cyan")]
        else:
            yield (
                [(label, "bold"), (colon + rest, "")]
                if label.startswith(("Weak try", "Strong try"))
                else line
            )


def _agent(run: Listed) -> str:
    return run.agent + (f" + {len(run.edits)} edits" if run.edits else "")


def _score(run: Listed) -> str:
    return "none" if run.score is None else f"{run.score:.4g}"
