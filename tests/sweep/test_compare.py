import csv
import json
import random
from contextlib import closing
from pathlib import Path

import pytest
from scipy import stats

from evolve.evaluation.statistics import Spread, welch
from evolve.journal import Journal
from evolve.sweep.compare import Group, _judge
from evolve.sweep.jobs import Entry, Manifest


def write_sweep(scores, *, facts=lambda value, seed: {}):
    """`scores` has, for each value of `gate.alpha`, each seed's score: one for all items, or one for each."""
    sweep, manifest = Path("populations/s"), Manifest(axes=["gate.alpha", "seed"])
    for value, by_seed in scores.items():
        for seed, score in enumerate(by_seed):
            name = f"job{len(manifest.jobs)}"
            settings = {"gate": {"alpha": value}, "seed": seed}
            manifest.jobs.append(Entry(name=name, settings=settings, choices={}, contents={}))
            (sweep / name).mkdir(parents=True)
            if score is None:
                continue
            (sweep / name / "config.yaml").touch()
            known = {
                "settings": {"models": {}, "task": {}},
                "result": {"test": None},
                "recheck/0": score if isinstance(score, dict) else dict.fromkeys("abc", score),
            }
            with closing(Journal(sweep / name / "journal.sqlite", writable=True)) as journal:
                for key, fact in (known | facts(value, seed)).items():
                    journal.note(key, fact)
    manifest.write(sweep)


def compared(evolve):
    return json.loads(evolve("compare", "s", "--json").out)


CLEAR = {"low": [0.20, 0.22, 0.21], "high": [0.80, 0.83, 0.81]}


def test_validation_alone_ranks_and_the_interval_is_students(evolve):
    gains = {"low": 0.9, "high": -0.9}
    write_sweep(CLEAR, facts=lambda value, seed: {"result": {"test": {"gain": {"mean": gains[value]}}}})
    comparison = compared(evolve)
    assert comparison["winner"] == {"gate.alpha": "high"}
    first = comparison["groups"][0]
    expected = stats.ttest_1samp(CLEAR["high"], 0).confidence_interval()
    assert (first["validation"]["low"], first["validation"]["high"]) == pytest.approx(tuple(expected))
    assert first["test_gain"]["mean"] == pytest.approx(-0.9)


def test_a_lower_score_wins_where_lower_is_better(evolve):
    negated = {value: [-score for score in scores] for value, scores in CLEAR.items()}
    write_sweep(negated, facts=lambda value, seed: {"lower is better": True})
    comparison = compared(evolve)
    assert comparison["winner"] == {"gate.alpha": "low"}
    assert comparison["groups"][0]["validation"]["mean"] == pytest.approx(0.21)


@pytest.mark.parametrize(
    ("scores", "facts", "reason"),
    [
        ({"low": [0.3, 0.5, 0.4], "high": [0.4, 0.6, 0.5]}, {}, "within noise"),
        ({"low": [0.1, 0.1, None], "high": [0.9, 0.9, 0.9]}, {}, "at least 3 seeds"),
        (CLEAR, {"settings": {"models": {}, "task": {}, "domain": "easier"}}, "the same thing"),
        (CLEAR, {"searched": {"evaluations": 9000}}, "different budgets"),
        (CLEAR, {"recheck/0": dict.fromkeys("xyz", 0.9)}, "different items"),
    ],
)
def test_no_winner_is_named_without_grounds(evolve, scores, facts, reason):
    write_sweep(scores, facts=lambda value, seed: facts if value == "high" else {})
    comparison = compared(evolve)
    assert comparison["winner"] is None
    assert reason in comparison["verdict"]


def test_jobs_are_averaged_over_the_items_that_all_were_run_on(evolve):
    few = dict.fromkeys("abc", 0.5)
    write_sweep({"few": [few] * 3, "many": [few | dict.fromkeys("defg", 1.0)] * 3})
    assert [group["validation"]["mean"] for group in compared(evolve)["groups"]] == [0.5, 0.5]


def test_means_that_agree_by_chance_are_not_certainty(evolve):
    one_in_three = [{item: float(item == won) for item in "abc"} for won in "abc"]
    write_sweep({"low": one_in_three, "high": [{k: 1 - v for k, v in job.items()} for job in one_in_three]})
    assert compared(evolve)["winner"] is None


def test_among_equal_settings_few_are_found_behind():
    rng, alarms = random.Random(0), 0
    for _ in range(400):
        spreads = [Spread.of([rng.gauss(0, 1) for _ in range(3)]) for _ in range(8)]
        groups = [Group({}, [], each, None, 0, 0, 0, 0) for each in sorted(spreads, key=lambda s: -s.mean)]
        _judge(groups, None)
        alarms += any(group.behind for group in groups)
    assert alarms <= 0.05 * 400
    reference = stats.ttest_ind(spreads[0].values, spreads[1].values, equal_var=False)
    assert welch(*spreads[:2]) == pytest.approx(reference.pvalue)


def test_values_stay_text_in_the_terminal_the_spreadsheet_and_the_plot(evolve):
    write_sweep({"=1+1": [0.9, 0.8], "$\\bad{$ [red]\x1b[2J": [0.5], -1: [None]})
    out = evolve("compare", "s", "--csv", "s.csv", "--plot", "s.svg").out
    assert "[red]" in out
    assert "\x1b" not in out
    with Path("s.csv").open(encoding="utf-8-sig", newline="") as file:
        first, single, unfinished = csv.DictReader(file)
    assert (first["gate.alpha"], float(first["validation"])) == ("'=1+1", pytest.approx(0.85))
    assert (single["validation_low"], unfinished["gate.alpha"], unfinished["validation"]) == ("", "-1", "")
    assert "=1+1" in Path("s.svg").read_text()
    assert "did you mean s" in evolve("compare", "ss", status=1).err
