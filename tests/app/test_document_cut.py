"""A continued run reads the text that it began with."""

from contextlib import closing

import pytest

from evolve.datasets.store import DocumentStore
from evolve.documents import Document
from evolve.journal import Journal
from evolve.text import prompt_size
from tests.support import CORPUS, SIMULATED

RUN = "run", "search=paper", "budget.iterations=1", "split.sizes=[3,3,3]"
EVAL = "eval", "baseline", "cot", "name=scores", "budget.evaluations=2"
CHINESE = "学习率加倍之后，验证损失先下降后上升。"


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


@pytest.mark.parametrize(("first", "then"), [(100_000, 16_000), (16_000, 100_000)])
def test_a_chinese_text_is_measured_by_the_room_that_it_takes(evolve, tmp_path, first, then):
    (tmp_path / "chinese.txt").write_text(CHINESE * 300, encoding="utf-8")  # few characters, many tokens
    command = *EVAL, *SIMULATED, "documents=chinese.txt", "domain.rounds=1"
    evolve(*command, f"models.verifier.context_tokens={first}")
    assert "context_tokens" in evolve(*command, f"models.verifier.context_tokens={then}", status=1).err


def test_limits_are_free_to_change_while_max_chars_makes_the_cut(evolve):
    for context in (100_000, 16_000):
        evolve(*EVAL, *SIMULATED, "reader.max_chars=400", f"models.verifier.context_tokens={context}")


@pytest.mark.parametrize("sentence", [CHINESE, "A short sentence. "], ids=["Chinese", "English"])
def test_an_opened_document_is_cut_again_to_a_smaller_room(tmp_path, sentence):
    text = sentence * 100
    with closing(Journal(tmp_path / "journal.sqlite", writable=True)) as journal:
        DocumentStore(journal).add(Document("a", "A", text, "a.txt", "key", len(text)), "train")
        room = prompt_size(text) // 2
        assert 0.9 * room < prompt_size(DocumentStore(journal, room)["key"].text) <= room
        assert DocumentStore(journal, prompt_size(text))["key"].text == text
        assert DocumentStore(journal)["key"].text == text
