"""evolve log, show, diff and report."""

import json
import os
import pty
import re
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from evolve import Outcome, optimize
from evolve.cli import main
from evolve.journal import Evaluation, Journal
from evolve.population.agents import load_agent
from tests.support import SIMULATED, change, git, rows

HOSTILE = (
    "</template></svg><script>window.owned=1</script><img src=x onerror='window.owned=1'>"
    " [red]$\\frac$ {{7*7}} \x1b]0;owned\x07\x1b[2J\u202e"
)


def simulate(home, *overrides, command="run"):
    assert main([command, *SIMULATED, f"populations={home}", *overrides]) == 0


def grow(path, *overrides):
    """A search of a function: each new line of the prompt lowers a cost. All of its text is hostile."""

    def evaluate(files, item):
        if item == 3:
            raise ValueError(HOSTILE)
        return Outcome(-(100 + item / 100 - 10 * files["prompt.md"].count("\n")), HOSTILE)

    def propose(files, outcomes):
        return {**files, "prompt.md": f"{files['prompt.md']}{HOSTILE} {files['prompt.md'].count(chr(10))}\n"}

    splits = {"train": range(5), "validation": range(10, 30), "test": range(30, 50)}
    settings = ["search=paper", "search.parallel=1", "budget.iterations=3", *overrides]
    optimize(
        {"prompt.md": "Be brief.\n"}, evaluate, **splits, propose=propose, population=path, overrides=settings
    )
    with closing(Journal(path / "journal.sqlite", writable=True)) as journal:
        journal.note("lower is better", True)
    change(path, ("UPDATE edits SET note = ?", (HOSTILE,)), ("UPDATE items SET title = ?", (HOSTILE,)))
    return path


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    return tmp_path_factory.mktemp("populations")


@pytest.fixture(scope="module")
def cs(home):
    simulate(home, "name=cs", "search=paper", "search.parallel=1", "budget.evaluations=110", "concurrency=1")
    assert git(home / "cs", "diff", "baseline", "best"), "these tests need a search that merged something"
    return home / "cs"


@pytest.fixture(scope="module")
def pooled(home):
    simulate(home, "name=pooled", "budget.evaluations=70", "domain.rounds=1", "concurrency=1")
    return home / "pooled"


@pytest.fixture(scope="module")
def sweep(home):
    simulate(home, "-m", "name=sweep", "selection.temperature=0.03,0.3", "seed=0,1", "budget.evaluations=70")
    return home / "sweep"


@pytest.fixture(scope="module")
def own(home):
    return grow(home / "own")


def as_json(evolve, *arguments):
    return json.loads(evolve(*arguments, "--json").out, parse_constant=pytest.fail)


def fact(population, key):
    with closing(Journal(population / "journal.sqlite")) as journal:
        return journal.fact(key)


def on_a_terminal(*arguments):
    ours, theirs = pty.openpty()
    environment = {**os.environ, "TERM": "xterm", "COLUMNS": "80", "NO_COLOR": ""}
    with subprocess.Popen(
        [sys.executable, "-m", "evolve", *map(str, arguments)], stdout=theirs, env=environment
    ):
        os.close(theirs)
        seen = b""
        with os.fdopen(ours, "rb", buffering=0) as screen, pytest.raises((OSError, EOFError)):
            while chunk := screen.read(65536):
                seen += chunk
            raise EOFError
    return seen.decode()


def test_log_has_a_line_for_each_mutant_and_edit(evolve, pooled):
    out = evolve("log", pooled).out
    edits = [f"edit/{number}" for (number,) in rows(pooled, "SELECT id FROM edits")]
    mutants = [name for (name,) in rows(pooled, "SELECT status || '/' || id FROM mutants WHERE id")]
    assert edits and "Simulated" in out and "optimistic" in out and "] train" in out
    assert sorted(re.findall(r"^[│├└─ +·●○]+ (\S+)", out, re.M)) == sorted(["baseline", *edits, *mutants])


