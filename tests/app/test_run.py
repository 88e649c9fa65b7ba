"""`evolve run` on the simulated models, as a user meets it."""

import json
import re
import shlex
import shutil
import subprocess

import pytest

from tests.support import CORPUS, ROOT, SIMULATED, git, rows

SMALL = (*SIMULATED, "search=paper", "budget.iterations=3")
CS = "populations/cs"


def prompts(population, role):
    calls = rows(
        population, "SELECT prompt FROM calls WHERE role = ? AND key NOT LIKE 'check/%' ORDER BY id", role
    )
    texts = dict(rows(population, "SELECT digest, text FROM texts"))
    return ["\n".join(texts[digest] for _, digest in json.loads(prompt)) for (prompt,) in calls]


def test_a_run_improves_the_agent_and_git_tells_the_story(evolve):
    finished = evolve("run", *SIMULATED, "budget.evaluations=600", "concurrency=1", "split.sizes=[8,10,6]")
    # Six test documents cannot rule out a harm that they miss, so the verdict is not "Improved".
    assert re.search(r"against the baseline is \+0\.[1-9]", finished.out)
    for words in ("Simulated", "Scaffold: from", "on fresh tries", "too easy", "real choice", "Next: evolve"):
        assert words in finished.out
    assert "Smallest gain" in finished.err
    story = git(CS, "log", "--graph", "--all")
    assert "Merge candidate/" in story and "Simulated note" in story and "stand-in models" in story
    assert "+- " in git(CS, "diff", "baseline", "best")
    assert git(CS, "rev-parse", "best") == git(CS, "rev-parse", "main")


def test_analyzer_and_implementer_get_the_history_and_training_runs_only(evolve):
    evolve("run", *SMALL, "search.parallel=1")
    [(title, status, reason)] = rows(CS, "SELECT title, status, reason FROM edits WHERE id = 1")
    for role in ("analyzer", "implementer"):
        assert f"edit/1 [{status}] {title}" in prompts(CS, role)[-1] and reason[:40] in prompts(CS, role)[-1]
    read = "\n".join(prompts(CS, "analyzer") + prompts(CS, "implementer"))
    assert {split for split, title in rows(CS, "SELECT split, title FROM items") if title in read} == {
        "train"
    }
    assert "Weak try 1" in read


def test_trajectories_are_fitted_to_the_analyzers_context_failures_first(evolve):
    evolve("run", *SMALL, "models.analyzer.context_tokens=17000")
    for prompt in prompts(CS, "analyzer"):
        scores = [float(part.split('"')[0]) for part in prompt.split('<run score="')[1:]]
        assert len(prompt) <= 3 * (17000 - 8192) and scores == sorted(scores) and scores[0] == 0


def test_splits_follow_the_split_seed_and_an_agent_is_never_tested_on_what_it_saw(evolve):
    def split(name, which):
        return {
            item for (item,) in rows(f"populations/{name}", "SELECT id FROM items WHERE split = ?", which)
        }

    one = (*SIMULATED, "search=paper", "budget.iterations=1")
    evolve("run", *one, "name=a", status=None)
    evolve("run", *one, "name=b", "seed=5", status=None)
    evolve("run", *one, "name=c", "split.seed=7", "agent=a@best", status=None)
    assert split("a", "test") == split("b", "test") and split("a", "train") != split("c", "train")
    seen = rows("populations/a", "SELECT item FROM evaluations WHERE purpose != 'test'")
    assert split("c", "test") and not split("c", "test") & {item for (item,) in seen}


@pytest.mark.parametrize(
    ("overrides", "words"),
    [
        (["models=simulated"], "documents=PATH"),
        (["models=simulated", "documents=nowhere"], "nowhere"),
        (["models=simulated", "documents=empty"], "empty"),
        (["models=simulated", f"documents={min(CORPUS.iterdir())}"], "Too few documents"),
        ([f"documents={CORPUS}"], "add models="),
        ([f"documents={CORPUS}", "models=opnai"], "openai"),
        ([f"documents={CORPUS}", "models=openai"], "OPENAI_API_KEY"),
        ([*SIMULATED, "budget.usdd=3"], "did you mean budget.usd"),
        ([*SIMULATED, "selection.temperature=-1"], "selection.temperature"),
        ([*SIMULATED, "budget.usd=lots"], "budget.usd"),
        ([*SIMULATED, "budget.evaluations=10"], "too small"),
        ([*SIMULATED, "models.weak.max_tokens=0"], "models.weak.max_tokens"),
        ([*SIMULATED, "seed=1,2"], "-m"),
        ([*SIMULATED, "agent=nothing@best"], "nothing"),
        ([*SIMULATED, "name=../out"], "name"),
        ([f"documents={CORPUS}", "models.default.model=hosted_vllm/mine", "budget.usd=5"], ".price="),
    ],
)
def test_bad_input_gets_one_line_before_anything_is_spent(evolve, tmp_path, monkeypatch, overrides, words):
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    (tmp_path / "empty").mkdir()
    error = evolve("run", *overrides, status=1).err
    assert words in error and error.count("\n") == 1
    assert not (tmp_path / "populations").exists()


