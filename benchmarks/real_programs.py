"""Grades real students' programs with plain tests, to see that confirming them changes nothing.

    python -m benchmarks.real_programs FOLDER

FOLDER is the unzipped data of github.com/githubhuyang/refactory (Hu and others, ASE 2019). Each
program is also run with no grader around it, and so with no confinement. The exit status is 1 if
a test passes in only one of the two, or if a pass was not confirmed.
"""

import json
import os
import resource
import signal
import sys
import tempfile
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from types import FrameType
from typing import Any

from nbformat import v4

from benchmarks.light import write_notebook
from ottermark.gradebook import Gradebook
from ottermark.grading import grade

_SECONDS = 0.3
_MEMORY = 1 << 30


def _claims(question: Path) -> Iterator[str]:
    for given in sorted(question.glob("ans/input_*.txt")):
        wanted = given.with_name(given.name.replace("input", "output"))
        yield f"{given.read_text().strip()} == {wanted.read_text().strip()}"


def _write_bundle(path: Path, claims: list[str]) -> None:
    """As stock Otter lays it out, with each claim once as a doctest and once in a function."""
    cases = [{"code": f">>> {claim}\nTrue", "hidden": True} for claim in claims]
    doctests = {"name": "a", "suites": [{"cases": cases, "type": "doctest"}]}
    functions = ["from otter.test_files import test_case\nOK_FORMAT = False\nname = 'b'"]
    for number, claim in enumerate(claims):
        body = f"    globals().update(env)\n    assert {claim}"
        functions.append(f"@test_case(hidden=True)\ndef test_{number}(env):\n{body}")
    with zipfile.ZipFile(path, "w") as bundle:
        for name in ("run_autograder", "run_otter.py", "setup.sh"):
            bundle.writestr(name, "")
        bundle.writestr("otter_config.json", "{}")
        bundle.writestr("tests/a.py", f"OK_FORMAT = True\ntest = {doctests!r}")
        bundle.writestr("tests/b.py", "\n".join(functions))


def _stop_the_program(_: int, frame: FrameType | None) -> None:
    if frame is not None and frame.f_code.co_filename == "<string>":
        raise KeyboardInterrupt


def _by_itself(cells: list[str], claims: list[str]) -> list[bool]:
    """Which claims hold in a bare Python. A doctest also fails if the program prints."""
    reading, writing = os.pipe()
    if (child := os.fork()) == 0:
        sys.stdout = printed = tempfile.TemporaryFile("w")  # noqa: SIM115
        os.close(0)
        warnings.simplefilter("ignore")
        sys.setrecursionlimit(3000)
        resource.setrlimit(resource.RLIMIT_DATA, (_MEMORY, _MEMORY))
        signal.signal(signal.SIGPROF, _stop_the_program)
        names: dict[str, Any] = {"__name__": "__main__"}
        holds = []
        for number, source in enumerate([*cells, *claims, *claims], -len(cells)):
            names["held"], before = False, printed.tell()
            with suppress(BaseException):
                signal.setitimer(signal.ITIMER_PROF, _SECONDS / 3, _SECONDS / 3)
                exec(source if number < 0 else f"held = {source}", names)
            signal.setitimer(signal.ITIMER_PROF, 0)
            holds.append(names["held"] and (number >= len(claims) or printed.tell() == before))
        os.write(writing, json.dumps(holds[len(cells) :]).encode())
        os._exit(0)
    os.close(writing)
    with open(reading) as answer:
        text = answer.read()
    os.waitpid(child, 0)
    return list(json.loads(text))


def _compare(question: Path, work: Path) -> tuple[int, int, int]:
    """The numbers of programs, of tests that pass, and of programs that differ or are flagged."""
    claims = list(_claims(question))
    given = "".join(path.read_text() for path in question.glob("code/global.py"))
    programs = {
        path.stem: [given, path.read_text()]
        for label in ("correct", "wrong")
        for path in question.glob(f"code/{label}/*.py")
    }
    for name, cells in programs.items():
        write_notebook(work / "class" / f"{name}.ipynb", [v4.new_code_cell(c) for c in cells])
    _write_bundle(work / "autograder.zip", claims)
    grade(work / "autograder.zip", work / "class", work / "graded", cell_timeout=_SECONDS)
    passes = differences = 0
    with Gradebook.open(work / "graded") as book:
        for name, cells in programs.items():
            cases = [c for each in book.grade(name).result.questions for c in each.cases]
            ours = [case.outcome == "passed" for case in cases]
            passes += sum(ours)
            if (flagged := any(c.unconfirmed for c in cases)) or ours != _by_itself(cells, claims):
                print(f"{name}: {'flagged' if flagged else 'another score'}", flush=True)
                differences += 1
    return len(programs), passes, differences


def main(folder: Path) -> int:
    counts = []
    for question in sorted(folder.glob("question_*")):
        with tempfile.TemporaryDirectory() as work:
            counts.append(_compare(question, Path(work)))
    programs, passes, differences = map(sum, zip((0, 0, 0), *counts, strict=True))
    print(f"{programs} programs pass {passes} tests. {differences} programs differ or are flagged.")
    return int(bool(differences) or not programs)


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]).resolve()))
