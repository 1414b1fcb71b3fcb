"""Reading what is compared, from a graded folder or from a plain folder of submissions."""

import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

from msgspec import Struct

from ottermark.errors import OttermarkError
from ottermark.gradebook import FILE_NAME, Grade, Gradebook
from ottermark.intake import SentFile, files_at
from ottermark.intake.document import Document
from ottermark.intake.search import Search
from ottermark.intake.text import defined_names, words
from ottermark.lms.downloads import open_download
from ottermark.records.manifest import HandoutCell, Manifest
from ottermark.records.student import Student
from ottermark.records.work import OwnFile

# No more than this is read of one submission, its handout's text included.
MOST_CHARACTERS = 500_000
_UNREAD = "could not be read, and so was not compared"
# A plain test sees these where a blank was left.
_NO_ANSWER = frozenset({"", "None", "Ellipsis"})


class Passage(NamedTuple):
    """A cell, or a stretch of a script. The label says where to find it."""

    label: str
    is_code: bool
    text: str


class WrongAnswer(NamedTuple):
    """A value that a check rejected. Those with one ``slip`` may have one cause."""

    question: str
    check: str
    value: str
    slip: int


class Work(Struct, frozen=True):
    """One submission. ``term`` is empty for this class, and else the earlier term's folder."""

    team: tuple[Student, ...]
    term: str
    passages: tuple[Passage, ...]
    wrong: tuple[WrongAnswer, ...] = ()

    @property
    def key(self) -> str:
        return f"{self.term}/{self.team[0].key}" if self.term else self.team[0].key

    def shares_an_author(self, other: "Work") -> bool:
        """Whether these come from one group, or from one student in two terms."""
        if self.term == other.term:
            return any(a.group and a.group == b.group for a in self.team for b in other.team)
        return any(_is_same(a, b) for a in self.team for b in other.team)


class Term(Struct, frozen=True):
    """A class's works, its handout where that is known, and what could not be read."""

    works: list[Work]
    handout: list[Passage]
    notes: list[str]


def read_graded(book: Gradebook, term: str = "") -> Term:
    works, unread, partial, cut, other_edition = [], [], [], [], []
    for grade in book.grades():
        if grade.student.key != grade.team[0].key:
            continue
        documents = _kept_files(book.files(grade.submission), book.manifest)
        passages = _passages(documents, book.manifest.handout)
        if book.manifest.edition and {d.edition for d in documents} - {"", book.manifest.edition}:
            other_edition.append(grade.student.key)
        if not passages and grade.result.status != "unreadable":
            partial.append(grade.student.key)
            passages = _kept_answers(book, grade)
        elif not passages:
            unread.append(grade.student.key)
            continue
        if (kept := _within_limit(passages)) != passages:
            cut.append(grade.student.key)
        works.append(Work(grade.team, term, kept, _wrong_answers(book, grade)))
    notes = [
        *_note(book.folder, unread, _UNREAD),
        *_note(book.folder, cut, f"was compared only up to {MOST_CHARACTERS:,} characters"),
        *_note(
            book.folder,
            other_edition if len(other_edition) > 1 else [],
            "is in another edition of the handout, whose own code may count as a match",
            " Name that edition with --handout to leave it out.",
        ),
        *_note(
            book.folder,
            partial,
            "was not kept in the gradebook, so only the answers that it holds were compared",
            " Format 1 kept no code: give that term's submissions instead, or grade them again.",
        ),
    ]
    given = book.manifest.handout
    return Term(works, [Passage("", cell.kind == "code", cell.source) for cell in given], notes)


def read_earlier(path: Path, term: str, manifest: Manifest) -> Term:
    """An earlier term, graded or as it was downloaded. No student's code runs."""
    if (path / FILE_NAME).exists():
        with Gradebook.open(path, read_only=True) as book:
            return read_graded(book, term)
    if not path.exists():
        raise OttermarkError(f"There is no earlier term at {path}.")
    works, unread = [], {}
    with open_download(path, manifest) as download:
        for entry in download.entries:
            documents, cause = _read(entry.files, manifest)
            if passages := _passages(documents, manifest.handout):
                works.append(Work(tuple(entry.students), term, _within_limit(passages)))
            else:
                unread[entry.students[0].key] = cause
    example = next(iter(unread.values()), "it is empty.")
    if not works:
        raise OttermarkError(f"{path} holds no gradebook, and no work to compare: {example}")
    return Term(works, [], list(_note(path, list(unread), _UNREAD, f" For example, {example}")))


def read_handout(path: Path, manifest: Manifest) -> tuple[Passage, ...]:
    documents, cause = _read(files_at(path), manifest)
    if not (passages := _passages(documents)):
        raise OttermarkError(f"{path} cannot be read as a handout: {cause}")
    return passages


