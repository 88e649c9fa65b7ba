"""The data card of an export. It names no address and no folder, since it travels with the data."""

import re
from collections.abc import Mapping
from pathlib import Path

import jinja2

from evolve.report.dataset import LEAST_SPREAD, DatasetSummary
from evolve.report.generating import DIFFICULTY_COLUMNS, difficulty_rows, facts, headline, spending
from evolve.report.terminal import plain


def data_card(summary: DatasetSummary, form: str, files: Mapping[str, str]) -> str:
    settings = summary.settings
    thresholds = [
        f"{key} {limit:g}" for key, limit in settings["domain"]["accept"].items() if limit is not None
    ]
    origin = [
        f"Agent: commit {summary.agent_commit}",
        f"Domain: {settings['domain']['name']}, up to {settings['domain']['rounds']} rounds a document",
        f"Accepted when: {', '.join(thresholds).replace('_', ' ') or 'the judge says so'}",
        *(f"{role.capitalize()}: {model['model']}" for role, model in settings["models"].items()),
        *(f"Checked against: {Path(name).name}" for name in summary.benchmarks),
    ]
    source = Path(__file__).with_suffix(".md").read_text(encoding="utf-8")
    template = jinja2.Environment(trim_blocks=True, keep_trailing_newline=True).from_string(source)
    return template.render(
        summary=summary,
        name=re.sub(r"[^\w.-]+", " ", Path(settings["name"]).name),
        form=form,
        files=files,
        headline=headline(summary),
        columns=DIFFICULTY_COLUMNS,
        rows=difficulty_rows(summary),
        least_spread=LEAST_SPREAD,
        # Labels come from models, so they go in a code block, each on one line.
        contents=[plain(" ".join(line.split())) for line in (*facts(summary), spending(summary))],
        origin=[plain(" ".join(line.split())) for line in origin],
    )
