"""A continued run reads the text that it began with."""

import pytest

from tests.support import CORPUS, SIMULATED

RUN = "run", "search=paper", "budget.iterations=1", "split.sizes=[3,3,3]"
EVAL = "eval", "baseline", "cot", "name=scores", "budget.evaluations=2"


@pytest.mark.parametrize("command", [RUN, EVAL], ids=["run", "eval"])
def test_limits_may_change_unless_they_move_a_cut(evolve, tmp_path, command):
    def refusal(context, most=8192):
        limits = f"models.verifier.context_tokens={context}", f"models.verifier.max_tokens={most}"
        finished = evolve(*command, *SIMULATED, "documents=long", "domain.rounds=1", *limits, status=None)
        return finished.err.partition("cannot continue")[2]

    (tmp_path / "long").mkdir()
    for path in CORPUS.iterdir():
        (tmp_path / "long" / path.name).write_text(path.read_text() * 40)
    assert not refusal(16_000)
    assert "context_tokens" in refusal(100_000)
    assert "context_tokens" in refusal(15_000)
    assert "max_tokens" in refusal(16_000, 9192)
    assert not refusal(17_000, 9192)


def test_limits_are_free_to_change_while_every_document_fits(evolve):
    for context in (100_000, 16_000):
        limit = f"models.verifier.context_tokens={context}"
        evolve(*EVAL, *SIMULATED, limit)
