"""Documents that a fault left without a result."""

from pathlib import Path

import pytest
from aiohttp import web

from evolve.models.simulated.server import completion, serving
from evolve.population.folder import Folder
from evolve.report.dataset import summarise_dataset
from tests.support import CORPUS, rows, served

DATA = Folder(Path("populations/cs-data"))
PAPERS = sorted(CORPUS.iterdir())
QUICK = "generate.sample=0", "domain.rounds=1"


def refusal():
    return web.json_response({"error": {"message": "billing is being updated"}}, status=400)


class Fault:
    """Answers in the model's place, for the papers in `papers`."""

    def __init__(self, papers, answer=refusal):
        self.papers, self._answer = papers, answer

    async def __call__(self, request, body):
        sent = str(body["messages"])
        titles = [path.read_text().splitlines()[0] for path in self.papers]
        return self._answer() if any(title in sent for title in titles) else None


def unresolved():
    return summarise_dataset(DATA).documents.get("unresolved", 0)


@pytest.mark.parametrize(
    ("role", "answer", "cause"),
    [
        ("challenger", refusal, "billing is being updated"),
        ("challenger", lambda: completion(" \n"), "empty"),
        ("verifier", lambda: completion("No idea."), "JSON"),
    ],
)
def test_the_same_command_takes_them_up_again(evolve, role, answer, cause):
    fault = Fault(PAPERS[:2], answer)
    with serving(fault) as url:
        command = "generate", *served(url, [role]), *QUICK, "domain.order=published", "budget.evaluations=12"
        out = " ".join(evolve(*command).out.split())
        assert cause in out.partition("2 documents are unresolved")[2]
        fault.papers = []
        assert "unresolved" not in evolve(*command).out
    assert summarise_dataset(DATA).finished_documents == 12 and unresolved() == 0
    assert not rows(DATA.path, "SELECT key FROM calls WHERE reply NOT NULL GROUP BY key HAVING count(*) > 1")


def test_documents_that_are_always_refused_do_not_hold_up_the_rest(evolve):
    fault = Fault(PAPERS[:15])
    with serving(fault) as url:
        command = "generate", *served(url, ["challenger"]), *QUICK, "concurrency=1"
        assert "half of the evaluations" in evolve(*command, status=1).err
        assert "billing is being updated" in evolve(*command, status=1).err
        assert "billing is being updated" in evolve(*command, status=1).err
        assert (summarise_dataset(DATA).finished_documents, unresolved()) == (24, 15)
        fault.papers = []
        evolve(*command)
    assert unresolved() == 0


def test_a_sample_that_was_unresolved_is_taken_again(evolve):
    async def refuse_fresh_tries(request, body):
        return refusal() if failing else None

    failing = False
    with serving(refuse_fresh_tries) as url:
        command = "generate", *served(url, ["weak"]), "generate.examples=1"
        evolve(*command, "generate.sample=0")
        failing = True
        assert "the gap is not measured" in " ".join(evolve(*command).out.split())
        failing = False
        assert "On fresh tries of 1" in evolve(*command).out


def test_a_document_that_was_too_long_is_cut_to_a_corrected_context(evolve, tmp_path):
    async def refuse_long_prompts(request, body):
        return refusal() if len(str(body["messages"])) > 30_000 else None

    (tmp_path / "long.md").write_text("\n\n".join(path.read_text() for path in PAPERS) * 3)
    with serving(refuse_long_prompts) as url:
        command = "generate", *served(url, ["challenger"]), *QUICK, "documents=long.md"
        evolve(*command, status=1)
        evolve(*command, "models.challenger.context_tokens=16000", status=None)
    assert rows(DATA.path, "SELECT status FROM evaluations") == [("scored",)]
    assert summarise_dataset(DATA).cut == 1