def test_log_agrees_with_the_journal(evolve, cs):
    log = as_json(evolve, "log", cs)
    [best] = [node for node in log["lineage"] if node["best"]]
    query = "SELECT avg(score) FROM evaluations WHERE agent = ? AND purpose = 'validation'"
    assert best["name"] == f"candidate/{fact(cs, 'best')}"
    assert best["score"]["mean"] == pytest.approx(rows(cs, query, best["commit"])[0][0])
    assert log["usd"] == pytest.approx(rows(cs, "SELECT total(usd) FROM calls")[0][0])


def test_a_long_lineage_stays_in_one_column(evolve, own):
    lines = evolve("log", own).out.splitlines()
    assert [line.split()[1] for line in lines if line.startswith("●")][:2] == ["baseline", "candidate/1"]
    assert any(line.startswith("●") and " best " in line for line in lines)


def test_log_imports_nothing_heavy(cs):
    probe = f"import sys, evolve.cli; evolve.cli.main(['log', {str(cs)!r}]); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", probe], capture_output=True, text=True, check=True).stdout
    assert "evolve.report.lineage" in loaded.split()
    assert not {"litellm", "numpy", "scipy", "hydra", "pydantic", "git", "matplotlib"} & set(loaded.split())


def test_where_lower_is_better_scores_are_the_tasks_and_gains_are_positive(evolve, own):
    baseline, first, *_ = as_json(evolve, "log", own)["lineage"]
    assert baseline["score"]["low"] < baseline["score"]["mean"] == pytest.approx(90.195)
    assert (first["score"]["mean"], first["gain"]["mean"]) == pytest.approx((80.195, 10))
    told = evolve("diff", f"{own}@baseline", f"{own}@candidate/1", "--words").out
    assert "Lower scores are better" in told and "B is better: gain +10" in told and "won 20, lost 0" in told


def test_show_gives_the_note_the_diff_and_a_way_to_trajectories(evolve, cs):
    out = evolve("show", f"{cs}@best").out
    [(note, parent)] = rows(
        cs,
        "SELECT note, parent FROM edits WHERE sha = (SELECT sha FROM mutants WHERE id = ?)",
        fact(cs, "best"),
    )
    patch = git(cs, "diff", f"candidate/{parent}" if parent else "baseline", "best")
    assert note in out and re.search(r"^\+(?!\+)(.+)", patch, re.M)[1] in out
    trajectory = evolve(*out.splitlines()[-1].split()[1:]).out
    assert re.search(r"## Round 1: .*Question: .*Weak try 1 \(score .*criteria met", trajectory, re.S)


def test_main_is_the_best_candidate_although_it_is_a_merge(evolve, cs):
    assert as_json(evolve, "show", f"{cs}@main") == as_json(
        evolve, "show", f"{cs}@candidate/{fact(cs, 'best')}"
    )


def test_an_edits_runs_are_those_that_carried_it_and_not_its_parents(evolve, pooled):
    stored = {
        number: json.loads(edits) for number, edits in rows(pooled, "SELECT id, edits FROM evaluations")
    }
    edit = next(edits for edits in stored.values() if edits)[0]
    carried = [run["id"] for run in as_json(evolve, "show", f"{pooled}@edit/{edit}", "--runs")["runs"]]
    assert [number for number in carried if stored[number]] == [
        n for n in sorted(stored) if edit in stored[n]
    ]
    assert not any(run["edits"] for run in as_json(evolve, "show", f"{pooled}@baseline", "--runs")["runs"])


def test_an_invalid_edit_can_be_read_but_has_no_files(evolve, own, tmp_path):
    copy = shutil.copytree(own, tmp_path / "copy")
    change(copy, "UPDATE edits SET sha = NULL, status = 'invalid', reason = 'no such line' WHERE id = 3")
    assert "Invalid: no such line" in evolve("show", "copy@edit/3").out
    assert "has no files" in evolve("diff", "copy", "copy@edit/3", status=1).err


def test_a_commit_made_by_hand_is_shown_as_unmeasured(evolve, own, tmp_path):
    copy = shutil.copytree(own, tmp_path / "copy")
    (copy / "agent" / "prompt.md").write_text("Mine.\n")
    git(copy, "-c", "user.name=a", "-c", "user.email=a@b", "commit", "--no-gpg-sign", "-am", "My own idea")
    out = evolve("show", "copy@HEAD").out
    assert "My own idea" in out and "Not measured" in out and "+ Mine." in out


