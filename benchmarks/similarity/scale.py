"""Honest classes that must flag nobody, and the time and memory of large ones.

    python -m benchmarks.similarity.scale FOLDER

FOLDER is the unzipped data of refactory. The course must be built. The synthetic class of
`probability` is graded by the real command. Longer notebooks are made from it for timing alone:
each gains five real programs, which others may draw too, and 150 words, and keeps its result.
"""

import csv
import json
import tempfile
from collections.abc import Iterator
from pathlib import Path
from random import Random
from typing import Any

import click

from benchmarks.similarity import classes
from benchmarks.similarity.disguises import disguised
from benchmarks.similarity.honest import honest_answers, write_answers
from benchmarks.timing import grade, run, tool, totals
from ottermark.gradebook import Gradebook, Recorder
from ottermark.records.work import OwnFile, Work
from ottermark.similarity.evidence import Scales
from ottermark.similarity.index import Index
from ottermark.similarity.pairs import rank
from ottermark.similarity.works import read_graded

_SIZES = (300, 3000)
_SECONDS = 30


def _measured(title: str, graded: Path) -> tuple[float, int]:
    """The seconds that the command takes, and the number of pairs that it calls unusual."""
    cost = run(tool("ottermark", "similar", graded), memory=True)
    with (graded / "similarity.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    unusual = sum(row["unusual"] == "yes" for row in rows)
    print(
        f"{title}: {cost.wall:.1f} s, {cost.cpu:.1f} s of CPU, "
        f"{cost.peak_mb:.0f} MB; {unusual} unusual; top score {rows[0]['score']}, "
        f"bar {rows[0]['bar']}; page {(graded / 'similarity.html').stat().st_size // 1000} kB",
        flush=True,
    )
    return cost.wall, unusual


def _unusual_in_smaller_classes(graded: Path) -> int:
    """Cut the honest class into smaller ones, in which a rare habit is rarer still."""
    with Gradebook.open(graded, read_only=True) as book:
        term = read_graded(book)
    total = 0
    for size in (12, 40, 150, 600):
        counts = []
        for first in range(0, len(term.works), size):
            works = term.works[first : first + size]
            index = Index(works, term.handout)
            ranking = rank(works, index, Scales(works, index), knows_handout=True)
            counts.append(sum(map(ranking.is_unusual, ranking.pairs)))
        print(f"{len(counts)} classes of {size} right answers: {sum(counts)} unusual", flush=True)
        total += sum(counts)
    return total


def _additions(data: Path, size: int, identical: int) -> Iterator[list[dict[str, Any]]]:
    """Cells that differ for each student, so that none is read from a cache."""
    pools = [classes.programs(question, "held-out") for question in classes.questions(data)]
    for number in range(size):
        rng = Random(max(number, identical - 1))
        cells = [("code", disguised(rng.choice(pool), 4, rng)) for pool in pools]
        # Words are drawn by Zipf's law, as in prose.
        cells.append(("markdown", " ".join(f"w{int(5000 ** rng.random())}" for _ in range(150))))
        yield [{"cell_type": kind, "source": source} for kind, source in cells]


def _recorded(source: Path, folder: Path, size: int, data: Path | None, identical: int = 0) -> Path:
    """The first students of a graded class, with more cells if there is ``data``."""
    if folder.exists():
        return folder
    additions = _additions(data, size, identical) if data else ([] for _ in range(size))
    with Gradebook.open(source) as book, Recorder.start(folder, book.manifest, "bundle") as copy:
        for number, (each, cells) in enumerate(zip(book.grades(), additions, strict=False)):
            file = book.files(f"student-{max(number, identical - 1):04}")[0]
            notebook = json.loads(file.content or b"")
            notebook["cells"] += cells
            content = json.dumps(notebook, indent=1).encode()
            kept = OwnFile(name=file.name, size=len(content), role="graded", content=content)
            copy.save(each.team, each.receipt, each.result, Work((kept,)))
    return folder


def _run(data: Path, built: Path, work: Path) -> bool:
    graded = work / "graded"
    if not (graded / "grades.csv").exists():
        handout = json.loads((built / "student/probability.ipynb").read_bytes())
        for number in range(_SIZES[-1]):
            path = work / "class" / f"student-{number:04}.ipynb"
            write_answers(handout, honest_answers(1_000_000 + number), path)
        grade(built / "autograder.zip", work / "class", graded)
    if set(totals(graded).values()) != {20}:
        raise RuntimeError("Some of the synthetic answers are wrong.")
    ok = not _unusual_in_smaller_classes(graded)
    for size in _SIZES:
        honest = graded if size == _SIZES[-1] else _recorded(graded, work / f"a{size}", size, None)
        seconds, unusual = _measured(f"{size} right answers", honest)
        ok &= seconds <= _SECONDS and not unusual
        for title, identical in (("longer notebooks", 0), ("longer, a sixth identical", size // 6)):
            folder = _recorded(graded, work / f"b{size}-{identical}", size, data, identical)
            ok &= _measured(f"{size} {title}", folder)[0] <= _SECONDS
    return ok


@click.command()
@click.argument("data", type=click.Path(exists=True, path_type=Path))
@click.option("--built", type=click.Path(path_type=Path), default="dist/probability")
@click.option("--keep", type=click.Path(path_type=Path), help="Where to keep the graded classes.")
def main(data: Path, built: Path, keep: Path | None) -> None:
    """Exit with 1 if an honest pair is called unusual, or a class takes over 30 seconds."""
    with tempfile.TemporaryDirectory() as work:
        raise SystemExit(not _run(data, built, keep or Path(work)))


if __name__ == "__main__":
    main()
