"""similarity.html in a browser, and students' text in both files."""

import re
from random import Random

from msgspec.structs import replace

from alike_classes import Compared, graded, honest, markdown, program, prose
from benchmarks.similarity.disguises import disguised
from browsers import SCRIPT, assert_stayed_text, chromium, overflows
from graded_classes import question, result
from ottermark.records.student import Student


def test_the_page_marks_matches_side_by_side_and_keeps_text_as_text(tmp_path):
    shared = [f"# {SCRIPT}", markdown(f"{SCRIPT} {prose('shared')}")]
    first, second = (Student(key="=1+1", name=SCRIPT),), (Student(key="b"), Student(key="@c"))
    own = "unshared = {'alone': lambda: None}"
    sent = honest(12) | {first: [*program("a"), *shared]}
    sent[second] = [*shared, *(f"{own}\n{disguised(each, 2, Random(0))}" for each in program("a"))]
    wrong = replace(result(mean=question("mean", "wrong", answer=SCRIPT)), written=())
    found = Compared(graded(tmp_path, sent, results={first: wrong, second: wrong}))
    assert found.unusual == {("'=1+1", "'@c")}
    scores = [float(row["score"]) for row in found.rows]
    assert scores == sorted(scores, reverse=True)

    with chromium() as browser:
        page, asked = browser.new_context(bypass_csp=True).new_page(), []
        page.on("request", lambda request: asked.append(request.url))
        page.goto(address := (tmp_path / "similarity.html").as_uri())
        assert_stayed_text(page)
        assert asked == [address]
        pair = page.locator("#pair-1")
        assert SCRIPT in pair.locator(".wrong").text_content()
        assert "is typical and" in pair.text_content()
        left, right = (pair.locator(".side pre", has_text="def ").nth(n) for n in (0, 1))
        assert left.bounding_box()["y"] == right.bounding_box()["y"]
        assert any(left.text_content() in source for source in program("a"))
        assert own in right.text_content()
        marked = "".join(right.locator("mark").all_text_contents())
        assert ("range" in marked, "unshared" in marked) == (True, False)
        assert not overflows(page)


def test_a_long_script_is_shown_part_by_part_beside_the_cells_that_it_matches(tmp_path):
    cells = program("long", 8)
    script = {"work.py": "\n".join(cells).encode()}
    page = Compared(graded(tmp_path, honest(10) | {"a": cells, "b": script})).page
    assert "work.py, line 1, further down" in page
    assert max(text.count("def ") for text in re.findall(r"(?s)<pre>.*?</pre>", page)) <= 3


def test_long_work_gives_a_page_of_bounded_size(tmp_path):
    long = [*program("long", 150), markdown(prose("long", 5000))]
    found = Compared(graded(tmp_path, honest(10) | {"a": long, "b": long}))
    assert found.unusual == {("a", "b")}
    assert "weaker matching passages" in found.page
    assert len(found.page) < 200_000
