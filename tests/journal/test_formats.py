"""Populations that a release has stored, of the simulated models. Never regenerate one."""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from evolve.journal import FORMAT, Call, Journal
from tests.support import SIMULATED, change, git, rows

ARCHIVES = Path(__file__).with_name("formats")


@pytest.fixture
def stored(tmp_path):
    shutil.unpack_archive(ARCHIVES / "1.tar.xz", tmp_path / "populations", filter="data")
    return tmp_path / "populations"


def test_each_format_has_its_population():
    assert sorted(path.name for path in ARCHIVES.iterdir()) == [f"{n + 1}.tar.xz" for n in range(FORMAT)]


def test_a_search_of_format_1_opens_whole(evolve, stored):
    log = json.loads(evolve("log", "search", "--json").out)
    assert (log["evaluations"], log["usd"]) == (33, pytest.approx(3.8336, abs=1e-4))
    assert [each["name"] for each in log["lineage"]] == [
        "baseline",
        "rejected/1",
        "rejected/2",
        "candidate/3",
        "edit/1",
        "edit/2",
        "edit/3",
    ]
    assert "Weak try 1" in evolve("show", "search", "--run", 1).out
    assert evolve("diff", "search@baseline", "search@best").out.startswith("diff --git")
    evolve("report", "search")
    evolve("generate", "agent=search@best", *SIMULATED, "domain=verifiable", "generate.examples=1")
    assert git(stored / "search", "fsck", "--strict", "--no-dangling") == ""


def test_a_data_set_of_format_1_opens_whole(evolve, stored):
    assert sum(json.loads(evolve("export", "data", "--json").out)["examples"].values()) == 2


def long_texts(population, *, writable):
    """Every trace, trajectory, reply and prompt, as the product reads it."""
    calls = rows(population, "SELECT key FROM calls WHERE reply NOT NULL ORDER BY id")
    digests = rows(population, "SELECT digest FROM texts ORDER BY 1")
    with closing(Journal(population / "journal.sqlite", writable=writable)) as journal:
        return (
            [journal.evaluations[run.id] for run in journal.evaluations.runs()],
            [journal._db.find(Call, "key = ? AND reply NOT NULL", key) for (key,) in calls],
            [journal.text(digest) for (digest,) in digests],
        )


def test_migrating_format_1_loses_nothing_and_leaves_a_third_of_the_file(stored):
    search, odd = stored / "search", "é \0 北京 "
    change(
        search,
        ("UPDATE evaluations SET trace = ? || trace WHERE id = 1", (odd,)),
        ("UPDATE calls SET reply = ? WHERE id = 1", (odd,)),
    )
    size, before = (search / "journal.sqlite").stat().st_size, long_texts(search, writable=False)
    assert rows(search, "PRAGMA user_version") == [(1,)], "a reader migrates nothing"
    assert before[0][0].trace.startswith(odd) and all(before)

    assert long_texts(search, writable=True) == before
    assert rows(search, "PRAGMA user_version") == [(FORMAT,)]
    assert (search / "journal.sqlite").stat().st_size < size / 3


def test_a_migration_that_fails_leaves_format_1_whole(stored):
    search = stored / "search"
    before = long_texts(search, writable=False)
    change(
        search, "CREATE TRIGGER stop AFTER UPDATE OF trace ON evaluations BEGIN SELECT nothing_such(); END"
    )
    with pytest.raises(sqlite3.OperationalError):
        Journal(search / "journal.sqlite", writable=True)
    assert rows(search, "PRAGMA user_version") == [(1,)]
    assert long_texts(search, writable=False) == before


def test_populations_of_format_1_continue_and_pay_for_nothing_twice(evolve, stored):
    common = (*SIMULATED, "domain=verifiable")
    search = ("name=search", "seed=2", "search=paper", "domain.rounds=2", "split.sizes=[3,3,3]")
    trajectory = evolve("show", "search", "--run", 1).out

    evolve("run", *common, *search, "budget.iterations=4")
    made = evolve("generate", *common, "name=data", "agent=search@best", "generate.examples=3").out

    assert json.loads(evolve("log", "search", "--json").out)["evaluations"] > 33
    assert evolve("show", "search", "--run", 1).out == trajectory
    assert "3 examples" in made
    for name in ("search", "data"):
        assert not rows(stored / name, "SELECT key FROM calls GROUP BY key HAVING count(*) > 1")


def test_a_later_format_is_refused(evolve, stored):
    with closing(sqlite3.connect(stored / "search/journal.sqlite")) as journal:
        journal.execute(f"PRAGMA user_version = {FORMAT + 1}")
    assert "upgrade evolve" in evolve("log", "search", status=1).err


def test_a_search_of_format_2_opens_whole(evolve, tmp_path):
    shutil.unpack_archive(ARCHIVES / "2.tar.xz", tmp_path / "populations", filter="data")
    [(edits,)] = rows(tmp_path / "populations/search", "SELECT count(*) FROM edits")
    lineage = json.loads(evolve("log", "search", "--json").out)["lineage"]
    assert edits and sum(each["name"].startswith("edit/") for each in lineage) == edits
    assert "Weak try 1" in evolve("show", "search", "--run", 1).out
    evolve("report", "search")
