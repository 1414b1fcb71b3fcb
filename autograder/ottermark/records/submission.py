"""A submission after intake: its cells, its files, and where each question stands."""

from typing import Literal

from msgspec import Struct

from ottermark.records.manifest import CellKind


class Cell(Struct, frozen=True, kw_only=True):
    """One cell. ``label`` is how the student finds it: "cell 12" counts every cell from the top.

    The cells of a script all have the script's file name as their label, and ``first_line`` is
    where each starts in it.
    """

    label: str
    kind: CellKind
    source: str
    first_line: int = 1
    # A piece of a script that was one cell with the piece before: no new seed, figures stay open.
    continues: bool = False
    # How the saved notebook shows the cell's last run, if at all, and the number that it had then.
    saved_as: Literal["clean", "failed"] | None = None
    count: int | None = None
    # Saved outputs and pasted pictures, kept only for written answers. Images are data: URLs.
    text: str = ""
    images: tuple[str, ...] = ()
    pasted: tuple[int, ...] = ()


class Place(Struct, frozen=True):
    """A question is checked once the first ``after`` cells have run.

    A place is ``inferred`` when the submission holds no check of its own for the question. Such
    a question gets a second chance at the end, which is where Otter would have checked it.
    """

    after: int
    inferred: bool = False


class Submission(Struct, frozen=True, kw_only=True):
    """``places`` has an entry for each autograded question."""

    file_name: str
    cells: tuple[Cell, ...]
    places: dict[str, Place]
    # The indices of the cells that hold each written answer; none where it was left blank. A
    # question whose cells could not be found has no entry.
    written: dict[str, tuple[int, ...]] = {}
    # The student's other files, by safe relative POSIX path.
    files: dict[str, bytes] = {}
    # Things that a person should know, such as that this is another edition of the handout.
    notes: tuple[str, ...] = ()
    # Reasons to think that any lost points are not the student's doing. They go to a person.
    doubts: tuple[str, ...] = ()
    # The ids whose variants the saved outputs show that the student has had.
    saved_ids: tuple[str, ...] = ()

    @property
    def code(self) -> list[str]:
        """The text of its code cells and of its own modules."""
        modules = (data for name, data in self.files.items() if name.endswith(".py"))
        return [
            *(cell.source for cell in self.cells if cell.kind == "code"),
            *(data.decode(errors="replace") for data in modules),
        ]
