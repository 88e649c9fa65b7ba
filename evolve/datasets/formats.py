"""An example as each trainer wants it, and the files that hold the rows."""

import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import chain, islice
from pathlib import Path
from typing import Any

from evolve.datasets.examples import Example
from evolve.datasets.rewards import marking_of
from evolve.tasks.autodata.draft import Criterion

Row = dict[str, Any]
_ROW_GROUP = 1000


def _origin(example: Example) -> Row:
    """Not the document's path: an export may be shared."""
    names = "id document title cut agent_commit models weak_scores strong_scores rounds simulated"
    return {name: getattr(example, name) for name in names.split()}


def _chat(role: str, content: str) -> list[Row]:
    return [{"role": role, "content": content}]


def _plain(example: Example, scoring: str, index: int) -> Row:
    texts = {"prompt": example.prompt, "strong_response": example.strong_response}
    return example.draft.model_dump(mode="json") | texts | {"split": example.split} | _origin(example)


def _grpo(example: Example, scoring: str, index: int) -> Row:
    marking = marking_of(scoring, example.draft)
    return {"prompt": _chat("user", example.prompt), "marking": marking} | _origin(example)


def _sft(example: Example, scoring: str, index: int) -> Row:
    """The strong solver's best try: it was scored, answers this very prompt, and exists in every domain."""
    completion = _chat("assistant", example.strong_response)
    return {"prompt": _chat("user", example.prompt), "completion": completion} | _origin(example)


def _verl(example: Example, scoring: str, index: int) -> Row:
    return {
        "data_source": "evolve/simulated" if example.simulated else "evolve",
        "prompt": _chat("user", example.prompt),
        "ability": example.draft.question_type or "reasoning",
        "reward_model": {
            "style": "rule" if scoring == "match" else "model",
            "ground_truth": marking_of(scoring, example.draft),
        },
        "extra_info": {"split": example.split, "index": index} | _origin(example),
    }


@dataclass(frozen=True)
class Format:
    row: Callable[[Example, str, int], Row]
    suffix: str

    def write(self, path: Path, examples: Iterator[Example], scoring: str) -> None:
        first = next(examples)
        rows = (self.row(each, scoring, index) for index, each in enumerate(chain([first], examples)))
        if self.suffix == ".parquet":
            _write_parquet(path, rows, self.row(_without_gaps(first), scoring, 0))
        else:
            with path.open("w", encoding="utf-8", newline="\n") as file:
                file.writelines(json.dumps(row) + "\n" for row in rows)


FORMATS = {
    "jsonl": Format(_plain, ".jsonl"),
    "parquet": Format(_plain, ".parquet"),
    "trl": Format(_grpo, ".jsonl"),
    "trl-sft": Format(_sft, ".jsonl"),
    "verl": Format(_verl, ".parquet"),
}


def _without_gaps(example: Example) -> Example:
    """An empty list says nothing about the type of its column."""
    draft = example.draft.model_copy(
        update={"skills": ("",), "rubric": (Criterion(criterion="-", weight=1),)}
    )
    return replace(example, draft=draft, weak_scores=[0.0], strong_scores=[0.0])


def _write_parquet(path: Path, rows: Iterator[Row], specimen: Row) -> None:
    from pyarrow import Table
    from pyarrow.parquet import ParquetWriter

    schema = Table.from_pylist([specimen]).schema
    with ParquetWriter(path, schema) as writer:
        while group := list(islice(rows, _ROW_GROUP)):
            writer.write_table(Table.from_pylist(group, schema))
