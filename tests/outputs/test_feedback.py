"""A student's own work on their pages, from a real build and a real grading."""

import re

import nbformat
import pytest
from markupsafe import Markup
from msgspec.structs import replace

import ottermark
from browsers import SCRIPT, chromium
from graded_classes import MANIFEST, PIXEL, record, result
from graded_classes import question as judged
from masters import PREAMBLE, build_course, config, edited, markdown, question
from ottermark.gradebook import Gradebook
from ottermark.outputs.folder import refresh
from ottermark.outputs.markup import render_markdown
from ottermark.outputs.reasons import Reason, reasons
from ottermark.records.result import Doubt


def titled(title, *arguments, **settings):
    header, _, *rest = question(*arguments, **settings)
    return [header, markdown(f"### {title}"), *rest]


CELLS = [
    config(),
    PREAMBLE,
    titled(
        "Question 1: a $\\chi^2$",
        "chi",
        "p = 0.25 # SOLUTION\nq = 0.490853795 # SOLUTION\nr = 7.125 # SOLUTION",
        "expect(p).probability()\nexpect(q).probability()\nexpect(r).number()",
        "# HIDDEN\nexpect(p).close_to(solutions.P)",
        "# HIDDEN\nexpect(q).close_to(solutions.Q, rel=1e-7)",
        "# HIDDEN\nexpect(r).close_to(solutions.R)",
        points=3,
    ),
    titled("Question 2: why", "why", [markdown("SECRET.")], manual=True, points=2),
    titled(
        "Question 3: both",
        "both",
        "a = 1 # SOLUTION\nb = 2 # SOLUTION",
        "# HIDDEN\nexpect(a).equals(1)",
        "# HIDDEN\nexpect(b).equals(2)",
        points=4,
        all_or_nothing=True,
    ),
]
WORK = {
    "p = ...": "p = 25",
    "q = ...": "q = 0.490909",
    "r = ...": f"r = {SCRIPT + '$*`'!r}",
    "a = ...": "a = 1",
    "_Type your answer here, replacing this text._": "Because it is *so*.",
}


@pytest.fixture(scope="module")
def graded(tmp_path_factory):
    def with_plot(cells):
        (cell,) = (cell for cell in cells if "p = 25" in cell["source"])
        data = {"image/png": PIXEL.partition(",")[2]}
        cell["outputs"] = [{"output_type": "display_data", "data": data, "metadata": {}}]
        return cells

    folder = tmp_path_factory.mktemp("feedback")
    built = build_course(folder, *CELLS, solutions="P, Q, R = 0.25, 0.490853795, 7.125")
    edited(built.handout, folder / "class" / "one.ipynb", WORK, edit=with_plot)
    (folder / "class" / "two.py").write_text("p = 0.25\nq = 0.5\nr = 1\na = 1\nb = 2")
    ottermark.grade(built.bundle, folder / "class", folder / "graded")
    with Gradebook.open(folder / "graded") as book:
        book.set_mark("one", "why", 1, "Say more.", revision=book.grade("one").written[0].revision)
        refresh(book)
    return folder / "graded"


def test_the_page_follows_the_handout_and_gives_one_reason_for_each_loss(graded):
    page = (graded / "students/one/feedback.html").read_text(encoding="utf-8")
    text = Markup(page.partition("<main>")[2].replace("><", "> <")).striptags()
    in_order = [
        "Question 1: a χ 2 Not correct 0 / 3 Your answer p = 25 q = 0.490909",
        "p is 25. That looks like a percentage.",
        "Question 2: why 1 / 2 Your answer Because it is so. Say more.",
        "Question 3: both Not answered 0 / 4",
        "No answer was found in b. −2",
        "only when all of it is right. −2",
    ]
    assert re.search(".*".join(map(re.escape, in_order)), text), text
    assert text.count("p is 25") == text.count("That is text") == 1
    assert PIXEL in page
    assert not re.search(r"SECRET|0\.49085|7\.125|expect\(|replace the|Run the cell", page)


def test_a_broken_rule_is_the_one_reason_for_all_the_points():
    lost = judged("mean", "wrong", message="`mean` is 3.")
    rule = replace(lost.cases[0], name="rule", possible=0, message="`mean` uses a loop.")
    both = replace(lost, cases=(*lost.cases, rule))
    assert reasons(both, {"rule"}) == [Reason("`mean` uses a loop.", 2)]


def test_the_notebook_is_the_students_own_with_a_note_after_each_question(graded):
    sent = nbformat.read(graded.parent / "class" / "one.ipynb", 4)
    noted = nbformat.read(graded / "students/one/feedback.ipynb", 4)
    nbformat.validate(noted)
    places = [n for n, cell in enumerate(noted.cells) if cell.metadata.get("tags") == ["feedback"]]
    assert [cell for n, cell in enumerate(noted.cells) if n not in places] == sent.cells
    summary, chi, why, both = (noted.cells[n].source for n in places)
    assert "Your grade: 1 / 9" in summary and "Say more." in why and "0 / 4" in both
    assert noted.cells[places[1] - 1].source == 'grader.check("chi")'
    assert "Because it is" in noted.cells[places[2] - 1].source
    assert "<script" not in chi and "&lt;script&gt;" in render_markdown(chi, allow_html=True)
    assert not (graded / "students/two/feedback.ipynb").exists()


def test_the_report_leads_from_a_question_to_a_wrong_answer_to_the_work(graded, tmp_path):
    doubt = Doubt("It is in doubt.", ("spread",))
    questions = tuple(replace(each, title="A title") for each in MANIFEST.questions)
    doubtful = result(mean=judged("mean", "wrong"), doubts=(doubt,))
    with Gradebook.open(
        record(tmp_path, [doubtful], replace(MANIFEST, questions=questions))
    ) as book:
        refresh(book)
    with chromium() as browser:
        page = browser.new_page()
        page.goto((graded / "report.html").as_uri())
        listed = page.get_by_role("region", name="Students").get_by_role("link")
        assert listed.all_inner_texts() == ["one", "two"]
        page.get_by_role("link", name="Question 1").click()
        check = page.locator(":target table", has_text="Hidden check of q")
        check.locator("tr", has_text="0.490909").get_by_role("link").click()
        page.locator(":target", has_text="q = 0.490909").wait_for()

        page.goto((tmp_path / "report.html").as_uri())
        page.locator("tr", has_text=doubt.reason).get_by_role("link").click()
        page.locator("details[open] #spread:target").wait_for(state="attached")
