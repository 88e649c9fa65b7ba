import math

import numpy as np
import pytest

from evolve.search.pooled.evidence import Evidence
from evolve.search.pooled.sequential import LOOKS, look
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


@pytest.mark.parametrize(("offset", "unit"), [(0, 1), (-5000, 300), (1, 1e-4)])
def test_screening_credits_each_edit_on_any_scale(offset, unit):
    rng, evidence, truth = np.random.default_rng(0), Evidence(), {1: 0.15, 2: 0.0, 3: -0.15}
    ease = rng.normal(0, 0.3, 20)
    for run in range(600):
        item = run % 20
        # Edit 2 mostly meets easy items, which a plain mean would give it credit for.
        on = [edit for edit in truth if rng.random() < (0.2 + 0.6 * (ease[item] > 0) if edit == 2 else 0.5)]
        score = ease[item] + sum(truth[edit] for edit in on) + rng.normal(0, 0.2)
        evidence.add_run(0, on, str(item), offset + unit * score)
    effects = [evidence.fit() for _ in range(4)][-1]
    assert [effects[edit].mean / unit for edit in truth] == pytest.approx(list(truth.values()), abs=0.045)
