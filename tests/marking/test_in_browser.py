from msgspec.structs import replace
from playwright.sync_api import expect

from browsers import SCRIPT, assert_stayed_text, overflows
from graded_classes import MANIFEST, PIXEL, UNREADABLE, question, record, result, student
from marking_page import NO_RUBRIC, TWO_ITEMS, click, grade, marks, press, shown, with_rubric
from ottermark.gradebook import Desk, Receipt, Recorder, digest
from ottermark.records.result import AnswerPart, Doubt
from ottermark.records.work import Cells, OwnFile, Work

FOLLOW = """href => {
    const link = document.body.appendChild(Object.assign(document.createElement("a"), { href }));
    link.click();
    link.remove();
}"""


def hand_in(folder, who, outcome, code="mean = 3", file="work.ipynb", manifest=MANIFEST):
    """Save a result with one cell of code, which printed and plotted, and a file that holds it."""
    part = AnswerPart(kind="code", source=code, text=code, images=(PIXEL,), cell=4)
    cells = Cells({4: part}, {"mean": (4,), "spread": (4,)}, {"mean": 5, "spread": 5})
    sent = OwnFile(name=file, size=len(code), role="graded", content=code.encode())
    with Recorder.start(folder, manifest, "bundle") as book:
        receipt = Receipt(files=code, code=digest(code), bundle="bundle")
        book.save([who], receipt, outcome, Work((sent,), cells))


def test_a_question_is_marked_from_the_keyboard(tmp_path, visit):
    record(tmp_path, [result(f"Answer {letter}") for letter in "abc"], NO_RUBRIC)
    page = visit()
    press(page, "Enter")
    first = shown(page)
    press(page, "1,5", "Tab", "Say why.", "Control+Enter")
    second = shown(page)
    press(page, "1", "c", "Units.")
    page.get_by_text("Add an earlier comment").click()
    click(page, "Say why.")
    press(page, "Enter")
    third = shown(page)
    assert "Student 00" not in page.content() + page.url
    press(page, "w")
    expect(page.locator("#answer h2")).to_contain_text("Student 00")

    press(page, "2", "Tab")
    expect(page.locator("#status")).to_have_text("Saved: 2 of 2.")
    both = "Units.\n\nSay why."
    assert marks(tmp_path) == {first: (1.5, "Say why."), second: (1, both), third: (2, "")}
    press(page, "Escape", "k")
    assert shown(page) == second
    page.reload()
    expect(page.locator("#points")).to_have_value("1")
    press(page, "Enter")
    expect(page.get_by_text("All marked")).to_be_visible()
    page.go_back()
    expect(page.locator(".typeset")).to_have_text(second)


def test_keys_toggle_items_and_one_edit_changes_every_mark(tmp_path, visit):
    record(tmp_path, [result(f"Answer {letter}") for letter in "abc"], TWO_ITEMS)
    page = visit()
    press(page, "Enter")
    first = shown(page)
    press(page, "1", "2", "n", "-1", "Tab", "No units.", "Enter")
    expect(page.locator("#status")).to_have_text("Saved: 1 of 2.")
    press(page, "Enter")
    second = shown(page)
    press(page, "1", "2", "2", "p", "0.25", "Enter")
    expect(page.locator("#status")).to_contain_text("or +0.25 to add them")
    press(page, "Escape", "p", "+0.25", "Enter")
    third = shown(page)
    press(page, "0", "Tab")
    expect(page.locator("#status")).to_have_text("Saved: 0 of 2.")
    press(page, "Escape", "1", "3", "e")
    assert marks(tmp_path) == {first: (1, ""), second: (1.25, ""), third: (0, "")}

    page.get_by_label("Points of item 3").fill("0.5")
    press(page, "Enter")
    expect(page.locator("#problem")).to_have_text(
        "Type -0.5 to take points away, or +0.5 to add them."
    )
    page.get_by_label("Points of item 3").fill("-0.5")
    press(page, "Enter")
    expect(page.locator("#notice")).to_contain_text("Item 3 is changed on 2 marks.")
    assert marks(tmp_path) == {first: (1.5, ""), second: (1.25, ""), third: (0.5, "")}
    page.get_by_role("link", name="2 answers").click()
    expect(page.locator("table a")).to_have_count(2)
    press(page, "u")
    assert marks(tmp_path)[first] == (1, "")


