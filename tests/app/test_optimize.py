"""The search, through `evolve.optimize`, on problems whose true scores are known."""

import asyncio
import itertools
import json
import random
import re
from contextlib import suppress

import numpy as np
import pytest

import evolve
from evolve.cli import main
from evolve.models.simulated.server import completion, serving
from tests.support import git, rows, served

SPLITS = {"train": range(30), "validation": range(30, 50), "test": range(50, 70)}
BOTH = pytest.mark.parametrize("search", ["pooled", "paper"])


class World:
    """Each line of rules.md moves the pass rate by the number that it ends with."""

    def __init__(self, folder, effects=(0.12, 0, -0.12), start=0.2, seed=0):
        self.population, self.effects, self.start = folder / f"population-{seed}", effects, start
        self.rng, self.evaluated, self.briefed = random.Random(seed), [], []

    def quality(self, files):
        return min(self.start + sum(map(float, re.findall(r": (\S+)", files["rules.md"]))), 0.95)

    def evaluate(self, files, item):
        self.evaluated.append(item)
        return evolve.Outcome(float(self.rng.random() < self.quality(files)), f"item {item}")

    def propose(self, files, outcomes):
        self.briefed.append(
            [int(each.trace.split()[-1]) for each in outcomes if each.trace.startswith("item")]
        )
        return {"rules.md": files["rules.md"] + f"rule{len(self.briefed)}: {self.rng.choice(self.effects)}\n"}

    def optimize(self, budget, *overrides, **changes):
        arguments = {"evaluate": self.evaluate, "propose": self.propose, **SPLITS, **changes}
        overrides = [f"budget.evaluations={budget}", *overrides]
        return evolve.optimize(
            {"rules.md": "# Rules\n"}, population=self.population, overrides=overrides, **arguments
        )


@BOTH
def test_a_gated_search_climbs_within_its_budget(tmp_path, search):
    world = World(tmp_path)
    result = world.optimize(1500, f"search={search}")
    assert world.quality(result.files) > 0.5
    assert result.improved is True
    assert len(world.evaluated) + len(world.briefed) <= 1500
    assert 0.15 <= sum(item >= 50 for item in world.evaluated) / 1500 <= 0.2
    assert max(item for items in world.briefed for item in items) < 30


@BOTH
def test_an_optimal_agent_does_not_improve(tmp_path, search):
    worlds = [World(tmp_path, effects=(0, -0.1), start=0.7, seed=seed) for seed in range(3)]
    assert [world.optimize(500, f"search={search}").improved for world in worlds] == [False] * 3


def test_without_a_test_split_no_gain_is_claimed(tmp_path):
    result = World(tmp_path).optimize(400, test=None)
    assert result.merges and result.improved is None


def test_the_published_gate_wants_a_strictly_better_score(tmp_path):
    result = World(tmp_path).optimize(400, "search=paper", evaluate=lambda files, item: 0.1 * (item % 7))
    assert result.gates > 3 and result.merges == 0


def test_git_holds_exactly_what_was_evaluated_as_a_merge_of_the_edits(tmp_path):
    world = World(tmp_path, effects=(0.06, 0.06, -0.1))
    result = world.optimize(500)
    best, place = result.summary.best, world.population
    assert git(place, "rev-parse", "main^{tree}") == git(place, "rev-parse", f"candidate/{best.id}^{{tree}}")
    assert (place / "agent" / "rules.md").read_text() == result.files["rules.md"]
    assert rows(place, "SELECT 1 FROM evaluations WHERE agent = ? AND purpose = 'validation'", best.sha)
    edits = {git(place, "rev-parse", f"edit/{number}") for number in best.edits}
    assert len(edits) > 1 and edits < set(git(place, "rev-parse", f"candidate/{best.id}^@").split())
    assert "validation pairs" in git(place, "log", "-1", "main")
    assert git(place, "status", "--short") == git(place, "fsck", "--strict", "--no-dangling") == ""


def test_no_edit_is_first_tried_on_an_item_that_prompted_it(tmp_path):
    world = World(tmp_path)
    world.optimize(400)
    prompted = {
        edit: json.loads(items) for edit, items in rows(world.population, "SELECT id, prompted_by FROM edits")
    }
    # Once an edit is in the working branch it is in most runs, so this holds for the run that first tries it.
    query = """SELECT item, value, min(evaluations.id) FROM evaluations, json_each(edits)
        WHERE value > 0 GROUP BY value"""
    first = rows(world.population, query)
    assert len(first) > 20 and all(item not in prompted[edit] for item, edit, _ in first)


@pytest.mark.parametrize("failure", [ZeroDivisionError("rule3 divides"), float("nan")])
@pytest.mark.parametrize("concurrency", [1, 16])
def test_an_edit_that_crashes_is_found_and_removed(tmp_path, failure, concurrency):
    world = World(tmp_path)

    async def evaluate(files, item):
        if "rule3:" not in files["rules.md"]:
            return world.evaluate(files, item).score - 10  # so a crash that scored 0 would win
        if isinstance(failure, Exception):
            raise failure
        return failure

    result = world.optimize(500, f"concurrency={concurrency}", evaluate=evaluate)
    assert result.summary.edits["crashed"] == 1 and "rule3:" not in result.files["rules.md"]
    assert result.summary.evaluations["crashed"] <= 8 + concurrency