def test_a_scaffold_is_written_out_with_its_memory_and_overwrites_nothing(evolve, cs, tmp_path):
    evolve("show", f"{cs}@best", "--to", "mine")
    written, original = load_agent("mine"), load_agent(f"{cs}@best")
    assert (written.files, written.memory) == (original.files, original.memory) and written.memory.seen
    (tmp_path / "mine" / "agent.py").write_text("my work")
    assert "nothing is overwritten" in evolve("show", f"{cs}@baseline", "--to", "mine", status=1).err
    assert (tmp_path / "mine" / "agent.py").read_text() == "my work"


def test_diff_of_baseline_and_best_repeats_the_final_test(evolve, cs):
    found, test = (
        as_json(evolve, "diff", f"{cs}@baseline", f"{cs}@best")["behaviour"],
        fact(cs, "result")["test"],
    )
    assert found["gain"] == pytest.approx(test["gain"]) and found["alike"] and found["simulated"]
    assert [side["score"]["mean"] for side in found["measures"]] == pytest.approx(
        [test["baseline"]["mean"], test["best"]["mean"]]
    )
    assert not found["edits"][0] and found["edits"][1]
    _, *questions = found["questions"][0]
    items = {rows(cs, "SELECT item FROM evaluations WHERE id = ?", each["run"])[0] for each in questions}
    assert len(items) == 1 and questions[0]["text"] != questions[1]["text"]


def test_diff_says_what_was_not_measured_alike(evolve, cs, pooled, own, tmp_path):
    told = evolve("diff", f"{cs}@baseline", f"{pooled}@baseline", "--split", "train").err
    assert "Not measured alike: domain.rounds is 3 for A and 1 for B" in told and "B is" not in told
    assert as_json(evolve, "diff", cs, own)["behaviour"]["gain"] is None
    # Items of a function are known by their place alone, so other items must not be taken for the same.
    change(shutil.copytree(own, tmp_path / "copy"), "UPDATE facts SET value = '{}' WHERE key = 'contents'")
    assert "share no item" in evolve("diff", own, "copy").err


def test_diff_says_which_figures_flatter_and_pairs_no_run_with_itself(evolve, own, tmp_path):
    assert "optimistic" not in evolve("diff", f"{own}@baseline", own).err
    assert "optimistic" in evolve("diff", f"{own}@baseline", own, "--split", "validation").err
    copy = shutil.copytree(own, tmp_path / "copy")
    change(copy, ("UPDATE facts SET value = ? WHERE key = 'tests'", ('{"1": 6, "3": 6}',)))
    assert "has been seen before" in evolve("diff", "copy@baseline", "copy").err
    assert as_json(evolve, "diff", own, f"{own}@main")["behaviour"]["gain"] is None


def test_a_folder_has_runs_only_while_it_is_a_copy(evolve, cs, tmp_path):
    evolve("show", f"{cs}@baseline", "--to", "mine")
    assert as_json(evolve, "diff", "mine", cs)["behaviour"]["gain"]
    (tmp_path / "mine" / "extra.md").write_text("more")
    assert "A has no recorded runs" in evolve("diff", "mine", cs).err


def test_an_unresolved_run_never_counts_in_favour_of_b(evolve, own, tmp_path):
    def gain():
        return as_json(evolve, "diff", "copy@baseline", "copy@best")["behaviour"]["gain"]["mean"]

    copy = shutil.copytree(own, tmp_path / "copy")
    for key in ("test/0/0", f"test/{fact(own, 'best')}/1"):
        before = gain()
        change(copy, ("UPDATE evaluations SET status = 'unresolved', score = NULL WHERE key = ?", (key,)))
        assert gain() < before


def write(folder, files):
    for path, content in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_bytes(content.encode())


