"""The ``grade`` function."""

import sys
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager, suppress
from functools import partial
from os import PathLike
from pathlib import Path

from tqdm import tqdm

from ottermark.bundle import open_bundle
from ottermark.engine.launch import Launch
from ottermark.engine.local import with_their_courses
from ottermark.errors import OttermarkError, refuse_on_windows
from ottermark.gradebook import FILE_NAME, Receipt, Recorder, digest
from ottermark.grading.arguments import check_paths
from ottermark.grading.batch import Batch, Runner
from ottermark.grading.late_rule import current_rule, doubts
from ottermark.grading.summary import Move, Summary, score_moves
from ottermark.lms.downloads import Download, open_download
from ottermark.outputs.folder import ottermark_version, refresh, remove_students
from ottermark.wording import encodable


def grade(
    bundle: str | PathLike[str],
    submissions: str | PathLike[str],
    output: str | PathLike[str] = Path("graded"),
    *,
    jobs: int | None = None,
    cell_timeout: float | None = None,
    scheduler: str | None = None,
    unconfined: bool = False,
    course: str | PathLike[str] | None = None,
    forget: Iterable[str] = (),
    announce: Callable[[str], None] | None = None,
) -> Summary:
    """Grade a class into the folder ``output``, and return a summary of the run.

        summary = grade("dist/probability/autograder.zip", "submissions.zip")
        print(summary)

    Each result is saved as it comes. Calling this again grades only what has changed or is still
    missing, and keeps every mark and override.

    Args:
        bundle: An autograder.zip from ``ottermark build`` or from stock ``otter assign``.
        submissions: One file, a folder, or a download from an LMS or from Gradescope.
        output: The folder for the gradebook, grades.csv, report.html and the students' files.
        jobs: How many submissions run at once. The default is one for each core.
        cell_timeout: The seconds that a cell may take, in place of the assignment's own limit.
        scheduler: The address of a Dask scheduler, on whose workers to grade.
        unconfined: Run students' code with your own rights, where it cannot be confined.
        course: The folder whose settings hold the late rule, if the bundle is not inside it.
        forget: Keys of students from earlier runs whose rows were made by mistake, to remove.
        announce: Called with the protections in force, before any student's code runs, and
            with those of each worker that joins a cluster later.

    Raises:
        OttermarkError: If the run cannot start or go on. No one submission causes this.
    """
    refuse_on_windows("Grading")
    started = time.monotonic()
    bundle, submissions, output = Path(bundle), Path(submissions), Path(output)
    check_paths(bundle, submissions, output)
    if (jobs is not None and jobs < 1) or (cell_timeout is not None and not cell_timeout > 0):
        raise OttermarkError("The number of jobs and the cell timeout must be more than 0.")

    def say(text: str) -> None:
        if announce is not None:
            with tqdm.external_write_mode():
                announce(text)

    with ExitStack() as stack:
        private = [path.resolve() for path in (bundle, submissions, output)]
        launch = None
        # The engine's start overlaps the reading. A later run may have nothing to grade.
        if scheduler is None and not (output / FILE_NAME).exists():
            launch = stack.enter_context(closing(Launch(with_their_courses(private))))
        opened = stack.enter_context(open_bundle(bundle))
        download = stack.enter_context(open_download(submissions, opened.manifest))
        unplaced = tuple(map(encodable, download.unplaced))
        if not download.entries:
            only = f", only files such as {unplaced[0]}" if unplaced else ""
            raise OttermarkError(f"{submissions} holds no submissions{only}.")
        book = stack.enter_context(
            Recorder.start(output, opened.manifest, opened.digest, unplaced=unplaced)
        )

        @contextmanager
        def start_engine() -> Iterator[Runner]:
            notes: list[str] = []
            in_use = opened
            if not opened.manifest.handout:
                from ottermark.grading import undeclared

                undeclared.require_imported(opened, download.entries)
                notes += undeclared.other_versions(opened.manifest)
                in_use = undeclared.with_libraries_in_use(opened, download.entries)
            with _engine(scheduler, say, launch)(
                in_use,
                jobs=jobs,
                cell_timeout=cell_timeout,
                unconfined=unconfined,
                private=private,
            ) as engine:
                say("\n".join([engine.protections, *notes]))
                yield engine

        template = Receipt(
            files="",
            bundle=opened.digest,
            version=ottermark_version(),
            cell_timeout=cell_timeout,
            libraries=_libraries(),
        )
        with _leaving_fresh_outputs(book):
            _forget(book, download, set(forget))
            charged = _penalties(book)
            book.set_late(*current_rule(book, bundle, None if course is None else Path(course)))
            batch = Batch(book, download.entries, template)
            with closing(batch.run(start_engine)) as steps:
                # None means: only on a terminal.
                quiet = None if batch.size else True
                for _ in tqdm(steps, "Grading", batch.size, leave=False, disable=quiet, unit=""):
                    pass
        return _summarise(book, download, batch, charged, started)


