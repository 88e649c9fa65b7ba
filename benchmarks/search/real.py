"""No simulation: evolve a prompt that makes a small local model route shop orders to departments.

The solver answers with the department that it finds likeliest, so its score is deterministic.
The proposer takes one failed order, has a larger model name a similar one, and adds that to the
prompt's examples for the right department. The model writes the example; code puts it in place.
Orders are products with qualifiers. No order is in two splits, but the products recur.
"""

import re
import time
from collections.abc import Iterable, Sequence
from functools import cache, partial
from pathlib import Path
from random import Random
from typing import Any

import numpy as np
import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

from benchmarks.search.methods import METHODS
from benchmarks.search.problem import Files
from benchmarks.search.runs import Plan, Report, estimate, table

SOLVER = "HuggingFaceTB/SmolLM2-135M-Instruct"
PROPOSER = "HuggingFaceTB/SmolLM2-360M-Instruct"
PROMPTS = Path(__file__).with_name("prompts")
PROMPT = "departments.md"
PRODUCTS = {
    "grocery": "apple pear banana mango peach onion carrot melon loaf cabbage",
    "hardware": "hammer wrench drill saw chisel screwdriver bolt shovel ladder hinge",
    "fashion": "shirt jacket sweater coat dress skirt scarf hat glove blouse",
    "music": "guitar violin piano flute trumpet drum cello harp banjo clarinet",
    "home": "chair table sofa desk bed lamp shelf stool rug pillow",
    "garage": "car truck tire van scooter bicycle tractor motorcycle engine muffler",
    "pets": "dog cat rabbit puppy kitten hamster parrot goldfish leash turtle",
    "bar": "whisky vodka cocktail beer wine cider rum martini gin brandy",
}
QUALIFIERS = ["one", "another", "a cheap", "a large", "a small", "the best", "a local", "my usual"]
ORDERS = [
    (f"{qualifier} {product}", department)
    for department, products in PRODUCTS.items()
    for product in products.split()
    for qualifier in QUALIFIERS
]
Random(0).shuffle(ORDERS)
HELD_OUT, AVAILABLE = ORDERS[:300], ORDERS[300:]
FAILURE = re.compile(r"(.+) belongs in (\w+), not in \w+")


class Routing:
    """The task as a ``Problem``. The seed draws the splits and drives the proposer."""

    train, validation, perfect_score = range(50), range(50, 75), 1.0

    def __init__(self, seed: int) -> None:
        self.seed, self._rng = seed, Random(seed)
        self._orders = self._rng.sample(AVAILABLE, self.validation.stop)
        self.evaluations = self.proposals = 0

    def baseline(self) -> dict[str, str]:
        return {PROMPT: (PROMPTS / PROMPT).read_text(encoding="utf-8")}

    def evaluate(self, files: Files, document: int) -> tuple[float, str]:
        self.evaluations += 1
        order, department = self._orders[document]
        answer = _route(files[PROMPT], order)
        if answer == department:
            return 1.0, f"{order} went to {department}"
        return 0.0, f"{order} belongs in {department}, not in {answer}"

    def propose(self, files: Files, traces: Iterable[str]) -> dict[str, str]:
        self.proposals += 1
        failures = [found for trace in traces for found in FAILURE.findall(trace)]
        if not failures:
            return dict(files)
        order, department = self._rng.choice(failures)
        example = _similar(order, self._rng.getrandbits(31))
        lines = files[PROMPT].splitlines(keepends=True)
        ending = f": {department}\n"
        return {PROMPT: "".join(f"{example}, {line}" if line.endswith(ending) else line for line in lines)}

    def true_quality(self, files: Files) -> float:
        return float(np.mean([_route(files[PROMPT], order) == answer for order, answer in HELD_OUT]))


def compare(plan: Plan, methods: Sequence[str], budget: int) -> Report:
    """Runs in one process, which holds both models."""
    baseline = 100 * Routing(0).true_quality(Routing(0).baseline())
    gains, rows = {}, []
    for name in methods:
        start = time.perf_counter()
        runs = [METHODS[name](partial(Routing, seed), [budget], plan.overrides)[0] for seed in plan.seeds]
        seconds = (time.perf_counter() - start) / len(runs)
        gains[name] = runs
        rows.append([name, estimate(runs), ", ".join(f"{gain:.1f}" for gain in runs), f"{seconds:.0f}"])
    title = (
        f"Real models: gain in points on {len(HELD_OUT)} held-out orders from a baseline of {baseline:.1f}%, "
        f"at a budget of {budget}. Solver {SOLVER}, proposer {PROPOSER}"
    )
    markdown = table(title, ["method", "mean ± standard error", "by seed", "seconds per run"], rows)
    return Report(markdown, {"budget": budget, "baseline": baseline, "gain_by_seed": gains})


@cache
def _load(name: str) -> tuple[Any, Any]:
    model = AutoModelForCausalLM.from_pretrained(name, dtype=torch.bfloat16)
    return AutoTokenizer.from_pretrained(name), model


@cache  # saves time only: a repeated evaluation is still charged
@torch.inference_mode()
def _route(prompt: str, order: str) -> str:
    tokenizer, model = _load(SOLVER)
    logits = model(**tokenizer(f"{prompt}{order}:", return_tensors="pt"), logits_to_keep=1).logits[0, -1]
    return max(PRODUCTS, key=lambda department: float(logits[tokenizer.encode(f" {department}")[0]]))


def _similar(order: str, seed: int) -> str:
    tokenizer, model = _load(PROPOSER)
    request = (PROMPTS / "similar_order.md").read_text(encoding="utf-8").format(order=order).rstrip()
    tokens = tokenizer(request, return_tensors="pt")
    torch.manual_seed(seed)
    written = model.generate(**tokens, max_new_tokens=5, do_sample=True, temperature=0.7)
    reply: str = tokenizer.decode(written[0, tokens.input_ids.shape[1] :], skip_special_tokens=True)
    return reply.partition("\n")[0].strip()
