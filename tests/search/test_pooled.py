"""The default search, through `evolve.optimize`, on small programs whose true scores are known."""

import itertools
import json
import random
import re
import zlib
from collections import Counter

import pytest

import evolve
from tests.support import git, rows

SPLITS = {"train": range(20), "validation": range(20, 50)}


@pytest.fixture
def search(tmp_path):
    numbers = itertools.count()

    def run(files, evaluate, propose, budget, *overrides, name=None, **splits):
        run.place = tmp_path / (name or f"population-{next(numbers)}")
        overrides = [f"budget.evaluations={budget}"] * bool(budget) + list(overrides)
        arguments = {"propose": propose, "population": run.place, "overrides": overrides, **SPLITS, **splits}
        return evolve.optimize(files, evaluate, **arguments)

    return run


def adding(lines):
    """A proposer that appends these lines in turn, and then ones that do nothing."""
    lines = itertools.chain(lines, (f"idle{number}" for number in itertools.count()))
    return lambda files, outcomes: {"p.md": f"{files['p.md']}{next(lines)}\n"}


def jitter(files, item, size=0.01):
    return random.Random(zlib.crc32(f"{files} {item}".encode())).gauss(0, size)


def worth(files):
    return sum(map(float, re.findall(r"worth (\S+)", files["p.md"])))


PROMPT = {"p.md": "Be brief.\n"}


def test_gains_compound_within_a_small_budget(search):
    """Each edit can only be written once the one before is in place."""

    def propose(files, outcomes):
        return {
            "p.py": files["p.py"].replace("x\n", "f(x)\n", 1).replace("x)", "f(x))", "f(" in files["p.py"])
        }

    result = search({"p.py": "y = x\n"}, lambda f, item: f["p.py"].count("f(") + jitter(f, item), propose, 60)
    assert result.files["p.py"].count("f(") >= 10
    last = result.summary.best.edits[-1]
    assert git(search.place, "diff", "--shortstat", f"edit/{last}^", f"edit/{last}").endswith("1 deletion(-)")
    assert git(search.place, "fsck", "--strict", "--no-dangling") == ""


@pytest.mark.parametrize(("noise", "fewest", "most"), [(0.001, 0, 1.2), (20, 2, 18)])
def test_a_run_carries_as_many_new_edits_as_the_noise_calls_for(search, noise, fewest, most):
    rng, carried = random.Random(0), []

    def evaluate(files, item):
        carried.append(files["p.md"].count("worth -"))
        return worth(files) + jitter(files, item, noise)

    search(PROMPT, evaluate, adding(f"{n} worth {-rng.uniform(0.1, 1):.2f}" for n in range(300)), 150)
    assert fewest <= sum(carried[30:100]) / 70 <= most


def test_a_number_is_stepped_further_and_back_without_a_proposal(search):
    asked = iter([("A = 0", "A = 1"), ("B = 0", "B = 1")])

    def propose(files, outcomes):
        return {"p.py": files["p.py"].replace(*next(asked, ("", "")))}

    def evaluate(files, item):
        a, b = map(int, re.findall(r"= (\S+)", files["p.py"]))
        return 3 * -abs(a - 4) + 12 * -abs(b + 1) + jitter(files, item)

    assert search({"p.py": "A = 0\n\nB = 0\n"}, evaluate, propose, 100).files == {"p.py": "A = 4\n\nB = -1\n"}


def test_a_deterministic_program_is_not_run_twice_on_an_item(search):
    runs = Counter()

    def evaluate(files, item):
        runs[files["p.md"], item] += 1
        return 0.02 * worth(files) + jitter(files, item, 0.1)

    search(PROMPT, evaluate, adding(f"{n} worth 1" for n in range(4)), 300, validation=range(20, 26))
    assert runs.total() - len(runs) <= 2  # which is how it is known to be deterministic


def test_edits_that_crash_only_together_clash_and_each_stays_usable(search):
    def evaluate(files, item):
        return (
            1 / 0
            if "left" in files["p.md"] and "right" in files["p.md"]
            else worth(files) + jitter(files, item)
        )

    lines = itertools.chain(["left worth 1", "right worth 2"], (f"{n} worth -1" for n in itertools.count()))
    result = search(PROMPT, evaluate, adding(lines), 80)
    assert result.files == {"p.md": "Be brief.\nright worth 2\n"}
    assert "crashed" not in result.summary.edits


@pytest.mark.parametrize("by_item", [False, True])
def test_with_exact_scores_the_winner_holds_no_idle_edit_and_no_line_twice(search, by_item):
    rng = random.Random(0)
    bank = [f"rule {n} is worth 0.15" for n in range(4)] + [f"take care in way {n}" for n in range(12)]

    def propose(files, outcomes):
        lines = files["p.md"].splitlines(keepends=True)
        lines.insert(rng.randrange(len(lines)), f"{rng.choice(bank)}\n")
        return {"p.md": "".join(lines)}

    def evaluate(files, item):
        return float(item % 20 / 20 < 0.2 + worth(files)) if by_item else 0.2 + worth(files)

    result = search({"p.md": "One.\nTwo.\nThree.\n"}, evaluate, propose, 500)
    assert sorted(result.files["p.md"].splitlines()) == ["One.", "Three.", "Two.", *bank[:4]]
    assert result.summary.characters == (17, len(result.files["p.md"]))


