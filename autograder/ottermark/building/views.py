"""Has Otter split a master into its handout and solution, and finds each question in them."""

import hashlib
import re
from collections.abc import Iterator
from copy import deepcopy
from typing import Any

import yaml
from msgspec.structs import replace
from nbformat import NotebookNode

from ottermark import otter_adapter
from ottermark.building import first_cell
from ottermark.building.config import Config
from ottermark.building.master import Master, MasterCell
from ottermark.building.titles import titles
from ottermark.building.variant_cell import as_handed_out
from ottermark.checks.running.source import is_gate
from ottermark.errors import OttermarkError
from ottermark.records.manifest import HandoutCell, Question, WrittenQuestion

# Cells carry their index in the master through Otter, which sees only a stub for each check.
_ORIGIN = "ottermark_origin"
_STUB = re.compile(r"\bottermark_check_(\d+)\b")
_ID = re.compile(r"[A-Za-z0-9_-]{1,64}")
_RUBRIC = re.compile(r"\s*[#*_\s]*rubric\b[*_:.\s]*?(?:\n|[*_:]+ )", re.IGNORECASE)


class Views:
    """``case_cells`` and ``origins`` lead from a case and a solution cell back to the master."""

    def __init__(self, master: Master, config: Config) -> None:
        self._master = master
        self.otter = _transform(master, config)
        self.handout, self.solution = self.otter.handout, self.otter.solution
        self.origins = self._take_origins(self.solution)
        self.handout_origins = self._take_origins(self.handout)
        code = [cell.source for cell in self.handout.cells if cell.cell_type == "code"]
        self.edition = _digest([cell.question for cell in master.marked("begin question")], code)
        if config.has_first_cell:
            for view, origins in (
                (self.handout, self.handout_origins),
                (self.solution, self.origins),
            ):
                first_cell.take_over(view, master.name, config)
                del origins[len(view.cells) :]
        self._titles = titles(master)
        self.case_cells: dict[str, MasterCell] = {}
        self._leave_form_checks_unpaid()
        try:
            self.questions = tuple(map(self._restore_checks, self.otter.questions()))
        except Exception as error:
            raise self._points_error(error) from error
        for case in (case for question in self.questions for case in question.cases):
            if case.gate and case.points:
                raise self.case_cells[case.name].error(
                    "a rule on code earns nothing by itself. Give its points to another check."
                )
        self.written = tuple(self._written_questions())

    @property
    def handout_cells(self) -> tuple[HandoutCell, ...]:
        return tuple(
            HandoutCell(
                id=cell.id, kind=cell.cell_type, source=cell.source, answer=_is_answer(cell)
            )
            for cell in self.handout.cells
        )

    @staticmethod
    def index_of(label: str) -> int:
        """Where a submission's "cell 12" stands in a view, which also has the cells not run."""
        return int(label.removeprefix("cell ")) - 1

    def _take_origins(self, notebook: NotebookNode) -> list[MasterCell | None]:
        """Also gives each cell an id that is the same in every build."""
        notebook.nbformat_minor = max(notebook.nbformat_minor, 5)
        origins, taken, question = [], set(), ""
        for cell in notebook.cells:
            index = cell.metadata.pop(_ORIGIN, None)
            origins.append(origin := None if index is None else self._master.cells[index])
            cell.source = "".join(cell.source)
            question = origin.question if origin else question
            own = str(origin.node.get("id") or "") if origin else ""
            cell.id = own if _ID.fullmatch(own) else _digest(question, cell.source)
            if "tags" in cell.metadata:
                cell.metadata.tags = list(dict.fromkeys(cell.metadata.tags))
            while cell.id in taken:
                cell.id = _digest(cell.id)
            taken.add(cell.id)
        return origins

    def _leave_form_checks_unpaid(self) -> None:
        """An answer that only has the right form has earned nothing, unless the author says so.

        Nor has one that only keeps to the rules on code.
        """
        for cell in self._master.marked("begin question"):
            for case in self.otter.unpriced(cell.question):
                if (stub := _STUB.search(case.body)) and is_gate(self._check(int(stub[1]))):
                    case.points = 0
            unpriced = self.otter.unpriced(cell.question)
            if any(case.hidden for case in unpriced):
                for case in unpriced:
                    if not case.hidden and _STUB.search(case.body):
                        case.points = 0

    def _check(self, index: int) -> str:
        return otter_adapter.split_test(self._master.cells[index].source)[1]

    def _restore_checks(self, question: Question) -> Question:
        tests = [cell for cell in self._master.kept("tests") if cell.question == question.name]
        cases = []
        for case, cell in zip(question.cases, tests, strict=False):
            if stub := _STUB.search(case.source):
                cell = self._master.cells[int(stub[1])]
                source = self._check(int(stub[1]))
                case = replace(case, kind="expect", source=source, gate=is_gate(source))
            self.case_cells[case.name] = cell
            cases.append(case)
        place, title = self._place(question.name), self._titles.get(question.name, "")
        return replace(question, cases=tuple(cases), place=place, title=title)

    def _points_error(self, error: Exception) -> OttermarkError:
        for cell in self._master.marked("begin question"):
            try:
                self.otter.check_points(cell.question)
            except Exception as problem:
                return cell.error(f"its points cannot be shared among its tests: {problem}.")
        return OttermarkError(f"Otter cannot read the tests: {error}.")

    def _place(self, name: str) -> int | None:
        for position, cell in enumerate(self.handout.cells, 1):
            listed = cell.metadata.get("otter", {}).get("tests", ())
            if name in listed or cell.source == f'grader.check("{name}")':
                return position
        return None

    def _written_questions(self) -> Iterator[WrittenQuestion]:
        for start in self._master.marked("begin question"):
            settings = start.settings()
            if not settings.get("manual"):
                continue
            if (points := settings.get("points")) is None:
                points = otter_adapter.DEFAULT_POINTS
            if not isinstance(points, int | float) or points < 0:
                raise start.error("a written question's points must be one number.")
            cells = [cell for cell in self._master.kept() if cell.question == start.question]
            answer = [_as_markdown(cell) for cell in cells if cell.block == "solution"]
            first, stop = self._span(start)
            yield WrittenQuestion(
                name=start.question,
                title=self._titles.get(start.question, ""),
                points=points,
                prompt="\n\n".join(
                    _as_markdown(cell) for cell in cells if cell.block == "question"
                ),
                model_answer="\n\n".join(text for text in answer if not _RUBRIC.match(text)),
                rubric="\n\n".join(
                    text[m.end() :].strip() for text in answer if (m := _RUBRIC.match(text))
                ),
                start=first,
                stop=stop,
            )

    def _span(self, start: MasterCell) -> tuple[int, int]:
        origins, cells = self.handout_origins, self.handout.cells
        own = [n for n, cell in enumerate(origins) if cell and cell.question == start.question]
        stop = own[-1] + 1
        # Otter's own "Type your answer here" comes from no cell of the master.
        return own[0], stop + (stop < len(cells) and not origins[stop] and _is_answer(cells[stop]))


