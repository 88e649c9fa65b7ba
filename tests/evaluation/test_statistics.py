import numpy as np
import pytest
from scipy.stats import t

from evolve.evaluation.statistics import estimate, estimate_gain, estimate_score, student_975, worst_score
from tests.support import differences


def test_intervals_cover_the_truth_although_items_repeat():
    rng = np.random.default_rng(0)
    found = [estimate(differences(rng, 200, 10, gain=0.1, quirk=0.2)) for _ in range(600)]
    assert 0.93 <= np.mean([each.low <= 0.1 <= each.high for each in found]) <= 0.98


def test_a_few_ties_are_not_certainty():
    tied = estimate([(str(item), 0.0) for item in range(8)])
    assert tied.low < -0.2 < 0.2 < tied.high


@pytest.mark.parametrize("win", [1, 100, 0.01])
def test_repeats_on_three_items_prove_no_gain_on_any_scale(win):
    def gain(items):
        return estimate_gain([(item, win) for item in items], [(item, 0) for item in items])

    assert gain([str(at % 3) for at in range(90)]).low < 0
    assert gain([str(at) for at in range(25)]).low > 0


@pytest.mark.parametrize("items", [6, 25])
def test_a_harm_that_the_sample_misses_does_not_pass_for_a_gain(items):
    rng, improved = np.random.default_rng(0), 0
    for _ in range(600):
        rates = np.where(rng.random(items) < 0.1, 0, 1)
        pairs = [(str(at % items), float(rates[at % items]), float(rng.random() < 0.9)) for at in range(90)]
        improved += estimate_gain([each[:2] for each in pairs], [each[::2] for each in pairs], span=1).low > 0
    assert improved / 600 <= 0.05


def test_intervals_stay_in_the_range_of_the_scores():
    passes = [(str(at), float(at > 0)) for at in range(4)]
    fails = [(item, 1 - score) for item, score in passes]
    assert (estimate_score(passes).high, estimate_score(fails).low) == (1, 0)
    assert (estimate_gain(passes, fails).low, estimate_gain(passes, fails).high) == (-1, 1)


@pytest.mark.parametrize(
    ("scores", "price"),
    [([-10_000, 0.4, 0.5, 0.6, 1.0], 0.4), ([0] + [1] * 99, 0), ([0, *[0.9] * 5, *[1] * 5], 0), ([2, 2], 1)],
)
def test_a_crash_counts_as_the_worst_score_but_for_outliers(scores, price):
    assert worst_score(scores) == price


def test_the_student_quantile_is_scipys():
    for freedom in (*range(1, 40), 1000):
        assert student_975(freedom) == pytest.approx(t.ppf(0.975, freedom), abs=1e-3)
