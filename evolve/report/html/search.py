"""The report of a search."""

from collections.abc import Iterator, Mapping, Set
from functools import partial
from itertools import chain, zip_longest
from typing import Any

from markupsafe import Markup

from evolve.journal import Edit, Mutant
from evolve.population.repository import Repository
from evolve.report.changes import patches, readable
from evolve.report.course import course
from evolve.report.html import figures
from evolve.report.html.browser import entries, spread
from evolve.report.html.drawing import svg
from evolve.report.html.page import fragment, page, size
from evolve.report.lineage import Node, nodes, tree
from evolve.report.reading import Reading, name_of
from evolve.report.status import status_of
from evolve.report.summary import summarise

_ROOM_FOR_DETAILS = 7_000_000  # bytes, for all notes and diffs
_LARGEST_PATCH = 100_000  # characters; nobody reads a longer one in a browser


def search_data(reading: Reading) -> dict[str, Any]:
    """The numbers behind the page."""
    reading.require_search()
    summary, known = summarise(reading.folder), nodes(reading)
    return {
        **reading.labels,
        "headline": status_of(reading).headline,
        "summary": summary,
        "course": course(reading, summary, known),
        "lineage": list(known.values()),
    }


def search_page(reading: Reading) -> str:
    data = search_data(reading)
    known, summary = {node.name: node for node in data["lineage"]}, data["summary"]
    edits = [known[name_of(edit)] for edit in reading.edits.values()]
    unit = "rounds" if reading.has_rounds else "runs"
    drawings = {
        "score": partial(figures.score_against_spend, data["course"], reading.lower_is_better),
        "effects": partial(figures.edit_effects, edits),
        "mix": partial(figures.failure_mix, data["course"].stages, "training runs", unit),
        "cost": partial(figures.cost_by_role, summary.roles),
    }
    runs, rows = entries(reading, _telling_runs(reading)), list(tree(reading, known))
    return page(
        "search",
        **data,
        reading=reading,
        figures={name: svg(draw, simulated=reading.simulated) for name, draw in drawings.items()},
        tree=rows,
        panels=dict(
            _panels(reading, known, {node.name for _, node in rows}, {entry.run.id for entry in runs})
        ),
        runs=runs,
    )


def _records(reading: Reading) -> list[Mutant | Edit]:
    """What led to the best comes first."""
    line = reading.ancestry(reading.best)[::-1]
    merged = (reading.edits[number] for mutant in line for number in mutant.edits)
    records: chain[Mutant | Edit] = chain(line, merged, reading.mutants.values(), reading.edits.values())
    return list({name_of(record): record for record in records}.values())


def _panels(
    reading: Reading, known: Mapping[str, Node], drawn: Set[str], runs: Set[int]
) -> Iterator[tuple[str, Markup]]:
    records = [record for record in _records(reading) if name_of(record) in drawn]
    # An edit is shown against the working branch that it was written for, which is its commit's own parent.
    parents = {
        each.sha: reading.mutants[each.parent].sha if isinstance(each, Mutant) else ""
        for each in records
        if each.sha and each.parent is not None
    }
    changes, room = patches(Repository(reading.folder.agent), parents), _ROOM_FOR_DETAILS
    for record in records:
        node, patch = known[name_of(record)], changes.get(record.sha or "", "")
        numbers = record.edits if isinstance(record, Mutant) else [record.id]
        panel = partial(fragment, "revision", node=node, known=known, reading=reading, runs=runs)
        html = None
        if room > 0 and len(patch) <= _LARGEST_PATCH:
            html = panel(edits=[reading.edits[number] for number in numbers], changes=readable(patch))
            room -= size(html)
        yield node.name, html or panel(edits=[], changes=None)


def _telling_runs(reading: Reading) -> Iterator[int]:
    """The best beside the baseline, then crashes, what the winning edits were written from, and a spread."""
    best, baseline = (reading.runs_of(reading.mutants[number]) for number in (reading.best, 0))
    split = "test" if "test" in best else "validation"
    pairs = zip_longest(best.get(split, [])[:25], baseline.get(split, [])[:25])
    yield from (run.id for pair in pairs for run in pair if run)
    yield from spread([run.id for run in reading.evaluations.failed_runs()], 10)
    merged = [reading.edits[number] for mutant in reading.ancestry(reading.best) for number in mutant.edits]
    yield from spread([run for edit in merged for run in edit.evidence], 60)
    yield from spread([run.id for run in reading.evaluations.runs()], 180)
