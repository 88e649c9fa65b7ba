import gzip
import json
from contextlib import closing
from pathlib import Path

import pyarrow
import pyarrow.parquet
import pytest

from evolve.datasets.benchmarks import Benchmarks
from evolve.datasets.curation import DUPLICATE, Curator
from evolve.errors import EvolveError
from evolve.journal import Journal
from evolve.population.folder import Folder
from evolve.report.dataset import examples_of, summarise_dataset
from evolve.tasks.autodata.draft import Draft
from tests.support import SIMULATED

LONG = "A café sells 48 rolls in April, and half as many in May. How many does it sell in both months?"
SHORT = "Who wrote Hamlet, and when?"
RECORDS = [{"id": 1, "Problem": LONG}, {"id": 2, "Problem": SHORT}]
LINES = "".join(json.dumps(each) + "\n" for each in RECORDS)
FILES = {
    "lines.jsonl": LINES.encode(),
    "windows.JSONL": ("\ufeff" + LINES + "\n").replace("\n", "\r\n").encode(),
    "lines.json.gz": gzip.compress(LINES.encode()),
    "nested.json": json.dumps({"test": [{"turns": [{"content": LONG}, [SHORT]]}]}, indent=1).encode(),
    "headless.csv": f'"{LONG}",72\n"{SHORT}",1600\n'.encode(),
    "excel.csv": f"\ufeffid;Problem\r\n1;{LONG}\r\n;\r\n2;{SHORT}\r\n".encode(),
    "titled.csv": f"My benchmark\nsaved today\nby me\n\nid;Problem\n1;{LONG}\n2;{SHORT}\n".encode(),
    "column.csv": f'question\n"{LONG}"\n"{SHORT}"\n'.encode(),
    "bare-column.csv": f"{LONG}\n{SHORT}\n".encode(),
    "tabs.tsv": f"1\t{LONG}\n2\t{SHORT}\n".encode(),
    "legacy.csv": f"{LONG}\n{SHORT}\n".encode("cp1252"),
    "unmarked.txt": f"{LONG}\n{SHORT}\n".encode("utf-16-le"),
    "unmarked.csv": f"{LONG}\n{SHORT}\n".encode("utf-16-be"),
    "powershell.jsonl": LINES.encode("utf-16"),
    "questions.txt": f"{LONG}\n{SHORT}\n".encode(),
}


def assert_finds_both(path):
    def overlaps(question, context=""):
        return bool(benchmarks.overlap(Draft(question=question, context=context)))

    benchmarks = Benchmarks([str(path)])
    assert overlaps("And in June?", context=f"Recall this. {LONG.upper()[:-8]}")
    assert overlaps("who wrote hamlet and when")
    assert not overlaps("A café sells 48 rolls in April, and twice as many in May. How many in all?")
    assert not overlaps("Who wrote Macbeth, and when?")


@pytest.mark.parametrize("name", FILES)
def test_a_benchmark_is_read_however_it_was_saved(tmp_path, name):
    (tmp_path / name).write_bytes(FILES[name])
    assert_finds_both(tmp_path / name)


def test_a_language_without_spaces(tmp_path):
    question = "小明有五个苹果吃了两个以后还剩下几个苹果"
    (tmp_path / "test.csv").write_text(f"1,{question}", encoding="utf-8")
    assert Benchmarks([str(tmp_path)]).overlap(Draft(question=f"请问{question}呢"))


def test_parquet_in_a_folder(tmp_path):
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(RECORDS), tmp_path / "test.parquet")
    assert_finds_both(tmp_path)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("cut.jsonl", LINES[:-9].encode(), r"cut\.jsonl:2: not JSON"),
        ("mixed.csv", f"{LONG}\n{LONG}\n".encode() + b"\xff", "line 3 .* save it as UTF-8"),
        ("sheet.xlsx", b"PK", "save it as CSV"),
        ("header.csv", b"id,question,answer,date\n", "holds no text"),
        ("numbers.csv", b"1,2\n3,4\n", "holds no text"),
    ],
)
def test_a_file_that_cannot_be_checked_is_an_error(tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(EvolveError, match=message):
        Benchmarks([str(tmp_path / name)])


def test_overlapping_examples_are_replaced_whenever_the_benchmark_is_named(evolve):
    command, data = (
        ("generate", *SIMULATED, "generate.sample=0", "generate.examples=3"),
        Folder(Path("populations/cs-data")),
    )
    evolve(*command)
    leaked = next(examples_of(data))
    Path("bench.jsonl").write_text(json.dumps({"passage": leaked.draft.context}))

    for name in ("cs-data", "from-the-start"):
        evolve(*command, f"name={name}", "generate.benchmarks=bench.jsonl")
        folder = Folder(Path("populations", name))
        assert summarise_dataset(folder).removed == {"in a benchmark": 1}
        kept = [each.id for each in examples_of(folder)]
        assert len(kept) == 3 and leaked.id not in kept


def test_an_exclusion_lasts_until_it_is_lifted(evolve, tmp_path, monkeypatch):
    def kept(*overrides):
        evolve(*command, *overrides)
        return [each.id for each in examples_of(data)]

    command = "generate", *SIMULATED, "generate.sample=0", f"populations={tmp_path}", "concurrency=1"
    data, bench = Folder(tmp_path / "cs-data"), tmp_path / "bench.jsonl"
    evolve(*command, "name=preview", "generate.examples=4")
    first, second, third, fourth = examples_of(Folder(tmp_path / "preview"))
    bench.write_text(json.dumps([first.draft.context, third.draft.context]))
    assert kept("generate.examples=1", "generate.benchmarks=bench.jsonl") == [second.id]

    monkeypatch.chdir(tmp_path / "preview")
    assert kept("generate.examples=2") == [second.id, fourth.id], "new examples are checked as well"
    bench.write_text(json.dumps([LONG]))
    assert kept("generate.examples=2") == [second.id, fourth.id]

    moved = bench.rename(tmp_path / "moved.jsonl")
    assert "bench.jsonl, which is gone" in evolve(*command, status=1).err
    assert kept("generate.examples=2", f"generate.benchmarks={moved}") == [second.id, fourth.id]

    assert len(kept("generate.examples=2", "generate.forget_benchmarks=true")) == 4
    assert summarise_dataset(data).benchmarks == []


def test_one_problem_in_two_contexts_is_kept_once(tmp_path):
    with closing(Journal(tmp_path / "journal.sqlite", writable=True)) as journal:
        curator = Curator(journal, Benchmarks([]))
        drafts = {
            "first": Draft(context="In a bakery.", question=LONG, reference_answer="72"),
            "second": Draft(context="Quite another story.", question=f"Now: {LONG}", reference_answer="72"),
            "third": Draft(context="In a bakery.", question=SHORT, reference_answer="72"),
        }
        removed = [curator.judge(drafts[key], key)["removed"] for key in (*drafts, "first")]
    assert removed == ["", DUPLICATE, "", ""], "an episode that is replayed keeps its example"
