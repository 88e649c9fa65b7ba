"""What providers' behaviour does to a data set, through the real command."""

import json
from pathlib import Path

import pytest

from evolve.models.simulated.server import completion, serving
from tests.support import rows, served

DATA = "populations/data"


@pytest.fixture
def generate(evolve):
    Path("a.txt").write_text("Springs stretch further under heavier weights. " * 9)
    fixed = "name=data", "documents=a.txt", "domain=verifiable", "generate.sample=0"
    return lambda *overrides: evolve("generate", *overrides, *fixed, status=None)


def playing(**replies):
    async def answer(request, body):
        reply = replies.get(body["model"].rpartition("/")[2])
        return completion(*reply) if reply and body["max_tokens"] > 256 else None

    return serving(answer)


def test_a_filtered_solver_does_not_make_an_easy_question_hard(generate):
    easy = json.dumps({"question": "Case 3: easy? (simulated levels 99/99)", "reference_answer": "21"})
    with playing(weak=("Let us start by", "content_filter"), challenger=(easy,)) as url:
        generate(*served(url))
    assert rows(DATA, "SELECT status FROM evaluations") == [("unresolved",)]


def test_latex_with_single_backslashes_is_exported_whole(generate, evolve):
    question = r"Case 1: with $\beta = \frac{1}{2}$ and $\theta = 3$, find $\rho$. (simulated levels 30/95)"
    with playing(challenger=(f'{{"reference_answer": "7", "question": "{question}"}}',)) as url:
        generate(*served(url))
    evolve("export", "data", "--to", "out")
    assert [json.loads(path.read_text())["question"] for path in Path("out").glob("*.jsonl")] == [question]


def test_replies_without_usage_cannot_pass_the_cap(generate):
    most = []

    async def no_usage(request, body):
        most.append(body["max_tokens"])
        return completion(json.dumps({"question": f"Question {len(most)}?", "reference_answer": ""}))

    with serving(no_usage) as url:
        generate(*served(url), "budget.usd=0.6")
    assert 0.2 < sum(most) * 10 / 1e6 <= 0.6


@pytest.mark.parametrize(
    ("overrides", "tier"), [((), "flex"), (("models.default.service_tier=default",), "default")]
)
def test_generate_uses_flex_on_openai_unless_told_not_to(generate, monkeypatch, overrides, tier):
    tiers = set()

    async def listen(request, body):
        if "word: ready" not in str(body):
            tiers.add(body["service_tier"])
        return completion("No.", usage={"prompt_tokens": 1, "completion_tokens": 1})

    with serving(listen) as url:
        monkeypatch.setenv("OPENAI_API_KEY", "not-a-real-key")
        generate("models=openai", f"models.default.api_base={url}", *overrides)
    assert tiers == {tier}
