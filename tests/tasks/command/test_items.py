import pytest

from evolve import EvolveError
from evolve.documents import SplitSettings
from evolve.tasks.command.items import DATA_ROWS_ONLY, command_items, read_items
from tests.command_support import write
from tests.support import change, rows

SPLIT = SplitSettings(seed=0, sizes=None)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.jsonl", '{"q": "é, x", "a": "1"}\n{"a": "2", "q": "y"}'),
        ("a.jsonl", '\ufeff{"q": "\\u00e9, x", "a": "1"}\r\n\r\n{"a": "2", "q": "y"}\r\n'),
        ("a.json", '[{"q": "é, x", "a": "1"},\n {"a": "2", "q": "y"}]'),
        ("a.csv", 'q,a\n"é, x",1\ny,2\n'),
        ("a.CSV", "\ufeffq;a;\r\né, x;1;\r\n;;\r\ny ; 2;\r\n"),
        ("a.tsv", "a\tq\n1\té, x\n2\ty\n"),
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be", "cp1252"])
def test_the_same_items_however_they_are_saved(tmp_path, name, text, encoding):
    (tmp_path / name).write_bytes(text.encode(encoding, "ignore"))
    assert read_items(tmp_path / name) == ['{"a": "1", "q": "é, x"}', '{"a": "2", "q": "y"}']


@pytest.mark.parametrize(
    ("name", "data", "words"),
    [
        ("a.jsonl", b'{"q": 1}\n{"q": ', "line 2 is not JSON"),
        ("a.json", b'{"q": 1}', "one list"),
        ("a.csv", b"My items\nq,a\n1,2\n", "must name the columns"),
        ("a.csv", b"My items,\nq,a\n1,2\n", "must name the columns"),
        ("a.csv", b'q,a\n"open,2\n3,4\n', "line 3"),
        ("a.csv", b"q,q\n1,2\n", "same name"),
        ("a.txt", "é\nü\n".encode() + b"\xff", "line 3 has bytes .* save it as UTF-8"),
        ("a.csv", b"q,a\nx,1\ny,2\nTotal,7\n", "line 4 is labelled 'Total', but is not the sum"),
        ("a.xlsx", b"", "must be one of"),
    ],
)
def test_an_unclear_file_is_refused(tmp_path, name, data, words):
    (tmp_path / name).write_bytes(data)
    with pytest.raises(EvolveError, match=words):
        read_items(tmp_path / name)


def test_no_item_is_in_two_splits(tmp_path):
    write(tmp_path, {"all.txt": "\n".join(map(str, [*range(20), *range(5)])), "more.txt": "3\nnew"})
    splits, notices = command_items([tmp_path / "all.txt"], SPLIT)
    assert sorted(int(item) for part in splits.values() for item in part) == list(range(20))
    assert notices == ["Skipped 5 repeated items."]
    with pytest.raises(EvolveError, match="share 1 items"):
        command_items([tmp_path / "all.txt", tmp_path / "more.txt"], SPLIT)
    seeds = [seed for part in command_items([], SPLIT)[0].values() for seed in part]
    assert len(set(seeds)) == len(seeds) > 100


ROWS = "red;1.200,5;3\nblue;2;4\ngreen;0,5;8\n"


@pytest.mark.parametrize(
    ("body", "skipped"),
    [
        (f"{ROWS}Total;1.203;15", "line 5 (totals)"),
        (f"{ROWS};1203,0;\nAverage:;401;5", "line 5 (totals), line 6 (totals)"),
        (f";kg;-\n{ROWS}Grand total;;15", "line 2 (units), line 6 (totals)"),
        (f"(name);[kg];[m/s]\n{ROWS}", "line 2 (units)"),
        (ROWS.replace("green", "Subtotal;;7\ngreen"), "line 4 (totals)"),
    ],
)
def test_totals_and_units_are_no_items(tmp_path, body, skipped):
    write(tmp_path, {"clean.csv": f"lamp;mass;speed\n{ROWS}", "a.csv": f"lamp;mass;speed\n{body}"})
    notices = []
    assert read_items(tmp_path / "a.csv", notices.append) == read_items(tmp_path / "clean.csv")
    assert notices == [f"Skipped rows of a.csv that are no items: {skipped}."]


@pytest.mark.parametrize(
    "body", ["a,1\nb,2\nc,3", "total,1\nb,2\nc,4", "a,none\nb,2\nc,4", "sum,1\nmean,2\nsum,3", "a,1\nb,2\n,9"]
)
def test_an_item_that_only_resembles_a_summary_is_kept(tmp_path, body):
    write(tmp_path, {"a.csv": f"q,a\n{body}"})
    assert len(read_items(tmp_path / "a.csv")) == 3


def test_a_search_that_began_with_a_totals_row_keeps_its_items(evolve, tmp_path, monkeypatch):
    table = "lamp,hours\n" + "".join(f"lamp {n},{n}\n" for n in range(12)) + "Total,66\n"
    write(tmp_path, {"a.csv": table, "repo/knob.py": "GAIN = 8.0\n"})
    task = (
        "task=command",
        "agent=repo",
        "task.command=echo 1",
        "task.editable=[knob.py]",
        "task.items=a.csv",
    )
    command = ("run", *task, "task.sandbox=false", "models=simulated", "search=paper", "search.minibatch=1")
    assert "line 14 (totals)" in evolve(*command, "name=new", "budget.evaluations=14").err
    with monkeypatch.context() as earlier:
        earlier.setattr("evolve.tasks.command.items.summary_rows", lambda rows: {})
        evolve(*command, "name=old", "budget.evaluations=14")
    change("populations/old", ("DELETE FROM facts WHERE key = ?", (DATA_ROWS_ONLY,)))
    for name, count in ("new", 12), ("old", 13):
        evolve(*command, f"name={name}", "budget.evaluations=16")
        assert len(rows(f"populations/{name}", "SELECT id FROM items")) == count