def test_a_piped_diff_is_a_patch_that_fits_the_folder_as_it_was_saved(evolve, tmp_path):
    same = {"same.txt": "x\r\ny\n"}
    after = {"é b/new.md": HOSTILE, "end.py": "a\nb", "empty": "", "feed.md": "a\x0cb\u2028c\0\n", **same}
    write(
        tmp_path / "a",
        {"gone.md": "x\n", "end.py": "a\n", "feed.md": "a\n", "win.md": "\ufeffa\r\nb\r\n", **same},
    )
    write(tmp_path / "b", {**after, "win.md": "a\nc\n"})
    patch = evolve("diff", "a", "b").out
    subprocess.run(["git", "apply"], input=patch.encode(), cwd="a", check=True)
    files = (path for path in (tmp_path / "a").rglob("*") if path.is_file())
    applied = {str(path.relative_to(tmp_path / "a")): path.read_bytes().decode() for path in files}
    assert applied == {**after, "win.md": "\ufeffa\r\nc\r\n"}


def test_prompts_differ_by_words_and_code_by_lines(evolve, tmp_path):
    write(tmp_path / "a", {"é b.md": "Ask one easy question.\n-- x\n", "a.py": "tries = 1\n", "gone": ""})
    write(tmp_path / "b", {"é b.md": "Ask one hard question.\n-- x\n", "a.py": "tries = 2\n", "new": ""})
    out = evolve("diff", "a", "b", "--words").out
    assert "é b.md  +1 -1\n~ Ask one [-easy -]{+hard +}question." in out and "- tries = 1\n+ tries = 2" in out


@pytest.mark.parametrize("command", ["log {}", "show {}", "show {} --run 1", "diff {}@baseline {} --words"])
def test_text_from_models_cannot_drive_the_terminal(evolve, own, command):
    out = evolve(*command.replace("{}", str(own)).split()).out
    assert "</template></svg>" in out and not {"\x1b", "\x07", "\u202e"} & set(out)


def test_on_a_terminal_a_diff_is_for_reading_and_a_log_fits(own):
    diff = on_a_terminal("diff", f"{own}@baseline", own)
    assert "Behaviour" in diff and "\x1b[32m" in diff and "diff --git" not in diff and "\x1b]0" not in diff
    log = re.sub(r"\x1b\[[\d;]*m", "", on_a_terminal("log", own)).splitlines()
    words = [line for line in log if "prompt.md" in line]
    assert words and max(map(len, words)) <= 80


def test_a_mistake_names_the_near_matches(evolve, cs, tmp_path):
    shutil.copytree(
        cs.parent / "cs", tmp_path / "populations" / "physics", ignore=shutil.ignore_patterns("lock")
    )
    for command in ("log", "show", "report"):
        assert "did you mean physics" in evolve(command, "phisics", status=1).err
    assert "did you mean baseline" in evolve("diff", "physics@basline", "physics", status=1).err
    assert "has no run 99999" in evolve("show", "physics", "--run", 99999, status=1).err


def test_a_running_search_is_read_without_waiting_and_ahead_of_git(evolve, own, tmp_path):
    copy = shutil.copytree(own, tmp_path / "copy")
    git(copy, "branch", "-D", "edit/1")
    with closing(Journal(copy / "journal.sqlite", writable=True)) as journal:
        journal.note("result", None)
        begun = journal.save(Evaluation(key="train/9/0", purpose="train", agent="?", item="train/0"))
        with closing(sqlite3.connect(copy / "journal.sqlite")) as writer:
            writer.execute("DELETE FROM mutants")  # never committed
            log = evolve("log", "copy").out
            assert "Running or stopped early" in log and "Not finished: candidate/3 is the best so far" in log
            assert "edit/1" in evolve("show", "copy@edit/1").out
            assert "has not finished" in evolve("show", "copy", "--run", begun.id, status=1).err
            evolve("report", "copy")


def test_a_search_that_has_only_just_begun(evolve, own, tmp_path):
    copy = shutil.copytree(own, tmp_path / "copy")
    change(
        copy,
        *(f"DELETE FROM {table}" for table in ("evaluations", "edits", "iterations", "mutants WHERE id")),
        "DELETE FROM facts WHERE key IN ('best', 'result')",
        "UPDATE mutants SET score = NULL",
    )
    for command in ("log copy", "show copy", "show copy --runs", "diff copy copy", "report copy"):
        assert "No measurable gain" not in evolve(*command.split()).out
    assert as_json(evolve, "log", "copy")["headline"] == "Not finished: no mutant has won so far."
    assert "No measurable gain" not in (tmp_path / "copy-report.html").read_text()
    change(copy, "DELETE FROM mutants")
    assert "only just begun" in evolve("log", "copy").out
    assert "no baseline yet" in evolve("report", "copy", status=1).err


