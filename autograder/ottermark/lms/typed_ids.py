"""Holds the id in each notebook against the logins and student ids of a grade file."""

from collections.abc import Iterable, Mapping, Sequence

from ottermark.checks.variants.ids import canonical
from ottermark.gradebook import Grade
from ottermark.gradebook.variants import told_ids
from ottermark.judge.variant_doubts import why_not_theirs
from ottermark.lms.gradefile import GradeFile
from ottermark.lms.matching import Rows
from ottermark.lms.sheet import Row

_KNOWN_TO_STUDENTS = ("sid", "login", "email")


def id_warnings(
    file: GradeFile, grades: Sequence[Grade], found: Mapping[str, Rows]
) -> dict[str, str]:
    """A warning by student's key. Where the download told the ids, `grade` has checked them."""

    def ids_in(rows: Iterable[Row]) -> set[str]:
        ids = (each for row in rows for each in file.identities(row))
        return {canonical(value) for kind, value in ids if kind in _KNOWN_TO_STUDENTS} - {""}

    matching, unlike = 0, {}
    for grade in grades:
        if (variant := grade.result.variant) and variant.id and not told_ids(grade.team):
            rows = (found.get(member.key, "") for member in grade.team)
            own = ids_in(row for each in rows if not isinstance(each, str) for row in each)
            if variant.id in own:
                matching += 1
            elif own:
                unlike[grade.student.key] = variant.id
    everyones, most_match = ids_in(file.students if unlike else ()), matching > len(unlike)
    return {
        key: why_not_theirs(is_anothers=chosen in everyones, most_match=most_match)
        for key, chosen in unlike.items()
    }
