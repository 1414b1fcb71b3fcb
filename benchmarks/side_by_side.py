"""Ottermark beside Otter and nbgrader, in one run, with every score checked."""

import csv
import json
import platform
import shutil
import tempfile
import zipfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import click

from benchmarks import light, synthetic, timing
from benchmarks.timing import (
    CORES,
    Cost,
    grade,
    median,
    otter_run,
    require_scores,
    run,
    tool,
    totals,
)
from ottermark.checks.running.source import is_check
from ottermark.course import find_masters

CLASS = 300
SAMPLE = 12
# `otter run` idles for part of each run, so it gets twice as many processes as there are cores.
AT_ONCE = 2 * CORES


class Light:
    """The light assignment, built by both tools, and its class."""

    def __init__(self, work: Path) -> None:
        self.work = work
        self.master = light.write_master(work / "ours", plain=False)
        self.plain = light.write_master(work / "plain", plain=True)
        self.submissions = work / "class"
        self.scores = light.write_class(self.submissions, CLASS)
        self.sample = sorted(self.submissions.iterdir())[:SAMPLE]
        run(tool("ottermark", "build", self.master, "-o", work / "dist"))
        run(tool("otter", "assign", self.plain, work / "stock"))
        self.bundle = work / "dist" / light.NAME / "autograder.zip"
        (self.stock,) = (work / "stock" / "autograder").glob("*.zip")

    def fresh(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self.work))

    def grade(self, bundle: Path, students: int, *, memory: bool = False) -> Cost:
        scores = light.write_class(folder := self.fresh(), students)
        cost = grade(bundle, folder, output := self.fresh(), memory=memory)
        require_scores("Ottermark", totals(output), scores)
        return cost.each(students)

    def otter(self, sample: list[Path], at_once: int) -> Cost:
        cost, scores = otter_run(self.stock, sample, at_once)
        require_scores("Otter", scores, {name: self.scores[name] for name in scores})
        return cost


def _class_row(name: str, ours: Cost, otter: Cost, floor: float) -> None:
    click.echo(
        f"{name}: {ours.wall * 1000:.1f} ms each against Otter's {otter.wall * 1000:.0f} ms, "
        f"{otter.wall / ours.wall:.1f} times; CPU {ours.cpu * 1000:.1f} ms against Otter's "
        f"{otter.cpu * 1000:.0f} ms and a floor of {floor * 1000:.1f} ms, "
        f"{ours.cpu / floor:.2f} floors"
    )


def _pair_row(name: str, ours: Cost, theirs: Cost) -> None:
    click.echo(
        f"{name}: {ours.wall:.2f} s against {theirs.wall:.2f} s, "
        f"{theirs.wall / ours.wall:.1f} times; "
        f"CPU {ours.cpu:.2f} s against {theirs.cpu:.2f} s, {theirs.cpu / ours.cpu:.1f} times"
    )


def light_class(it: Light) -> None:
    otter, floor = it.otter(it.sample, AT_ONCE), timing.floor(it.submissions, it.work)
    _class_row(f"light, {CLASS}", median(lambda: it.grade(it.bundle, CLASS), 3), otter, floor)
    _class_row("light, 100", median(lambda: it.grade(it.bundle, 100), 3), otter, floor)
    stock = median(lambda: it.grade(it.stock, CLASS), 3)
    _class_row(f"light, {CLASS}, stock bundle", stock, otter, floor)


