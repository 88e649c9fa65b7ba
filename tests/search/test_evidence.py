import numpy as np
import pytest

from evolve.population.weave import Weave
from evolve.search.screen.evidence import Evidence, Observation


@pytest.mark.parametrize(("offset", "unit"), [(0, 1), (-5000, 300), (1, 1e-4)])
def test_screening_credits_each_edit_on_any_scale(offset, unit):
    rng, truth, runs = np.random.default_rng(0), {1: 0.15, 2: 0.0, 3: -0.15}, []
    ease = rng.normal(0, 0.3, 20)
    for run in range(600):
        item = run % 20
        # Edit 2 mostly meets easy items, which a plain mean would give it credit for.
        on = [edit for edit in truth if rng.random() < (0.2 + 0.6 * (ease[item] > 0) if edit == 2 else 0.5)]
        score = ease[item] + sum(truth[edit] for edit in on) + rng.normal(0, 0.2)
        runs.append(Observation(frozenset(on), str(item), offset + unit * score))
    posterior = Evidence(Weave({})).fit(runs, sweeps=8)
    (level, *gains), _ = posterior.predict([frozenset(), *(frozenset([edit]) for edit in truth)])
    effects = [posterior.to_score(level)(gain) / unit for gain in gains]
    assert effects == pytest.approx(list(truth.values()), abs=0.045)
