"""What `evolve generate` shows while it runs, and says when it ends."""

import asyncio
import math
import shlex
from collections.abc import AsyncIterator, Iterator, Mapping, Sequence
from contextlib import asynccontextmanager
from itertools import islice

from rich.console import RenderableType
from rich.live import Live
from rich.text import Text

from evolve.datasets.generation import END_OF_CORPUS, Generation
from evolve.report.dataset import DatasetSummary, Difficulty
from evolve.report.tables import cost_table, counted, table
from evolve.report.terminal import SIMULATED, console, dollars, plain

DIFFICULTY_COLUMNS = (
    "",
    "examples",
    "weak",
    "strong",
    "gap",
    "95% interval",
    "rounds",
    "pass",
    "weak tries vary",
)
_TICK, _LOG_EVERY = 0.25, 30.0  # seconds; a log file gets a line now and then instead of a live one
_LABELS_SHOWN = 8


@asynccontextmanager
async def watch(generation: Generation, notices: Sequence[str]) -> AsyncIterator[None]:
    out, allowance = console(stderr=True), generation.evaluator.allowance
    caps = ", ".join(f"{name} {cap:g}" for name, cap in allowance.budget.caps if cap)
    simulated = [SIMULATED] if generation.journal.fact("simulated") else []
    resumed = [f"Continuing from {generation.kept:,} examples."] if allowance.used else []
    for line in (
        *simulated,
        *notices,
        f"Up to {generation.rounds} rounds a document. Budget: {caps}.",
        *resumed,
    ):
        out.print(plain(line), soft_wrap=True)

    async def tick(live: Live) -> None:
        while True:
            await asyncio.sleep(_TICK if out.is_terminal else _LOG_EVERY)
            status = _status(generation) + " (simulated)" * len(simulated)
            if out.is_terminal:
                live.update(Text(status), refresh=True)
            else:
                out.print(status, soft_wrap=True)

    with Live(console=out, transient=True, auto_refresh=False) as live:
        ticker = asyncio.create_task(tick(live))
        try:
            yield
        finally:
            ticker.cancel()


def _status(generation: Generation) -> str:
    allowance = generation.evaluator.allowance
    return (
        f"{allowance.budget.minutes:.1f} min | {generation.kept:,} examples | "
        f"{allowance.finished:,} evaluations ({allowance.running} running) | "
        f"{dollars(allowance.budget.spent.usd)}"
    )


def dataset_words(summary: DatasetSummary) -> Iterator[RenderableType]:
    if summary.simulated:
        yield SIMULATED
    yield headline(summary)
    if rows := difficulty_rows(summary):
        made = table(*DIFFICULTY_COLUMNS)
        for row in rows:
            made.add_row(*row)
        yield made
    yield ""
    yield from map(plain, facts(summary))
    yield cost_table(summary.roles)
    yield spending(summary)
    if unresolved := summary.documents.get("unresolved"):
        yield f"{unresolved:,} documents are unresolved, and the same command tries them again:"
        yield from (plain(f"  {count:,}: {cause}") for cause, count in summary.unresolved.items())
    yield from _forecast(summary) if summary.settings["generate"]["pilot"] else _ending(summary)
    if summary.examples:
        yield f"\nNext: evolve export {shlex.quote(summary.path)} --format trl"


def headline(summary: DatasetSummary) -> str:
    made = f"{summary.examples:,} examples ({counted(summary.splits)})."
    if not (fresh := summary.fresh):
        return f"{made} None has been scored with fresh tries, so the gap is not measured."
    beside = f", against {summary.cot.gap.mean:.3f} for CoT Self-Instruct" if summary.cot else ""
    return f"{made} On fresh tries of {fresh.examples}, the gap is {fresh.gap.mean:.3f}{beside}."


def difficulty_rows(summary: DatasetSummary) -> list[list[str]]:
    named = {
        "CoT Self-Instruct": summary.cot,
        "this agent, fresh tries": summary.fresh,
        "this agent, when accepted": summary.when_accepted,
    }
    return [[name, *_cells(row)] for name, row in named.items() if row]


def facts(summary: DatasetSummary) -> Iterator[str]:
    cut = f"; {summary.cut:,} were cut to fit" if summary.cut else ""
    yield f"Documents: {counted(summary.documents)}{cut}."
    if summary.skipped:
        yield f"Skipped: {counted(summary.skipped)}."
    yield f"Rounds: {counted(summary.rounds)}."
    checked = (
        f"Checked against {len(summary.benchmarks)} benchmark files"
        if summary.benchmarks
        else "No benchmark was checked"
    )
    yield f"Left out after acceptance: {counted(summary.removed)}. {checked}."
    for name, counts in (("Question types", summary.question_types), ("Skills", summary.skills)):
        if counts:
            yield f"{name}: {_commonest(counts)}."


def spending(summary: DatasetSummary) -> str:
    each = summary.usd_per_example
    parts = [
        *([f"{dollars(each)} for each example"] if each is not None else []),
        f"{dollars(summary.usd_sample)} on the sample",
        f"{dollars(summary.usd_stranded)} on unfinished work",
    ]
    return f"Spent {dollars(summary.usd)} in {summary.minutes:.1f} minutes: {', '.join(parts)}."


def _cells(row: Difficulty) -> list[str]:
    interval = f"{row.gap.low:.3f} to {row.gap.high:.3f}" if math.isfinite(row.gap.error) else "-"
    means = (f"{mean:.3f}" for mean in (row.weak, row.strong, row.gap.mean))
    return [
        f"{row.examples:,}",
        *means,
        interval,
        f"{row.rounds:.2f}",
        f"{row.passes:.0%}",
        f"{row.learnable:.0%}",
    ]


def _commonest(counts: Mapping[str, int]) -> str:
    more = len(counts) - _LABELS_SHOWN
    return counted(dict(islice(counts.items(), _LABELS_SHOWN))) + (
        f", and {more:,} other labels" if more > 0 else ""
    )


def _ending(summary: DatasetSummary) -> Iterator[str]:
    wanted, ended = summary.settings["generate"]["examples"] or 0, summary.stopped == END_OF_CORPUS
    if summary.examples < wanted:
        without = {name: count for name, count in summary.documents.items() if name != "accepted"}
        lost = (
            f" These gave none: {counted(without | summary.removed)}." if without or summary.removed else ""
        )
        cause = (
            f"the corpus ended after {summary.finished_documents:,} documents, and each gives one at most."
            f"{lost} Add documents and repeat the command."
            if ended
            else f"{summary.stopped} has no room for more."
        )
        yield f"Only {summary.examples:,} of generate.examples={wanted}: {cause}"
    if not ended:
        yield f"Stopped at {summary.stopped}: raise it and repeat the command for more."


def _forecast(summary: DatasetSummary) -> Iterator[str]:
    done, caps = summary.finished_documents, summary.settings["budget"]
    if not summary.examples:
        return
    tokens = sum(use.input_tokens + use.output_tokens for use in summary.roles)
    used = {"usd": summary.usd, "tokens": tokens, "evaluations": done}
    yield f"Pilot: {summary.examples / done:.0%} of {done} documents gave an example."
    times = {name: caps[name] / spent for name, spent in used.items() if caps[name] and spent}
    if times:
        name = min(times, key=times.__getitem__)
        yield (
            f"At this rate budget.{name}={caps[name]:g} buys about {times[name] * summary.examples:,.0f} "
            f"examples from {times[name] * done:,.0f} documents, less what the fresh-try sample takes."
        )
    yield "The pilot's examples are kept: repeat the command without generate.pilot to go on."