@pytest.mark.parametrize("seed", range(4))
def test_the_search_for_a_crash_goes_on_after_a_restart_as_it_began(tmp_path, seed):
    world, stopped_at = World(tmp_path, seed=seed), []
    under_way = "SELECT key FROM evaluations WHERE status = 'started' AND key GLOB ?"

    def evaluate(files, item):
        if (step := rows(world.population, under_way, "probe/*")) and step not in stopped_at:
            stopped_at.append(step)
            raise KeyboardInterrupt
        return 1 / 0 if "rule14:" in files["rules.md"] else world.evaluate(files, item)

    for _ in range(20):
        with suppress(KeyboardInterrupt):
            result = world.optimize(400, "concurrency=1", "search.minibatch=2", evaluate=evaluate)
            break
    assert stopped_at and result.summary.edits["crashed"] == 1
    assert not rows(world.population, under_way, "*")


def test_a_broken_evaluator_stops_the_run_and_can_be_mended(tmp_path):
    world = World(tmp_path)
    with pytest.raises(evolve.EvolveError, match=r"(?s)baseline crashes.*KeyError: 'typo'"):
        world.optimize(300, evaluate=lambda files, item: files["typo"])
    assert "crashed" not in world.optimize(300).summary.evaluations


@BOTH
def test_unresolved_runs_never_count_for_a_mutant(tmp_path, search):
    def evaluate(files, item):
        changed = "rule" in files["rules.md"]
        if changed and item % 5 == 0 and item >= 30:
            raise evolve.Unresolved("timed out")  # on just the items that it would fail
        return float(item % 5 > 0) + (0.01 * changed if item < 30 else 0)

    result = World(tmp_path).optimize(400, f"search={search}", evaluate=evaluate)
    assert result.gates and not result.merges


@BOTH
def test_proposals_that_cannot_work_cost_no_evaluation(tmp_path, search):
    world, replies = (
        World(tmp_path),
        iter(["no diff here", {"rules.md": "# Rules\n"}, {"a.py": "def ("}] * 99),
    )
    with pytest.raises(evolve.EvolveError, match="no edit could be applied") as raised:
        world.optimize(2000, f"search={search}", propose=lambda files, outcomes: next(replies))
    assert "models.implementer" not in str(raised.value), "this search has none"
    assert rows(world.population, "SELECT DISTINCT status FROM edits") == [("invalid",)]
    assert max(world.evaluated) < 30 and len(world.evaluated) < 300


def test_an_implementer_that_is_always_cut_off_is_an_error_and_not_a_lack_of_gain(tmp_path, capsys):
    async def cut_off(request, body):
        if body["messages"][-1]["content"].endswith("word: ready"):
            return None
        if body["model"].endswith("implementer"):
            return completion("<think>Perhaps I should", "length")
        return completion(json.dumps({"causes": [{"title": "Fix", "note": "Add a rule."}]}))

    world = World(tmp_path)
    with serving(cut_off) as url, pytest.raises(evolve.EvolveError, match=r"models\.implementer\.max_tokens"):
        world.optimize(60, *served(url, ["analyzer", "implementer"]), propose=None, test=None)
    main(["log", str(world.population)])
    assert "No result: no edit was tried." in capsys.readouterr().out


def test_a_rejected_tree_is_not_evaluated_again(tmp_path):
    worse = "--- a/rules.md\n+++ b/rules.md\n@@\n # Rules\n+always: -0.9\n"
    result = World(tmp_path, start=0.8).optimize(300, "search=paper", propose=lambda files, outcomes: worse)
    assert result.gates == 1 and result.summary.edits["invalid"] > 5


@BOTH
def test_the_same_call_costs_nothing_and_a_larger_budget_extends_the_run(tmp_path, search):
    world = World(tmp_path, effects=(0.08, 0.08, -0.1), start=0.05)
    first = world.optimize(400, f"search={search}")
    spent = len(world.evaluated)
    assert world.optimize(400, f"search={search}").files == first.files and len(world.evaluated) == spent
    longer = world.optimize(1500, f"search={search}")
    assert spent < len(world.evaluated) <= 1500 - len(world.briefed)
    assert longer.summary.test["seen_before"] and not first.summary.test["seen_before"]


def test_other_items_or_settings_are_refused_by_name(tmp_path):
    world = World(tmp_path)
    world.optimize(60)
    with pytest.raises(evolve.EvolveError, match="`validation`"):
        world.optimize(60, validation=range(31, 50))
    with pytest.raises(evolve.EvolveError, match=r"gate\.alpha was 0\.2"):
        world.optimize(60, "gate.alpha=0.1")