def _is_same(a: Student, b: Student) -> bool:
    """The surest id that both have decides, since keys such as `student-001` come round again."""
    ids = ((a.sid, b.sid), (a.email, b.email), (a.key, b.key))
    return next(ours.casefold() == theirs.casefold() for ours, theirs in ids if ours and theirs)


def _kept_files(files: Sequence[OwnFile], manifest: Manifest) -> list[Document]:
    """The graded file and the modules beside it. Another notebook there is not this work."""
    if not files or files[0].role != "graded" or not files[0].content:
        return []
    modules = [file for file in files[1:] if file.role == "other" and file.name.endswith(".py")]
    return _read([_as_sent(file) for file in (files[0], *modules)], manifest)[0]


def _as_sent(file: OwnFile) -> SentFile:
    return SentFile(file.name, file.size, lambda: [file.content or b""])


def _kept_answers(book: Gradebook, grade: Grade) -> tuple[Passage, ...]:
    parts = {
        part: name for name, work in book.work(grade.submission).items() for part in work.parts
    }
    return tuple(Passage(name, part.kind == "code", part.source) for part, name in parts.items())


def _read(files: Sequence[SentFile], manifest: Manifest) -> tuple[list[Document], str]:
    """Every notebook and script, and the cause if there are none."""
    with ExitStack() as stack:
        search = Search(manifest, stack)
        search.add(files)
    causes = [*search.failures, *search.script_failures, "no notebook or script was found."]
    return [found.document for found in search.found], causes[0]


def _passages(
    documents: Iterable[Document], handout: Iterable[HandoutCell] = ()
) -> tuple[Passage, ...]:
    prompts = {c.id: c.source.strip() for c in handout if c.kind != "code" and not c.answer}
    return tuple(each for document in documents for each in _passages_of(document, prompts))


def _passages_of(document: Document, prompts: Mapping[str, str]) -> Iterator[Passage]:
    runs: list[tuple[str, bool, list[str]]] = []
    for number, cell in enumerate(document.cells, 1):
        is_code = cell.kind == "code"
        # Students add to a prompt. One that reads otherwise is from before the author changed it.
        if not is_code and cell.id and prompts.get(cell.id, "") not in cell.source:
            continue
        if cell.continues and is_code and runs and runs[-1][1]:
            runs[-1][2].append(cell.source)
        else:
            place = f"{document.name}, line {cell.first_line}"
            runs.append((place if document.is_script else f"cell {number}", is_code, [cell.source]))
    for label, is_code, sources in runs:
        # Most cells are the handout's, which the whole class can then share in memory.
        yield Passage(sys.intern(label), is_code, sys.intern("\n".join(sources)))


def _within_limit(passages: Iterable[Passage]) -> tuple[Passage, ...]:
    kept, room = [], MOST_CHARACTERS
    for passage in passages:
        if room > 0:
            fits = len(passage.text) <= room
            kept.append(passage if fits else passage._replace(text=passage.text[:room]))
        room -= len(passage.text)
    return tuple(kept)


def _wrong_answers(book: Gradebook, grade: Grade) -> tuple[WrongAnswer, ...]:
    """Blanks and errors say nothing, and a mistake that the author foresaw is a common one."""
    wrong = [
        (question.name, case)
        for question in grade.result.questions
        for case in question.cases
        if case.outcome == "wrong" and case.answer not in _NO_ANSWER and not case.mistake
    ]
    values = {name: {case.answer for other, case in wrong if other == name} for name, _ in wrong}
    slips = _linked_questions(book, grade, values) if len(values) > 1 else {}
    return tuple(WrongAnswer(name, c.name, c.answer, slips.get(name, 0)) for name, c in wrong)


def _linked_questions(book: Gradebook, grade: Grade, values: dict[str, set[str]]) -> dict[str, int]:
    """A number for each question. Those with a variable or a wrong value in common get the same."""
    code = {
        name: "\n".join(part.source for part in work.parts if part.kind == "code")
        for name, work in book.work(grade.submission).items()
    }
    variables = defined_names("\n".join(code.values()))
    linked: list[tuple[set[str], set[str]]] = []
    for name, source in code.items():
        questions, used = {name}, (words(source) & variables) | values.get(name, set())
        for other in [each for each in linked if each[1] & used]:
            linked.remove(other)
            questions, used = questions | other[0], used | other[1]
        linked.append((questions, used))
    return {name: number for number, (names, _) in enumerate(linked) for name in names}


def _note(folder: Path, keys: list[str], what: str, advice: str = "") -> Iterator[str]:
    if keys:
        names = ", ".join(keys[:5]) + (f" and {len(keys) - 5:,} more" if len(keys) > 5 else "")
        yield f"In {folder}, the work of {names} {what}.{advice}"
