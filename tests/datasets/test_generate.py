import asyncio
import json
import os
import random
import re
import shutil
import signal
import threading
import time
from pathlib import Path

import pytest

from evolve.datasets.pace import EPISODE_CAUTION, Pace
from evolve.journal import Cost, Journal
from evolve.models.budget import Budget
from evolve.models.settings import BudgetSettings
from evolve.models.simulated.server import serving
from evolve.population.agents import memory_of
from evolve.population.folder import Folder
from evolve.report.dataset import examples_of, summarise_dataset
from tests.support import CORPUS, SIMULATED, git, rows, served

DATA = Folder(Path("populations/cs-data"))
GENERATE = ("generate", *SIMULATED, "generate.sample=0")


def calls():
    return rows(DATA.path, "SELECT count(*) FROM calls")[0][0]


def test_examples_name_their_origin_and_a_sample_is_scored_afresh(evolve):
    out = evolve("generate", *SIMULATED, "generate.sample=8").out
    summary, examples = summarise_dataset(DATA), list(examples_of(DATA))

    assert out.startswith("Simulated") and f"the gap is {summary.fresh.gap.mean:.3f}" in out
    assert summary.finished_documents == 24 and len(examples) == summary.examples > 15
    assert max(each.rounds for each in examples) > 3, "more rounds than a search has"
    assert {each.agent_commit for each in examples} == {git(DATA.path, "rev-parse", "HEAD")}
    assert all((CORPUS / each.document).exists() and len(each.weak_scores) == 3 for each in examples)
    assert summary.fresh.examples == summary.cot.examples == 8 and summary.cot.rounds == 1
    assert summary.cot.gap.mean < summary.fresh.gap.mean
    accepted_by = {each.id: each.weak_scores for each in examples}
    sample = rows(DATA.path, "SELECT item, summary FROM evaluations WHERE purpose = 'sample'")
    assert sum(json.loads(scores)["fresh"]["weak"] != accepted_by[key] for key, scores in sample) >= 7
    assert summary.usd == pytest.approx(summary.usd_finished + summary.usd_sample, abs=0.01)

    paid = calls()
    evolve("generate", *SIMULATED, "generate.sample=8")
    assert calls() == paid


def test_stops_at_the_number_asked_for_and_goes_on_from_there(evolve):
    assert "Stopped at generate.examples" in evolve(*GENERATE, "generate.examples=3").out
    first = list(examples_of(DATA))
    evolve(*GENERATE, "generate.examples=5")
    assert len(first) == 3 and list(examples_of(DATA))[:3] == first
    assert summarise_dataset(DATA).examples == 5 and summarise_dataset(DATA).usd_stranded == 0


def test_falling_short_of_the_number_asked_for_is_explained(evolve):
    command = *GENERATE, "generate.examples=50", "domain.rounds=1"
    capped = " ".join(evolve(*command, "budget.evaluations=12").out.split())
    assert "of generate.examples=50: budget.evaluations has no room" in capped
    ended, made = " ".join(evolve(*command).out.split()), summarise_dataset(DATA).examples
    assert f"Only {made} of generate.examples=50: the corpus ended after 24 documents" in ended
    assert f"These gave none: {24 - made} refused" in ended


def test_a_pilot_forecasts_and_its_work_is_kept(evolve):
    out = evolve("generate", *SIMULATED, "generate.pilot=true", "budget.usd=100", "domain.rounds=2").out
    pilot = summarise_dataset(DATA)
    assert pilot.finished_documents == 20 and pilot.usd_sample == 0
    assert f"buys about {100 / pilot.usd * pilot.examples:,.0f} examples" in out and "cut off" in out

    evolve(*GENERATE, "budget.usd=100", "domain.rounds=2")
    assert rows(DATA.path, "SELECT count(*), count(DISTINCT item) FROM evaluations") == [(24, 24)]
    assert not rows(DATA.path, "SELECT key FROM calls GROUP BY key HAVING count(*) > 1")


@pytest.mark.parametrize("cap", [2, 6])
def test_a_cap_strands_little_and_leaves_room_for_the_sample(evolve, cap):
    evolve("generate", *SIMULATED, f"budget.usd={cap}", "concurrency=256")
    summary = summarise_dataset(DATA)
    assert summary.stopped == "budget.usd" and cap / 2 < summary.usd <= cap
    assert summary.usd_stranded < 0.05 * summary.usd
    assert summary.fresh


def test_a_cap_too_small_for_one_document_says_so(evolve):
    assert "budget.usd ran out before one document" in evolve(*GENERATE, "budget.usd=0.1", status=1).err


def stranded_share(tmp_path, cap, rng):
    """Plays the pace against episodes of up to 15 rounds at $0.10, of which one in five succeeds."""
    journal = Journal(tmp_path / "journal.sqlite", writable=True)
    budget = Budget(BudgetSettings(usd=cap), journal)
    journal.close()
    pace, episodes = Pace(budget, Cost(1.4), EPISODE_CAUTION), []
    while True:
        while len(episodes) < 256 and not pace.cap_in_the_way():
            pace.begin()
            episodes.append(0)
        if not episodes or budget.spent.usd + 0.1 > cap:
            return 0.1 * sum(episodes) / budget.spent.usd, budget.spent.usd / cap
        rounds = episodes.pop(0) + 1
        budget.spent += Cost(0.1)
        if rounds == 15 or rng.random() < 0.2:
            pace.end()
        else:
            episodes.append(rounds)