def test_a_mutant_that_is_ahead_within_noise_is_provisional_and_keeps_its_runs(tmp_path):
    world, always = World(tmp_path), {"rules.md": "# Rules\nrule: 0.5\n"}

    def evaluate(files, item):
        return world.evaluate(files, item) if item < 30 else world.quality(files)

    for budget in 200, 800:
        changes = {"evaluate": evaluate, "propose": lambda files, runs: always, "test": None}
        result = world.optimize(budget, "gate.alpha=0.001", validation=range(30, 35), **changes)
        assert result.summary.candidates == 2 and not result.merges and not result.summary.best.id
    assert "provisional" in rows(world.population, "SELECT reason FROM mutants WHERE id = 1")[0][0]
    assert git(world.population, "rev-parse", "main") == git(world.population, "rev-parse", "baseline")
    [(most,)] = rows(world.population, "SELECT max(pairs) FROM mutants")
    assert len(rows(world.population, "SELECT 1 FROM evaluations WHERE purpose = 'validation'")) == 2 * most


@BOTH
def test_iterations_overlap_up_to_the_concurrency(tmp_path, search):
    world, running, most = World(tmp_path), 0, 0

    async def evaluate(files, item):
        nonlocal running, most
        running += 1
        most = max(most, running * (item < 30))
        await asyncio.sleep(0.002)
        running -= 1
        return world.evaluate(files, item)

    world.optimize(600, f"search={search}", "concurrency=24", evaluate=evaluate)
    assert most == 24


def test_a_large_corpus_is_used_widely(tmp_path):
    world = World(tmp_path)
    world.optimize(600, train=range(2000), validation=range(2000, 4000), test=None)
    train = [item for item in world.evaluated if item < 2000]
    assert len(set(train)) > len(train) / 4  # each a few times, so that edits are compared on the same item
    query = "SELECT count(*) FROM evaluations WHERE purpose = 'validation' GROUP BY agent, item"
    assert set(rows(world.population, query)) == {(1,)}


@pytest.mark.parametrize(
    ("overrides", "changes", "cause"),
    [
        ([], {"validation": [30]}, "use seeds as items"),
        ([], {"test": [50, 51]}, "test has 2 items"),
        ([], {"test": range(45, 70)}, "5 test items are also in"),
        (["name=other"], {}, "population="),
        (["budget.iterations=1"], {}, "raise budget.iterations"),
    ],
)
def test_a_set_up_that_cannot_give_an_honest_figure_is_refused(tmp_path, overrides, changes, cause):
    world = World(tmp_path)
    with pytest.raises(evolve.EvolveError, match=cause):
        world.optimize(400, *overrides, **changes)
    assert not world.evaluated


def test_a_sorted_test_split_is_sampled_all_over(tmp_path):
    world = World(tmp_path)
    world.optimize(400, test=range(1000, 2000))
    assert 1300 < np.mean([item for item in world.evaluated if item >= 1000]) < 1700


def test_an_evaluator_that_breaks_down_stops_the_run_and_leaves_no_scores(tmp_path):
    world, calls = World(tmp_path), itertools.count()

    def expiring(files, item):
        if next(calls) >= 60:
            raise PermissionError("the licence has expired")
        return world.evaluate(files, item)

    with pytest.raises(evolve.EvolveError, match="licence has expired"):
        world.optimize(1000, evaluate=expiring)
    assert next(calls) < 150
    assert world.optimize(1000).improved
    assert "crashed" not in dict(rows(world.population, "SELECT status, 1 FROM evaluations"))


def test_outcomes_are_stored_whatever_they_hold_but_for_keys(tmp_path, monkeypatch):
    key = "0123456789-not-a-real-key"
    monkeypatch.setenv("SERVICE_API_KEY", key)

    def evaluate(files, item):
        summary = {"loss": np.float32("nan"), "steps": np.arange(2), "file": tmp_path}
        return evolve.Outcome(np.float32(0.5), f"sent {key}", summary=summary, details={"key": key})

    world = World(tmp_path)
    world.optimize(60, evaluate=evaluate)
    [(summary, *rest)] = rows(world.population, "SELECT summary, trace, details FROM evaluations LIMIT 1")
    assert json.loads(summary) == {"loss": None, "steps": [0, 1], "file": str(tmp_path)}
    assert rest == ["sent [hidden]", '{"key": "[hidden]"}']


@BOTH
def test_a_dollar_cap_ends_in_a_verdict_when_only_edits_cost_dollars(tmp_path, search):
    rng = random.Random(0)
    result = evolve.optimize(
        {"prompt.md": "# Rules\n\n- Be brief.\n"},
        lambda files, item: len(files["prompt.md"]) + rng.gauss(0, 30),
        **SPLITS,
        population=tmp_path / "paid",
        overrides=["models=simulated", "budget.usd=1", f"search={search}"],
    )
    assert result.improved and result.summary.usd <= 1
