"""task=command, from the user's repository to the patch. test_sandbox.py has the sandbox."""

import json
import re
import shutil
import subprocess
import tarfile
import time
from types import SimpleNamespace

import pytest

from evolve import PatchError
from tests.command_support import NEEDS_SANDBOX, commit_all, opened, sleepers, state_of, wait_until, write
from tests.support import ROOT, git, rows

KNOB = {
    "src/knob.py": "GAIN = 8.0\n",
    "eval.sh": 'echo "$EVOLVE_SPLIT $EVOLVE_SEED"; tr -dc 0-9. < src/knob.py\n',
}
RUN = ("run", "task=command", "agent=repo", "task.command=sh eval.sh", "task.editable=[src/*.py]")
QUICK = ("models=simulated", "task.sandbox=false", "budget.evaluations=90")


def take_winner(output, evolve):
    diff, apply = re.search(r"evolve (diff .*) \| (git .*)", output).groups()
    subprocess.run(apply, shell=True, input=evolve(*diff.split()).out.encode(), check=True)


@NEEDS_SANDBOX
def test_the_numeric_example_improves(evolve, tmp_path):
    shutil.copytree(ROOT / "examples" / "annealing", tmp_path / "repo")
    finished = evolve(
        *("run", "task=command", "agent=repo", "task.command=python evaluate.py", "models=simulated"),
        *(
            "task.editable=[solver/*.py]",
            "task.lower_is_better=true",
            "budget.evaluations=120",
            "concurrency=1",
        ),
    )
    assert "Improved" in finished.out
    baseline, best = map(float, re.findall(r"^(?:baseline|best) +([\d.]+)", finished.out, re.MULTILINE))
    assert 0 < best < baseline


def test_the_winner_applies_to_a_repository_that_the_run_left_alone(evolve, tmp_path):
    top = write(tmp_path / "top", {f"part/{name}": text for name, text in KNOB.items()})
    knob = top / "part/src/knob.py"
    knob.write_bytes(b"\xef\xbb\xbf# saved on Windows\r\nGAIN = 8.0")
    commit_all(top)
    before = state_of(top)
    finished = evolve(*RUN, *QUICK, "agent=top/part", "task.lower_is_better=true")
    assert state_of(top) == before
    assert git("populations/command", "ls-tree", "-r", "--name-only", "best") == "src/knob.py"
    take_winner(finished.out, evolve)
    assert float(re.fullmatch(rb"\xef\xbb\xbf# saved on Windows\r\nGAIN = (.*)", knob.read_bytes())[1]) < 8


def test_a_longer_run_keeps_its_snapshot_and_pairs_its_seeds(evolve, tmp_path):
    repo = write(tmp_path / "repo", KNOB | {"items.txt": "\n".join(map(str, range(40)))})
    evolve(*RUN, *QUICK, "task.items=repo/items.txt")
    write(repo, {"eval.sh": "exit 1", "src/knob.py": "GAIN = 1.0\n"})
    finished = evolve(*RUN, *QUICK, "task.items=repo/items.txt", "budget.evaluations=150")
    assert "first run's snapshot" in finished.err
    assert rows("populations/command", "SELECT DISTINCT status FROM evaluations") == [("scored",)]
    pairs = {}
    for key, trace in rows(
        "populations/command", "SELECT key, trace FROM evaluations WHERE purpose != 'train'"
    ):
        comparison, _, index = key.rsplit("/", 2)
        pairs.setdefault((comparison, index), set()).add(re.search(r"Output: \w+ (\d+)", trace)[1])
    assert len(pairs) > 5 and all(len(seeds) == 1 for seeds in pairs.values())
    assert len(set.union(*pairs.values())) == len(pairs)
    shutil.copytree(repo, tmp_path / "other")
    assert "choose another name" in evolve(*RUN, *QUICK, "agent=other", status=1).err


def test_a_mistyped_command_can_be_put_right_under_the_same_name(evolve, tmp_path):
    write(tmp_path / "repo", KNOB)
    assert "evil.sh" in evolve(*RUN, *QUICK, "task.command=sh evil.sh", status=1).err
    evolve(*RUN, *QUICK)


@pytest.mark.parametrize(
    ("override", "words"),
    [
        ("agent=nowhere", "there is no folder"),
        ("task.command=null", "task=command needs"),
        ("task.editable=[*.py]", "matches no file"),
        ("task.editable=[*.sh]", "the command names eval.sh"),
        ("task.context=[missing.md]", "matches no fixed file"),
        ("task.env=[NOT_SET_ANYWHERE]", "is not set"),
        ("task.read=[repo]", "is kept from the command"),
        ("task.read=[missing]", "there is no"),
    ],
)
def test_mistakes_are_named(evolve, tmp_path, override, words):
    write(tmp_path / "repo", KNOB)
    assert words in evolve(*RUN, *QUICK, override, status=1).err


def test_without_bubblewrap_it_refuses(evolve, tmp_path, monkeypatch):
    write(tmp_path / "repo", KNOB)
    (tmp_path / "git").symlink_to(shutil.which("git"))
    monkeypatch.setenv("PATH", str(tmp_path))
    message = evolve(*RUN, "models=simulated", status=1).err
    assert "install bubblewrap" in message and "task.sandbox=false" in message


