import re
from datetime import UTC, datetime

import pytest
from markupsafe import Markup
from msgspec.structs import replace

import results
from browsers import SCRIPT, assert_stayed_text, chromium, overflows
from graded_classes import MANIFEST, UNREADABLE, question, record, result, student
from ottermark.gradebook import Gradebook
from ottermark.outputs.feedback import Feedback, render_feedback
from ottermark.outputs.report import write_report
from ottermark.records.late import LatePolicy
from ottermark.records.manifest import OtterConfig
from ottermark.records.result import Failure
from ottermark.records.settings import Settings

FAILURE = Failure(
    outcome="error", cell="cell 7", line=2, code="n = 1 / 0", message="ZeroDivisionError: by zero"
)


def feedback(folder):
    with Gradebook.open(folder) as book:
        return render_feedback(Feedback.of(book.manifest, book.grade("student-001"), {}))


def report(folder):
    with Gradebook.open(folder) as book:
        write_report(book, folder / "report.html")
    return (folder / "report.html").read_text(encoding="utf-8")


def words(html):
    return Markup(
        re.sub(r"<(d[dt]|t[dh]|span|p)\b", r" \g<0>", html.partition("<main>")[2])
    ).striptags()


def mark(folder, key, points, comment=""):
    with Gradebook.open(folder) as book:
        results.mark(book, key, points, comment)


def test_feedback_accounts_for_every_point(tmp_path):
    late = LatePolicy(percent_per_day=10, due=datetime(2026, 3, 1, tzinfo=UTC))
    manifest = replace(MANIFEST, settings=Settings(late=late))
    wrong = question("mean", "wrong", message="`mean` is the median.")
    broken = question("spread", "error", cause=FAILURE)
    sent = {"submitted_at": datetime(2026, 3, 2, tzinfo=UTC)}
    record(tmp_path, [result(mean=wrong, spread=broken)], manifest, receipt=sent)
    mark(tmp_path, "student-001", 1.5, "Say how $n$ enters.")
    with Gradebook.open(tmp_path) as book:
        book.set_override(1, "mean", 1, "The question was unclear.", revision=1)
    html = feedback(tmp_path)
    for sentence in (
        "Your grade 1.9 / 6",
        "Submitted 1 day late: the penalty is 10%, or 0.6 points. −0.6",
        "mean Set by staff 1 / 2 The question was unclear. The automatic score was 0.",
        "mean is the median.",
        "Your code stopped at line 2 of cell 7. ZeroDivisionError: by zero n = 1 / 0",
        "why 1.5 / 2 Your answer The data outweigh it. Say how n enters.",
    ):
        assert sentence in words(html)
    assert "<code>mean</code>" in html
    assert "<mi>n</mi>" in html


def test_feedback_holds_no_secret_and_no_classmate(tmp_path):
    own = result(
        mean=question("mean", "wrong"), spread=question("spread", "fault"), detail="SECRET"
    )
    record(tmp_path, {(student(1), student(2)): own, (student(3),): result()})
    html = feedback(tmp_path)
    assert "Student 001" in html
    assert not re.search("SECRET|tudent.00[23]", html)


@pytest.mark.parametrize(
    ("outcome", "sentence"),
    [
        (UNREADABLE, "could not be read. The file is empty."),
        (result(mean=question("mean", "fault")), "a fault, which is not yours"),
    ],
)
def test_feedback_without_a_score_shows_no_zero(tmp_path, outcome, sentence):
    text = words(feedback(record(tmp_path, [outcome])))
    assert "No grade yet" in text
    assert sentence in text
    assert "0 /" not in text


def test_feedback_says_what_is_still_to_come_and_what_was_scaled(tmp_path):
    manifest = replace(MANIFEST, otter=OtterConfig(points_possible=10))
    text = words(feedback(record(tmp_path, [result()], manifest)))
    assert "not final yet. 10 / 10" in text
    assert "why Not marked yet – / 2" in text
    assert "scales its autograded points" in text


def test_the_report_keeps_rows_without_a_score_out_of_its_figures(tmp_path):
    faulted = result(mean=question("mean", "fault"), cause="The check raised.")
    results = [result(), result(mean=question("mean", "blank")), UNREADABLE, faulted]
    text = words(report(record(tmp_path, results, unplaced=["stray.txt"])))
    assert "Mean 3 / 4 Median 3 Standard deviation 1.4 Lowest 2 Highest 4 Students 2" in text
    assert "not counted as zero: 2 students" in text
    assert "mean 2 50% – 1 0 1 0 0" in text
    assert "The file is empty. Student 003" in text
    assert "The check raised. Student 004" in text
    assert "stray.txt" in text


def test_the_report_on_no_student_and_on_one(tmp_path):
    assert "No student has a score yet." in report(record(tmp_path, []))
    text = words(report(record(tmp_path, [result()])))
    assert "on 1 student." in text
    assert "Mean 4 / 4 Median 4 Standard deviation –" in text


def test_the_report_turns_to_final_grades_only_when_marking_is_done(tmp_path):
    record(tmp_path, [result(), result(answer="")])
    text = words(report(tmp_path))
    assert "Autograded scores Mean 4 / 4" in text
    assert "why 2 – – 0 1 1" in text
    mark(tmp_path, "student-001", 2)
    text = words(report(tmp_path))
    assert "Final grades Mean 5 / 6" in text
    assert "why 2 50% – 1 1 0" in text


def test_the_report_points_at_a_wrong_key(tmp_path):
    strong = result(mean=question("mean", "wrong", answer="0.25"))
    weak = result(spread=question("spread", "error", cause=FAILURE))
    text = words(report(record(tmp_path, [strong] * 8 + [weak] * 2)))
    assert "Check the key of mean. 8 of 10 answers were 0.25, and 2 passed." in text
    assert "mean 2 20% reversed −1.00" in text
    assert "ZeroDivisionError: by zero Student 009, Student 010" in text


def test_one_groups_answer_casts_no_doubt_on_the_key(tmp_path):
    team = tuple(student(number) for number in range(1, 5))
    text = words(
        report(record(tmp_path, {team: result(mean=question("mean", "wrong", answer="7"))}))
    )
    assert "4 students with 1 submission" in text
    assert "Check the key" not in text


def test_in_a_browser_both_pages_run_nothing_fetch_nothing_and_fit_a_phone(tmp_path):
    failure = Failure(outcome="error", cell=SCRIPT, code=SCRIPT, message=f"`{SCRIPT}`")
    own = result(
        mean=question("mean", "wrong", message=SCRIPT, detail=SCRIPT, answer=SCRIPT + "9" * 200),
        spread=question("spread", "wrong", failure, mistake=SCRIPT),
        failures=(failure,),
        notes=(SCRIPT,),
    )
    results = {(replace(student(number), name=SCRIPT),): own for number in (1, 2, 3)}
    results[student(4),] = replace(UNREADABLE, cause=SCRIPT)
    record(tmp_path, results, unplaced=[SCRIPT])
    mark(tmp_path, "student-001", 1, rf"{SCRIPT} $\text{{{SCRIPT}}}$ ![plot](plot.png)")
    (tmp_path / "feedback.html").write_text(feedback(tmp_path), encoding="utf-8")
    report(tmp_path)
    addresses = [(tmp_path / name).as_uri() for name in ("feedback.html", "report.html")]
    requests = []
    with chromium() as browser:
        page = browser.new_page(bypass_csp=True)
        page.on("request", lambda request: requests.append(request.url))
        for address in addresses:
            page.goto(address)
            assert_stayed_text(page)
            assert not overflows(page)
    assert requests == addresses
