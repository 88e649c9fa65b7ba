import asyncio
from contextlib import closing

from evolve import Outcome, Unresolved
from evolve.evaluation.allowance import Allowance
from evolve.evaluation.comparison import Arm, Comparison
from evolve.evaluation.evaluator import Evaluator
from evolve.evaluation.statistics import differences
from evolve.journal import Journal
from evolve.models.budget import Budget
from evolve.models.settings import BudgetSettings
from evolve.tasking import Jobs


class Table:
    """A scaffold's files map each item to its score, or to None for an outage."""

    def __init__(self):
        self.seeds = {}

    async def evaluate(self, files, trial):
        self.seeds[trial.key] = trial.seed
        await asyncio.sleep(0.02 * (trial.item == "a"))  # the first row finishes last
        if files[trial.item] is None:
            raise Unresolved("outage")
        return Outcome(files[trial.item])


def compare(folder, task, scaffolds, rows, evaluations=100):
    """The first scaffold is the incumbent."""

    async def run(journal):
        budget = Budget(BudgetSettings(evaluations=evaluations), journal)
        async with Jobs(budget.halt) as jobs:
            evaluator = Evaluator(task, {"a": "a", "b": "b"}, journal, Allowance(budget, journal), jobs, 8, 0)
            arms = [Arm(f"agent{n}", files.copy, str(n), not n) for n, files in enumerate(scaffolds)]
            comparison = Comparison(
                evaluator, arms, "ab", "validation", "gate/{agent}/{row}", always_repeat=True
            )
            return comparison, await comparison.reach(rows)

    with closing(Journal(folder / "journal.sqlite", writable=True)) as journal:
        return asyncio.run(run(journal))


def test_what_is_unresolved_never_helps_a_challenger(tmp_path):
    scaffolds = [{"a": None, "b": 0.5}, {"a": 0.9, "b": None}, {"a": 0.1, "b": 0.5}]
    comparison, _ = compare(tmp_path, Table(), scaffolds, rows=2)
    assert comparison.scores(0) == [("a", 0.9), ("b", 0.5)]
    assert differences(*comparison.pairs(1)) == [("a", 0), ("b", 0.1 - 0.5)]
    assert differences(*comparison.pairs(2)) == [("a", 0.1 - 0.9), ("b", 0)]
    assert comparison.unresolved == 2


def test_a_budget_leaves_whole_rows_in_launch_order_each_with_one_seed(tmp_path):
    task = Table()
    comparison, reached = compare(tmp_path, task, [{"a": 1, "b": 0}] * 2, rows=5, evaluations=7)
    assert not reached
    assert [(run.key, run.item) for run in comparison.runs(1)] == [
        ("gate/1/0", "a"),
        ("gate/1/1", "b"),
        ("gate/1/2", "a"),
    ]
    assert task.seeds["gate/0/0"] == task.seeds["gate/1/0"] != task.seeds["gate/1/2"]