def _transform(master: Master, config: Config) -> otter_adapter.Transformed:
    notebook = NotebookNode(master.notebook, cells=[])
    # The master's own metadata may hold old tests, or the saved state of the solution's widgets.
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    notebook.metadata = {
        k: v for k, v in master.notebook.metadata.items() if k not in ("otter", "widgets")
    }
    notebook.metadata.setdefault("kernelspec", kernel)
    for index, cell in enumerate(master.cells):
        if cell.marker == "assignment config":
            continue
        node = deepcopy(cell.node)
        node.metadata[_ORIGIN] = index
        if cell.kind == "code":
            node.setdefault("outputs", [])
            node.execution_count = None
            node.source = as_handed_out(node.source)
        if cell.block == "tests" and cell.kind == "code" and not cell.ignored:
            header, body = otter_adapter.split_test(cell.source)
            if master.is_check(body):
                node.source = "\n".join([*header, f"def ottermark_check_{index}(): pass"])
                node.outputs = []
        notebook.cells.append(node)
        if cell.marker == "begin question":
            settings = cell.settings() | {"name": cell.question}
            node.source = f"# BEGIN QUESTION\n{yaml.safe_dump(settings, sort_keys=False)}"
            if settings.get("manual") and not _hands_out_a_cell(master, cell.question):
                # Its prompt stands above it, and the answer needs a place to be found by.
                metadata = NotebookNode({_ORIGIN: index})
                notebook.cells.append(
                    NotebookNode(cell_type="markdown", source="", metadata=metadata)
                )
    try:
        return otter_adapter.Transformed(notebook, config.assignment)
    except otter_adapter.UnreadableTest as error:
        node, reason = error.args
        cell = master.cells[node.metadata[_ORIGIN]]
        summary = str(reason).partition("\n")[0]
        raise cell.error(f"Otter cannot read this test: {summary.rstrip('.:')}.") from error
    except Exception as error:
        raise OttermarkError(f"Otter cannot read it: {error}") from error


def _hands_out_a_cell(master: Master, question: str) -> bool:
    return any(
        cell.question == question and (cell.block != "solution" or cell.kind == "code")
        for cell in master.kept("question", "prompt", "solution")
    )


def _is_answer(cell: NotebookNode) -> bool:
    return not otter_adapter.ANSWER_TAGS.isdisjoint(cell.metadata.get("tags", ()))


def _as_markdown(cell: MasterCell) -> str:
    return f"```python\n{cell.source}\n```" if cell.kind == "code" else cell.source


def _digest(*parts: Any) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:12]
