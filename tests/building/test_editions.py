"""Two builds whose handouts differ only in a public test, as two terms' do."""

import pytest

from masters import build_course, config, edited, question
from ottermark import grade
from small_course import rows

CHECK = 'expect([year, "año"]).equals([{0}, "año"])'
FUNCTION = "def test_year(year):\n    assert year == {0}\n\ntest_year(year)"


@pytest.mark.parametrize(
    ("test", "doctests"),
    [(CHECK, True), (CHECK, False), ("assert year == {0}", True), (FUNCTION, False)],
)
def test_last_terms_handout_goes_to_a_person_if_it_loses_points(tmp_path, test, doctests):
    def build(year):
        asked = question("q1", f"year = {year} # SOLUTION", test.format(year))
        return build_course(tmp_path / str(year), config(tests={"ok_format": doctests}), asked)

    old, new = build(2022), build(2024)
    work = {"old-wrong": (old, 2022), "old-right": (old, 2024), "new-wrong": (new, 2022)}
    for student, (built, year) in work.items():
        edited(built.handout, tmp_path / "sent" / f"{student}.ipynb", {"...": str(year)})
    summary = grade(new.bundle, tmp_path / "sent", tmp_path / "graded")
    assert list(summary.attention) == ["old-wrong"]
    notes = {student: row["notes"] for student, row in rows(tmp_path / "graded").items()}
    assert "another edition of hw: its public tests of q1 differ" in notes["old-right"]
    assert notes["new-wrong"] == ""
