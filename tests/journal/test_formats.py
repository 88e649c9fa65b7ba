"""Populations that a release has stored, of the simulated models. Never regenerate one."""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from evolve.journal import FORMAT
from tests.support import SIMULATED, git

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


def test_a_later_format_is_refused(evolve, stored):
    with closing(sqlite3.connect(stored / "search/journal.sqlite")) as journal:
        journal.execute(f"PRAGMA user_version = {FORMAT + 1}")
    assert "upgrade evolve" in evolve("log", "search", status=1).err