def nbgrader(it: Light) -> None:
    course = it.fresh()
    light.write_nbgrader_source(course)
    run(timing.nbgrader("generate_assignment", light.NAME), cwd=course)
    # One process to a course, since each has one SQLite gradebook.
    courses = [Path(shutil.copytree(course, it.fresh() / "course")) for _ in range(AT_ONCE)]
    for each in courses:
        scores = light.write_class(each / "submitted", SAMPLE // 2, nbgrader=True)
    commands = [
        timing.nbgrader("autograde", light.NAME, f"--course-dir={each}") for each in courses
    ]
    cost = run(*commands, at_once=AT_ONCE, cwd=course).each(len(scores) * AT_ONCE)
    for each in courses:
        run(timing.nbgrader("export"), cwd=each)
        with (each / "grades.csv").open(newline="") as file:
            got = {row["student_id"]: float(row["score"]) for row in csv.DictReader(file)}
        require_scores("nbgrader", got, scores)
    click.echo(f"light, nbgrader: {cost.wall * 1000:.0f} ms each; CPU {cost.cpu * 1000:.0f} ms")


def cold(it: Light) -> None:
    root, path = it.fresh(), it.sample[0]
    with zipfile.ZipFile(it.bundle) as bundle:
        bundle.extractall(root / "source")
    for name in ("submission", "results"):
        (root / name).mkdir()
    shutil.copy(path, root / "submission")
    ours = median(lambda: run(tool("python", "-P", "-m", "ottermark.gradescope", root)))
    total = timing.total_in(root / "results")
    require_scores("Ottermark", {path.stem: total}, {path.stem: it.scores[path.stem]})
    otter = median(lambda: it.otter([path], 1))
    _pair_row("one submission from cold", ours, otter)
    for name, each in {"our bundle": it.bundle, "stock bundle": it.stock}.items():
        _pair_row(f"one submission by grade, {name}", median(partial(it.grade, each, 1)), otter)


def building(it: Light) -> None:
    def assign(master: Path) -> list[object]:
        return tool("otter", "assign", master, it.fresh())

    ours = median(lambda: run(tool("ottermark", "build", it.master, "-o", it.fresh())))
    _pair_row("building the light master", ours, median(lambda: run(assign(it.plain))))
    twins = [_without_checks(master, it.fresh()) for master in find_masters()]
    ours = median(lambda: run(tool("ottermark", "build", "-o", it.fresh())), 3)
    _pair_row("building the course, Otter one master at a time", ours, run(*map(assign, twins)))
    _pair_row(
        "building the course, Otter on every core", ours, run(*map(assign, twins), at_once=AT_ONCE)
    )


def _without_checks(master: Path, folder: Path) -> Path:
    """A master that stock Otter can build. Its tests check nothing, which is in Otter's favour."""
    twin = Path(shutil.copytree(master.parent, folder / master.stem)) / master.name
    notebook = json.loads(master.read_bytes())
    for cell in notebook["cells"]:
        if cell["cell_type"] == "code" and is_check("".join(cell["source"])):
            cell["source"] = "assert True"
    twin.write_text(json.dumps(notebook))
    return twin


def unchanged(it: Light) -> None:
    grade(it.bundle, it.submissions, output := it.fresh())
    again = median(lambda: grade(it.bundle, it.submissions, output))
    require_scores("Ottermark", totals(output), it.scores)
    asking = median(lambda: run(tool("ottermark", "--help")))
    click.echo(f"grade again with nothing changed: {again.wall:.2f} s; --help: {asking.wall:.3f} s")


def scale(it: Light) -> None:
    for students in (CLASS, 10 * CLASS):
        cost = it.grade(it.bundle, students, memory=True)
        click.echo(f"light, {students}: {cost.wall * 1000:.1f} ms each; peak {cost.peak_mb:.0f} MB")


def compare_on(master: Path, students: int, sample: int, work: Path) -> None:
    """A synthetic class for any master. Otter runs our bundle, and must give our scores."""
    built = work / "dist" / master.stem
    run(tool("ottermark", "build", master, "-o", built.parent))
    handout, folder = built / "student" / master.name, work / "class"
    all_right = synthetic.write_class(master, handout, folder, students)
    ours = grade(built / "autograder.zip", folder, work / "graded").each(students)
    got = totals(work / "graded")
    require_scores("Ottermark", got, dict.fromkeys(all_right, max(got.values())))
    otter, scores = otter_run(built / "autograder.zip", sorted(folder.iterdir())[:sample], AT_ONCE)
    require_scores("Otter", scores, {name: got[name] for name in scores})
    _class_row(f"{master.stem}, {students}", ours, otter, timing.floor(folder, handout.parent))


def course(it: Light) -> None:
    for master in find_masters():
        compare_on(master, 100, 2 * AT_ONCE, it.fresh())


PARTS: dict[str, Callable[[Light], None]] = {
    part.__name__: part
    for part in (light_class, nbgrader, cold, building, unchanged, scale, course)
}


@click.command()
@click.argument("parts", nargs=-1, type=click.Choice(list(PARTS)))
@click.option(
    "--master", type=click.Path(exists=True, path_type=Path), help="Compare on this alone."
)
def main(parts: tuple[str, ...], master: Path | None) -> None:
    """Run the given PARTS, or all of them. The machine should be otherwise idle."""
    timing.prepare()
    click.echo(f"{CORES} cores, {platform.machine()}, Python {platform.python_version()}")
    with tempfile.TemporaryDirectory() as work:
        if master is not None:
            compare_on(master.resolve(), 100, 2 * AT_ONCE, Path(work))
            return
        it = Light(Path(work))
        for name in parts or PARTS:
            PARTS[name](it)


if __name__ == "__main__":
    main()