def test_space_scrolls_and_a_mark_that_was_deleted_comes_back(tmp_path, visit):
    record(tmp_path, [result("Long.\n\n" * 200)], NO_RUBRIC)
    page = visit()
    press(page, "Enter", "2", "Enter")
    page.go_back()
    expect(page.locator("#points")).to_be_focused()
    press(page, "Space")
    assert page.evaluate("scrollY") > 0
    expect(page.locator("#points")).to_have_value("2")
    press(page, "Backspace", "q")
    assert grade(tmp_path).written_total is None
    press(page, "u")
    expect(page.locator("#points")).to_have_value("2")
    assert grade(tmp_path).written_total == 2


def test_slow_typing_saves_no_half_of_a_number_and_raises_no_early_error(tmp_path, visit):
    record(tmp_path, [result("Answer a")], NO_RUBRIC)
    page = visit()
    press(page, "Enter", "1")
    page.wait_for_timeout(1_700)
    press(page, "5", "Enter")
    expect(page.locator("#status")).to_contain_text("Not saved. 15 is out of range")
    assert marks(tmp_path) == {}
    click(page, "Discard")
    press(page, "a", "1", "Tab")
    expect(page.locator("#status")).to_have_text("Not saved yet: add the reason.")
    press(page, "Another method.")
    expect(page.locator("#status")).to_have_text("Saved: 1 of 2.")


def test_an_answer_shows_its_mathematics_and_plot_beside_the_key(tmp_path, visit):
    prose = AnswerPart(
        kind="markdown", source=r"$$\frac{a}{b}" + "+x" * 80 + "$$\n\n$$y \\tag{1}$$"
    )
    plot = AnswerPart(kind="code", source="plot(x)", text="done", images=(PIXEL,))
    record(tmp_path, [result((prose, plot))])
    page = visit()
    press(page, "Enter")
    above, below = (page.locator(f"#answer mi:text-is('{x}')").bounding_box() for x in "ab")
    assert above["y"] + above["height"] <= below["y"]
    expect(page.locator("#answer img")).to_have_js_property("naturalWidth", 1)
    expect(page.locator("aside")).to_contain_text(["SECRET model"])
    expect(page.locator(".item")).to_contain_text("SECRET rubric")
    assert not overflows(page)
    scrolls = "all => all.map(each => each.scrollWidth > each.clientWidth)"
    assert page.locator("#answer div.math").evaluate_all(scrolls) == [True, False]
    press(page, "v")
    expect(page.locator(".as-typed")).to_be_visible()


def test_what_could_not_be_saved_holds_the_page_and_outlives_it(tmp_path, visit):
    record(tmp_path, [result("Answer a"), result("Answer b")], NO_RUBRIC)
    page = visit()
    press(page, "Enter")
    first = shown(page)
    # A blocked route would be lifted as the page closes, in time for its last try to get through.
    page.evaluate("() => { window.fetch = () => Promise.reject(new TypeError()); }")
    press(page, "1", "Enter")
    expect(page.locator("#status")).to_contain_text("Not saved. The server does not answer")
    press(page, "c", "Half a thou")
    assert (shown(page), marks(tmp_path)) == (first, {})

    again = page.context.new_page()
    address = page.url.partition("#")[0]
    page.close()
    again.goto(address)
    again.locator("#drafts a").click()
    expect(again.locator("#status")).to_contain_text("You typed this earlier")
    press(again, "c", "ght.", "Control+Enter")
    assert marks(tmp_path) == {first: (1, "Half a thought.")}


def test_a_colleagues_save_takes_neither_my_keys_nor_their_points(tmp_path, visit):
    record(tmp_path, [result("Answer a")], NO_RUBRIC)
    one, other = visit("Marker 1"), visit("Marker 2")
    press(one, "Enter")
    other.goto(one.url)
    expect(other.locator("#taken")).to_contain_text("Marker 1 has this answer open.")

    press(one, "2", "c", "Good.", "Control+Enter")
    press(other, "c", "Say")
    expect(other.locator("#status")).to_contain_text("Saved by Marker 1: 2 of 2. Comment: “Good.”")
    press(other, " quickly why.", "Control+Enter")
    expect(other.locator("#comment")).to_have_value("Say quickly why.")
    assert marks(tmp_path) == {"Answer a": (2, "Good.")}

    click(other, "Keep both comments")
    expect(other.locator("#status")).to_have_text("Saved: 2 of 2.")
    assert marks(tmp_path) == {"Answer a": (2, "Good.\n\nSay quickly why.")}


