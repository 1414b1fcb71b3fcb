"""Working the marking page in a browser, and reading what it saved."""

from msgspec.structs import replace

from graded_classes import MANIFEST
from ottermark.gradebook import Gradebook

_NAMED_KEYS = ("Enter", "Tab", "Escape", "Space", "Backspace", "ArrowDown", "Control+Enter")


def with_rubric(text):
    return replace(MANIFEST, written=(replace(MANIFEST.written[0], rubric=text),))


NO_RUBRIC = with_rubric("")
TWO_ITEMS = with_rubric("- 1 point: names the data\n- 1 point: gives the rate")


def press(page, *keys):
    """Type each key or text once the page has finished moving."""
    for key in keys:
        (page.keyboard.press if key in _NAMED_KEYS else page.keyboard.type)(key)
        page.locator("main[aria-busy=false]").wait_for()


def click(page, text):
    page.locator(f":is(a, button):has-text('{text}'):visible").first.click()
    page.locator("main[aria-busy=false]").wait_for()


def shown(page):
    return page.locator(".typeset").inner_text()


def marks(folder):
    """By the text of the answer."""
    with Gradebook.open(folder) as book:
        answers = [grade.written[0] for grade in book.grades(answers=True)]
    return {a.answer.parts[0].source: (a.mark.points, a.mark.comment) for a in answers if a.mark}


def grade(folder, submission=1):
    with Gradebook.open(folder) as book:
        return book.grade(submission)
