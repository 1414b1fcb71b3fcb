"""Putting a submission together from the files that a student sent."""

import re
from bisect import bisect_left
from collections.abc import Sequence
from contextlib import ExitStack
from typing import Any

from ottermark.errors import Unreadable
from ottermark.intake.alignment import Alignment
from ottermark.intake.choice import choose
from ottermark.intake.files import SentFile, folders_above
from ottermark.intake.identity import Identity
from ottermark.intake.notebooks import notebook_document
from ottermark.intake.outputs import AnswerContent, last_run, run_count
from ottermark.intake.places import find_places
from ottermark.intake.search import HANDOUT_FOLDERS, Found, Search
from ottermark.intake.written import find_answer
from ottermark.records.manifest import Manifest
from ottermark.records.submission import Cell, Place, Submission


def read_submission(files: Sequence[SentFile], manifest: Manifest) -> Submission:
    """The submission in these files. Raises Unreadable, with the cause, if there is none."""
    with ExitStack() as stack:
        search = Search(manifest, stack)
        search.add(files)
        found, identity, notes = choose(search, manifest)
        return _assemble(identity, manifest, _own_files(found, manifest), notes)


def submission_from_notebook(
    notebook: dict[str, Any], manifest: Manifest, file_name: str
) -> Submission:
    """The submission in a notebook that is already parsed."""
    identity = Identity(notebook_document(file_name, notebook), manifest)
    if identity.refusal:
        raise Unreadable(identity.refusal)
    return _assemble(identity, manifest, {}, [])


def is_read_by_tests(file_name: str, manifest: Manifest) -> bool:
    """Whether a plain test may open or import the graded file, which Otter leaves beside it."""
    stem = file_name.removesuffix(".py")
    clue = re.compile("ipynb" if stem == file_name else rf"\b{re.escape(stem)}\b")
    cases = (case for question in manifest.questions for case in question.cases)
    return any(case.kind != "expect" and clue.search(case.source) for case in cases)


def _own_files(found: Found, manifest: Manifest) -> dict[str, bytes]:
    """The files in and below the document's folder, less any that the staff's would replace."""
    prefix = found.file.name.removesuffix(found.file.base_name)
    taken = {*manifest.files, found.file.base_name}
    folders = {folder for name in manifest.files for folder in folders_above(name)}
    files = {}
    if (own := found.file.base_name) not in manifest.files and is_read_by_tests(own, manifest):
        files[own] = found.file.read()
    for file in found.neighbours:
        name = file.name.removeprefix(prefix)
        above = folders_above(name)
        if not file.name.startswith(prefix) or HANDOUT_FOLDERS.intersection(above[:1]):
            continue
        if name not in taken and name not in folders and taken.isdisjoint(above):
            files[name] = file.read()
            taken.add(name)
            folders.update(above)
    return files


def _assemble(
    identity: Identity, manifest: Manifest, files: dict[str, bytes], notes: list[str]
) -> Submission:
    document = identity.document
    alignment = Alignment(manifest.handout, document.cells)
    notes = [*identity.notes(alignment), *notes]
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
    return Submission(
        file_name=document.name,
        cells=tuple(cells[index] for index in kept),
        places={
            name: Place(bisect_left(kept, place.after), place.inferred)
            for name, place in find_places(alignment, manifest).items()
        },
        written={
            name: tuple(bisect_left(kept, index) for index in indices)
            for name, indices in answers.items()
        },
        files=files,
        notes=tuple(notes),
    )
