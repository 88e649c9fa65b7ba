"""Dollars per accepted example: the published order, and what each saving adds. All of it is simulated.

Run it as `python -m benchmarks.cost`. Prices are those of models=simulated, which are like OpenAI's.
"""

import asyncio
import json
import random
import re
import tempfile
from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path

from evolve.app.autodata import open_corpus, open_task, starting_agent
from evolve.app.compose import compose
from evolve.app.session import open_session
from evolve.evaluation.task import Trial
from evolve.models.gateway import Gateway
from tests.support import rows

SAMPLES = Path(__file__).parents[1] / "examples" / "sample_corpus"
DOCUMENTS, WORDS = 300, 7000  # a conference paper without its references
ROUNDS, DRAFTS = 15, 3


@dataclass(frozen=True)
class Bill:
    verdicts: list[list[str]]  # for each document
    usd: float
    uncached_usd: float  # the same calls, had no prefix been cached
    rethinking_usd: float  # extra, if a challenger reasons as long over each draft as over its only one

    @property
    def accepted(self) -> int:
        return sum("accepted" in each for each in self.verdicts)

    @property
    def outcomes(self) -> list[list[bool]]:
        return [[verdict == "accepted" for verdict in each] for each in self.verdicts]


def write_documents(path: Path) -> None:
    rng = random.Random(0)
    words = re.findall(r"[a-z]+", " ".join(each.read_text() for each in sorted(SAMPLES.iterdir())))
    with path.open("w") as file:
        for number in range(DOCUMENTS):
            print(json.dumps({"id": number, "text": " ".join(rng.choices(words, k=WORDS))}), file=file)


def key_by_position(gateway: Gateway) -> None:
    """Gives both orders the same drafts: their feedback differs, and would reseed the challenger."""
    ask, asked = gateway.ask, Counter()

    def ask_by_position(question, read):
        if question.role == "challenger":
            asked[question.evaluation] += 1
            question = replace(question, key=f"{question.evaluation}/draft/{asked[question.evaluation]}")
        return ask(question, read)

    gateway.ask = ask_by_position


async def bill(folder: Path, order: str, drafts: int) -> Bill:
    where = f"documents={folder / 'papers.jsonl'}", f"populations={folder}", f"name={order}-{drafts}"
    domain = f"domain.order={order}", f"domain.drafts={drafts}", f"domain.rounds={ROUNDS}"
    config = compose(["models=simulated", *where, *domain])
    agent, verdicts = starting_agent(config), []
    async with (
        open_session(config, "benchmark", config.domain.roles, [], {}) as session,
        open_task(session, agent) as task,
    ):
        key_by_position(session.gateway)
        for number, document in enumerate(open_corpus(config)):
            outcome = await task.evaluate(agent.files, Trial(number, str(number), document, "train", number))
            verdicts.append(outcome.summary["verdicts"])
        prices = {role: model.price for role, model in session.gateway.models.items()}
        used = rows(config.folder, "SELECT role, sum(input_tokens), sum(output_tokens) FROM calls GROUP BY 1")
        drafted = rows(config.folder, "SELECT output_tokens, reply FROM calls WHERE role = 'challenger'")
        reasoning = sum(tokens - len(reply) // 4 for tokens, reply in drafted)
        return Bill(
            verdicts,
            session.budget.spent.usd,
            sum(prices[role].of(*tokens) for role, *tokens in used),
            prices["challenger"].of(0, (drafts - 1) * reasoning),
        )


def print_mix(published: Bill) -> None:
    counts = Counter(verdict for each in published.verdicts for verdict in each)
    failed = counts.total() - published.accepted
    print("| simulated baseline | here | the paper |\n| --- | --- | --- |")
    print(f"| failed rounds that are too easy | {counts['too easy'] / failed:.0%} | 80% |")
    print(f"| failed rounds that fail on strong | {counts['failed on strong'] / failed:.0%} | 13% |")
    print(f"| rounds per accepted example | {counts.total() / published.accepted:.1f} | 6.6 |\n")


def print_costs(published: Bill, cheapest: Bill, several: Bill) -> None:
    measures = [
        ("published order, no prefix cache", published, published.uncached_usd, ""),
        ("order and early stopping alone", cheapest, cheapest.uncached_usd, ""),
        ("prefix cache alone", published, published.usd, ""),
        ("both", cheapest, cheapest.usd, "30%"),
        (f"both, {DRAFTS} drafts, reasoning once for all (assumed)", several, several.usd, "50%"),
        (
            f"both, {DRAFTS} drafts, reasoning for each (assumed)",
            several,
            several.usd + several.rethinking_usd,
            "",
        ),
    ]
    print("| simulated | dollars per accepted example | saving | target |\n| --- | --- | --- | --- |")
    for name, run, usd, target in measures:
        each = usd / run.accepted
        saving = 1 - each / (published.uncached_usd / published.accepted)
        print(f"| {name} | {each:.3f} | {saving:.0%} | {target} |")
    print(f"\nWith the cache on both sides, the order saves {1 - cheapest.usd / published.usd:.0%}.")
    same = sum(one == other for one, other in zip(published.outcomes, cheapest.outcomes, strict=True))
    print(f"The two orders accept and refuse the same rounds on {same} of {DOCUMENTS} documents.")


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_documents(folder / "papers.jsonl")
        plans = ("published", 1), ("cheapest", 1), ("cheapest", DRAFTS)
        bills = [asyncio.run(bill(folder, *plan)) for plan in plans]
    print_mix(bills[0])
    print_costs(*bills)


if __name__ == "__main__":
    main()