def test_a_run_continues_only_under_the_settings_that_shaped_it(evolve, tmp_path):
    shutil.copytree(CORPUS, tmp_path / "papers")
    run = ("run", *SMALL, "documents=papers")
    first = evolve(*run)
    calls = rows(CS, "SELECT count(*) FROM calls")
    again = evolve(*run, "concurrency=3", "models.weak.timeout=9", "models.weak.max_tokens=9000")
    assert again.out.splitlines()[1] == first.out.splitlines()[1]
    assert rows(CS, "SELECT count(*) FROM calls") == calls
    for change in (
        "models.weak.model=simulated/strong",
        "domain.accept.gap_at_least=0.1",
        "models.weak.max_tokens=99",
    ):
        assert change.split("=")[0] in evolve(*run, change, status=1).err
    min((tmp_path / "papers").iterdir()).unlink()
    assert "documents" in evolve(*run, "models.weak.max_tokens=9000", status=1).err


@pytest.mark.parametrize("concurrency", [1, 64])
@pytest.mark.parametrize(
    ("cap", "spending"),
    [("usd=20", "usd"), ("tokens=4000000", "input_tokens + output_tokens")],
)
def test_a_cap_is_used_but_never_passed(evolve, cap, spending, concurrency):
    evolve("run", *SIMULATED, f"budget.{cap}", f"concurrency={concurrency}")
    [(spent,)] = rows(CS, f"SELECT total({spending}) FROM calls")
    assert 0.55 < spent / float(cap.split("=")[1]) <= 1
    assert rows(CS, "SELECT 1 FROM mutants WHERE pairs > 0")


def test_a_run_that_accepts_nothing_says_why_and_fails(evolve):
    assert (
        "weaker models.weak.model" in evolve("run", *SMALL, "domain.accept.weak_max_at_most=0", status=1).err
    )


def test_a_run_without_a_draft_says_why_and_fails(evolve, tmp_path):
    shutil.copytree(ROOT / "baseline_agent", tmp_path / "wordy")
    (tmp_path / "wordy/prompts/challenger.md").write_text("Think hard.\n" * 3000)
    narrow = "models.challenger.context_tokens=10000", "models.challenger.max_tokens=3000"
    failed = evolve("run", *SIMULATED, *narrow, "agent=wordy", "budget.evaluations=60", status=1)
    assert "submitted no draft" in failed.err and "the challenger has room for" in failed.err


def test_replies_that_keep_being_cut_off_stop_the_run_and_a_higher_limit_continues_it(evolve):
    assert "models.weak.max_tokens" in evolve("run", *SMALL, "models.weak.max_tokens=300", status=1).err
    evolve("run", *SMALL)
    assert rows(CS, "SELECT DISTINCT status FROM evaluations") == [("scored",)]


def test_the_users_git_settings_and_odd_paths_break_nothing(evolve, tmp_path, monkeypatch):
    hooks = tmp_path / "hooks"
    hooks.mkdir()
    for name in ("pre-commit", "reference-transaction", "post-checkout"):
        (hooks / name).write_text("#!/bin/sh\nexit 1\n")
        (hooks / name).chmod(0o755)
    settings = (
        f"[core]\nhooksPath={hooks}\nautocrlf=true\n[commit]\ngpgsign=true\n[user]\nuseConfigOnly=true\n"
    )
    (tmp_path / "gitconfig").write_text(settings + "[init]\ndefaultBranch=trunk\n[tag]\ngpgsign=true\n")
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(tmp_path / "gitconfig"))
    shutil.copytree(CORPUS, tmp_path / "my papers, (été) [1] ${x}")
    evolve("run", *SMALL, "documents=my papers, (été) [1] ${x}", "name=run 1, née")
    agent = tmp_path / "populations/run 1, née/agent"
    assert (agent / "agent.py").read_bytes() == (ROOT / "baseline_agent/agent.py").read_bytes()
    assert git(agent.parent, "fsck", "--strict", "--no-dangling") == ""


@pytest.mark.parametrize("committed", [False, True])
def test_a_persons_own_work_in_a_population_is_never_overwritten(evolve, tmp_path, committed):
    run = ("run", *SIMULATED, "search=paper", "concurrency=1")
    evolve(*run, "budget.iterations=1", status=None)
    mine, before = tmp_path / CS / "agent/prompts/challenger.md", git(CS, "rev-parse", "best")
    mine.write_text("my own idea\n")
    if committed:
        git(CS, "-c", "user.name=A", "-c", "user.email=a@example.org", "commit", "-qam", "Mine")
    main = git(CS, "rev-parse", "main")
    assert "refs/heads/main" in evolve(*run, "budget.iterations=8").out
    assert mine.read_text() == "my own idea\n"
    assert git(CS, "rev-parse", "main") == main and git(CS, "rev-parse", "best") != before


def test_deleted_refs_come_back_and_packed_objects_are_read(evolve):
    evolve("run", *SMALL)
    refs = git(CS, "show-ref")
    git(CS, "gc", "--quiet")
    git(CS, "branch", "-D", "best")
    git(CS, "tag", "-d", "baseline")
    evolve("run", *SMALL)
    assert git(CS, "show-ref") == refs
    subprocess.run(["git", "-C", f"{CS}/agent", "fsck", "--strict"], check=True, capture_output=True)


def test_init_writes_an_agent_and_a_configuration_that_run(evolve, tmp_path):
    command = evolve("init", "my project", "domain=verifiable").out.splitlines()[-1]
    with (tmp_path / "my project/agent/prompts/challenger.md").open("a") as prompt:
        prompt.write("My own rule.\n")
    evolve(*shlex.split(command)[1:-2], *SIMULATED, "search=paper", "budget.iterations=1", status=None)
    assert "My own rule." in prompts("populations/mine", "challenger")[0]
    assert "Final answer" in prompts("populations/mine", "weak")[0]
    assert "exists already" in evolve("init", "my project", status=1).err
