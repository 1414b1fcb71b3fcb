"""Time marking, the report and the export for a large synthetic class.

    python -m benchmarks.large_class [--students 3000]

The results are made up and saved straight into a gradebook, since no grading is timed here.
"""

import base64
import csv
import http.client
import json
import random
import re
import statistics
import subprocess
import sys
import tempfile
import threading
import time
import zipfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import click

from ottermark.gradebook import Desk, Gradebook, Receipt, Recorder
from ottermark.outputs import folder as outputs
from ottermark.outputs.report import write_report
from ottermark.records.manifest import Case, Manifest, Question, WrittenQuestion
from ottermark.records.result import AnswerPart, CaseResult, QuestionResult, Result, WrittenAnswer
from ottermark.records.student import Student

OTTERMARK = Path(sys.executable).with_name("ottermark")
MARKERS = 6
ANSWERS_EACH = 35
# Each marker is far quicker than a person, and takes about this long over an answer.
READING_SECONDS = 1
PLOT_BYTES = 25_000
PROSE = r"With $n = {n}$ points, $$\sigma_\mu = \frac{{\sigma}}{{\sqrt{{{n}}}}}$$ so it narrows. "

CASES = (
    Case(name="form", kind="expect", source="", points=0, hidden=False),
    Case(name="value", kind="expect", source="", points=2, hidden=True),
)
MANIFEST = Manifest(
    format=1,
    name="synthetic",
    questions=tuple(Question(name=f"q{number}", cases=CASES) for number in range(20)),
    written=tuple(
        WrittenQuestion(
            name=f"w{number}",
            points=2,
            prompt="How does the posterior change with $n$?",
            model_answer=PROSE.format(n="n"),
            rubric="- 2 points: the rate\n- 1 point: only that it narrows",
            start=0,
            stop=1,
        )
        for number in range(3)
    ),
)


def synthetic_result(rng: random.Random) -> Result:
    skill = rng.uniform(0.4, 1)
    questions = tuple(_question(q.name, rng.random() < skill, rng) for q in MANIFEST.questions)
    plot = "data:image/png;base64," + base64.b64encode(rng.randbytes(PLOT_BYTES)).decode()
    figure = AnswerPart(kind="code", source="plt.plot(n, width)", images=(plot,))
    written = tuple(
        WrittenAnswer(question.name, (_prose(rng), figure) if index == 0 else (_prose(rng),))
        for index, question in enumerate(MANIFEST.written)
    )
    total = sum(question.score or 0 for question in questions)
    return Result(
        status="ok", total=total, possible=MANIFEST.possible, questions=questions, written=written
    )


def _prose(rng: random.Random) -> AnswerPart:
    return AnswerPart(kind="markdown", source=PROSE.format(n=rng.randrange(10**6)) * 4)


def _question(name: str, right: bool, rng: random.Random) -> QuestionResult:
    answer = "1" if right else f"{rng.expovariate(0.1):.1f}"
    value = CaseResult(
        name="value",
        hidden=True,
        outcome="passed" if right else "wrong",
        score=2 * right,
        possible=2,
        message="" if right else f"`{name}` is {answer}. That is not the expected value.",
        answer=answer,
    )
    form = CaseResult(name="form", hidden=False, outcome="passed", score=0, possible=0)
    return QuestionResult(
        name=name, outcome=value.outcome, score=value.score, possible=2, cases=(form, value)
    )


