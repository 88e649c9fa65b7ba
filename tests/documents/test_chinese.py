"""A script without spaces, whose characters take a token or more each."""

import json
from pathlib import Path

from evolve.prompts import shorten_to_fit
from evolve.tasks.autodata.copies import likeness, shingles
from evolve.text import prompt_size

QUESTION = (
    "某团队在三个数据集上训练了同一个模型，发现学习率加倍之后验证损失先下降后上升，请解释最可能的原因。"
)


def test_a_question_with_two_words_changed_is_a_near_duplicate():
    changed = QUESTION.replace("团队", "小组").replace("最可能", "可能")
    assert likeness(shingles(QUESTION), shingles(changed)) >= 0.7
    assert likeness(shingles(QUESTION), shingles("请解释为什么这个模型在另一个数据集上的损失更高。")) < 0.2


def test_a_document_is_cut_to_fit_the_context_in_tokens(evolve):
    Path("chinese.txt").write_text(QUESTION * 1000, encoding="utf-8")
    Path("english.txt").write_text("A short sentence. " * 2500)
    models = ("models=simulated", "models.default.context_tokens=32000")
    chinese, english = json.loads(evolve("documents", ".", *models, "--json").out)
    assert 8_000 < chinese["length"] < 20_000 and not english["cut"]


def test_a_trace_is_cut_to_its_room():
    for trace in (QUESTION * 100, "word " * 1000, QUESTION * 100 + "word " * 1000):
        assert prompt_size(shorten_to_fit(trace, 3000)) <= 3000
    assert len(shorten_to_fit(QUESTION * 100, 3000)) > 700
    assert shorten_to_fit(QUESTION, 3000) == QUESTION