@pytest.mark.parametrize("cap", [2, 5, 20, 200])
def test_the_pace_holds_at_any_cap(tmp_path, cap):
    stranded, used = zip(
        *(stranded_share(tmp_path, cap, random.Random(seed)) for seed in range(30)), strict=True
    )
    assert sum(stranded) / 30 < 0.05
    assert sum(used) / 30 > 1 - 1.5 / cap, "it leaves no more than one long episode's price unspent"


def test_documents_may_be_added_and_keep_their_splits(evolve, tmp_path):
    (tmp_path / "docs").mkdir()
    settings = (*GENERATE, "documents=docs", "generate.test_share=0.5")
    paths = sorted(CORPUS.iterdir())
    for path in paths[4:8]:
        shutil.copy(path, "docs")
    evolve(*settings)
    before = rows(DATA.path, "SELECT * FROM items")
    for path in paths[:4]:
        shutil.copy(path, "docs")
    (tmp_path / "docs" / "empty.txt").touch()
    finished = evolve(*settings)

    assert rows(DATA.path, "SELECT * FROM items")[:4] == before
    assert summarise_dataset(DATA).finished_documents == 8
    assert "empty.txt" in finished.err and "Skipped: 1 empty" in finished.out
    assert "domain.weak_tries was 3" in evolve(*settings, "domain.weak_tries=2", status=1).err


def test_an_evolved_agent_keeps_its_commit_and_is_not_tested_on_what_it_saw(evolve):
    evolve("run", *SIMULATED, "search=paper", "budget.evaluations=40", status=None)
    search = Folder(Path("populations/cs"))
    swapped = "models.strong.model=simulated/weak", "domain=verifiable", "domain.rounds=1"
    warned = evolve(*GENERATE, "agent=cs@best", "name=other", "budget.evaluations=1", *swapped, status=None)
    finished = evolve(*GENERATE, "agent=cs@best", "generate.test_share=1", "domain.rounds=1")

    assert "evolved against simulated/strong as the strong solver" in warned.err
    assert "evolved for domain=cs" in warned.err
    assert "Warning" not in finished.err
    commit, seen = git(search.path, "rev-parse", "best"), set(memory_of(search).seen)
    assert (
        {each.agent_commit for each in examples_of(DATA)} == {commit} == {git(DATA.path, "rev-parse", "HEAD")}
    )
    splits = dict(rows(DATA.path, "SELECT id, split FROM items"))
    assert seen and {key for key, split in splits.items() if split == "train"} == seen
    assert "is no data set" in evolve("export", "cs", status=1).err


def test_the_corpus_is_read_no_further_than_needed(evolve, tmp_path):
    (tmp_path / "zz-last.txt").touch()
    finished = evolve(*GENERATE, f"documents=[{CORPUS},zz-last.txt]", "generate.examples=1")
    assert "Skipped" not in finished.out


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("budget.iterations=3", "caps a search only"),
        ("documents=.", "No usable documents"),
        ("generate.benchmarks=missing.jsonl", "no file matches"),
    ],
)
def test_mistakes_cost_nothing(evolve, override, message):
    assert message in evolve(*GENERATE, override, status=1).err
    assert not DATA.path.exists()


def test_kill_and_resume_loses_nothing_and_repays_only_calls_in_flight(spawn, tmp_path):
    requests, held, reached = [], [], threading.Event()

    async def hold_after_a_while(request, body):
        requests.append(body)
        if not reached.is_set() and len(requests) > 6 and (held or summarise_dataset(folder).examples):
            held.append(body)
            await asyncio.Event().wait()

    folder = Folder(tmp_path / DATA.path)
    with serving(hold_after_a_while) as url:
        command = (
            "generate",
            *served(url),
            "concurrency=3",
            "budget.evaluations=8",
            "generate.sample=0",
            "domain.rounds=4",
        )
        first = spawn(*command)
        while len(held) < 3:
            assert first.poll() is None, first.stderr.read()
            time.sleep(0.02)
        os.killpg(first.pid, signal.SIGKILL)
        first.wait()
        reached.set()
        before = list(examples_of(folder))
        second = spawn(*command)
        out, err = second.communicate()

    assert second.returncode == 0, err
    after = list(examples_of(folder))
    assert before and all(each in after for each in before)
    assert len({each.id for each in after}) == len(after) == int(re.search(r"(\d+) examples", out)[1])
    assert summarise_dataset(folder).finished_documents == 8
    [(answered, distinct)] = rows(
        folder.path, "SELECT count(*), count(DISTINCT key) FROM calls WHERE reply NOT NULL"
    )
    assert answered == distinct == len(requests) - len(held)
    assert rows(folder.path, "SELECT count(*) FROM calls WHERE status = 'lost'") == [(len(held),)] == [(3,)]
