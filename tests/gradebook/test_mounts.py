"""Network folders. The table of mounts is a stand-in, and the files are on the local disk."""

import sqlite3
from contextlib import closing
from types import SimpleNamespace

import psutil
import pytest

from ottermark.errors import OttermarkError
from ottermark.gradebook import Gradebook, Recorder, database, mounts
from results import manifest, mark, result, save


@pytest.fixture
def mount(tmp_path, monkeypatch):
    def mount(fstype, opts="rw"):
        table = [
            SimpleNamespace(mountpoint="/", fstype="ext4", opts="rw"),
            SimpleNamespace(mountpoint=str(tmp_path.resolve()), fstype=fstype, opts=opts),
        ]
        monkeypatch.setattr(psutil, "disk_partitions", lambda all: table)
        mounts.is_local.cache_clear()

    return mount


def grade_one(folder):
    with Recorder.start(folder, manifest(), "v1") as book:
        save(book, "a", result())


def journal(folder):
    with closing(sqlite3.connect(folder / "gradebook.sqlite")) as db:
        return db.execute("PRAGMA journal_mode").fetchone()[0]


@pytest.mark.parametrize(("kind", "mode"), [("xfs", "wal"), ("nfs4", "delete"), ("new", "delete")])
def test_shared_memory_is_used_only_on_a_local_disk(tmp_path, mount, caplog, kind, mode):
    mount(kind)
    grade_one(tmp_path)
    assert (journal(tmp_path), caplog.text) == (mode, "")


def test_a_gradebook_that_moves_to_the_network_changes_its_journal_for_good(tmp_path, mount):
    mount("ext4")
    grade_one(tmp_path)
    for kind in ("cifs", "ext4"):
        mount(kind)
        with Gradebook.open(tmp_path) as book:
            assert mark(book, "a", 4).final == 9
        assert journal(tmp_path) == "delete"


def test_it_is_refused_on_the_network_while_its_own_machine_has_it_open(tmp_path, mount):
    mount("ext4")
    grade_one(tmp_path)
    with Gradebook.open(tmp_path), pytest.raises(OttermarkError, match="not safe on a network"):
        mount("nfs")
        Gradebook.open(tmp_path)


def test_locks_that_reach_no_other_machine_are_pointed_out_once(tmp_path, mount, caplog):
    mount("nfs", "rw,nolock")
    grade_one(tmp_path)
    Gradebook.open(tmp_path).close()
    assert caplog.text.count("(nolock). Use it from one machine only") == 1


def test_a_failure_to_lock_is_not_blamed_on_a_full_disk(tmp_path):
    error = sqlite3.OperationalError("disk I/O error")
    error.sqlite_errorcode = sqlite3.SQLITE_IOERR_LOCK
    with pytest.raises(OttermarkError, match="cannot lock files"), database.explained(tmp_path):
        raise error
