import csv
import json
import re
import signal
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path
from urllib.request import ProxyHandler, Request, build_opener

import psutil
import pytest

from graded_classes import record, result
from ottermark.errors import OttermarkError
from ottermark.marking.access import Access
from ottermark.marking.anonymity import handle_of
from ottermark.marking.server import serve


@contextmanager
def marking(folder):
    """The running command, and a function that saves a mark through it."""
    command = [Path(sys.executable).with_name("ottermark"), "mark", folder, "--no-browser"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    with subprocess.Popen(command, **pipes) as process:
        try:
            address, token = re.search(r"(http\S+)#token=(\S+)", process.stdout.readline()).groups()

            def save(submission, points, comment):
                request = Request(
                    f"{address}api/written/why/{handle_of(submission)}",
                    json.dumps({"points": points, "comment": comment, "revision": 1}).encode(),
                    {"X-Token": token},
                    method="PUT",
                )
                build_opener(ProxyHandler({})).open(request).close()

            yield process, save
        finally:
            process.kill()


def finals(folder):
    with (folder / "grades.csv").open(encoding="utf-8-sig") as file:
        return [row["final"] for row in csv.DictReader(file)]


def test_the_files_follow_the_marks_while_it_runs_and_when_it_stops(tmp_path):
    record(tmp_path, [result(), result()])
    feedback = tmp_path / "students" / "student-001" / "feedback.html"
    with marking(tmp_path) as (process, save):
        listening = psutil.Process(process.pid).net_connections()
        assert [connection.laddr.ip for connection in listening] == ["127.0.0.1"]
        save(1, "1,5", "Nearly there.")
        for _ in range(600):
            text = feedback.read_text(encoding="utf-8") if feedback.exists() else ""
            if (
                "Nearly there." in text
                and (tmp_path / "grades.csv").exists()
                and finals(tmp_path)[0]
            ):
                break
            time.sleep(0.1)
        assert finals(tmp_path) == ["5.5", ""]

        save(2, "2", "")
        process.send_signal(signal.SIGINT)
        assert "are up to date" in process.communicate()[0]
    assert process.returncode == 0
    assert finals(tmp_path) == ["5.5", "6"]
    assert "<h2>Final grades" in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_files_that_cannot_be_written_are_an_error_and_not_left_stale_in_silence(tmp_path):
    record(tmp_path, [result()])
    (tmp_path / "grades.csv").mkdir()
    with marking(tmp_path) as (process, save):
        save(1, "2", "")
        process.terminate()
        assert "marks are saved, but the output files are out of date" in process.communicate()[0]
    assert process.returncode == 1


def test_a_folder_without_a_gradebook_is_refused(tmp_path):
    with pytest.raises(OttermarkError, match="holds no gradebook"):
        serve(tmp_path, 0, print, Access())


def test_a_port_in_use_is_refused(tmp_path):
    record(tmp_path, [])
    with (
        socket.create_server(("127.0.0.1", 0)) as taken,
        pytest.raises(OttermarkError, match="Port"),
    ):
        serve(tmp_path, taken.getsockname()[1], print, Access())
