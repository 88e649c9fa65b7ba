"""Each published pipeline, and a user's own, on the simulated models."""

import asyncio
import json
from dataclasses import replace

import pytest

from evolve.app.autodata import cot_agent
from evolve.models.simulated import inner, models
from evolve.tasks.autodata import maths
from tests.episodes import cast, in_session, play, scaffold
from tests.support import ROOT, SIMULATED, git, rows

OWN = ("--config-dir", ROOT / "examples" / "own_domain")


@pytest.mark.parametrize(("domain", "options"), [("legal", ()), ("science", ()), ("incidents", OWN)])
def test_a_domain_s_scaffold_can_be_evolved(evolve, domain, options):
    small = "search=paper", "budget.iterations=1", "split.sizes=[4,4,3]"
    evolve("run", *options, *SIMULATED, f"domain={domain}", *small)
    population = f"populations/{domain}"
    folder = (options[1] if options else ROOT / "conf") / "domain" / domain
    assert (
        git(population, "show", "baseline:prompts/challenger.md")
        in (folder / "prompts/challenger.md").read_text()
    )
    assert "brief.md" not in git(population, "ls-tree", "baseline")
    assert rows(population, "SELECT DISTINCT status FROM evaluations") == [("scored",)]
    assert rows(population, "SELECT 1 FROM evaluations WHERE score = 1")
    assert len(rows(population, "SELECT 1 FROM mutants")) == 2


def test_legal_runs_both_solvers_and_leaves_the_verdict_to_the_loop_judge(tmp_path, monkeypatch):
    def judge(asked):
        send_back = json.dumps({"reason": "Move the facts.", "verdict": "too little spread"})
        return send_back if "verdict" in asked.schema["properties"] else inner.judge(asked)

    cast(monkeypatch, "judge", judge)
    played = play(tmp_path, "domain=legal", documents=2)
    tried = [each for each in played.rounds if each["verdict"] != "failed the check"]
    assert {(each["verdict"], len(each["weak"]), len(each["strong"])) for each in tried} == {
        ("too little spread", 5, 3)
    }
    draft = tried[0]["draft"]
    assert draft["context"] == draft["reference_answer"] == ""
    assert all(each["capability"] for each in draft["rubric"])
    assert all("Simulated notes" in sent for sent in played.sent("challenger"))
    assert "Move the facts." in played.sent("challenger")[-1]
    assert sum("Holdings:" in sent for sent in played.sent("orchestrator")) == 2


def test_the_extractor_may_skip_a_document(tmp_path, monkeypatch):
    cast(monkeypatch, "orchestrator", lambda asked: json.dumps({"notes": "A menu.", "suitable": False}))
    played = play(tmp_path, "domain=legal")
    assert (played.score, played.verdicts, played.sent("challenger")) == (0, [], [])
    assert not played.outcomes[0].crashed
    assert "A menu." in played.outcomes[0].trace


@pytest.mark.parametrize("promising", [[2], []])
def test_only_drafts_that_pass_the_screen_reach_the_solvers(tmp_path, monkeypatch, promising):
    cast(monkeypatch, "orchestrator", lambda asked: json.dumps({"assessment": "", "promising": promising}))
    played = play(tmp_path, "domain=science", "domain.rounds=1")
    drafts = {
        number: json.loads(ask["reply"])["question"]
        for ask in played.outcomes[0].details["asks"]
        for number in (1, 2, 3)
        if f"challenger {number} of 3" in ask["prompt"]
    }
    assert len(set(drafts.values())) == 3
    assert [each["draft"]["question"] for each in played.rounds] == [drafts[number] for number in promising]
    assert bool(played.sent("weak")) == bool(promising)


def test_an_equal_formula_needs_no_judge(tmp_path, monkeypatch):
    files = scaffold("await submit({**await draft(document, task), 'reference_answer': '1/2'})")
    cast(monkeypatch, "weak", lambda asked: "Final answer: 2")
    cast(monkeypatch, "strong", lambda asked: r"Final answer: $\boxed{\frac{2}{4}}$")
    played = play(tmp_path, "domain=science", files=files)
    assert (played.score, len(played.sent("judge"))) == (1, 4)  # for the weak tries alone


def same(reference, answer):
    return asyncio.run(maths.same_formula(reference, answer))


