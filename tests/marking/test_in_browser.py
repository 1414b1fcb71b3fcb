import threading
from types import SimpleNamespace

import pytest
from msgspec.structs import replace
from playwright.sync_api import expect
from werkzeug.serving import make_server

from browsers import SCRIPT, assert_stayed_text, chromium, overflows
from graded_classes import PIXEL, UNREADABLE, question, record, result, student
from ottermark.gradebook import Gradebook
from ottermark.marking.access import Access
from ottermark.marking.app import create_app
from ottermark.marking.refresher import Refresher
from ottermark.records.result import AnswerPart


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def site(tmp_path):
    access = Access()
    app = create_app(tmp_path, access, Refresher(tmp_path))
    server = make_server("127.0.0.1", 0, app, threaded=True)
    thread = threading.Thread(target=server.serve_forever, args=(0.01,))
    thread.start()
    yield SimpleNamespace(address=f"http://127.0.0.1:{server.port}/", access=access)
    server.shutdown()
    thread.join()


@pytest.fixture
def visit(browser, site):
    """Opens a tab as the command does. No tab may raise, or ask any other server for anything."""
    contexts, surprises = [], []

    def visit(**options):
        contexts.append(browser.new_context(**options))
        contexts[-1].set_default_timeout(10_000)
        page = contexts[-1].new_page()
        page.on("pageerror", lambda error: surprises.append(error))
        page.on("request", lambda r: r.url.startswith(site.address) or surprises.append(r.url))
        page.goto(f"{site.address}#ticket={site.access.issue_ticket()}")
        expect(page.locator("h1")).to_have_text("priors")
        return page

    yield visit
    for context in contexts:
        context.close()
    assert not surprises


def press(page, *keys):
    """Type each key or text once the page has finished moving."""
    for key in keys:
        named = key in ("Enter", "Tab", "Escape", "ArrowDown", "Control+Enter")
        (page.keyboard.press if named else page.keyboard.type)(key)
        page.locator("main[aria-busy=false]").wait_for()


def marks(folder):
    """By the text of the answer."""
    with Gradebook.open(folder) as book:
        answers = [grade.written[0] for grade in book.grades(answers=True)]
    return {a.answer.parts[0].source: (a.mark.points, a.mark.comment) for a in answers if a.mark}


def shown(page):
    return page.locator(".typeset").inner_text()


def test_a_question_is_marked_from_the_keyboard(tmp_path, visit):
    record(tmp_path, [result(f"Answer {letter}") for letter in "abc"])
    page = visit()
    press(page, "Enter")
    first = shown(page)
    press(page, "1,5", "Tab", "Say why.", "Control+Enter")
    second = shown(page)
    press(page, "r", "1", "Enter")
    third = shown(page)
    assert "Student 00" not in page.content() + page.url
    press(page, "w")
    expect(page.locator("#answer h2")).to_contain_text("Student 00")

    press(page, "2")
    expect(page.locator("#status")).to_have_text("Saved: 2 of 2.")
    assert marks(tmp_path) == {first: (1.5, "Say why."), second: (1.5, "Say why."), third: (2, "")}
    press(page, "k")
    assert shown(page) == second
    page.reload()
    expect(page.locator("#points")).to_have_value("1.5")
    press(page, "Enter")
    expect(page.get_by_text("All marked")).to_be_visible()
    page.go_back()
    expect(page.locator(".typeset")).to_have_text(second)


def test_an_answer_shows_its_mathematics_and_plot_beside_the_key(tmp_path, visit):
    prose = AnswerPart(kind="markdown", source=r"$$\frac{a}{b}" + "+x" * 80 + "$$")
    plot = AnswerPart(kind="code", source="plot(x)", text="done", images=(PIXEL,))
    record(tmp_path, [result((prose, plot))])
    page = visit()
    press(page, "Enter")
    above, below = (page.locator(f"#answer mi:text-is('{x}')").bounding_box() for x in "ab")
    assert above["y"] + above["height"] <= below["y"]
    expect(page.locator("#answer img")).to_have_js_property("naturalWidth", 1)
    expect(page.locator("aside")).to_contain_text(["SECRET model"])
    expect(page.locator("aside li")).to_have_text("2 points: SECRET rubric")
    assert not overflows(page)
    press(page, "v")
    expect(page.get_by_text(prose.source)).to_be_visible()