def test_a_changed_answer_shows_what_changed_until_it_is_confirmed(tmp_path, visit):
    record(tmp_path, [result("The prior wins.")])
    with Desk.open(tmp_path) as book:
        book.set_mark(1, "why", 1, revision=1)
    record(tmp_path, [result("The likelihood wins.")])
    page = visit()
    press(page, "Enter", "q")
    click(page, "Submission")
    expect(page.locator("#changed del")).to_have_text("prior")
    expect(page.locator("#changed ins")).to_have_text("likelihood")
    press(page, "Enter")
    assert (grade(tmp_path).attention, grade(tmp_path).written_total) == ((), 1)


def test_enter_stays_with_an_unreadable_submission(tmp_path, visit):
    record(tmp_path, [UNREADABLE, result("Another student's.")], NO_RUBRIC)
    page = visit()
    press(page, "/", "001", "Enter")
    expect(page.locator("#found a")).to_be_focused()
    press(page, "Enter", "2", "Enter")
    expect(page.locator("#status")).to_contain_text("needs a reason")
    press(page, "Marked from the PDF.", "Control+Enter", "1", "Enter")
    expect(page.get_by_text("No answer could be read.")).to_be_visible()
    press(page, "0.5", "Enter")
    expect(page.locator("h1")).to_have_text("Student 001 (student-001)")
    settled = grade(tmp_path)
    assert (settled.final, settled.attention) == (3.5, ())
    assert [each.override.comment for each in settled.questions] == ["Marked from the PDF."] * 2
    press(page, "q")
    expect(page.locator("#found a")).to_have_text("Student 001")


def test_an_unreadable_submission_is_settled_in_one_step_and_cleared_in_one(tmp_path, visit):
    record(tmp_path, [UNREADABLE])
    page = visit()
    click(page, "Submission")
    page.get_by_label("The reason for all").fill("Read from the PDF.")
    page.get_by_label("% of its points").fill("50")
    click(page, "Settle")
    assert (grade(tmp_path).final, grade(tmp_path).attention) == (3, ())
    click(page, "Undo the settling")
    assert grade(tmp_path).total is None
    click(page, "Undo this")

    hand_in(tmp_path, student(1), result())
    press(page, "q")
    click(page, "Submission")
    click(page, "Clear them all")
    cleared = grade(tmp_path)
    assert (cleared.total, cleared.written[0].state, cleared.attention) == (4, "unmarked", ())


def test_a_doubt_leads_to_the_work_and_is_settled_without_a_change_of_score(tmp_path, visit):
    doubt = Doubt("The code could not reach the network.", ("spread",))
    lost = result(
        mean=question("mean", "wrong"), spread=question("spread", "error"), doubts=(doubt,)
    )
    hand_in(tmp_path, student(1), lost, "spread = fetch()", "student-001.ipynb")
    page = visit()
    click(page, "Submission")
    expect(page.locator("[aria-current] a")).to_have_text("spread")
    expect(page.locator("#answer code")).to_have_text("spread = fetch()")
    expect(page.locator("#answer img")).to_have_js_property("naturalWidth", 1)
    with page.expect_download() as download:
        press(page, "f")
    assert "student" not in download.value.suggested_filename
    assert download.value.path().read_bytes() == b"spread = fetch()"
    click(page, "The scores stand")
    settled = grade(tmp_path)
    assert (settled.attention, settled.total, settled.questions[1].override) == ((), 0, None)


