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
import time
import zipfile
from pathlib import Path
from typing import Any

import click

from ottermark.gradebook import Gradebook, Receipt, Recorder
from ottermark.outputs import folder as outputs
from ottermark.outputs.report import write_report
from ottermark.records.manifest import Case, Manifest, Question, WrittenQuestion
from ottermark.records.result import AnswerPart, CaseResult, QuestionResult, Result, WrittenAnswer
from ottermark.records.student import Student

OTTERMARK = Path(sys.executable).with_name("ottermark")
ANSWERS_OPENED = 200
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
    """A graded class in which only the first written question is left to mark."""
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
        outputs.refresh(book)


def mark_the_rest(book: Gradebook, question: str) -> None:
    for item in book.queue(question):
        if item.state == "unmarked":
            points = item.submission % 3
            book.set_mark(item.submission, question, points, f"Comment {points}.", revision=1)


def time_marking(folder: Path, answers: int) -> list[float]:
    """Seconds for each Enter: a mark saved and the next answer fetched, as the files refresh."""
    command = [str(OTTERMARK), "mark", str(folder), "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            assert server.stdout is not None
            [(host, token)] = re.findall(r"http://(\S+)/#token=(\S+)", server.stdout.readline())
            connection = http.client.HTTPConnection(host)

            def ask(place: str, form: object = None) -> Any:
                method, body = ("PUT", json.dumps(form)) if form else ("GET", None)
                connection.request(
                    method, f"/api{place}", body, {"Authorization": f"Bearer {token}"}
                )
                reply = json.load(connection.getresponse())
                if "error" in reply:
                    raise click.ClickException(reply["error"])
                return reply

            place, seconds = ask("/written/w0/next")["place"], []
            for _ in range(answers):
                start = time.perf_counter()
                ask(place, {"points": "1,5", "comment": "Give the rate.", "revision": 1})
                place = ask(f"{place}/next")["place"]
                seconds.append(time.perf_counter() - start)
            return seconds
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
        steps = time_marking(folder, min(ANSWERS_OPENED, students - 1))
        with Gradebook.open(folder) as book:
            mark_the_rest(book, "w0")
        rows = [
            (
                f"Save and open the next answer, median of {len(steps)}",
                statistics.median(steps),
                0.2,
            ),
            ("Save and open the next answer, slowest", max(steps), 0.2),
            ("Write the report", time_report(folder), 5),
            ("ottermark export", time_export(folder, students), 5),
            ("ottermark export --feedback", time_feedback(folder, students), 10),
        ]
    click.echo(
        f"{students:,} synthetic students, {len(MANIFEST.questions)} autograded and "
        f"{len(MANIFEST.written)} written questions"
    )
    for label, seconds, target in rows:
        verdict = "met" if seconds < target else "MISSED"
        click.echo(f"{label:<48}{seconds:7.3f} s   target {target} s: {verdict}")
    if any(seconds >= target for _, seconds, target in rows):
        sys.exit(1)


if __name__ == "__main__":
    main()
