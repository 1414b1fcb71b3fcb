"""The course that the README's commands make, made once for all the tests that read it."""

import os
import re
import shlex
import signal
import subprocess
import sys
from contextlib import chdir, contextmanager
from functools import cache
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

from click.testing import CliRunner

from ottermark.cli import main

PROJECT = Path(__file__).parents[1]
BUNDLE = "dist/averages/autograder.zip"
MASTER = "assignments/averages/averages.ipynb"


def blocks(page, *languages):
    found = re.findall(r"(?ms)^```(\w*)\n(.*?)^```$", (PROJECT / page).read_text(encoding="utf-8"))
    return [text for language, text in found if language in languages]


@cache
def graded_starter(base):
    """Type the README's commands as they are written, and return the folder that they end in."""
    (lines,) = blocks("README.md", "console")
    (base / "readme").mkdir()
    with chdir(base / "readme"):
        for program, *arguments in map(shlex.split, lines.splitlines()):
            assert program in ("cd", "ottermark")
            if program == "cd":
                os.chdir(*arguments)
            elif arguments[0] == "mark":
                _start_and_stop(arguments)
            else:
                done = CliRunner().invoke(main, arguments, catch_exceptions=False)
                assert done.exit_code == 0, done.output
        return Path.cwd()


@contextmanager
def marking(arguments):
    """Run `ottermark mark`, and give its address and the lines that it prints at first."""
    command = [sys.executable, "-m", "ottermark", "mark", *arguments, "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            output = server.stdout.readline() + server.stdout.readline()
            yield re.search(r"http://127\.0\.0\.1:\d+/\S*", output)[0], output
        finally:
            server.send_signal(signal.SIGTERM)
        assert "The marks are saved" in server.communicate(timeout=30)[0]
    assert server.returncode == 0


def _start_and_stop(arguments):
    with (
        marking(arguments[1:]) as (address, _),
        build_opener(ProxyHandler({})).open(address, timeout=30) as page,
    ):
        assert b"Ottermark" in page.read()
