"""scoring=match, through the reward function that a trainer calls."""

import pytest

from evolve.app.rewards import trl_reward
from evolve.datasets.rewards import marking_of
from evolve.tasks.autodata.draft import Draft

PASSAGE = (
    "The team visited Paris, Lyon, Nice and Lille. "
    "Echo builds a suffix array over the prompt and proposes tokens. "
    "Its lamps are red, green and blue. Generation became 3.1 times faster with no second model. "
    "The trial lasted 12 days, not 30. A hash table was slower."
)
CHINESE = "该团队访问了北京、上海和广州。实验持续了12天，共用三个数据集。总部位于深圳市。"


@pytest.fixture(scope="module")
def mark():
    reward = trl_reward("models=simulated")

    def marked(reference, response, question="?", context=""):
        draft = Draft(question=question, reference_answer=reference, context=context)
        return reward(completions=[response], marking=[marking_of("match", draft)])[0]

    return marked


@pytest.mark.parametrize(
    ("reference", "right", "wrong"),
    [
        ("12", ["12", "Twelve.", "It took 12 days", "**12**", "答案是１２。", "共12天", "十二"], []),
        ("12", [], [" ".join(map(str, range(1, 26))), "11 or 12", "11-12", "12, 13", "eleven twelve", "-12"]),
        (
            "12",
            [],
            ["It is not 12", "It isn't 12", "12 is wrong", "More than 12", "不是12", "二十二", "12.5"],
        ),
        ("Lyon", ["lyon", "The answer is Lyon."], ["Paris, Lyon, Nice or Lille", "paris lyon", "Not Lyon"]),
        ("北京", ["北京", "答案是北京。"], ["不是北京", "北京或上海", "北京上海广州", "南京"]),
        ("no effect", ["No effect.", "It had no effect"], ["An effect"]),
        ("1900", ["1,900", "共1,900个"], ["1,900,000"]),
    ],
)
def test_one_answer_earns_the_reward_and_guesses_or_denials_do_not(mark, reference, right, wrong):
    assert [each for each in right + wrong if mark(reference, each)] == right


@pytest.mark.parametrize(
    ("question", "reference", "right", "wrong"),
    [
        (
            "What does Echo build?",
            "suffix array",
            [
                "Echo builds a suffix array over the prompt and proposes tokens.",
                "It constructs a suffix array.",
            ],
            ["A suffix array, a hash table", "suffix array lamps model trial", PASSAGE],
        ),
        (
            "Which city did the team visit second?",
            "Lyon",
            ["The second city that the team went to was Lyon."],
            ["The team visited Paris, Lyon, Nice and Lille.", "paris lyon", "Lyon Nice"],
        ),
        (
            "What colour is the middle lamp?",
            "green",
            ["It glows green."],
            ["red green blue", "green and blue"],
        ),
        (
            "How much faster?",
            "3.1 times",
            ["Generation became 3.1 times faster with no second model."],
            ["3.1 times, 12 times"],
        ),
        ("How many days, if not 30?", "12", ["12 days, not 30"], ["Not 12", "It is not 12 but 30"]),
    ],
)
def test_a_response_may_use_the_question_and_quote_the_passage(mark, question, reference, right, wrong):
    assert [each for each in right + wrong if mark(reference, each, question, PASSAGE)] == right


def test_a_chinese_passage(mark):
    assert mark("深圳", "总部位于深圳市。", "总部在哪里？", CHINESE) == 1
    assert mark("三个", "用了3个数据集", "用了几个数据集？", CHINESE) == 1
    assert mark("上海", "北京、上海和广州", "第二站是哪里？", CHINESE) == 0
