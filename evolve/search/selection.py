"""Which candidate is the next parent."""

import math
import random
from collections.abc import Sequence

from evolve.journal import Mutant

_NO_CHOICE = 0.95


def boltzmann(scores: Sequence[float], temperature: float) -> list[float]:
    """Probabilities in proportion to exp(score / temperature). At 0 the best share them."""
    best = max(scores)
    weights = [math.exp((score - best) / temperature) if temperature else score == best for score in scores]
    total = sum(weights)
    return [weight / total for weight in weights]


def draw(candidates: Sequence[Mutant], temperature: float, rng: random.Random) -> tuple[Mutant, bool]:
    """A parent, and whether the draw had a real choice."""
    chances = boltzmann([candidate.score or 0.0 for candidate in candidates], temperature)
    return rng.choices(candidates, chances)[0], max(chances) < _NO_CHOICE
