"""Reads trajectories and the history, and names root causes."""

from collections.abc import Sequence

from pydantic import BaseModel, Field

from evolve.journal import Evaluation
from evolve.models.gateway import Gateway, Question
from evolve.models.replies import reader_of
from evolve.prompts import Prompts, shorten_to_fit
from evolve.search.propose.proposer import Brief
from evolve.text import prompt_size

PROMPTS = Prompts(__file__)
_LEAST_TRACE = 1200  # characters; rather fewer trajectories than shreds of all
_MOST_PROMPT = 240_000  # more would cost more than it tells


class Cause(BaseModel):
    title: str = Field(min_length=1)
    note: str = Field(min_length=1)


class Analysis(BaseModel):
    causes: list[Cause] = Field(min_length=1)


async def analyze(gateway: Gateway, brief: Brief, reading: str, history: str, template: str) -> list[Cause]:
    def prompt(traces: Sequence[tuple[Evaluation, str]]) -> str:
        return PROMPTS.render(template, history=history, traces=traces, wanted=brief.wanted)

    room = min(gateway.models["analyzer"].prompt_chars, _MOST_PROMPT) - prompt_size(reading + prompt([]))
    schema = Analysis.model_json_schema()
    schema["properties"]["causes"]["maxItems"] = brief.wanted
    question = Question("analyzer", f"{brief.key}/analyze", prompt(fit(brief.runs, room)), reading, schema)
    analysis = await gateway.ask(question, reader_of(Analysis))
    return analysis.causes[: brief.wanted]


def fit(runs: Sequence[Evaluation], room: int) -> list[tuple[Evaluation, str]]:
    """Share the room among the runs, in their order. What a short trace leaves goes to the long ones."""
    runs = runs[: max(room // _LEAST_TRACE, 1)]
    traces = {}
    for done, run in enumerate(sorted(runs, key=lambda run: prompt_size(run.trace))):
        traces[run.key] = shorten_to_fit(run.trace, max(room // (len(runs) - done) - 100, _LEAST_TRACE // 2))
        room -= prompt_size(traces[run.key]) + 100  # and its heading
    return [(run, traces[run.key]) for run in runs]
