"""Putting a submission together from the files that a student sent."""

import json
from bisect import bisect_left
from collections.abc import Sequence
from contextlib import ExitStack
from typing import Any

from msgspec.structs import replace

from ottermark.errors import Unreadable
from ottermark.intake.alignment import Alignment
from ottermark.intake.choice import choose
from ottermark.intake.files import SentFile
from ottermark.intake.identity import Identity
from ottermark.intake.keeping import graded_files, kept_cells
from ottermark.intake.notebooks import notebook_document
from ottermark.intake.places import find_places
from ottermark.intake.saved import AnswerContent, last_run, run_count
from ottermark.intake.search import Found, Search
from ottermark.intake.typed_id import with_ids
from ottermark.intake.working_folder import WorkingFolder
from ottermark.intake.written import find_answer
from ottermark.records.manifest import Manifest
from ottermark.records.result import UNTOUCHED
from ottermark.records.submission import Cell, Place, Submission
from ottermark.records.work import Cells, Work

_LEFT_OUT = "A file that the student's code may use was left out; the student's notes name it."


def read_submission(files: Sequence[SentFile], manifest: Manifest) -> Submission:
    """The submission in these files. Raises Unreadable, with the cause, if there is none."""
    return read_with_work(files, manifest)[0]


def read_with_work(files: Sequence[SentFile], manifest: Manifest) -> tuple[Submission, Work]:
    """The submission, and what the gradebook keeps of it for people to look at."""
    with ExitStack() as stack:
        search = Search(manifest, stack)
        search.add(files)
        found, identity, notes = choose(search, manifest)
        submission, cells = _assemble(identity, manifest, WorkingFolder(found, manifest), notes)
        return submission, Work(graded_files(found, submission), cells)


def submission_from_notebook(
    notebook: dict[str, Any], manifest: Manifest, file_name: str
) -> Submission:
    """The submission in a notebook that is already parsed."""
    identity = Identity(notebook_document(file_name, notebook), manifest)
    if identity.refusal:
        raise Unreadable(identity.refusal)
    data = json.dumps(notebook, indent=1).encode()
    found = Found(identity.document, SentFile(file_name, len(data), lambda: [data]), (), ())
    return _assemble(identity, manifest, WorkingFolder(found, manifest), [])[0]


def _assemble(
    identity: Identity, manifest: Manifest, folder: WorkingFolder, notes: list[str]
) -> tuple[Submission, Cells]:
    document, files = identity.document, folder.files
    alignment = Alignment(manifest.handout, document.cells)
    remarks = list(identity.remarks(alignment))
    # The work may all be in a module of the student's, which the handout imports.
    if identity.seems_unanswered and not folder.has_own_code:
        remarks.append((f"{document.name} seems to have no answer filled in.", UNTOUCHED))
    remarks += [(note, _LEFT_OUT if folder.lacks_needed else "") for note in folder.notes]
    notes = [*(note for note, _ in remarks), *notes]
    if any("\ufffd" in cell.source for cell in document.cells if cell.kind == "code"):
        notes.append(f"Some characters in {document.name} are not UTF-8, and were read as \ufffd.")
    cells = [
        Cell(
            label=document.name if document.is_script else f"cell {number}",
            # A skipped cell is kept only within a written answer, where it must not run.
            kind="raw" if cell.skipped else cell.kind,
            source=cell.source,
            first_line=cell.first_line,
            continues=cell.continues,
            saved_as=last_run(cell.saved),
            count=run_count(cell.saved),
        )
        for number, cell in enumerate(document.cells, 1)
    ]
    answers = {}
    for question in manifest.written:
        answer, note = find_answer(alignment, question, document.is_script)
        # A blank answer scores 0 unseen. One that is left out waits for a person.
        if answer is not None:
            answers[question.name] = answer
        notes += [note] if note else []
    answering: set[int] = set()
    for indices in answers.values():
        content = AnswerContent(files)
        for index in indices:
            if index not in answering:
                cells[index] = content.fill(cells[index], document.cells[index].saved)
        answering.update(indices)
    kept = [i for i, cell in enumerate(document.cells) if not cell.skipped or i in answering]
    places = find_places(alignment, manifest)
    own = kept_cells(alignment, places, answers)
    ends = {
        question.name: 1 + max([alignment.last_before(question.stop), *answers[question.name]])
        for question in manifest.written
        if question.name in answers
    }
    submission = Submission(
        file_name=folder.work_name,
        cells=tuple(cells[index] for index in kept),
        places={
            name: Place(bisect_left(kept, place.after), place.inferred)
            for name, place in places.items()
        },
        written={
            name: tuple(bisect_left(kept, index) for index in indices)
            for name, indices in answers.items()
        },
        files=files,
        notes=tuple(notes),
        doubts=tuple(dict.fromkeys(doubt for _, doubt in remarks if doubt)),
    )
    if manifest.variant_cell:
        submission = with_ids(submission, document.cells, manifest.variant_cell)
    return submission, replace(own, ends=own.ends | ends)
