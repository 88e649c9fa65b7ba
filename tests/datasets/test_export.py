import asyncio
import json
import runpy
from concurrent.futures import ThreadPoolExecutor
from contextlib import chdir
from pathlib import Path

import pytest

from evolve.app import rewards
from evolve.cli import main
from evolve.datasets.rewards import marking_of
from evolve.errors import EvolveError
from evolve.models.simulated.server import completion, serving
from evolve.population.folder import Folder
from evolve.report.dataset import examples_of
from evolve.tasks.autodata.draft import Draft
from tests.support import CORPUS, SIMULATED

RUBRIC = [{"criterion": name, "weight": weight} for name, weight in (("a", 6), ("b", 2), ("c", -2))]
BY_RUBRIC = marking_of("rubric", Draft(question="Why?", rubric=RUBRIC))
BY_MATCH = marking_of("match", Draft(question="Where?", reference_answer="New York"))


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    place = tmp_path_factory.mktemp("data")
    with chdir(place):
        settings = ["generate.examples=8", "generate.sample=2", "generate.test_share=0.4"]
        assert main(["generate", *SIMULATED, *settings]) == 0
    return place / "populations" / "cs-data"


@pytest.mark.parametrize("form", ["jsonl", "parquet", "trl", "trl-sft", "verl"])
def test_each_format_loads_and_says_that_it_is_simulated(evolve, data, tmp_path, form):
    from datasets import load_dataset

    written = json.loads(evolve("export", data, "--format", form, "--json").out)
    loaded = load_dataset(written["path"], cache_dir=tmp_path / "cache")

    assert {split: len(rows) for split, rows in loaded.items()} == written["examples"]
    for split, rows in loaded.items():
        for row, example in zip(rows, examples_of(Folder(data), split), strict=True):
            origin = row.get("extra_info", row)
            assert origin["simulated"] is True and origin["id"] == example.id
            assert (origin["agent_commit"], origin["models"]) == (example.agent_commit, example.models)
            assert row["prompt"] in (example.prompt, [{"role": "user", "content": example.prompt}])
            assert example.draft.question in example.prompt
            assert example.draft.reference_answer not in example.prompt
            if form == "trl-sft":
                assert row["completion"] == [{"role": "assistant", "content": example.strong_response}]
            if form == "verl":
                assert row["reward_model"]["ground_truth"] == marking_of("rubric", example.draft)
    assert "**Simulated" in Path(written["path"], "README.md").read_text()
    assert not any(str(CORPUS).encode() in file.read_bytes() for file in Path(written["path"]).iterdir())


def test_an_export_replaces_only_an_earlier_export(evolve, data, tmp_path):
    out = tmp_path / "out"
    evolve("export", data, "--to", out)
    (out / "notes.txt").write_text("mine")
    evolve("export", data, "--to", out, "--format", "parquet")
    assert {path.name for path in out.glob("[!.]*")} == {
        "README.md",
        "notes.txt",
        "test.parquet",
        "train.parquet",
    }

    (out / "README.md").write_text("my own card")
    before = {path: path.read_bytes() for path in out.iterdir()}
    assert (
        "README.md is not as an earlier export left it" in evolve("export", data, "--to", out, status=1).err
    )
    assert {path: path.read_bytes() for path in out.iterdir()} == before

    (tmp_path / "train.jsonl").write_text("mine")
    evolve("export", data, "--to", ".", status=1)
    evolve("export", data, "--to", "train.jsonl", status=1)
    assert (tmp_path / "train.jsonl").read_text() == "mine"


def test_rewards_rank_responses_to_an_exported_example(evolve, data):
    evolve("export", data, "--format", "trl", "--to", "out")
    row = json.loads(Path("out/train.jsonl").read_text().splitlines()[0])
    chats = [[{"role": "assistant", "content": f"A response of quality {level}."}] for level in (100, 0)]
    columns = {name: [value] * 2 for name, value in row.items()}
    assert rewards.trl_reward("models=simulated")(
        prompts=columns.pop("prompt"), completions=chats, **columns
    ) == [1, 0]


def test_matching_needs_no_judge_and_works_from_threads_and_event_loops():
    def score(response):
        return rewards.compute_score("evolve", response, BY_MATCH, {"split": "train"})

    async def inside_a_loop():
        return score("new york")

    responses = ["In New York.", "Boston", "", "<think>New York?</think>\nBoston"]
    with ThreadPoolExecutor() as pool:
        assert list(pool.map(score, responses)) == [1, 0, 0, 0]
    assert asyncio.run(inside_a_loop()) == 1
    by_path = runpy.run_path(rewards.__file__)["compute_score"]  # as verl loads it
    assert by_path(data_source="evolve", solution_str="New York", ground_truth=BY_MATCH, extra_info={}) == 1


@pytest.mark.usefixtures("evolve")  # for its empty folder
def test_a_failed_judge_gives_no_score():
    async def judge(request, body):
        marks = [{"criterion": number, "met": number != 2} for number in (1, 2, 3)]
        return completion("No idea." if "baffling" in str(body) else json.dumps({"marks": marks}))

    with serving(judge) as url:
        overrides = [
            "models.judge.model=openai/judge",
            f"models.judge.api_base={url}",
            "models.judge.price=0",
        ]
        assert rewards.trl_reward(*overrides)(completions=["fine", "baffling"], marking=[BY_RUBRIC] * 2) == [
            0.5,
            None,
        ]
        with pytest.raises(EvolveError, match="no verdict"):
            rewards.compute_score("evolve", "baffling", BY_RUBRIC, overrides=overrides)
        assert (
            rewards.compute_score("evolve", "baffling", BY_RUBRIC, overrides=overrides, unmarked=0.25) == 0.25
        )


@pytest.mark.usefixtures("evolve")  # for its empty folder
def test_the_judge_keeps_to_its_budget():
    reward = rewards.trl_reward("models=simulated", "budget.usd=0.06")
    assert reward(completions=["quality 0"], marking=[BY_RUBRIC]) == [0]
    with pytest.raises(EvolveError, match=r"budget\.usd"):
        reward(completions=["quality 0"] * 20, marking=[BY_RUBRIC] * 20)
    with pytest.raises(EvolveError, match="no model is chosen for the judge"):
        rewards.trl_reward()(completions=["anything"], marking=[BY_RUBRIC])
