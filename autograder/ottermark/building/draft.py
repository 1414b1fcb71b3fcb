"""A master made ready to be graded, before anything is known to be right with it."""

import builtins
import shutil
from collections.abc import Iterable, Iterator, Mapping
from contextlib import chdir
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from ottermark.building import environment, first_cell, slips
from ottermark.building.config import Config, files_below
from ottermark.building.freezing import freeze
from ottermark.building.master import Master, read_master
from ottermark.building.notebook_file import code_of, read_notebook
from ottermark.building.preamble import preamble_of
from ottermark.building.variant_cell import VariantCell, find_variant_cell, given_names
from ottermark.building.views import Views
from ottermark.bundle import FILES, write_manifest
from ottermark.checks.running.names import JudgeNames
from ottermark.course import find_solutions, importing_from
from ottermark.errors import OttermarkError
from ottermark.intake import submission_from_notebook
from ottermark.intake.mentions import Mentions
from ottermark.intake.text import defined_names
from ottermark.libraries import imports
from ottermark.records.job import Report
from ottermark.records.manifest import FORMAT, Case, Manifest, Question
from ottermark.records.settings import find_course, read_settings
from ottermark.records.submission import Submission


@dataclass(frozen=True)
class Draft:
    """``root`` holds all that a judge needs of the bundle."""

    master: Master
    config: Config
    views: Views
    root: Path
    manifest: Manifest
    solution: Submission
    blank: Submission
    notes: tuple[str, ...]


def draft(path: Path, root: Path, notebook: dict[str, Any] | None = None) -> Draft:
    """Read the master at ``path``, and unpack its bundle in the empty folder ``root``."""
    root = root.resolve()
    master = read_master(path, notebook or read_notebook(path))
    config = Config(master)
    everywhere = config.assignment.strip_solutions_from_all_cells
    found = list(slips.find_slips(master, strips_everywhere=everywhere))
    stop_at(slip for slip in found if isinstance(slip, OttermarkError))
    variant = find_variant_cell(master)
    views = Views(master, config)
    if config.assignment.seed_required and config.otter.seed is None:
        seeded = next(cell for cell in master.kept() if "# SEED" in cell.source)
        raise seeded.error("a line ends in '# SEED', but the ASSIGNMENT CONFIG sets no seed.")
    cells = zip(views.origins, views.solution.cells, strict=True)
    stop_at(
        slip
        for origin, cell in cells
        if origin and origin.kind == "code"
        for slip in slips.reference_in(origin, cell.source)
    )

    cases = [case for question in views.questions for case in question.cases]
    checks = [case.source for case in cases if case.kind == "expect"]
    if (checks or variant) and config.on_lite:
        raise master.marked("assignment config")[0].error(
            "`expect` checks are not supported on JupyterLite. Remove 'runs_on: jupyterlite' and "
            "'url_prefix', or use only plain Otter tests."
        )
    preamble = preamble_of(master, checks) if checks else ""
    copy_files(config.bundled, root / FILES)
    if "solutions" in imports.packages_in(preamble):
        package = find_solutions(path.parent)
        copy_files(
            {str(file.relative_to(package)): file for file in files_below(package)},
            root / "solutions",
        )

    code = code_of(views.solution)
    needed = _libraries([*code, preamble, *checks, *_python_files(root / "solutions")], path)
    # Much of a support file may never run, and the solution's run shows whether this part does.
    perhaps = _libraries(_python_files(root / FILES), path) - needed
    manifest = Manifest(
        format=FORMAT,
        name=master.name,
        requirements=environment.needed(needed, config.requirements, perhaps),
        questions=_with_frozen_checks(views, preamble, root, variant),
        written=views.written,
        handout=views.handout_cells,
        edition=views.edition,
        preamble=preamble,
        variant_cell=variant.recipe if variant else "",
        files=tuple(config.bundled),
        hidden_files=_hidden_files(config, [*code, *(c.source for c in cases if not c.hidden)]),
        preload=imports.to_preload(code, path.parent),
        own_builtins=tuple(sorted(defined_names("\n".join(code)) & vars(builtins).keys())),
        otter=config.otter,
        settings=read_settings(find_course(path), master.name),
    )
    if problem := manifest.unattainable:
        raise master.marked("assignment config")[0].error(problem)
    write_manifest(root, manifest)
    for view in (views.handout, views.solution):
        view.metadata["ottermark"] = {"name": manifest.name, "edition": manifest.edition}
    file_name = f"{master.name}.ipynb"
    solution = submission_from_notebook(views.solution, manifest, file_name)
    own_files = {name: file.read_bytes() for name, file in config.made_by_students.items()}
    solution = replace(solution, files=own_files | solution.files)
    blank = submission_from_notebook(views.handout, manifest, file_name)
    notes = (
        *(slip for slip in found if isinstance(slip, str)),
        *config.notes,
        *first_cell.notes(config),
        *environment.notes(needed, config.requirements, perhaps),
    )
    return Draft(master, config, views, root, manifest, solution, blank, notes)


