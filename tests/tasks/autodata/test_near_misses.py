import pytest

from tests.episodes import cast, play, scaffold

PASSAGE = (
    "After a fork, the kernel shares memory through copy-on-write pages. Each process has its own stack. " * 3
)
SUBMIT = 'await submit({"question": "How is memory shared?", "reference_answer": "copy-on-write pages"})'


@pytest.mark.parametrize(("weak", "verdict"), [("Copy-on-write.", "invalid"), ("By a stack.", "accepted")])
def test_a_weak_answer_in_other_words_does_not_make_a_question_hard(tmp_path, monkeypatch, weak, verdict):
    (tmp_path / "fork.txt").write_text(PASSAGE)
    cast(monkeypatch, "weak", lambda asked: weak)
    cast(monkeypatch, "strong", lambda asked: "copy-on-write pages")
    played = play(tmp_path, "domain=passage", f"documents={tmp_path / 'fork.txt'}", files=scaffold(SUBMIT))
    assert played.verdicts == [verdict]