@pytest.mark.parametrize("under_git", [True, False])
def test_the_snapshot_leaves_out_what_a_candidate_must_not_see(evolve, tmp_path, under_git):
    items = "\n".join(f"item {number}" for number in range(20))
    kept = KNOB | {".gitignore": "*.log\n", "vendor/lib.c": ""}
    left_out = {".env": "A=1", "tls/server.pem": "", "run.log": "", "env/pyvenv.cfg": "", "env/lib/x.py": ""}
    left_out |= {"items.txt": items, "copy.txt": items, "runs/old/journal.sqlite": "", "big/data": ""}
    repo = write(tmp_path / "repo", kept | left_out)
    if under_git:
        commit_all(repo / "vendor")
        commit_all(repo)
    write(repo, {"uncommitted.txt": "new"})
    places = ("task.items=repo/items.txt", "populations=repo/runs", "task.exclude=[big]")
    assert ".env, tls/server.pem" in evolve(*RUN, *QUICK, *places, "budget.evaluations=50").err
    with tarfile.open(repo / "runs/command/repository.tar") as snapshot:
        assert set(snapshot.getnames()) == {*kept, "uncommitted.txt"}
    if under_git:
        status = subprocess.run(["git", "status", "--short"], cwd=repo, capture_output=True, text=True)
        assert status.stdout == "?? uncommitted.txt\n"


def test_only_editable_paths_pass_the_check(tmp_path):
    repo = write(tmp_path / "repo", {"src/eval.py": "", "src/a.py": "", "src/kept.py": ""})
    (repo / "src/out").symlink_to(tmp_path)
    with opened(repo, "echo 1 # src/eval.py", "task.editable=[src,'!src/kept.py']") as task:
        assert set(task.files) == {"src/a.py"}
        task.check({"src/new/b.py": ""})
        for path in ("a.py", "src/eval.py", "src/EVAL.py", "src/out", "src/out/through_a_link.py"):
            with pytest.raises(PatchError, match="may not be written"):
                task.check({path: ""})


def test_the_models_are_told_the_goal_and_shown_the_context(tmp_path):
    repo = write(tmp_path / "repo", {"API.md": "Call {{ solve }}.\n"})
    with opened(repo, "echo 1", "task.goal=Pack circles.", "task.context=[*.md]") as task:
        assert task.goal.startswith("Pack circles.") and "Call {{ solve }}." in task.goal


def test_scores_and_failures(tmp_path):
    scores = {
        "echo 7; echo ' -1.5e3 '; echo": -1500,
        r"printf 'working 10%%\r0.25\r\n'": 0.25,
        """echo '{"score": 0, "trace": "fine"}'""": 0,
        "head -c 30000000 /dev/zero | tr '\\0' x; echo; echo 4": 4,
        r"printf '\377\n2'": 2,
    }
    failures = {
        "echo 9; exit 3": "status 3",
        "echo 9; kill -SEGV $$": "status 139",
        "echo nan": "was nan",
        "echo -inf": "was -inf",
        """echo '{"score": null}'""": "must be a number",
        """echo '{"loss": 1}'""": "must be a number",
        "echo 9; echo done": "must be a number",
        "true": "must be a number",
    }
    with opened(tmp_path / "repo") as task:
        for script, score in scores.items():
            outcome = task.run(script)
            assert outcome.score == score and len(outcome.trace) < 50_000, script
        for script, words in failures.items():
            outcome = task.run(script)
            assert outcome.score is None and words in outcome.trace, script


def test_the_item_reaches_the_command_as_text(tmp_path):
    item = json.dumps({"q": "é $(echo no) `echo no` '\""}, ensure_ascii=False)
    with opened(tmp_path / "repo") as task:
        assert task.run('printf %s "$EVOLVE_ITEM" | cmp - "$EVOLVE_ITEM_FILE" && echo 1', item).score == 1
        assert task.run('wc -c < "$EVOLVE_ITEM_FILE"', "x" * 500_000).score == 500_000
        assert task.run("echo $EVOLVE_SEED", 1234).score == 1234


def test_each_run_starts_from_the_snapshot_and_must_leave_it_as_it_is(tmp_path):
    repo = write(tmp_path / "repo", {"data/answer": "1\n"})
    with opened(repo) as task:
        assert task.run("mkdir -p a/b; touch a/b/c data/left; chmod 500 a/b a; echo 1").score == 1
        assert task.run("find . -type f | wc -l").score == 2
        for script in (
            "echo 2 > data/answer",
            "cp -p data/answer kept; echo 2 > data/answer; cp -p kept data/answer",
            "rm -r data",
            "mv data moved; ln -s moved data",
        ):
            outcome = task.run(f"sleep 0.02; {script}; echo 2")
            assert outcome.score is None and "data/answer, which is not editable" in outcome.trace
            assert task.run("cat data/answer").score == 1


def test_an_editable_script_stays_executable(tmp_path):
    repo = write(tmp_path / "repo", {"tool": "#!/bin/sh\necho 1\n"})
    (repo / "tool").chmod(0o755)
    with opened(repo, "./tool", "task.editable=[tool]") as task:
        assert task.evaluate({"tool": "#!/bin/sh\necho 2\n"}).score == 2


@pytest.mark.parametrize("sandbox", [False, pytest.param(True, marks=NEEDS_SANDBOX)])
def test_the_time_limit_ends_the_whole_tree(tmp_path, sandbox):
    seconds = f"3600.{time.time_ns()}"
    detach = "setsid" if shutil.which("setsid") else ""

    def clock():
        """It stands still until both processes have started."""
        return 1000.0 * (len(sleepers(seconds)) == 2)

    with opened(tmp_path / "repo", sandbox=sandbox) as task:
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr("evolve.tasks.command.process.time", SimpleNamespace(monotonic=clock))
            outcome = task.run(f"sleep {seconds} & {detach} sleep {seconds} & echo 5; wait")
        assert outcome.score is None and "task.timeout" in outcome.trace
        assert task.run(f"sleep {seconds} & echo 5").score == 5
    wait_until(lambda: not sleepers(seconds))