def with_forms(manifest: Manifest, solved: Report) -> Manifest:
    """The manifest, with the forms that a rehearsal found the solution's values to have."""

    def informed(question: Question) -> Question:
        cases = (replace(case, forms=solved.forms.get(case.name, ())) for case in question.cases)
        return replace(question, cases=tuple(cases))

    return replace(manifest, questions=tuple(map(informed, manifest.questions)))


def stop_at(problems: Iterable[OttermarkError]) -> None:
    if found := list(problems):
        raise OttermarkError("\n".join(map(str, found)))


def copy_files(files: Mapping[str, Path], folder: Path) -> None:
    for name, path in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(path, folder / name)


def _hidden_files(config: Config, open_code: list[str]) -> tuple[str, ...]:
    """The ``autograder_files`` that neither the solution nor a public check needs."""
    hidden = config.bundled.keys() - config.handed_out.keys()
    while hidden:
        modules = (path for name, path in config.bundled.items() if name not in hidden)
        sources = [_text_of(path) for path in modules if path.suffix == ".py"]
        mentions = Mentions("\n".join([*open_code, *sources]))
        if not (needed := set(filter(mentions.leads_to, hidden))):
            break
        hidden -= needed
    return tuple(sorted(hidden))


def _libraries(sources: Iterable[str], master: Path) -> set[str]:
    packages = {name for source in sources for name in imports.required_by(source)}
    return {name for name in packages if imports.is_library(name, master.parent)}


def _python_files(root: Path) -> Iterator[str]:
    return map(_text_of, root.rglob("*.py"))


def _text_of(path: Path) -> str:
    return path.read_text(encoding="utf-8-sig", errors="replace")


def _with_frozen_checks(
    views: Views, preamble: str, root: Path, variant: VariantCell | None
) -> tuple[Question, ...]:
    """The judge runs public checks as the handout has them, so the build tries just those."""

    def frozen(case: Case) -> Case:
        if case.kind != "expect" or case.hidden:
            return case
        try:
            return replace(case, source=freeze(case.source, names, given))
        except OttermarkError as error:
            raise views.case_cells[case.name].error(str(error)) from error

    (root / FILES).mkdir(exist_ok=True)
    with chdir(root / FILES), importing_from(root, root / FILES):
        try:
            names = JudgeNames(preamble)
        except Exception as error:
            if variant and isinstance(error, NameError):
                advice = "Only a check's own cell can use the values of the variant cell."
                raise OttermarkError(
                    f"In the cell that imports expect, {error}. {advice}"
                ) from None
            problem = f"The cell that imports expect raised {type(error).__name__}: {error}"
            if (
                isinstance(error, AttributeError)
                and (root / "solutions" / f"{error.name}.py").is_file()
            ):
                problem += f". Add `from . import {error.name}` to solutions/__init__.py."
            raise OttermarkError(problem) from error
        given = given_names(variant, names, views) if variant else set()
        return tuple(
            replace(question, cases=tuple(map(frozen, question.cases)))
            for question in views.questions
        )
