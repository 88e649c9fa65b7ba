import asyncio
import json
import os
import shutil
import signal
import time
from pathlib import Path

import psutil
import pytest
import yaml

from evolve.app.compose import load, validate
from evolve.models.simulated.server import serving
from evolve.sweep.jobs import Manifest
from evolve.sweep.space import Space
from tests.support import CORPUS, SIMULATED, rows, served, stored_bytes

SMALL = ("name=s", "search=paper", "search.minibatch=1", "split.sizes=[3,3,3]", "domain.rounds=1")
BRIEF = (*SMALL, "budget.evaluations=14")
SWEEP = Path("populations/s")


def spending(sweep=SWEEP):
    jobs = [journal.parent for journal in sweep.glob("*/journal.sqlite")]
    return {job.name: rows(job, "SELECT total(usd) FROM calls")[0][0] for job in jobs}


def budget_of(job):
    return yaml.safe_load((SWEEP / job / "config.yaml").read_text())["budget"]


def test_a_sweep_resumes_and_grows_by_the_new_jobs_alone(evolve):
    shutil.copytree(CORPUS, "pàpers, (new)")
    command = ("run", "-m", *BRIEF, "models=simulated", "documents=pàpers, (new)")
    first = evolve(*command, "seed=0,1")
    assert first.err.startswith("2 jobs. Budget for all of them together: no dollar cap, 28 evaluations.")
    before = spending()
    assert before.keys() == {"seed-0", "seed-1"}

    # A key that was fixed may be swept later, and the jobs that had its value are kept.
    grown = evolve(*command, "seed=1", "selection.temperature=0.3,0.1,0.10")
    assert "1 to run, 1 finished already" in grown.err
    assert spending().items() > before.items()
    assert len(spending()) == 3
    assert evolve("log", "s/seed-1_selection.temperature-0.3").out

    for values in ("seed=0,1", "seed=5,6"):
        assert "gate.alpha was 0.2 and is now 0.1" in evolve(*command, values, "gate.alpha=0.1", status=1).err
    assert len(spending()) == 3

    # What ranks a job is a fresh run of its best agent on validation, within the job's budget.
    for job in json.loads(evolve("compare", "s", "--json").out)["jobs"]:
        fresh = "FROM evaluations JOIN items ON item = items.id WHERE key LIKE 'recheck/%'"
        assert rows(SWEEP / job["name"], f"SELECT DISTINCT split {fresh}") == [("validation",)]
        assert job["validation"] == pytest.approx(
            rows(SWEEP / job["name"], f"SELECT avg(score) {fresh}")[0][0]
        )
        assert job["evaluations"] <= 14


def test_one_dollar_cap_holds_for_all_jobs_and_later_ones_get_the_same(evolve):
    command = ("run", "-m", *SMALL, *SIMULATED, "concurrency=2")
    evolve(*command, "seed=0,1", "budget.usd=4", status=None)
    before = spending()
    assert all(1 < usd <= 2 for usd in before.values())

    assert "give budget.usd=6.00" in evolve(*command, "seed=0,1,2", "budget.usd=4", status=1).err
    assert "give budget.usd=6.00" in evolve(*command, "seed=2", "budget.usd=4", status=1).err
    assert spending() == before

    evolve(*command, "seed=0,1,2", "budget.usd=6", status=None)
    assert spending().items() > before.items()
    assert budget_of("seed-2")["usd"] == 2
    assert "began the other way" in evolve(*command, "seed=0", "budget.usd=2,3", status=1).err


def test_dollars_follow_a_swept_budget_and_a_failure_stops_no_other_job(evolve):
    (SWEEP / "budget.evaluations-42").mkdir(parents=True)
    (SWEEP / "budget.evaluations-42/notes.txt").write_text("in the way")
    Manifest().write(SWEEP)
    finished = evolve("run", "-m", *SMALL, *SIMULATED, "budget.evaluations=42,14", "budget.usd=80", status=1)
    assert "the job budget.evaluations-42 failed" in finished.err
    assert budget_of("budget.evaluations-14")["usd"] == 20
    jobs = json.loads(evolve("compare", "s", "--json").out)["jobs"]
    assert [job["finished"] for job in jobs] == [False, True]

    # More dollars are of no use to a job that has used its evaluations, and must not cost it its figure.
    evolve("run", "-m", *SMALL, *SIMULATED, "budget.evaluations=14", "budget.usd=160")
    again = json.loads(evolve("compare", "s", "--json").out)["jobs"][1]
    assert again["scores"].items() >= jobs[1]["scores"].items() != set()


@pytest.mark.parametrize(
    ("override", "complaint"),
    [
        ("selection.temperature=0.1,-1", "selection.temperature"),
        ("selection.temperatur=0.1,1", "did you mean selection.temperature"),
        (f"documents={CORPUS},missing", "missing"),
        ("budget.evaluations=14,2", "too small for one verdict"),
        ("seed=range(100000000)", "from 1 to 1,000"),
        ("gate.alpha=interval(0.1,0.2)", "hydra/sweeper=optuna"),
        ("models.weak.api_base=http://me:hunter2pass@127.0.0.1/a,http://127.0.0.1/b", "holds a credential"),
    ],
)
def test_a_bad_job_stops_the_sweep_before_anything_is_written(evolve, override, complaint):
    refusal = evolve("run", "-m", *BRIEF, *SIMULATED, override, status=1).err
    assert complaint in refusal
    assert "hunter2pass" not in refusal
    assert not SWEEP.exists()


