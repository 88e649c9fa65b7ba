"""The reward functions' shared cap, and their handling of reasoning."""

import json
import subprocess
import sys
from contextlib import ExitStack

import pytest

from evolve.app.rewards import compute_score, trl_reward
from evolve.datasets.rewards import marking_of
from evolve.models.simulated.server import completion, serving
from evolve.tasks.autodata.draft import Draft

CITY = Draft(question="Where?", reference_answer="Paris")
BY_MATCH, BY_JUDGE = marking_of("match", CITY), marking_of("answer", CITY)
WORKER = """
import sys
from evolve.app.rewards import compute_score

def score():
    return compute_score("evolve", "Rome", sys.argv[1], overrides=sys.argv[2:])

print(score(), flush=True)
input()
for _ in range(20):
    score()
"""


def test_workers_share_one_cap_and_a_later_training_has_its_own(tmp_path):
    calls = []

    async def judge(request, body):
        calls.append(body)
        return completion(
            json.dumps({"equivalent": False}), usage={"prompt_tokens": 1, "completion_tokens": 1000}
        )

    with serving(judge) as url, ExitStack() as stack:
        settings = "model=openai/judge", f"api_base={url}", "price=[0,1000]", "max_tokens=1000"
        overrides = [
            *(f"models.judge.{each}" for each in settings),
            "budget.usd=6",
            f"populations={tmp_path}",
        ]
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        command = [sys.executable, "-c", WORKER, BY_JUDGE, *overrides]
        workers = [stack.enter_context(subprocess.Popen(command, text=True, **pipes)) for _ in range(2)]
        assert [worker.stdout.readline() for worker in workers] == ["0.0\n"] * 2
        for worker in workers:
            print(file=worker.stdin, flush=True)
        assert all("has reached budget.usd" in worker.communicate()[1] for worker in workers)
        assert len(calls) == 6
        assert compute_score("evolve", "Rome", BY_JUDGE, overrides=overrides) == 0


@pytest.mark.parametrize(
    ("options", "prompt", "responses", "scores"),
    [
        ({}, "Where?", ["Paris?</think>Rome", "Rome?</think>Paris", "It may be Paris"], [0, 1, 0]),
        ({}, "Where?\n<think>\n", ["It may be Paris"], [0]),
        ({"thinking": True}, "Where?", ["It may be Paris"], [0]),
        ({}, "Where?", ["<think>Rome?</think>Paris", "Paris", "<think>Paris"], [1, 1, 0]),
        ({}, "Where?", ["Rome</think>Paris", *["Paris"] * 15], [1] * 16),
    ],
)
def test_reasoning_earns_no_reward(options, prompt, responses, scores):
    count = len(responses)
    assert trl_reward(**options)([prompt] * count, responses, marking=[BY_MATCH] * count) == scores