def test_equal_wrong_answers_get_one_decision(tmp_path, visit):
    values = ["0.49", "0.49", "7", "0.49"]
    record(tmp_path, [result(mean=question("mean", "wrong", answer=each)) for each in values])
    with Desk.open(tmp_path) as book:
        book.set_override(4, "mean", 0, "Copied.", revision=1)
    page = visit()
    click(page, "mean")
    click(page, "3 submissions")
    page.get_by_label("The reason or comment").fill("Rounded too soon.")
    page.get_by_label("Points").fill("1.5")
    click(page, "Give to all")
    expect(page.locator("#notice")).to_contain_text("Gave 1.5 points to 2 submissions.")
    assert [grade(tmp_path, n).total for n in (1, 2, 3, 4)] == [3.5, 3.5, 2, 2]


def test_a_marker_gets_a_link_that_can_be_withdrawn(tmp_path, visit, browser):
    record(tmp_path, [result("Answer a"), result("Answer b")], NO_RUBRIC)
    host = visit()
    host.get_by_label("A marker’s name").fill("Marker 1")
    press(host, "Enter")
    with browser.new_context() as context:
        guest = context.new_page()
        guest.goto(host.get_by_label("The marker’s link").input_value())
        expect(guest.locator("#marker")).to_have_text("Marker 1")
        expect(guest.get_by_text("Make their link")).to_have_count(0)
        press(guest, "Enter", "1", "Enter")
        click(host, "Withdraw")
        press(guest, "2", "Enter")
        expect(guest.locator("#status")).to_contain_text("This link does not work")
    expect(host.locator(".markers")).to_contain_text(
        "Marker 1 1 mark mean 1 of 2", use_inner_text=True
    )
    assert len(marks(tmp_path)) == 1


def test_students_and_markers_text_stays_text_on_every_screen(tmp_path, visit):
    parts = (
        AnswerPart(kind="markdown", source=rf"{SCRIPT} $\text{{{SCRIPT}}}$", images=(SCRIPT,)),
        AnswerPart(kind="code", source=SCRIPT, text=SCRIPT, images=(SCRIPT, "static/page.js")),
    )
    wrong = question("mean", "wrong", message=SCRIPT, detail=SCRIPT, answer=SCRIPT)
    outcome = result(parts, wrong, notes=(SCRIPT,), doubts=(Doubt(SCRIPT, ("spread",)),))
    named, manifest = replace(student(1), name=SCRIPT, sid=SCRIPT), with_rubric("")
    marker = "\"'><script>window.ran=1</script><b class=planted>"
    hand_in(tmp_path, named, result(SCRIPT * 2), SCRIPT * 2, manifest=manifest)
    with Desk.open(tmp_path) as book:
        item = book.add_item("why", -1, SCRIPT, marker)
        book.set_mark(1, "why", None, SCRIPT, items=[item.number], revision=1, marker=marker)
        book.set_override(1, "mean", 1, SCRIPT, revision=1, marker=marker)
        book.team.claim("tab", marker, 1, "why")
        book.team.invite(marker)
    hand_in(tmp_path, named, outcome, SCRIPT, SCRIPT.replace("/", ""), manifest)
    record(tmp_path, {(student(2),): replace(UNREADABLE, cause=SCRIPT)}, manifest)

    page = visit(bypass_csp=True)
    press(page, "w")
    click(page, "New link")
    press(page, "Escape")
    page.locator("#search").fill("001")
    press(page, "Enter")
    expect(page.locator("#found a")).to_be_focused()
    assert_stayed_text(page)
    # Every screen is some link away from the first.
    seen, waiting, headings = set(), ["#/history/"], set()
    waiting += page.locator("main a[href^='#']").evaluate_all("all => all.map(a => a.hash)")
    while waiting:
        if (place := waiting.pop()) not in seen:
            seen.add(place)
            page.evaluate(FOLLOW, place)
            page.locator("main[aria-busy=false]").wait_for()
            expect(page.locator("#problem")).to_be_hidden()
            assert page.evaluate("window.ran") is None
            assert page.locator("body script, .planted").count() == 0
            assert page.locator("main img:not([src^='data:image/png'])").count() == 0
            if "<script>window.ran=1</script>" in page.locator("main").text_content():
                headings.add(place.split("/")[1])
            waiting += page.locator("main a[href^='#']").evaluate_all("all => all.map(a => a.hash)")
    assert headings == {"history", "written", "scores", "groups", "rubric"}