def test_a_report_needs_no_other_file_and_replaces_only_a_report(evolve, cs, tmp_path):
    (tmp_path / "cs-report.html").write_text("my own page")
    assert "is not a report" in evolve("report", cs, status=1).err
    (tmp_path / "cs-report.html").write_text('<meta name="generator" content="evolve">')
    evolve("report", cs)
    page = (tmp_path / "cs-report.html").read_text()
    assert page.count("<svg") == page.count(">simulated</text>") == 4
    links = set(re.findall(r' (?:href|src)="([^"]*)"', page))
    assert links == {f"#{name}" for name in re.findall(r'<template id="([^"]*)"', page)}


def test_the_reports_numbers_count_every_training_round(evolve, cs):
    data = as_json(evolve, "report", cs)
    accepted = sum(stage["outcomes"].get("accepted", 0) for stage in data["course"]["stages"])
    assert accepted == rows(cs, "SELECT sum(score) FROM evaluations WHERE purpose = 'train'")[0][0]


def test_a_report_of_a_data_set(evolve, home, tmp_path):
    simulate(home, "name=data", "generate.examples=3", command="generate")
    evolve("report", home / "data")
    page, first = (
        (tmp_path / "data-report.html").read_text(),
        as_json(evolve, "show", home / "data", "--run", 1),
    )
    assert "CoT Self-Instruct" in page and first["details"]["rounds"][-1]["draft"]["question"] in page
    assert "only a search has a lineage" in evolve("log", home / "data", status=1).err


@pytest.fixture
def browse(evolve, tmp_path):
    """Opens a report in Chromium. An error in the page, or any request, fails the test."""
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        chromium = shutil.which("chromium") or pytest.fail("install chromium")
        page, trouble = playwright.chromium.launch(executable_path=chromium).new_page(), []
        page.on("pageerror", trouble.append)
        page.on("console", lambda message: trouble.append(message.text))
        page.on("request", lambda request: request.is_navigation_request() or trouble.append(request.url))

        def visit(subject):
            evolve("report", subject, "-o", "report.html")
            page.goto((tmp_path / "report.html").as_uri())
            return page

        yield visit
        assert not trouble


@pytest.mark.slow
def test_in_a_browser_the_lineage_leads_to_notes_and_trajectories(browse, cs):
    page = browse(cs)
    pane = page.locator("#lineage article")
    assert f"candidate/{fact(cs, 'best')}" in pane.inner_text() and pane.locator('[data-sign="+"]').count()
    source = pane.locator("a[href^='#run/']").first
    number = source.inner_text()
    source.click()
    page.locator("#runs article").get_by_text(f"Run {number} ").wait_for()
    assert page.locator("#runs article .marks").last.is_visible()
    page.locator("#lineage nav a").first.click()
    pane.get_by_text("The starting scaffold").wait_for()
    page.locator("#runs input").fill("test baseline")
    assert 0 < page.locator("#runs nav a:visible").count() < page.locator("#runs nav a").count()
    with page.expect_download() as saved:
        page.get_by_text("Save SVG").first.click()
    assert "dollars spent" in saved.value.path().read_text()


@pytest.mark.slow
def test_in_a_browser_hostile_text_stays_text(browse, own):
    page = browse(own)
    for name in ("#lineage", "#runs"):
        for link in page.locator(f"{name} nav a").all()[1:4]:
            link.click()
            page.locator(f"{name} nav a[aria-current][href='{link.get_attribute('href')}']").wait_for()
            assert HOSTILE.partition("\x1b")[0] in page.locator(f"{name} article").inner_text()
    assert "</template></svg>" in page.locator("svg").nth(1).text_content()
    assert (page.locator("script").count(), page.locator("img").count()) == (1, 0)
    assert page.evaluate("window.owned") is None


@pytest.mark.slow
def test_in_a_browser_a_sweep_has_its_table_and_figure(sweep, browse):
    page = browse(sweep)
    assert "No winner" in page.locator(".headline").inner_text()
    assert page.locator("table").first.locator("tr").count() == 3 and page.locator("svg").is_visible()