def test_an_edit_that_helps_only_in_training_is_found_after_its_gate_fails(search):
    def evaluate(files, item):
        return worth(files) - 20 * (item >= 20 and "overfit" in files["p.md"]) + jitter(files, item)

    lines = ["a worth 1", "b worth 1", "overfit worth 1", "c worth 1", *(f"{n} worth -1" for n in range(500))]
    result = search(PROMPT, evaluate, adding(lines), 500)
    assert worth(result.files) == 3 and "overfit" not in result.files["p.md"]


def test_a_merged_edit_is_taken_out_once_it_does_harm(search):
    def evaluate(files, item):
        obsolete = "early" in files["p.md"] and "late" in files["p.md"]
        return worth(files) - 2.5 * obsolete + jitter(files, item)

    lines = adding(["early worth 1", *(f"{n} worth -1" for n in range(20)), "late worth 4"])
    assert "early" in search(PROMPT, evaluate, lines, 40, name="p").files["p.md"]
    result = search(PROMPT, evaluate, lines, 300, name="p")
    assert worth(result.files) == 4


def test_an_edit_that_quotes_a_training_item_is_refused(search):
    def evaluate(files, item):
        trace = f"Parcel {item} went to the wrong depot on a rainy day; reply with code {item * 7}."
        return evolve.Outcome(worth(files) + jitter(files, item), trace)

    number = itertools.count()

    def propose(files, outcomes):
        quoted = outcomes[0].trace if (n := next(number)) % 2 else ""
        return {"p.md": f"{files['p.md']}{n} worth 1 {quoted}\n"}

    text = search(PROMPT, evaluate, propose, 60).files["p.md"]
    assert "worth" in text and "Parcel" not in text


@pytest.mark.parametrize("score", [lambda item: item % 7, lambda item: 0])
def test_it_says_so_when_no_edit_changes_a_score(search, score):
    with pytest.warns(UserWarning, match="No edit has changed"):
        result = search(PROMPT, lambda files, item: score(item), adding([]), 100)
    assert result.files == PROMPT
    assert not rows(search.place, "SELECT 1 FROM edits WHERE reason LIKE '%likely%'")


def test_an_edit_that_helps_a_little_and_sometimes_breaks_is_not_taken_for_a_gain(search):
    def evaluate(files, item, seed):
        breaks = random.Random(f"{seed} {item}").random() < 0.1
        return 0.9 if files == PROMPT else float(not breaks)

    results = [
        search(PROMPT, lambda f, item, s=seed: evaluate(f, item, s), adding(["a"]), 60, test=range(50, 56))
        for seed in range(8)
    ]
    assert not any(result.improved for result in results)


def test_one_wild_score_does_not_set_the_price_of_a_crash(search):
    calls = itertools.count()

    def evaluate(files, item):
        if next(calls) == 5:
            return -10_000
        return (
            None if item == 57 and files != PROMPT else 0.5 * ("good" in files["p.md"]) + jitter(files, item)
        )

    result = search(PROMPT, evaluate, adding(["good"]), 200, test=range(50, 68))
    assert result.summary.evaluations["crashed"] == 1
    assert 0.4 < result.summary.test["gain"]["mean"] < 0.51


def test_a_larger_budget_enlarges_the_final_test_and_allows_for_the_second_look(search):
    rng = random.Random(0)

    def evaluate(files, item):
        return 3 * ("good" in files["p.md"]) + rng.gauss(0, 1)

    def propose(files, outcomes):
        return {"p.md": "Be brief.\ngood\n"}

    small, large = (
        search(PROMPT, evaluate, propose, budget, name="p", test=range(50, 500)).summary
        for budget in (100, 900)
    )
    assert small.best.id == large.best.id and large.test["seen_before"]
    first, second = small.test["gain"], large.test["gain"]
    assert second["count"] > 2 * first["count"]
    assert (second["high"] - second["mean"]) / second["error"] > 2.25


def test_one_more_iteration_costs_little(search):
    rng = random.Random(0)

    def evaluate(files, item):
        return float(rng.random() < 0.4 + 0.01 * (files != PROMPT))

    propose = adding([])
    before, after = (
        sum(
            search(
                PROMPT, evaluate, propose, 0, f"budget.iterations={n}", name="p"
            ).summary.evaluations.values()
        )
        for n in (20, 21)
    )
    assert before <= after < 1.5 * before


def test_a_population_forms_and_only_a_confirmed_candidate_becomes_main(search):
    rng = random.Random(0)

    def evaluate(files, item):
        return float(rng.random() < 0.2 + worth(files))

    result = search(
        PROMPT, evaluate, adding(f"{n} worth {rng.choice([0.08, 0, -0.08])}" for n in range(400)), 900
    )
    summary = result.summary
    assert summary.candidates >= 3 and summary.draws_with_choice > 0
    assert summary.best.confirmed and summary.best.id
    assert not rows(search.place, "SELECT 1 FROM mutants WHERE id AND status = 'candidate' AND gain <= 0")
    drawn = "SELECT DISTINCT status FROM iterations JOIN mutants ON mutants.id = iterations.parent"
    assert rows(search.place, drawn) == [("candidate",)]
    [(alphas,)] = rows(
        search.place, "SELECT json_group_array(alpha) FROM mutants WHERE id <= ?", summary.best.id
    )
    assert sum(json.loads(alphas)) <= 0.2 * summary.merges


def test_an_edit_that_never_gets_a_result_does_not_stop_the_run(search):
    def evaluate(files, item):
        if "refused" in files["p.md"]:
            raise evolve.Unresolved("moderation")
        return worth(files) + jitter(files, item)

    result = search(PROMPT, evaluate, adding(["refused", "good worth 1"]), 60)
    assert worth(result.files) == 1 and result.summary.evaluations["unresolved"] == 3
