"""Builds masters side by side on one pool of workers."""

import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from importlib import import_module
from os import PathLike
from pathlib import Path
from textwrap import indent
from typing import TYPE_CHECKING, Any

from msgspec.structs import replace

from ottermark.building.notebook_file import NotAMaster, code_of, read_notebook
from ottermark.building.placing import put_in_place, require_ours
from ottermark.course import Paths, find_masters
from ottermark.disk import require_writable
from ottermark.engine.plan import Roles
from ottermark.engine.pool import Pool
from ottermark.errors import OttermarkError, refuse_on_windows, sentence
from ottermark.libraries.imports import to_preload
from ottermark.records.job import Job, Limits, Order, Report
from ottermark.records.settings import find_course, read_settings

if TYPE_CHECKING:
    from ottermark.building.draft import Draft

# The limits for students follow from the solution's time, which is not known yet.
_SOLUTION_STEP_SECONDS = 1800
# `while ...:` never ends, and the author should not wait a minute to learn that it earns nothing.
_BLANK_STEP_SECONDS = 10


@dataclass(frozen=True)
class Built:
    """One built assignment. ``notes`` are things that its author should know."""

    name: str
    handout: Path
    solution: Path
    bundle: Path
    possible: float
    written_possible: float
    notes: tuple[str, ...]


def build(
    masters: Paths = (),
    output: str | PathLike[str] = "dist",
    *,
    on_built: Callable[[Built], None] = lambda built: None,
) -> list[Built]:
    """Build each master into ``output/<name>/``; by default, every one under ``assignments/``.

    A master that fails leaves its last good build in place and does not hold up the others. When
    all have been tried, one ``OttermarkError`` names every problem.
    """
    refuse_on_windows("Building")
    paths = find_masters(masters)
    require_writable(Path(output))
    run = _Run(Path(output))
    notebooks = {}
    for path in paths:
        with run.noting_problems(path):
            require_ours(run.output / path.stem)
            notebooks[path] = read_notebook(path)
    built = {}
    for each in run.build(notebooks) if notebooks else ():
        on_built(each)
        built[each.name] = each
    if run.problems:
        raise OttermarkError("\n".join(run.problems))
    return [built[path.stem] for path in paths]


def pool_for(notebooks: dict[Path, dict[str, Any]], roles: Roles | None = None) -> Pool:
    """Workers for these masters, confined as students will be wherever the machine can."""
    preload = [
        module
        for path, each in notebooks.items()
        for module in to_preload(code_of(each), path.parent)
    ]
    network = any(read_settings(find_course(path), path.stem).network for path in notebooks)
    return Pool(preload=dict.fromkeys(preload), confinement="best", network=network, roles=roles)


def _jobs(draft: "Draft") -> Iterator[tuple[Job, Limits]]:
    """Each run that the build of one master takes, with its limits."""
    from ottermark.building import hidden_files, other_variants

    seconds = draft.manifest.settings.cell_timeout or _SOLUTION_STEP_SECONDS
    limits, solution = Limits.of(draft.manifest, seconds), draft.solution
    yield Job(key="solved", submission=solution, keep_outputs=True, rehearsal=True), limits
    for job in other_variants.jobs(draft):
        yield job, limits
    if hidden_files.may_be_withheld(draft.manifest):
        yield Job(key="without", submission=solution, without_hidden_files=True), limits
    limits = replace(limits, step_seconds=min(seconds, _BLANK_STEP_SECONDS))
    yield Job(key="blank", submission=draft.blank), limits


class _Run:
    def __init__(self, output: Path) -> None:
        self.output = output
        self.problems: list[str] = []
        self._drafts: dict[str, Draft] = {}
        self._runs: dict[str, int] = {}

    @contextmanager
    def noting_problems(self, path: Path) -> Iterator[None]:
        try:
            yield
        except NotAMaster as error:
            self.problems.append(str(error))
        except (OttermarkError, OSError) as error:
            self.problems.append(f"{path} was not built:\n{indent(sentence(error), '  ')}")

    def build(self, notebooks: dict[Path, dict[str, Any]]) -> Iterator[Built]:
        with (
            tempfile.TemporaryDirectory(prefix="ottermark-build-") as work,
            pool_for(notebooks) as pool,
        ):
            import_module("ottermark.otter_adapter")  # Otter loads while the workers warm up.
            reports: dict[str, dict[str, Report]] = {}
            for order, report in pool.run(self._orders(notebooks, Path(work))):
                runs = reports.setdefault(order.bundle, {})
                runs[order.job.key] = report
                if len(runs) == self._runs[order.bundle]:
                    finished = self._drafts.pop(order.bundle)
                    with self.noting_problems(finished.master.path):
                        yield self._finish(finished, **reports.pop(order.bundle))

    def _orders(self, notebooks: dict[Path, dict[str, Any]], work: Path) -> Iterator[Order]:
        from ottermark.building.draft import draft

        for path, notebook in notebooks.items():
            with self.noting_problems(path):
                (root := work / path.stem).mkdir()
                self._drafts[str(root)] = made = draft(path, root, notebook)
                orders = [
                    Order(job=job, bundle=str(root), limits=limits) for job, limits in _jobs(made)
                ]
                self._runs[str(root)] = len(orders)
                yield from orders

    def _finish(
        self,
        draft: "Draft",
        solved: Report,
        blank: Report,
        without: Report | None = None,
        **others: Report,
    ) -> Built:
        from ottermark.building import hidden_files, other_variants, verdict
        from ottermark.building.draft import stop_at
        from ottermark.building.products import write_products

        draft = hidden_files.settled(draft, solved, without)
        notes = list(verdict.notes(draft, solved.result, blank.result))
        problems = list(verdict.solution_problems(draft, solved.result))
        problems = problems or list(other_variants.problems(draft, others))
        if draft.config.assignment.run_tests:
            stop_at(problems)
        else:
            notes += [str(problem) for problem in problems if str(problem) not in notes]
        stop_at(verdict.blank_problems(draft, blank.result))
        manifest = draft.manifest
        target = self.output / manifest.name
        self.output.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".building-", dir=self.output) as staged:
            solved = other_variants.with_shared_forms(solved, others.values())
            write_products(draft, solved, Path(staged))
            put_in_place(Path(staged), target)
        return Built(
            name=manifest.name,
            handout=target / "student" / f"{manifest.name}.ipynb",
            solution=target / "solution" / f"{manifest.name}.ipynb",
            bundle=target / "autograder.zip",
            possible=manifest.possible,
            written_possible=sum(question.points for question in manifest.written),
            notes=tuple(notes),
        )