def test_math_verify_is_believed_only_where_it_is_right():
    equal = [("0.5", r"\frac{1}{2}"), ("(x+1)^2", "x^2 + 2x + 1"), (r"2\sqrt{2}", r"\(\sqrt{8}\)")]
    unequal = [
        ("5 m", "5 km"),
        (r"5\text{m}", r"5\text{s}"),
        ("5 m", "5 s"),
        ("0.00000001", "0.00000002"),
        (r"2\times10^{-30}x", r"3\times10^{-30}x"),
        ("M/m", "m/M"),
        ("listen", "silent"),
        ("9", r"9\%"),
        ("1,2", "2,1"),
        ("3", "3 or 4"),
        ("3", "3)(4"),
    ]
    assert [pair for pair in equal + unequal if same(*pair)] == equal


def test_an_answer_is_never_run_as_code(tmp_path):
    assert not same("1", f"__import__('pathlib').Path('{tmp_path}/ran').touch() or 1")
    assert not (tmp_path / "ran").exists()


def test_an_endless_formula_is_given_up(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(maths, "_SECONDS", 0.2)
        assert not same("9^{9^{9^{9}}}", "9^{9^{9^{9}}}+1")
    assert same("2", "1+1")


def test_a_missing_math_verify_is_named_before_anything_is_spent(evolve, monkeypatch, tmp_path):
    monkeypatch.setattr(maths, "find_spec", lambda name: None)
    finished = evolve("run", *SIMULATED, "domain=science", status=None)
    assert finished.status
    assert "[science]" in finished.err
    assert not (tmp_path / "populations").exists()


ONE_MODEL = "models.strong.model=simulated/weak"
HARD = scaffold("await submit(await draft(document, task))")


def test_one_model_is_the_strong_solver_when_it_reads_the_source(tmp_path):
    assert play(tmp_path, ONE_MODEL, files=HARD, documents=6).score <= 1
    played = play(tmp_path, ONE_MODEL, "domain.strong_reads_source=true", files=HARD, documents=6)
    assert played.score >= 5
    source = played.documents[0].text
    assert [any(source in sent for sent in played.sent(role)) for role in ("weak", "strong")] == [False, True]


def test_one_model_is_the_strong_solver_when_it_votes(tmp_path, monkeypatch):
    """It is right 3 times in 10, and its wrong answers scatter."""
    files = scaffold("await submit({**await draft(document, task), 'reference_answer': '-1'})")
    answers = lambda asked: f"Final answer: {-1 if asked.rng.random() < 0.3 else asked.rng.randrange(999)}"  # noqa: E731
    cast(monkeypatch, "weak", answers)
    alone, voting = (
        play(
            tmp_path,
            ONE_MODEL,
            "domain=verifiable",
            f"domain.strong_votes={votes}",
            files=files,
            documents=12,
        )
        for votes in (1, 12)
    )
    assert voting.score >= alone.score + 4


def test_one_model_is_the_strong_solver_when_it_reasons_more(tmp_path, monkeypatch):
    real = models.SimulatedModels.complete

    def complete(self, request):
        if request.model.extra_body == {"reasoning_effort": "high"}:
            request = replace(request, model=request.model.model_copy(update={"model": "simulated/strong"}))
        return real(self, request)

    monkeypatch.setattr(models.SimulatedModels, "complete", complete)
    more = "models.strong.extra_body.reasoning_effort=high"
    assert play(tmp_path, ONE_MODEL, more, files=HARD, documents=6).score >= 5


@pytest.mark.parametrize(("domain", "tries"), [("cs", (3, 3)), ("legal", (5, 3))])
def test_the_cot_baseline_is_one_draft_measured_on_both_solvers(tmp_path, domain, tries):
    async def work(task, agent, trials):
        return await task.measure(cot_agent(None).files, trials[0])

    measured, folder = in_session(tmp_path, [f"domain={domain}", "domain.rounds=1"], work)
    assert (len(measured.weak), len(measured.strong)) == tries
    calls = dict(rows(folder, "SELECT role, count(*) FROM calls WHERE key NOT LIKE 'check/%' GROUP BY 1"))
    assert (calls["challenger"], calls.keys()) == (1, {"challenger", "weak", "strong", "judge"})
