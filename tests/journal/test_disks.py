import os
import sqlite3
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory
from types import SimpleNamespace

import psutil
import pytest

from evolve.journal import Journal

NOBODY = 65534


@pytest.mark.parametrize(("kind", "mode"), [("ext4", "wal"), ("nfs4", "delete"), ("fuse.sshfs", "delete")])
def test_a_network_disk_gets_no_wal(tmp_path, monkeypatch, kind, mode):
    mounts = [
        SimpleNamespace(mountpoint="/", fstype="lustre"),
        SimpleNamespace(mountpoint=str(tmp_path), fstype=kind),
    ]
    monkeypatch.setattr(psutil, "disk_partitions", lambda all: mounts)
    Journal(tmp_path / "journal.sqlite", writable=True).close()
    with closing(sqlite3.connect(tmp_path / "journal.sqlite")) as db:
        assert db.execute("PRAGMA journal_mode").fetchone() == (mode,)


def test_a_journal_in_a_read_only_folder_opens():
    user = os.geteuid()
    with TemporaryDirectory() as folder:  # pytest's own folders are closed to other users
        path = Path(folder) / "journal.sqlite"
        with closing(Journal(path, writable=True)) as journal:
            journal.note("key", "value")
        path.chmod(0o444)
        path.parent.chmod(0o555)
        os.seteuid(user or NOBODY)  # root may write anywhere
        try:
            with Journal.snapshot(path) as journal:
                assert journal.fact("key") == "value"
        finally:
            os.seteuid(user)
