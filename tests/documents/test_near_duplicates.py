"""Two versions of one paper never face each other across a split."""

import json
import random
import shutil
import tracemalloc
from collections import defaultdict
from pathlib import Path

import pytest

from evolve.app.autodata import autodata_problem
from evolve.app.compose import compose
from evolve.documents.similarity import SketchIndex, group_near_duplicates, sketch
from evolve.population.agents import load_agent
from tests.pdfs import draw, pdf
from tests.support import rows

QUICK = ("models=simulated", "domain.rounds=1")
SEARCH = (*QUICK, "search=paper", "search.minibatch=1", "split.sizes=[4,3,3]")
GENERATE = ("generate", "name=data", *QUICK, "generate.sample=0", "generate.test_share=0.5")


def prose(seed, words=120):
    rng = random.Random(seed)
    return " ".join("".join(rng.choices("abcdefghijklmnop", k=5)) for _ in range(words)) + "."


def write_papers(folder, versions, papers=range(16)):
    Path(folder).mkdir(exist_ok=True)
    for number in papers:
        for version in versions:
            Path(folder, f"{number}-v{version}.txt").write_text(f"{prose(number)} Version {version}.")


def sides(population):
    found = defaultdict(set)
    for name, split in rows(f"populations/{population}", "SELECT name, split FROM items"):
        found[name.partition("-")[0]].add(split)
    return found


def test_a_sketch_never_changes():
    assert sketch(prose(0, 500))[:24] == "Z5Z20xulBKkcM1/GF653Pwld"


def test_formats_and_revisions_are_alike_and_other_papers_are_not(evolve):
    words = prose(0, 400).split()
    lines = [" ".join(words[at : at + 10]) for at in range(0, 400, 10)]
    chinese = "".join(random.Random(0).choices([chr(0x4E00 + n) for n in range(500)], k=400))
    files = {
        "a.pdf": pdf("".join(draw(["Proceedings of a Meeting, pages 1 to 9, by an author", *lines]))),
        "a.html": "<h1>A title</h1>" + "".join(f"<p>{line.upper()}," for line in lines),
        "a.tex": "".join(f"{line} \\cite{{x}}" if n % 3 == 0 else line for n, line in enumerate(lines)),
        "a.txt": " ".join([*words[:300], prose(1, 80)]),
        "b.txt": " ".join([*words[:40], prose(2, 360)]),
        "c.txt": chinese,
        "c.md": chinese[:100] + "新的句子。" + chinese[110:],
    }
    for name, text in files.items():
        Path(name).write_text(text, encoding="utf-8")
    listed = json.loads(evolve("documents", ".", "--json").out)
    groups = {(each["id"][0], each["near_duplicate_of"] or each["id"]) for each in listed}
    assert (len(listed), sorted(paper for paper, _ in groups)) == (7, ["a", "b", "c"])
    assert all(used.startswith(paper) for paper, used in groups)


def test_the_index_finds_every_pair_among_thousands():
    texts = {f"{n}{end}": sketch(prose(n, 50) + end) for end in ("", " More.") for n in range(700)}
    groups = group_near_duplicates(texts)
    assert all(groups[key] == key.removesuffix(" More.") for key in texts)
    assert SketchIndex(texts).near(sketch("Too short.")) == []


def test_a_search_uses_one_version_and_its_agent_knows_the_others(evolve):
    write_papers("papers", (1, 2))
    assert (
        "Left out 16 near-duplicates"
        in evolve("run", "name=s", "documents=papers", *SEARCH, "budget.evaluations=14").err
    )
    assert len(sides("s")) == len(rows("populations/s", "SELECT id FROM items")) == 10

    names = dict(rows("populations/s", "SELECT id, name FROM items"))
    seen = {names[key].partition("-")[0] for key in load_agent("s").memory.seen}
    evolve("show", "s@best", "--to", "agent")
    write_papers("later", (3,))
    for agent in ("s@best", "agent"):
        for seed in range(3):
            listed = evolve("documents", "later", f"agent={agent}", f"split.seed={seed}", "--json")
            tested = {
                each["id"].partition("-")[0] for each in json.loads(listed.out) if each["split"] == "test"
            }
            assert seen and tested and not seen & tested
    scores = json.loads(
        evolve("eval", "agent", "documents=later", *QUICK, "budget.evaluations=2", "--json").out
    )
    assert scores["seen"] == len(seen)
    evolve(*GENERATE, "generate.test_share=0.99", "documents=later", "agent=agent")
    assert {paper for paper, side in sides("data").items() if side == {"train"}} == seen