@pytest.mark.parametrize(("experiment", "jobs"), [("temperature", 18), ("budget", 12)])
def test_experiments_cover_both_searches_and_need_the_flag(evolve, experiment, jobs):
    assert "add -m" in evolve("run", f"experiment={experiment}", *SIMULATED, status=1).err
    space = Space([f"experiment={experiment}", "models=openai"], [])
    assert space.size == jobs
    assert {job[0] for job in space.known_jobs()} == {"search=pooled", "search=paper"}
    assert space.hydra_config.budget.usd == 20
    for models, usd in ("openai", 20), ("simulated", None):
        job = load([f"experiment={experiment}", f"models={models}", "budget.evaluations=99"], [])
        assert validate(job, []).caps.usd == usd
    assert Space([f"experiment={experiment}", "seed=7"], []).size == jobs // 3


def test_optuna_maximises_validation_and_resumes(evolve):
    optuna = ("hydra/sweeper=optuna", "hydra.sweeper.n_trials=3", "selection.temperature=interval(0.01,1)")
    command = ("run", "-m", *BRIEF, *SIMULATED, *optuna, "seed=range(0,99)", "budget.usd=90")
    evolve(*command)
    before = spending()
    assert [budget_of(job)["usd"] for job in before] == [30] * 3
    scores = [job["validation"] for job in json.loads(evolve("compare", "s", "--json").out)["jobs"]]
    assert len(set(scores)) > 1
    assert yaml.safe_load((SWEEP / "hydra/optimization_results.yaml").read_text())["best_value"] == max(
        scores
    )
    assert "Running" not in evolve(*command).err
    assert spending() == before


def test_no_file_that_submitit_or_hydra_writes_holds_a_credential(evolve):
    address = "http://me:hunter2pass@127.0.0.1/v1"
    Path("conf/experiment").mkdir(parents=True)
    Path("conf/experiment/mine.yaml").write_text(
        f"# @package _global_\nmodels: {{weak: {{api_base: '{address}'}}}}"
    )
    typed = (f"models.judge.api_base={address}", "models.weak.extra_body={api_key: hunter2pass}")
    launcher = ("hydra/launcher=submitit_local", "experiment=mine", "--config-dir", "conf")
    finished = evolve("run", "-m", *BRIEF, *SIMULATED, *typed, "seed=0,1", *launcher)
    assert spending().keys() == {"seed-0", "seed-1"}
    written = [path for path in SWEEP.rglob("*") if path.is_file()]
    assert any(path.suffix == ".pkl" for path in written)
    for secret in (b"hunter2pass", b"hunter2pass".hex().encode()):
        assert [path for path in written if secret in stored_bytes(path)] == []
    assert "hunter2pass" not in finished.out + finished.err


@pytest.mark.slow
def test_parallel_jobs_share_an_endpoints_limit(spawn):
    busy, peak = 0, 0

    async def count(request, body):
        nonlocal busy, peak
        busy += 1
        peak = max(peak, busy)
        await asyncio.sleep(0.1)
        busy -= 1

    with serving(count) as url:
        settings = (*BRIEF, *served(url, ["weak"]), "models.weak.concurrency=2", "seed=0,1,2")
        process = spawn("run", "-m", *settings, "hydra/launcher=joblib", "hydra.launcher.n_jobs=3")
        _, err = process.communicate(timeout=180)
    assert process.returncode == 0, err
    assert peak == 2


def running_workers(process, sweep):
    """Waits until two jobs are at work, and returns their processes."""
    deadline = time.monotonic() + 90
    while len(list(sweep.glob("*/agent"))) < 2:
        assert process.poll() is None, process.stderr.read()
        assert time.monotonic() < deadline
        time.sleep(0.02)
    workers = []
    for child in psutil.Process(process.pid).children(recursive=True):
        try:
            workers += [child] * any(file.path.endswith("journal.sqlite") for file in child.open_files())
        except psutil.Error:  # a git process that has ended
            continue
    return workers


@pytest.mark.slow
@pytest.mark.parametrize("launcher", ["joblib", "submitit_local"])
def test_a_killed_process_costs_no_job(spawn, tmp_path, launcher):
    command = (*SMALL, *SIMULATED, "budget.evaluations=100", "seed=0,1", f"hydra/launcher={launcher}")
    process = spawn("run", "-m", *command, *["hydra.launcher.n_jobs=2"] * (launcher == "joblib"))
    running_workers(process, tmp_path / SWEEP)[0].kill()
    out, err = process.communicate(timeout=180)
    assert process.returncode == 0, err
    assert "process died" in err
    assert "no validation figure" not in out


@pytest.mark.slow
@pytest.mark.parametrize("launcher", ["joblib", "submitit_local"])
def test_stopping_the_sweep_stops_its_jobs(spawn, tmp_path, launcher):
    command = (*SMALL, *SIMULATED, "budget.evaluations=20000", "seed=0,1", f"hydra/launcher={launcher}")
    process = spawn("run", "-m", *command, *["hydra.launcher.n_jobs=2"] * (launcher == "joblib"))
    workers = running_workers(process, tmp_path / SWEEP)
    os.kill(process.pid, signal.SIGTERM)
    try:
        assert process.wait(timeout=60) == 128 + signal.SIGTERM
    finally:
        _, alive = psutil.wait_procs(workers, timeout=15)
        spending_on = [worker for worker in alive if worker.status() != psutil.STATUS_ZOMBIE]
        for worker in spending_on:
            worker.kill()
    assert len(workers) == 2
    assert not spending_on


def test_a_sweep_says_beforehand_where_temperature_cannot_matter(evolve):
    sweep = ("run", "-m", *SIMULATED, "selection.temperature=0,1", "budget.evaluations=50", "domain.rounds=1")
    told = evolve(*sweep, status=None).err
    assert told.index("Temperature cannot matter in 2 of 2 jobs") < told.index("Running")
