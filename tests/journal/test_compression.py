import random
from contextlib import closing

import pytest

from evolve.journal import Evaluation, Journal
from tests.support import SIMULATED, rows

NOISE = random.Random(0).randbytes(40_000).hex()  # it shrinks to a half, and no further


@pytest.fixture
def journal(tmp_path):
    with closing(Journal(tmp_path / "journal.sqlite", writable=True)) as opened:
        yield opened


def saved(journal, trace, details):
    return journal.save(
        Evaluation(key="k", purpose="train", agent="a", item="i", trace=trace, details=details)
    )


@pytest.mark.parametrize("trace", ["", "12", "é\0北京\n" * 500], ids=len)
@pytest.mark.parametrize("details", [{}, {"said": "é\0北京\n" * 500}], ids=len)
def test_texts_come_back_as_they_were_saved(journal, trace, details):
    run = saved(journal, trace, details)
    assert (run.trace, run.details) == (trace, details)
    assert journal.evaluations[run.id] == run
    assert journal.text(journal.keep_text(trace)) == trace


def test_what_a_trace_repeats_of_its_details_is_stored_once(journal, tmp_path):
    saved(journal, f"Weak try 1: {NOISE}", {"response": NOISE})
    [(trace, details)] = rows(tmp_path, "SELECT length(trace), length(details) FROM evaluations")
    assert trace < details / 20


def test_a_simulated_search_takes_under_50_kb_for_each_evaluation(evolve, tmp_path):
    evolve("run", *SIMULATED, "search=paper", "budget.evaluations=40", status=None)
    query = "SELECT page_count * page_size / count(*) FROM pragma_page_count, pragma_page_size, evaluations"
    assert rows("populations/cs", query)[0][0] < 50_000
