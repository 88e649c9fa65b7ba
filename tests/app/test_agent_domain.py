"""An agent runs in the domain that it evolved for, wherever it is loaded from."""

import json
from pathlib import Path

import pytest
import yaml

from evolve.cli import main
from tests.support import ROOT, SIMULATED

SMALL = "search=paper", "budget.iterations=1", "split.sizes=[3,3,3]"
ONE = "generate.sample=0", "generate.examples=1"


@pytest.fixture(scope="module")
def legal(tmp_path_factory):
    home = tmp_path_factory.mktemp("populations")
    main(["run", *SIMULATED, *SMALL, "domain=legal", f"populations={home}"])
    assert main(["show", f"{home}/legal", "--to", f"{home}/written"]) == 0
    return {"revision": f"{home}/legal@best", "work tree": home / "legal/agent", "folder": home / "written"}


def domain_of(population):
    return yaml.safe_load(Path("populations", population, "config.yaml").read_text())["domain"]["name"]


@pytest.mark.parametrize("source", ["revision", "work tree", "folder"])
def test_generate(evolve, legal, source):
    assert "Warning" not in evolve("generate", *SIMULATED, *ONE, f"agent={legal[source]}").err
    assert domain_of("legal-data") == "legal"


def test_run_and_eval(evolve, legal):
    evolve("run", *SIMULATED, *SMALL, f"agent={legal['folder']}", "name=next", status=None)
    evolve("eval", "baseline", legal["folder"], *SIMULATED, "name=scores", "budget.evaluations=2")
    assert domain_of("next") == domain_of("scores") == "legal"


def test_a_domain_that_is_typed_wins_with_a_warning(evolve, legal):
    finished = evolve("run", *SIMULATED, *SMALL, f"agent={legal['folder']}", "domain=cs", status=None)
    assert "evolved for domain=legal" in finished.err and domain_of("cs") == "cs"


def test_a_domain_of_ones_own_must_be_at_hand(evolve, legal):
    evolve("show", legal["revision"], "--to", "mine")
    Path("mine/.evolve.json").write_text(json.dumps({"domain": "incidents"}))
    command = "generate", *SIMULATED, *ONE, "agent=mine"
    assert "add the --config-dir" in evolve(*command, status=1).err
    assert "different domains" in evolve("eval", "mine", legal["folder"], *SIMULATED, status=1).err
    evolve(*command, "--config-dir", ROOT / "examples/own_domain", status=None)
    assert domain_of("incidents-data") == "incidents"
