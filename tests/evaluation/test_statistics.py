import numpy as np
import pytest
from scipy.stats import t

from evolve.evaluation.statistics import estimate, estimate_gain, student_975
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
    assert estimate_gain([(str(at % 3), win) for at in range(90)]).low < 0
    assert estimate_gain([(str(at), win) for at in range(25)]).low > 0


def test_the_student_quantile_is_scipys():
    for freedom in (*range(1, 40), 1000):
        assert student_975(freedom) == pytest.approx(t.ppf(0.975, freedom), abs=1e-3)
