import math
import random
from collections import Counter

import pytest
from scipy.stats import chisquare

from evolve.journal import Mutant
from evolve.search.selection import boltzmann, draw


def candidates(*scores):
    return [
        Mutant(id=n, parent=None, sha="", tree="", edits=[], title="", score=s) for n, s in enumerate(scores)
    ]


def test_parents_are_drawn_at_the_boltzmann_frequencies():
    rng, population = random.Random(0), candidates(0.4, 0.5, 0.6)
    counts = Counter(draw(population, 0.1, rng)[0].id for _ in range(20_000))
    weights = [1, math.e, math.e**2]
    expected = [20_000 * weight / sum(weights) for weight in weights]
    assert chisquare([counts[n] for n in range(3)], expected).pvalue > 0.01


@pytest.mark.parametrize(
    ("scores", "temperature", "chances"),
    [
        ([0.2, 0.7, 0.7], 0, [0, 0.5, 0.5]),
        ([0.2, 0.7], 1e-320, [0, 1]),
        ([1e6, -1e6], 0.1, [1, 0]),
        ([0.2, 0.7], math.inf, [0.5, 0.5]),
    ],
)
def test_any_temperature_is_stable(scores, temperature, chances):
    assert boltzmann(scores, temperature) == chances


def test_a_draw_says_whether_it_had_a_choice():
    assert draw(candidates(0.5, 0.55), 0.1, random.Random(0))[1]
    assert not draw(candidates(0.1, 0.9), 0.1, random.Random(0))[1]