def _engine(
    scheduler: str | None, say: Callable[[str], None], launch: Launch | None
) -> Callable[..., AbstractContextManager[Runner]]:
    if scheduler is None:
        from ottermark.engine import Engine

        return partial(Engine, launch=launch)
    from ottermark.cluster.environment import require_dask

    require_dask()
    from ottermark.cluster.engine import ClusterEngine

    return partial(ClusterEngine, scheduler=scheduler, announce=say)


@contextmanager
def _leaving_fresh_outputs(book: Recorder) -> Iterator[None]:
    """However the run ends, the files show what was finished."""
    try:
        yield
    except BaseException:
        # The first error is the one to report, and a full disk would fail here again.
        with suppress(OttermarkError):
            if len(book):
                refresh(book)
        raise
    refresh(book)


def _libraries() -> str:
    """A digest of what is installed. These folders' names hold the versions."""
    return digest(sorted({p.name for folder in sys.path for p in Path(folder).glob("*.dist-info")}))


def _keys(download: Download) -> set[str]:
    return {student.key for entry in download.entries for student in entry.students}


def _forget(book: Recorder, download: Download, keys: set[str]) -> None:
    if present := ", ".join(sorted(keys & _keys(download))):
        raise OttermarkError(f"To forget {present}, first take their files out of the submissions.")
    book.forget(keys)
    remove_students(book, keys)


def _penalties(book: Recorder) -> dict[str, float | None]:
    return {grade.student.key: grade.penalty_points for grade in book.grades()}


def _summarise(
    book: Recorder,
    download: Download,
    batch: Batch,
    charged: dict[str, float | None],
    started: float,
) -> Summary:
    present = _keys(download)
    statuses: Counter[str] = Counter()
    earlier = book.take_earlier_scores()
    moves: list[Move] = []
    absent, attention, to_mark = [], {}, 0
    causes: Counter[str] = Counter()
    for each in book.grades():
        key = each.student.key
        statuses[each.result.status] += 1
        lost = [q for q in each.result.questions if q.outcome in ("error", "timeout")]
        causes.update({question.cause.message for question in lost if question.cause})
        moves += score_moves(earlier.get(key, {}), each)
        if key in charged and charged[key] != each.penalty_points:
            moves.append(Move(key, None, charged[key], each.penalty_points))
        if key not in present:
            absent.append(key)
        if each.attention:
            attention[key] = each.attention
        if each.student == each.team[0]:
            to_mark += sum(answer.state in ("unmarked", "changed") for answer in each.written)
    return Summary(
        assignment=book.manifest.name,
        output=book.folder,
        graded=batch.size,
        unchanged=len(download.entries) - batch.size,
        statuses=dict(statuses),
        moves=tuple(moves),
        absent=tuple(absent),
        attention=attention,
        unplaced=book.unplaced,
        answers_to_mark=to_mark,
        warnings=tuple(doubts(book)),
        shared_errors={
            text: n for text, n in sorted(causes.items()) if n > max(1, statuses.total() / 2)
        },
        seconds=time.monotonic() - started,
    )