def test_a_mark_that_is_not_saved_says_so_and_holds_the_page(tmp_path, visit):
    record(tmp_path, [result("Answer a"), result("Answer b")])
    page = visit()
    press(page, "Enter")
    first = shown(page)
    press(page, "15", "Enter")
    expect(page.locator("#status")).to_contain_text("Not saved. 15 is out of range")

    page.context.set_offline(True)
    press(page, "Escape", "1", "Enter")
    expect(page.locator("#status")).to_contain_text("Not saved. The server does not answer")
    assert (shown(page), marks(tmp_path)) == (first, {})

    page.context.set_offline(False)
    press(page, "Tab", "Enter")
    expect(page.locator("#status")).to_have_text("Saved: 1 of 2.")
    assert marks(tmp_path) == {first: (1, "")}


def test_two_tabs_do_not_overwrite_each_other_unnoticed(tmp_path, visit):
    record(tmp_path, [result("Answer a")])
    one = visit()
    press(one, "Enter")
    other = one.context.new_page()
    other.goto(one.url)
    expect(other.locator("#points")).to_be_focused()

    press(one, "2", "c", "Good.", "Control+Enter")
    press(other, "1", "Enter", "Control+Enter")
    expect(other.locator("#status")).to_contain_text("Saved: 2 of 2. Comment: “Good.”")
    expect(other.locator("#points")).to_have_value("1")
    assert marks(tmp_path) == {"Answer a": (2, "Good.")}

    other.get_by_text("Save mine instead").click()
    expect(other.locator("#status")).to_have_text("Saved: 1 of 2.")
    assert marks(tmp_path) == {"Answer a": (1, "")}


def test_a_mark_on_a_changed_answer_is_flagged_until_confirmed(tmp_path, visit):
    record(tmp_path, [result("First try.")])
    with Gradebook.open(tmp_path) as book:
        book.set_mark(1, "why", 1, revision=1)
    record(tmp_path, [result("Second try.")])
    page = visit()
    press(page, "Enter", "q", "Enter")
    expect(page.locator("#changed")).to_be_visible()
    press(page, "Enter")
    expect(page.get_by_text("All marked")).to_be_visible()
    assert marks(tmp_path) == {"Second try.": (1, "")}


def test_an_unreadable_submission_is_settled_with_one_reason(tmp_path, visit):
    record(tmp_path, [UNREADABLE])
    page = visit()
    press(page, "/", "001", "Enter")
    expect(page.locator("#found a")).to_be_focused()
    press(page, "Enter", "2", "Enter")
    expect(page.locator("#status")).to_contain_text("needs a reason")
    press(page, "Marked from the PDF.", "Control+Enter", "1", "Enter")
    expect(page.get_by_text("No answer could be read.")).to_be_visible()
    press(page, "0.5", "Enter")
    with Gradebook.open(tmp_path) as book:
        grade = book.grade(1)
    assert (grade.final, grade.attention) == (3.5, ())
    assert [each.override.comment for each in grade.questions] == ["Marked from the PDF."] * 2


def test_students_text_stays_text(tmp_path, visit):
    parts = (
        AnswerPart(kind="markdown", source=rf"{SCRIPT} $\text{{{SCRIPT}}}$"),
        AnswerPart(kind="code", source=SCRIPT, text=SCRIPT, images=(SCRIPT, "/static/page.js")),
    )
    wrong = question("mean", "wrong", message=SCRIPT, detail=SCRIPT, answer=SCRIPT)
    named = replace(student(1), name=SCRIPT)
    unreadable = replace(UNREADABLE, cause=SCRIPT)
    record(tmp_path, {(named,): result(parts, wrong, notes=(SCRIPT,)), (student(2),): unreadable})
    with Gradebook.open(tmp_path) as book:
        book.set_mark(1, "why", 1, SCRIPT, revision=1)
    page = visit(bypass_csp=True)
    press(page, "w", "/", "001", "Enter")
    expect(page.locator("#found a")).to_be_focused()
    assert_stayed_text(page)
    press(page, "Enter")
    assert_stayed_text(page)
    page.get_by_role("link", name="why").click()
    expect(page.locator("#comment")).to_have_value(SCRIPT)
    assert_stayed_text(page)
    assert page.locator("#answer img").count() == 0
