import math

import numpy as np
import pytest

from evolve.evaluation.sequential import LOOKS, items_needed, look
from tests.support import differences


def gate(observed, alpha):
    for number in range(1, LOOKS + 1):
        used = math.ceil(len(observed) * number / LOOKS)
        if answer := look(observed[:used], number, alpha):
            return answer == "better", used
    return False, len(observed)


@pytest.mark.parametrize(
    "world",
    [
        {"pairs": 100, "items": 12},
        {"pairs": 200, "items": 10, "quirk": 0.3},
        {"pairs": 30, "items": 30, "rate": 0.05},
        {"pairs": 8, "items": 8},
    ],
)
@pytest.mark.parametrize("alpha", [0.05, 0.2])
def test_the_gate_merges_a_useless_mutant_no_more_often_than_alpha(world, alpha):
    rng, gates = np.random.default_rng(0), 600
    merges = sum(gate(differences(rng, **world), alpha)[0] for _ in range(gates))
    assert merges / gates <= alpha + 2 * math.sqrt(alpha * (1 - alpha) / gates)


def test_the_gate_stops_early_when_the_answer_is_clear():
    rng = np.random.default_rng(0)
    for gain, merges in (0.4, True), (-0.4, False):
        verdicts, used = zip(
            *(gate(differences(rng, 200, 25, gain=gain), 0.2) for _ in range(10)), strict=True
        )
        assert set(verdicts) == {merges}
        assert np.mean(used) < 90


def test_two_untied_items_never_pass_a_gate():
    assert not gate([(str(at), float(at < 2)) for at in range(40)], 0.2)[0]


@pytest.mark.parametrize("items", [16, 25, 60])
def test_a_mutant_that_helps_a_little_and_sometimes_breaks_passes_no_more_often_than_alpha(items):
    rng, least, merges = np.random.default_rng(0), items_needed(0.2, rare=0.1), 0
    for _ in range(600):
        observed = [(str(item), -0.9 if rng.random() < 0.1 else 0.1) for item in range(items)]
        sizes = ((number, math.ceil(items * number / LOOKS)) for number in range(1, LOOKS + 1))
        merges += any(
            size >= least and look(observed[:size], number, 0.2) == "better" for number, size in sizes
        )
    assert merges / 600 <= 0.2 + 2 * math.sqrt(0.2 * 0.8 / 600)
