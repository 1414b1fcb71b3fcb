"""Runs each source notebook once, confined as a build is, to learn what its text does not tell."""

import json
import re
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from ottermark.building.draft import copy_files
from ottermark.bundle import FILES, write_manifest
from ottermark.engine.pool import Pool
from ottermark.errors import OttermarkError, refuse_on_windows
from ottermark.importing.nbgrader.autotests import Autotests
from ottermark.importing.nbgrader.cells import Source
from ottermark.libraries.imports import to_preload
from ottermark.records.job import Job, Limits, Order, Report
from ottermark.records.manifest import FORMAT, Manifest
from ottermark.records.submission import Cell, Submission

_SECONDS_FOR_A_CELL = 600
_TOLD = "text/x-ottermark"
_NUMBER = re.compile(r"(?:np\.\w+\()?(\d+\.?\d*(?:e[-+]?\d+)?)\)?")
# nbgrader pastes a value into a test as Python shows it, less the quotation marks of a text.
_HELPERS = f"""
def _ottermark_tell(*told):
    import json
    from IPython.display import display
    display({{{_TOLD!r}: json.dumps(told)}}, raw=True)

def _ottermark_autotest(key, dispatch, tests):
    import builtins, json
    from IPython.lib.pretty import pretty

    def shown(code):
        value = builtins.eval(code, globals())
        if isinstance(value, str):
            return json.dumps(value, ensure_ascii=False)[1:-1]
        return pretty(value)

    kind = kind if (kind := shown(dispatch)) in tests else "default"
    _ottermark_tell(key, kind, [shown(test) for test in tests[kind]])
"""


@dataclass
class Rehearsed:
    """What the solution's run showed. Cells are known by their names."""

    failures: dict[str, str] = field(default_factory=dict)
    # The value of each test cell that ends in a number, which nbgrader takes for its points.
    numbers: dict[str, float] = field(default_factory=dict)
    # The notebook's names as each test cell starts.
    names: dict[str, set[str]] = field(default_factory=dict)
    autotests: dict[str, tuple[str, list[str]]] = field(default_factory=dict)


def rehearse(sources: list[Source], notes: list[str]) -> list[tuple[Source, Rehearsed]]:
    """A source that cannot be run gets a line in ``notes`` instead."""
    with tempfile.TemporaryDirectory(prefix="ottermark-import-") as work:
        orders = {}
        for number, source in enumerate(sources):
            try:
                orders[number] = _order(source, Path(work, str(number)))
            except OttermarkError as error:
                notes.append(source.refusal(error))
        if not orders:
            return []
        refuse_on_windows("Importing from nbgrader")
        preload = dict.fromkeys(
            module for source in sources for module in to_preload(_code(source), source.path.parent)
        )
        with Pool(preload=preload, confinement="best") as pool:
            reports = {order.bundle: report for order, report in pool.run(orders.values())}
    return [(sources[n], _read(order, reports[order.bundle])) for n, order in orders.items()]


def _code(source: Source) -> Iterator[str]:
    return (cell.text for cell in source.cells if cell.kind == "code")


def _order(source: Source, root: Path) -> Order:
    autotests = Autotests(source)
    cells = [Cell(label="", kind="code", source=_HELPERS)]
    for cell in source.cells:
        if cell.role == "test":
            cells.append(Cell(label=cell.name, kind="code", source="_ottermark_tell([*globals()])"))
            cells.append(Cell(label=cell.name, kind="code", source=autotests.asking(cell)))
        elif cell.kind == "code" and any(each.role == "test" for each in source.cells):
            cells.append(Cell(label=cell.name, kind="code", source=cell.text))
    manifest = Manifest(
        format=FORMAT, name=source.place.stem, questions=(), files=tuple(source.files)
    )
    root.mkdir()
    copy_files(source.files, root / FILES)
    write_manifest(root, manifest)
    submission = Submission(file_name=source.place.name, cells=tuple(cells), places={})
    return Order(
        job=Job(key="solution", submission=submission, keep_outputs=True),
        bundle=str(root),
        limits=Limits.of(manifest, _SECONDS_FOR_A_CELL),
    )


def _read(order: Order, report: Report) -> Rehearsed:
    rehearsed = Rehearsed()
    for index, cell in enumerate(order.job.submission.cells):
        if failure := report.failed_cells.get(index):
            # The rest of the message is for students.
            rehearsed.failures[cell.label] = failure.message.partition(". The grader ")[0]
        for output in report.outputs.get(index, ()):
            match json.loads(output.data.get(_TOLD, "null")):
                case [names]:
                    rehearsed.names[cell.label] = set(names)
                case [key, kind, values]:
                    rehearsed.autotests[key] = kind, values
            number = _NUMBER.fullmatch(output.data.get("text/plain", ""))
            if number and output.output_type == "execute_result":
                rehearsed.numbers[cell.label] = float(number[1])
    return rehearsed
