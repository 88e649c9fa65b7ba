"""No simulation: evolve a prompt with which a small local model names the intent of a banking query.

The queries are from Banking77, as labelled by its authors: Casanueva et al., "Efficient Intent Detection
with Dual Sentence Encoders", 2020; github.com/PolyAI-LDN/task-specific-datasets; CC-BY-4.0. They are not
part of this project. ``banking77.csv.gz`` has the columns split (train or test), text and intent.

The solver answers with the intent that it finds likeliest, so its score is deterministic. The proposer
takes one failed query, has a larger model put it in a few words, and appends those to the prompt's examples
with the right intent. The model writes the example; code puts it in place.
"""

import csv
import gzip
import re
from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path
from random import Random
from typing import NamedTuple

import numpy as np

from benchmarks.search.language_model import LanguageModel
from benchmarks.search.problem import Files

SOLVER = "HuggingFaceTB/SmolLM2-135M-Instruct"
PROPOSER = "HuggingFaceTB/SmolLM2-360M-Instruct"
PROMPTS = Path(__file__).with_name("prompts")
PROMPT = "intents.md"
INTENTS = 10
HELD_OUT = 200  # of the 400 test queries that those intents have
EXAMPLE_TOKENS = 8  # too few for an example to count as a copy of a training item
WORDINGS = 2  # of each query
FAILURE = re.compile(r"(.+) => (.+), not .+")


class Query(NamedTuple):
    text: str
    intent: str


class Banking:
    """The task as a ``Problem``. The seed draws the splits and drives the proposer."""

    train, validation, perfect_score = range(50), range(50, 75), 1.0

    def __init__(self, table: Path, seed: int) -> None:
        self.seed, self._rng = seed, Random(seed)
        self._intents, splits = _read(table)
        self._queries = self._rng.sample(splits["train"], self.validation.stop)
        self._held_out = self._rng.sample(splits["test"], HELD_OUT)
        self.evaluations = self.proposals = 0

    def baseline(self) -> dict[str, str]:
        """Each intent is its own first example."""
        examples = "".join(f"{intent} => {intent}\n" for intent in self._intents)
        return {PROMPT: (PROMPTS / PROMPT).read_text(encoding="utf-8") + examples}

    def evaluate(self, files: Files, item: int) -> tuple[float, str]:
        self.evaluations += 1
        text, intent = query = self._queries[item]
        [answer] = self._answers(files, [query])
        return (
            (1.0, f"{text} => {intent}") if answer == intent else (0.0, f"{text} => {intent}, not {answer}")
        )

    def propose(self, files: Files, traces: Iterable[str]) -> dict[str, str]:
        self.proposals += 1
        examples = [
            f"{wording} => {intent}\n"
            for trace in traces
            for text, intent in FAILURE.findall(trace)
            for wording in self._wordings(Query(text, intent))
        ]
        new = [example for example in examples if example not in files[PROMPT]]
        return {PROMPT: files[PROMPT] + self._rng.choice(new)} if new else dict(files)

    def true_quality(self, files: Files) -> float:
        answers = self._answers(files, self._held_out)
        return float(np.mean([each.intent == got for each, got in zip(self._held_out, answers, strict=True)]))

    def _answers(self, files: Files, queries: Sequence[Query]) -> list[str]:
        known = _known_answers(files[PROMPT], self._intents)
        if new := [query.text for query in queries if query.text not in known]:
            questions, answers = [f"{text} =>" for text in new], [f" {each}" for each in self._intents]
            chosen = _load(SOLVER).choose(files[PROMPT], questions, answers)
            known.update(zip(new, [self._intents[index] for index in chosen], strict=True))
        return [known[query.text] for query in queries]

    def _wordings(self, query: Query) -> list[str]:
        """Written for a whole split at once, which is far faster, and then the same for every method."""
        split = self.train if self._queries.index(query) in self.train else self.validation
        return _shorten(tuple(self._queries[item].text for item in split), self.seed)[query.text]


@cache
def _read(table: Path) -> tuple[tuple[str, ...], dict[str, list[Query]]]:
    """The intents, and their queries by split.

    The intents are the first of a seeded shuffle that begin with different words, so that one token, and so
    one forward pass, gives an answer.
    """
    with gzip.open(table, "rt", encoding="utf-8") as file:
        rows = [
            (row["split"], Query(" ".join(row["text"].split()), row["intent"].lower().replace("_", " ")))
            for row in csv.DictReader(file)
        ]
    names = sorted({query.intent for _, query in rows})
    by_first_word: dict[str, str] = {}
    for name in Random(0).sample(names, len(names)):
        by_first_word.setdefault(name.split()[0], name)
    intents = tuple(by_first_word.values())[:INTENTS]
    return intents, {
        name: [query for split, query in rows if split == name and query.intent in intents]
        for name in ("train", "test")
    }


@cache
def _load(name: str) -> LanguageModel:
    return LanguageModel(name)


@cache
def _known_answers(prompt: str, intents: tuple[str, ...]) -> dict[str, str]:
    """Filled in by the caller. It saves time only: a repeated evaluation is still charged."""
    return {}


@cache
def _shorten(texts: tuple[str, ...], seed: int) -> dict[str, list[str]]:
    prompt = (PROMPTS / "shorten.md").read_text(encoding="utf-8")
    starts = [f"Message: {text}\nIn short:" for text in texts for _ in range(WORDINGS)]
    lines = _load(PROPOSER).complete(prompt, starts, EXAMPLE_TOKENS, seed)
    return {text: lines[WORDINGS * index : WORDINGS * (index + 1)] for index, text in enumerate(texts)}