def fill(folder: Path, students: int) -> None:
    """A graded class in which only half of the first written question is left to mark."""
    rng = random.Random(0)
    with Recorder.start(folder, MANIFEST, "bundle") as book:
        for number in range(1, students + 1):
            student = Student(
                key=f"student-{number}",
                name=f"Student {number}",
                lms="canvas",
                lms_id=str(number),
                upload=f"{number}_hw.ipynb",
            )
            book.save([student], Receipt(files=str(number), bundle="bundle"), synthetic_result(rng))
        for question in MANIFEST.written[1:]:
            mark_the_rest(book, question.name)
        for item in book.queue("w0")[: students // 2]:
            book.set_mark(item.submission, "w0", None, items=[2], revision=1)
        outputs.refresh(book)


def mark_the_rest(book: Gradebook, question: str) -> None:
    for item in book.queue(question):
        if item.state == "unmarked":
            points = item.submission % 3
            book.set_mark(item.submission, question, points, f"Comment {points}.", revision=1)


class Marker:
    """One marker's connection, which asks what the page would."""

    def __init__(self, host: str, token: str) -> None:
        self._connection, self._token = http.client.HTTPConnection(host), token

    def ask(self, place: str, form: object = None) -> Any:
        method, body = ("PUT", json.dumps(form)) if form else ("GET", None)
        self._connection.request(method, f"/api{place}", body, {"X-Token": self._token})
        reply = json.load(self._connection.getresponse())
        if "error" in reply:
            raise click.ClickException(reply["error"])
        return reply

    def mark(self, answers: int, seed: int, enough: threading.Event) -> list[float]:
        """Seconds for each Enter: a mark saved and the next answer fetched."""
        rng, seconds = random.Random(seed), list[float]()
        place = self.ask("/written/w0/next")["place"]
        while place != "/" and (len(seconds) < answers or not enough.is_set()):
            time.sleep(rng.uniform(0, 2 * READING_SECONDS))
            start = time.perf_counter()
            self.ask(place, {"points": "", "items": [1], "comment": "Good.", "revision": 1})
            place = self.ask(f"{place}/next")["place"]
            seconds.append(time.perf_counter() - start)
        return seconds

    def change_item(self, folder: Path, points: float) -> float:
        """Seconds until grades.csv shows the new points of the item that half the class has."""
        seen = re.findall(r'name="seen" value="(\w+)"', self.ask("/rubric/w0/")["html"])[-1]
        start = time.perf_counter()
        self.ask("/rubric/w0/2", {"points": str(points), "text": "It narrows.", "seen": seen})
        while time.perf_counter() - start < 60:
            time.sleep(0.1)
            with (folder / outputs.GRADES).open(newline="", encoding="utf-8-sig") as file:
                if float(next(csv.DictReader(file))["w0"]) == points:
                    break
        return time.perf_counter() - start


def time_marking(folder: Path) -> tuple[list[float], list[float]]:
    """The times of the markers' steps, and of changes to the rubric that are made meanwhile."""
    with Desk.open(folder) as book:
        tokens = [book.team.invite(f"Marker {number}")[1] for number in range(MARKERS + 1)]
    command = [str(OTTERMARK), "mark", str(folder), "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        enough = threading.Event()
        try:
            assert server.stdout is not None
            [host] = re.findall(r"http://(\S+)/#", server.stdout.readline())
            editor, *markers = (Marker(host, token) for token in tokens)
            with ThreadPoolExecutor(MARKERS) as pool:
                runs = [pool.submit(m.mark, ANSWERS_EACH, n, enough) for n, m in enumerate(markers)]
                try:
                    changes = []
                    for points in (0.25, 0.5, 0.75, 1.25, 1.5):
                        time.sleep(2 + points)
                        changes.append(editor.change_item(folder, points))
                finally:
                    enough.set()
            return [seconds for run in runs for seconds in run.result()], changes
        finally:
            server.terminate()


def time_report(folder: Path) -> float:
    start = time.perf_counter()
    with Gradebook.open(folder) as book:
        write_report(book, folder / outputs.REPORT)
    return time.perf_counter() - start


def time_export(folder: Path, students: int) -> float:
    source, upload = folder.parent / "canvas.csv", folder.parent / "upload.csv"
    with source.open("w", newline="", encoding="utf-8") as file:
        rows = csv.writer(file)
        rows.writerow(["Student", "ID", "SIS User ID", "SIS Login ID", "Section", "HW 1 (1)"])
        rows.writerow(["    Points Possible", "", "", "", "", "46.00"])
        rows.writerows([f"Student {n}", n, "", "", "A", ""] for n in range(1, students + 1))
    command = [OTTERMARK, "export", folder, "--into", source, "--column", "HW 1", "-o", upload]
    start = time.perf_counter()
    subprocess.run([str(word) for word in command], check=True, stdout=subprocess.DEVNULL)
    seconds = time.perf_counter() - start
    with upload.open(newline="", encoding="utf-8-sig") as file:
        filled = sum(bool(row[1] and row[-1]) for row in list(csv.reader(file))[1:])
    if filled != students:
        raise click.ClickException(f"The export filled {filled} of {students} grades.")
    return seconds


def time_feedback(folder: Path, students: int) -> float:
    """For Canvas, where each page becomes a notebook."""
    packed = folder.parent / "feedback.zip"
    start = time.perf_counter()
    command = [str(OTTERMARK), "export", str(folder), "--feedback", str(packed)]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    seconds = time.perf_counter() - start
    with zipfile.ZipFile(packed) as archive:
        if (files := len(archive.namelist())) != students:
            raise click.ClickException(f"The zip has feedback for {files} of {students} students.")
    return seconds


@click.command(help=__doc__)
@click.option("--students", default=3000, type=click.IntRange(min=2), show_default=True)
def main(students: int) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch, "graded")
        fill(folder, students)
        steps, changes = time_marking(folder)
        with Gradebook.open(folder) as book:
            mark_the_rest(book, "w0")
        rows = [
            (f"Save and open the next, median of {len(steps)}", statistics.median(steps), 0.1),
            ("Save and open the next, 95th percentile", sorted(steps)[len(steps) * 95 // 100], 0.1),
            ("Save and open the next, slowest", max(steps), 0.2),
            (f"A changed item in grades.csv, slowest of {len(changes)}", max(changes), 5),
            ("Write the report", time_report(folder), 5),
            ("ottermark export", time_export(folder, students), 5),
            ("ottermark export --feedback", time_feedback(folder, students), 10),
        ]
    click.echo(
        f"{students:,} synthetic students, {len(MANIFEST.questions)} autograded and "
        f"{len(MANIFEST.written)} written questions, {MARKERS} markers"
    )
    for label, seconds, target in rows:
        verdict = "met" if seconds < target else "MISSED"
        click.echo(f"{label:<48}{seconds:7.3f} s   target {target} s: {verdict}")
    if any(seconds >= target for _, seconds, target in rows):
        sys.exit(1)


if __name__ == "__main__":
    main()
