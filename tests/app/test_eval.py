import json
import shutil
from collections import defaultdict
from pathlib import Path
from statistics import fmean

import pytest

from evolve import Outcome, Unresolved
from evolve.tasks.autodata.task import AutodataTask
from tests.support import CORPUS, ROOT, SIMULATED, rows

QUICK = (*SIMULATED, "domain.rounds=1")


def scored(evolve, *arguments):
    return json.loads(evolve("eval", *arguments, "--json").out)


def test_agents_are_paired_on_documents_that_none_has_seen(evolve):
    small = ("search=paper", "search.minibatch=1", "split.sizes=[3,3,3]", "budget.evaluations=14")
    evolve("run", "name=p", *QUICK, *small, status=None)
    seen = {item for (item,) in rows("populations/p", "SELECT item FROM evaluations WHERE purpose != 'test'")}
    shutil.copytree(ROOT / "baseline_agent", "broken")
    Path("broken/prompts/challenger.md").unlink()

    agents = ("baseline", "broken", "p@baseline")
    scores = scored(evolve, *agents, *QUICK, "models.weak.model=simulated/strong")
    assert "p@baseline evolved against simulated/weak as the weak solver" in scores["notes"][0]
    scores = scored(evolve, *agents, *QUICK, "--repeats", 2)
    assert scores["notes"] == []
    assert (scores["seen"], scores["documents"]) == (len(seen), len(list(CORPUS.iterdir())) - len(seen))

    runs = defaultdict(list)
    query = "SELECT agent, item, score FROM evaluations WHERE purpose = 'eval' ORDER BY id"
    for agent, item, score in rows(scores["path"], query):
        runs[agent].append((item, score))
    first, second = runs.values()
    assert [item for item, _ in first] == [item for item, _ in second]
    assert not seen & {item for item, _ in first}
    baseline, broken, same = scores["agents"]
    assert baseline["score"]["mean"] == pytest.approx(fmean(score for _, score in first))
    assert broken["gain"]["mean"] == pytest.approx(-baseline["score"]["mean"])
    assert broken["crashed"] == scores["runs"] == 2 * scores["documents"]
    assert same["verdict"] == "the same files"


def test_a_cap_stops_it_and_the_same_command_goes_on(evolve):
    command = ("baseline", "cot", *QUICK, "concurrency=2")
    capped = scored(evolve, *command, "budget.usd=0.8")
    assert capped["usd"] <= 0.8
    assert capped["runs"] > 0 < capped["unfunded"]
    answered = set(rows(capped["path"], "SELECT id, key FROM calls"))

    more = scored(evolve, *command, "budget.evaluations=25")
    assert (more["path"], more["runs"]) == (capped["path"], 12)
    calls = rows(more["path"], "SELECT id, key FROM calls")
    assert answered < set(calls)
    assert len({key for _, key in calls}) == len(calls)
    assert "The budget ran out 12 runs early" in evolve("eval", *command, "budget.evaluations=25").out


@pytest.mark.parametrize("agents", [("baseline", "cot"), ("cot", "baseline")])
def test_an_unresolved_run_counts_against_the_challenger(evolve, monkeypatch, agents):
    titles = []

    async def evaluate(self, files, trial):
        """Equal agents, but for an outage of `cot` on the first document."""
        titles.append(trial.item.title)
        first = trial.item.title == titles[0]
        if first and "prompts/orchestrator.md" not in files:
            raise Unresolved("outage")
        return Outcome(float(first == (agents[0] == "baseline")))

    monkeypatch.setattr(AutodataTask, "evaluate", evaluate)
    scores = scored(evolve, *agents, *QUICK)
    assert (scores["runs"], scores["unresolved"]) == (len(list(CORPUS.iterdir())), 1)
    assert scores["agents"][1]["gain"]["mean"] == pytest.approx(-1 / scores["runs"])
    assert "1 runs were unresolved (1 of cot)" in evolve("eval", *agents, *QUICK).out


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        ((), "name at least one agent"),
        (("nobody@best",), "there is no population nobody"),
        (("baseline", "cot", "budget.evaluations=1"), "too small"),
    ],
)
def test_mistakes_get_one_line(evolve, arguments, complaint):
    assert complaint in evolve("eval", *arguments, *SIMULATED, status=1).err
