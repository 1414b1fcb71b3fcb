"""What stops a run on a cluster, and what it then says."""

import socket
import sys
from dataclasses import replace

import msgspec
import pytest

from cluster.loopback import Cluster, engine_for, wait_until
from ottermark import OttermarkError, grade
from ottermark.bundle import open_bundle
from ottermark.cluster import connection as cluster_connection
from ottermark.cluster import engine as engine_module
from ottermark.engine import Job
from ottermark.intake import files_at, read_submission
from small_course import FIRST, rows, submit

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="confinement takes Linux")


@pytest.fixture
def own_library(tmp_path, monkeypatch):
    """A library that this machine has and the workers do not."""
    install(tmp_path / "site", "tides", "1.0")
    monkeypatch.syspath_prepend(tmp_path / "site")


def install(site, name, version):
    (info := site / f"{name}-{version}.dist-info").mkdir(parents=True)
    (info / "METADATA").write_text(f"Name: {name}\nVersion: {version}\n")
    (info / "top_level.txt").write_text(name)


def changed(bundle, **fields):
    return replace(bundle, manifest=msgspec.structs.replace(bundle.manifest, **fields))


def test_a_worker_that_lacks_a_library_stops_the_run(cluster, bundle, own_library):
    with open_bundle(bundle) as opened:
        engine = engine_for(changed(opened, requirements=("tides==1.0",)), cluster.address)
    with pytest.raises(OttermarkError, match=r"one \(.*two \(.*It lacks tides 1\.0"), engine:
        pass


def test_a_students_import_that_only_we_have_costs_no_marks(cluster, bundle, tmp_path, own_library):
    for name in ("tides", "misspelt"):
        submit(tmp_path / "class" / f"{name}.ipynb", first=f"import {name}\n{FIRST}")
    grade(bundle, tmp_path / "class", tmp_path / "graded", scheduler=cluster.address)
    found = rows(tmp_path / "graded")
    assert (found["misspelt"]["status"], found["misspelt"]["total"]) == ("error", "6")
    assert (found["tides"]["status"], found["tides"]["total"]) == ("fault", "")
    assert "imports tides, which the worker" in found["tides"]["cause"]


def test_unfit_workers_are_named_whenever_they_join(cluster, bundle, tmp_path):
    install(tmp_path / "site", "ottermark", "0.0.1")
    with open_bundle(bundle) as opened:
        sent = files_at(submit(tmp_path / "hw.ipynb"))
        job = Job(key="", submission=read_submission(sent, opened.manifest))
        with engine_for(opened, cluster.address) as engine:
            cluster.add("old", wait=False, PYTHONPATH=str(tmp_path / "site"))
            cluster.add("open", "--unconfinable")
            wait_until(lambda: "old" in cluster.workers())
            with pytest.raises(OttermarkError, match=r"Worker (old|open) \(.* cannot grade"):
                assert all(result.total == 7 for _, result in engine.run([job] * 2000))
    with pytest.raises(OttermarkError) as refusal:
        grade(
            bundle,
            submit(tmp_path / "student-001.ipynb"),
            tmp_path / "graded",
            scheduler=cluster.address,
        )
    cluster.remove("old")
    cluster.remove("open")
    old, unconfined = sorted(str(refusal.value).splitlines())
    assert old.startswith("Worker old (") and "has Ottermark 0.0.1" in old
    assert unconfined.startswith("Worker open (") and "cannot be confined" in unconfined
    assert not (tmp_path / "graded" / "grades.csv").exists()


def test_a_worker_without_ottermark_is_named_or_cannot_join(cluster, bundle, tmp_path):
    (tmp_path / "ottermark.py").touch()
    with open_bundle(bundle) as opened:
        with engine_for(opened, cluster.address):
            cluster.add("turned-away", wait=False, PYTHONPATH=str(tmp_path))
            assert cluster.nodes["turned-away"].wait(timeout=90) != 0
            cluster.remove("turned-away")
        cluster.add("bare", PYTHONPATH=str(tmp_path))
        said = f"Worker {cluster.workers()['bare']} cannot grade. It lacks this Ottermark"
        with pytest.raises(OttermarkError, match=said), engine_for(opened, cluster.address):
            pass
    cluster.remove("bare")


def test_an_assignment_with_a_network_is_refused(bundle):
    with open_bundle(bundle) as opened, pytest.raises(OttermarkError, match="could reach Dask"):
        settings = msgspec.structs.replace(opened.manifest.settings, network=True)
        engine_for(changed(opened, settings=settings), "unused")


def test_no_workers_and_then_no_scheduler(bundle, tmp_path, monkeypatch):
    monkeypatch.setattr(engine_module, "WORKER_SECONDS", 0.5)
    arguments = bundle, submit(tmp_path / "student-001.ipynb"), tmp_path / "graded"
    with Cluster(tmp_path / "cluster") as empty:
        with pytest.raises(OttermarkError, match="has had no workers for"):
            grade(*arguments, scheduler=empty.address)
        empty.client.close()
        monkeypatch.setattr(engine_module, "WORKER_SECONDS", 60)
        monkeypatch.setattr(cluster_connection, "CONNECT_SECONDS", 2)
        with pytest.raises(OttermarkError, match=r"The connection to the cluster .* was lost"):
            grade(*arguments, scheduler=empty.address, announce=lambda _: empty.kill("scheduler"))


def test_a_wrong_address_gets_a_sentence(bundle, tmp_path, monkeypatch):
    monkeypatch.setattr(cluster_connection, "CONNECT_SECONDS", 0.2)
    sent = submit(tmp_path / "student-001.ipynb")
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        where = f"127.0.0.1:{silent.getsockname()[1]}"
        for address, said in {
            where: "No Dask scheduler answered",
            f"http://{where}/status": "is no scheduler's address",
            f"tls://{where}": "TLS settings here do not suit",
            "": "is no scheduler's address",
        }.items():
            with pytest.raises(OttermarkError, match=said):
                grade(bundle, sent, tmp_path / "graded", scheduler=address)


@pytest.mark.parametrize("address", ["tcp://head-node:8786", "head-node:8786", "ws://127.example"])
def test_another_machine_needs_tls(address, monkeypatch):
    monkeypatch.setattr(cluster_connection, "Client", None)  # Nothing may be dialled.
    with pytest.raises(OttermarkError, match="has no TLS"), cluster_connection.connect(address):
        pass