def test_a_data_set_keeps_versions_on_one_side_as_it_grows(evolve):
    write_papers("papers", (1, 2), range(8))
    evolve(*GENERATE, "documents=papers")
    before = sides("data")
    train, test = (next(int(n) for n in before if before[n] == {side}) for side in ("train", "test"))
    write_papers("more", (3,), range(8))
    Path("more/both.txt").write_text(prose(train) + prose(test))
    finished = evolve(*GENERATE, "documents=more")
    assert len(rows("populations/data", "SELECT id FROM items")) == 24
    assert sides("data") == before and all(len(each) == 1 for each in before.values())
    assert "both.txt" in finished.out + finished.err


def test_a_search_holds_no_texts(tmp_path):
    text = prose(0, 10_000)
    with (tmp_path / "a.jsonl").open("w") as file:
        for number in range(200):
            print(json.dumps({"id": number, "text": text.replace(" ", f" {number} ")}), file=file)
    config = compose([f"documents={tmp_path / 'a.jsonl'}", "models=simulated"])
    tracemalloc.start()
    problem = autodata_problem(config)
    held = tracemalloc.take_snapshot().filter_traces([tracemalloc.Filter(True, "*/evolve/documents/*")])
    tracemalloc.stop()
    assert sum(trace.size for trace in held.traces) < 1_000_000  # of 19 MB
    (tmp_path / "a.jsonl").unlink()
    item = problem.items[0]
    assert problem.values[item.id].text == text.replace(" ", f" {item.name} ")


@pytest.fixture
def released(tmp_path):
    """A corpus, a search and a data set as version 0.1.0 stored them. Never regenerate it.

    The corpus has twins, spanned cells, PDFs with ligatures and references, LaTeX leftovers that were taken
    for documents, and a UTF-16 file that was skipped.
    """
    shutil.unpack_archive(Path(__file__).with_name("released.tar.xz"), tmp_path, filter="data")


def test_a_released_search_continues_with_its_splits(evolve, released):
    items = rows("populations/s", "SELECT * FROM items")
    command = ("run", "name=s", "documents=papers", *SEARCH, "split.sizes=[9,4,4]")
    for budget in (34, 60):
        before = len(rows("populations/s", "SELECT id FROM evaluations"))
        assert "keeps its splits" in evolve(*command, f"budget.evaluations={budget}").err
        assert len(rows("populations/s", "SELECT id FROM evaluations")) > before
    assert rows("populations/s", "SELECT * FROM items") == items
    write_papers("papers", (1,), [99])
    assert "contents of `documents` have changed" in evolve(*command, status=1).err


def test_a_released_search_refuses_a_changed_document(evolve, released):
    [(name,), *_] = rows("populations/s", "SELECT name FROM items")
    Path("papers", name).unlink()
    command = ("run", "name=s", "documents=papers", *SEARCH, "split.sizes=[9,4,4]")
    assert "contents of `documents` have changed" in evolve(*command, status=1).err


def test_a_released_agent_knows_its_documents_and_their_versions(evolve, released):
    listed = json.loads(evolve("documents", "papers", "--json").out)
    stored = dict(rows("populations/s", "SELECT name, id FROM items"))
    assert all(stored.get(each["id"], each["fingerprint"]) == each["fingerprint"] for each in listed)
    seen = {name.partition("-")[0] for name, key in stored.items() if key in load_agent("s").memory.seen}
    evolve(*GENERATE, "name=new", "generate.test_share=0.99", "documents=papers", "agent=s@best")
    assert seen & sides("new").keys() and all(sides("new")[paper] <= {"train"} for paper in seen)


def test_a_released_data_set_continues_with_its_sides(evolve, released):
    items, before = rows("populations/data", "SELECT * FROM items"), sides("data")
    write_papers("papers", (3,), range(4))
    evolve(*GENERATE, "documents=papers")
    after = rows("populations/data", "SELECT * FROM items")
    assert after[: len(items)] == items and len(after) > len(items)
    assert len({name for _, _, name, _ in after}) == len(after), "no document is opened twice"
    assert all(sides("data")[paper] == side for paper, side in before.items())
