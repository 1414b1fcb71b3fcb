"""The whole of ``ottermark similar``."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from ottermark.disk import replacing, require_writable
from ottermark.errors import OttermarkError
from ottermark.gradebook import Gradebook
from ottermark.outputs.spreadsheet import as_text, write_table
from ottermark.similarity.evidence import Scales
from ottermark.similarity.index import Index
from ottermark.similarity.page import write_page
from ottermark.similarity.pairs import FEWEST, Ranking, in_order, rank
from ottermark.similarity.works import Work, read_earlier, read_graded, read_handout
from ottermark.wording import counted

_COLUMNS = (
    *("student_a", "student_b", "unusual", "score", "bar", "share"),
    *("code", "names", "text", "wrong_answers", "term_b", "group_a", "group_b"),
)


def similar(graded: Path, earlier: Sequence[Path] = (), handouts: Sequence[Path] = ()) -> str:
    """Write the page and the table into the graded folder, and return what to tell the user."""
    with Gradebook.open(graded, read_only=True) as book:
        require_writable(graded)
        manifest = book.manifest
        given = [passage for path in handouts for passage in read_handout(path, manifest)]
        terms = [read_graded(book)]
    for path in {path.resolve(): path for path in earlier}.values():
        if path.resolve() == graded.resolve():
            raise OttermarkError(f"{path} is this class: give --earlier another term's folder.")
        terms.append(read_earlier(path, path.as_posix(), manifest))
    works = [work for term in terms for work in term.works]
    knows_handout = bool(given or manifest.handout)
    index = Index(works, given + [passage for term in terms for passage in term.handout])
    scales = Scales(works, index)
    ranking = rank(works, index, scales, knows_handout=knows_handout)
    notes = [note for term in terms for note in term.notes]
    notes += _limits(works, index, ranking, knows_handout)
    finding = _finding(works, ranking)
    page, table = graded / "similarity.html", graded / "similarity.csv"
    with replacing(page) as partial_page, replacing(table) as partial_table:
        write_page(partial_page, manifest, works, index, scales, ranking, finding, notes)
        write_table(partial_table, _COLUMNS, _rows(works, ranking))
    return "\n".join([*notes, finding, f"Wrote {page} and {table.name}. No grade has changed."])


def _finding(works: Sequence[Work], ranking: Ranking) -> str:
    now = sum(not work.term for work in works)
    compared = f"Compared {counted(now, 'submission')}"
    if earlier := len(works) - now:
        compared += f" with each other and with {earlier:,} from earlier terms"
    if ranking.bar is None:
        return f"{compared}."
    count = sum(map(ranking.is_unusual, ranking.pairs))
    found = f"{counted(count, 'pair')} {'is' if count == 1 else 'are'}" if count else "No pair is"
    return f"{compared}. {found} unusually alike."


def _limits(
    works: Sequence[Work], index: Index, ranking: Ranking, knows_handout: bool
) -> Iterator[str]:
    """What this class cannot show."""
    if not ranking.possible:
        yield "There is no pair of submissions to compare."
    elif ranking.bar is None:
        yield (
            f"With fewer than {FEWEST} different submissions that are not blank, a class cannot "
            "show what is usual, so pairs are ranked but none is called unusual. "
            "Add an earlier term with --earlier."
        )
    elif len(index.answering) < 30:
        yield (
            "In so small a class only a long match can be called unusual, and what more than half "
            "of it shares cannot be told from a common answer. An earlier term helps: --earlier."
        )
    if not knows_handout and len(works) > 1:
        yield (
            "The bundle holds no handout, so what most students have is taken for it. "
            "Name it with --handout to be sure that it is left out."
        )


def _rows(works: Sequence[Work], ranking: Ranking) -> Iterator[list[str]]:
    for pair in ranking.pairs:
        a, b = (works[number] for number in in_order(pair))
        unusual = "" if ranking.bar is None else "yes" if ranking.is_unusual(pair) else "no"
        yield [
            *(as_text(work.key) for work in (a, b)),
            unusual,
            f"{pair.score:.2f}",
            "" if ranking.bar is None else f"{ranking.bar:.2f}",
            f"{pair.share:.2f}",
            *(f"{part:.2f}" for part in pair.evidence),
            as_text(b.term),
            *(as_text(" ".join(student.key for student in work.team[1:])) for work in (a, b)),
        ]
