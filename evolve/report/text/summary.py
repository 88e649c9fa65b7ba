"""What a search says when it ends."""

import shlex
from collections.abc import Iterator, Mapping
from typing import Any

from rich.console import RenderableType
from rich.table import Table

from evolve.report.summary import NO_CHANGE, Summary, headline
from evolve.report.tables import cost_table, counted, table
from evolve.report.terminal import SIMULATED, dollars, plain


def summary_words(summary: Summary) -> Iterator[RenderableType]:
    if summary.simulated:
        yield SIMULATED
    yield headline(summary.best.id, summary.test, finished=summary.finished, tried=summary.tried)
    if summary.test:
        yield _test_table(summary.test, -1 if summary.lower_is_better else 1)
        if summary.test["seen_before"]:
            yield "The run was extended, so this test split has been seen before."
        if summary.test["unresolved"]:
            yield f"{summary.test['unresolved']} test runs were unresolved, and count against the best agent."
    if summary.edits_changed_nothing:
        yield NO_CHANGE
    if summary.best.id:
        before, after = summary.characters
        yield f"Scaffold: from {before:,} to {after:,} characters ({after / max(before, 1) - 1:+.0%})."
    for mutant in summary.undecided:
        yield plain(f"Undecided: undecided/{mutant.id}, {mutant.title}: {mutant.reason}.")
    yield ""
    yield f"Mutants: {summary.merges} of {summary.gates} merged. Edits: {counted(summary.edits)}."
    draws = f"{summary.draws_with_choice} of {summary.draws} draws had a real choice"
    yield f"Parents: {summary.candidates} in the population; {draws}."
    yield f"Evaluations: {counted(summary.evaluations)}, in {summary.minutes:.1f} minutes."
    if summary.rounds:
        yield f"Training rounds: {counted(summary.rounds)}."
    if summary.roles:
        yield cost_table(summary.roles)
    if summary.held_back:
        yield f"Not moved, to keep your own changes: {', '.join(summary.held_back)}."
    path = shlex.quote(summary.path)
    if summary.apply and summary.best.id:
        yield f"To take the winner: evolve diff --patch {path}@baseline {path}@best | {summary.apply}"
    yield f"\nNext: evolve log {path}"


def _test_table(test: Mapping[str, Any], sign: int) -> Table:
    reviewed = "fresh" in test["best"]
    extra = ("accepted", "on fresh tries", "diversity", "per example") if reviewed else ()
    made = table("on test", "score", "95% interval", *extra)
    for side in ("baseline", "best"):
        figures = test[side]
        low, high = sorted(sign * figures[end] for end in ("low", "high"))
        row = [side, f"{sign * figures['mean']:.4g}", f"{low:.4g} to {high:.4g}"]
        if reviewed:
            row += [
                f"{figures['accepted']:.0%}",
                f"{figures['fresh']['mean']:.0%}" if figures["fresh"] else "no budget",
                "-" if figures["diversity"] is None else f"{figures['diversity']:.2f}",
                "-" if figures["usd_per_example"] is None else dollars(figures["usd_per_example"]),
            ]
        made.add_row(*row)
    return made
