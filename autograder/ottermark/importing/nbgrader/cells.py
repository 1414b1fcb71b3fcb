"""The cells of a source notebook: what each is for, and which of its lines students never see."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, NamedTuple

from ottermark.errors import OttermarkError
from ottermark.importing.converted import Cell, text_of
from ottermark.importing.nbgrader.settings import Settings

# An "answer" earns its points through tests, and a "written" one from a marker.
Role = Literal["given", "answer", "test", "written", "task"]

# Comments and headings that mean nothing to nbgrader, but that Otter would act on.
_OTTERS_WORDS = re.compile(
    r"#[ \t]*(?=SOLUTION|SEED|IGNORE|HIDDEN"
    r"|(?i:(?:begin|end)[ \t]*(?:solution|prompt|ignore|question|test|plugin)"
    r"|assignment config|(?:solution|hidden(?: tests?)?)[ \t]*$))"
)
_IGNORE = re.compile(r"^\s*#+\s*(?=ignore)", re.IGNORECASE)


class Part(NamedTuple):
    """Lines that are all outside delimiters, or all within one pair that stood at ``indent``."""

    secret: bool
    lines: list[str]
    indent: str = ""
    # Students get a stub in its place, and not just nothing.
    is_solution: bool = False


@dataclass
class SourceCell:
    node: Cell
    role: Role
    name: str
    points: float
    locked: bool
    parts: list[Part]

    @property
    def kind(self) -> str:
        return str(self.node["cell_type"])

    @property
    def text(self) -> str:
        return "\n".join(line for part in self.parts for line in part.lines)

    def lines(self, *, secret: bool) -> list[str]:
        return [line for part in self.parts if part.secret == secret for line in part.lines]


@dataclass
class Source:
    """A notebook on its way to becoming the master at ``place``, with ``files`` beside it."""

    path: Path
    cells: list[SourceCell]
    settings: Settings
    place: Path = Path()
    files: dict[str, Path] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    def refusal(self, error: OttermarkError) -> str:
        return f"{self.path.parent.name}/{self.path.name} was not imported: {error}"


def read_cells(nodes: list[Cell], settings: Settings) -> list[SourceCell]:
    cells, names = [], set()
    for number, node in enumerate(nodes, 1):
        meta = node["metadata"].get("nbgrader") or {}
        name = re.sub(r"^\W+|[^\w-]", "", str(meta.get("grade_id") or "")) or f"cell-{number}"
        if "checksum" in meta and meta.get("solution") and _is_stub(node, settings):
            raise OttermarkError("it is a released copy, without its solutions; give the source.")
        while name.casefold() in names:
            name += "_2"
        names.add(name.casefold())
        try:
            points = float(meta.get("points") or 0)
        except ValueError as error:
            raise OttermarkError(f"the points of {name} are not a number.") from error
        parts, found = _split(node, name, settings)
        role = _role(meta, node["cell_type"], found)
        if role in ("answer", "written") and "solution" not in found:
            parts = [Part(True, [line for part in parts for line in part.lines], "", True)]
        points = int(points) if points.is_integer() else points
        cells.append(SourceCell(node, role, name, points, bool(meta.get("locked")), parts))
    return cells


def _is_stub(node: Cell, settings: Settings) -> bool:
    text = text_of(node)
    stub = settings.code_stub.partition("\n")[0] if node["cell_type"] == "code" else None
    begin, _ = settings.delimiters("solution")
    return (stub or settings["text_stub"]) in text and begin not in text


def _role(meta: dict[str, object], kind: str, found: set[str]) -> Role:
    """Delimiters in a cell of the wrong type count too, so that they never reach a student."""
    if meta.get("grade") and meta.get("solution"):
        return "written"
    if meta.get("task") or (meta.get("grade") and kind != "code"):
        return "task"
    if meta.get("grade"):
        return "test"
    if meta.get("solution") or "solution" in found:
        return "answer"
    return "test" if "test" in found and kind == "code" else "given"


def _split(node: Cell, name: str, settings: Settings) -> tuple[list[Part], set[str]]:
    """The cell's parts without the delimiters, and the kinds of delimiter that it has."""
    pairs = {kind: settings.delimiters(kind) for kind in ("solution", "test", "mark_scheme")}
    parts, found = [Part(False, [])], set()
    opened: list[str] = []
    for line in text_of(node).split("\n"):
        if kind := next((kind for kind, (begin, _) in pairs.items() if begin in line), None):
            if kind in opened:
                raise OttermarkError(f"{name} has one '{pairs[kind][0]}' inside another.")
            if not opened:
                parts.append(
                    Part(True, [], line[: len(line) - len(line.lstrip())], kind == "solution")
                )
            opened.append(kind)
            found.add(kind)
        elif kind := next((kind for kind, (_, end) in pairs.items() if end in line), None):
            opened = [each for each in opened if each != kind]
            if not opened:
                parts.append(Part(False, []))
        else:
            mute = "<span></span>" if node["cell_type"] == "markdown" else "- "
            is_first = len(parts) == 1 and not any(parts[0].lines)
            parts[-1].lines.append(_muted(line, mute, is_first))
    if opened:
        begin, end = pairs[opened[-1]]
        raise OttermarkError(f"{name} has a '{begin}' with no '{end}'.")
    return [part for part in parts if part.lines or part.secret], found


def _muted(line: str, mute: str, is_first: bool) -> str:
    """The line, with ``mute`` put into any comment or heading that Otter would act on."""
    if is_first:
        line = _IGNORE.sub(rf"\g<0>{mute}", line)
    return _OTTERS_WORDS.sub(rf"\g<0>{mute}", line)
