import pytest
from msgspec.structs import replace

from ottermark.errors import OttermarkError
from ottermark.gradebook import Conflict, Desk, Recorder
from ottermark.gradebook.rubrics import rubric_from
from ottermark.outputs.folder import refresh
from results import manifest, result, save


def with_rubric(text):
    plain = manifest()
    return replace(plain, written=(replace(plain.written[0], rubric=text),))


@pytest.fixture
def desk(tmp_path):
    rubric = "- 3 points: the rate\n- 2 points: SECRET reason\n- -1 point: no units"
    with Recorder.start(tmp_path, with_rubric(rubric), "v1") as book:
        save(book, "a", result())
        save(book, "b", result())
    with Desk.open(tmp_path) as desk:
        yield desk


def apply(desk, key, *items, **more):
    revision = desk.grade(key).written[0].revision
    return desk.set_mark(key, "why", None, items=items, revision=revision, **more).written[0]


def edit(desk, number, **changes):
    seen = desk.rubric("why").items[number - 1]
    desk.change_item("why", seen, replace(seen, **changes), "Marker 1")


@pytest.mark.parametrize(
    ("bullet", "item"),
    [
        ("- 1 point: says why.", (1, "says why.")),
        ("* **2 pts:** says why", (2, "says why")),
        ("+ **+0,5** – says why", (0.5, "says why")),
        ("1. (1.5 marks) says\n   why", (1.5, "says why")),
        ("- [-1] no units", (-1, "no units")),
        ("- −1 point: no units", (-1, "no units")),
        ("- 1 point for a reason", (1, "for a reason")),
        ("- Says why (2 points).", (2, "Says why")),
        ("- Says why: 2 points", (2, "Says why")),
        ("- **Reason** (2 points): says why", (2, "**Reason**: says why")),
        ("- Be lenient.", None),
        ("- 0-2 points: the style", None),
        ("- 1 - 2 points: the style", None),
        ("- 1 point each: the axes", None),
        ("- 3 of the 4 axes are labelled", None),
    ],
)
def test_a_bullet_that_states_its_points_is_an_item(bullet, item):
    items = rubric_from(f"Look for:\n\n{bullet}\n\nAnd use your judgement.").items
    assert [(each.points, each.text) for each in items] == ([item] if item else [])


def test_only_a_rubric_of_deductions_counts_from_full_points():
    assert rubric_from("- 0: right\n- -1: vague").score([2], 0, 5) == 4
    assert rubric_from("- 2: right\n- -1: vague").score([1, 2], 0, 5) == 1


@pytest.mark.parametrize(
    ("items", "adjustment", "score"),
    [((1, 2), 0, 5), ((1, 3), 0.5, 2.5), ((3,), 0, 0), ((3,), 0.5, 0.5), ((1, 2), 1, 5)],
)
def test_items_and_an_adjustment_add_up_within_the_range(desk, items, adjustment, score):
    assert apply(desk, "a", *items, adjustment=adjustment).score == score
    assert desk.queue("why")[0].points == score


def test_students_read_their_own_items_as_they_now_stand_and_no_others(desk):
    apply(desk, "a", 1, 3)
    refresh(desk)
    edit(desk, 3, points=-0.5, text="Give the units.")
    refresh(desk)
    page = (desk.folder / "students/a/feedback.html").read_text(encoding="utf-8")
    assert "the rate" in page
    assert "Give the units." in page
    assert "SECRET" not in page
    assert desk.grade("a").final == 7.5


def test_a_mark_whose_only_item_is_removed_waits_for_a_marker(desk):
    apply(desk, "a", 1)
    apply(desk, "b", 1, 2)
    edit(desk, 1, removed=True)
    assert [(i.state, i.points) for i in desk.queue("why")] == [("unmarked", None), ("marked", 2)]
    removal = desk.last_change
    with pytest.raises(Conflict, match="was removed"):
        apply(desk, "b", 1)
    assert desk.add_item("why", 1, "new", "Marker 1").number == 4
    desk.undo(removal, "Marker 1")
    assert [item.points for item in desk.queue("why")] == [3, 5]
    assert len(desk.rubric("why").in_use) == 4


def test_an_item_in_use_is_not_undone_from_under_a_colleague(desk):
    item = desk.add_item("why", 1, "new", "Marker 1")
    adding = desk.last_change
    assert desk.add_item("why", 1, "new ", "Marker 1") == item
    apply(desk, "a", item.number)
    with pytest.raises(Conflict, match="Marks have this item"):
        desk.undo(adding, "Marker 1")


def test_two_edits_of_one_item_do_not_overwrite_each_other(desk):
    seen = desk.rubric("why").items[0]
    edit(desk, 1, points=2)
    with pytest.raises(Conflict):
        desk.change_item("why", seen, replace(seen, text="other words"), "Marker 2")


@pytest.mark.parametrize(("points", "text"), [(6, "a"), (float("nan"), "a"), (1, " ")])
def test_an_impossible_item_is_refused(desk, points, text):
    with pytest.raises(OttermarkError, match="An item"):
        desk.add_item("why", points, text, "Marker 1")


def test_the_rubric_follows_the_master_only_until_it_is_used(desk):
    with Recorder.start(desk.folder, with_rubric("- 4 points: first"), "v2"):
        assert apply(desk, "a", 1).score == 4
    with Recorder.start(desk.folder, with_rubric("- 1 point: second"), "v3") as book:
        assert [item.text for item in book.grade("a").written[0].mark.items] == ["first"]
        assert book.grade("a").written_total == 4
