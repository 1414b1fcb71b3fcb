"""One master with variants, in every place where it is checked or graded."""

import dataclasses
import json
import shutil

import nbformat
import pytest
from nbclient import NotebookClient

import ottermark
from benchmarks import variants as benchmark
from gradescope import layout
from handout.colab import work_on_colab
from masters import edited, handed_out, scores
from ottermark.bundle import open_bundle
from ottermark.gradebook import Desk, Gradebook
from ottermark.intake import files_at, read_submission
from ottermark.marking.access import Access
from ottermark.marking.anonymity import handle_of
from ottermark.marking.app import create_app
from ottermark.marking.refresher import Refresher
from stock_otter import otter_results
from variants.throwing import ANSWERS, build, numbers, typed, work

FULL = [1, 1, 1, 1]
# Each student's typed id and answers, then their scores and a word of each doubt.
CLASS = {
    "computes": ("Computes@Example.edu", {}, FULL, []),
    "types": (" TYPES", typed("types"), FULL, []),
    "42": ("0042", typed("42"), FULL, []),
    "half1": ("half1", typed("half1", half=True), [1, 0.5, 1, 1], []),
    "half2": ("half2", typed("half2", half=True), [1, 0.5, 1, 1], []),
    "copies": ("copies", typed("types"), [0, 0, 0, 1], []),
    "comma": (b'"comma",', typed("comma"), FULL, []),
    "doubles": ("doubles", {"total": f"{ANSWERS['total']}; variant('')"}, FULL, ["more than one"]),
    "zeroes": ("zeroes", {"distance": "speed = 0"}, [0, 0, 0, 1], []),
    "reuses": ("reuses", typed("reuses") | {"total": f"{ANSWERS['total']}; trees = 0"}, FULL, []),
    "renames": ("renames", {"distance": f"{ANSWERS['distance']}; student_id = 7"}, FULL, []),
    "switches": (
        "switches",
        {"t": f"{typed('switches')['t']}; variant('late')", "peak": typed("late")["peak"]},
        FULL,
        ["Most of the class", "more than one id"],
    ),
    "blank": ("", typed(""), FULL, ["No id"]),
    "standard": ("standard", typed(""), [0, 0, 0, 1], ["right for the standard"]),
    "mended": ("mended", typed("mneded"), [0, 0, 0, 1], ["saved notebook"]),
    "unquoted": (b"ab1@example.edu", {"t": typed("")["t"]}, FULL, ["No id"]),
    "octal": (b"0123", {}, FULL, ["No id"]),
    "asks": (b"input('Id?')", typed("asks"), FULL, []),
    "99": (b"str(np.int64(99))", typed("99"), FULL, []),
    "owner": ("owner", {}, FULL, ["“owner”"]),
    "borrower": ("Owner", typed("owner"), FULL, ["“owner”"]),
}
SAVED = {
    "comma": "These are the numbers of the id “comma”.",
    "asks": "Id? asks\nThese are the numbers of the id “asks”.",
    "mended": "These are the numbers of the id “mended”.\nEarlier you had the numbers of the id "
    "“mneded”.",
    "copies": "These are the numbers of the id “copies”.\nEarlier you had the standard numbers.",
}


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    return build(tmp_path_factory.mktemp("course"), runs_on="colab")


@pytest.fixture(scope="module")
def graded(built, tmp_path_factory):
    folder = tmp_path_factory.mktemp("grading")
    for key, (student_id, answers, _, _) in CLASS.items():
        path = folder / "class" / key / "hw.ipynb"
        work(built, path, student_id, saved=SAVED.get(key, ""), **answers)
    ottermark.grade(built.bundle, folder / "class", folder / "graded")
    return folder / "graded"


def grades_in(folder):
    with Gradebook.open(folder) as book:
        return {grade.student.key: grade for grade in book.grades()}


@pytest.mark.parametrize("key", CLASS)
def test_scores_and_doubts(graded, key):
    grade, (_, _, points, words) = grades_in(graded)[key], CLASS[key]
    assert [question.score for question in grade.questions] == points
    assert len(grade.attention) == len(words), grade.attention
    assert all(word in reason for word, reason in zip(words, grade.attention, strict=True))
    results = json.loads((graded / "students" / key / "results.json").read_text())
    assert results["extra_data"].get("needs_a_person", []) == list(grade.attention)


def test_a_notebook_without_the_cell_goes_to_a_person(built, tmp_path):
    def without(cells):
        return [cell for cell in cells if "variant(" not in cell["source"]]

    sent = edited(built.solution, tmp_path / "hw.ipynb", edit=without)
    with open_bundle(built.bundle) as bundle:
        (doubt,) = read_submission(files_at(sent), bundle.manifest).doubts
    assert "lacks the cell for the id" in doubt


def test_a_space_before_the_cell_does_not_stop_it(built, tmp_path):
    sent = work(built, tmp_path / "hw.ipynb", "ab")
    edited(sent, sent, {"student_id = 'ab'": " student_id = 'ab'"})
    with open_bundle(built.bundle) as bundle:
        cells = read_submission(files_at(sent), bundle.manifest).cells
    assert any(cell.source.startswith("student_id = 'ab'  # Type") for cell in cells)


def test_feedback_shows_the_students_own_numbers(graded):
    speed, angle = numbers("half1")
    for name in ("feedback.html", "feedback.ipynb"):
        page = (graded / "students" / "half1" / name).read_text()
        assert f"speed = {speed:g}" in page and f"angle = {angle}" in page
        assert f"{typed('half1', half=True)['t']:.3f} s is half." in page
    page = (graded / "students" / "zeroes" / "feedback.html").read_text()
    assert f"which was given as {numbers('zeroes')[0]:g}." in page


def test_a_mistake_is_one_group_across_variants(graded):
    assert numbers("half1") != numbers("half2")
    report = (graded / "report.html").read_text()
    assert report.count("s is half.") == 1 and "Other values, each on" in report
    access = Access("Marker 0")
    client = create_app(graded, access, Refresher(graded)).test_client()
    client.environ_base["HTTP_X_TOKEN"] = access.token
    listed = client.get("/api/groups/time/").text
    assert (listed.count("2 submissions"), listed.count("1 submission")) == (1, 4)

    for key in ("half1", "borrower"):
        handle = handle_of(grades_in(graded)[key].submission)
        for place in (f"scores/{handle}/far", f"written/why/{handle}"):
            page = client.get(f"/api/{place}").text
            assert f"angle = {numbers(CLASS[key][0].lower())[1]}" in page
            assert CLASS[key][0].lower() not in page.lower()


def test_a_regrade_of_one_student_sees_the_others_ids(built, graded, tmp_path):
    folder = shutil.copytree(graded, tmp_path / "graded")
    work(built, tmp_path / "class" / "borrower" / "hw.ipynb", "types")
    ottermark.grade(built.bundle, tmp_path / "class", folder)
    grades = grades_in(folder)
    assert grades["owner"].attention == ()
    assert grades["types"].attention == grades["borrower"].attention != ()
    assert "needs_a_person" in (folder / "students" / "types" / "results.json").read_text()

    with Desk.open(folder) as desk:
        own = grades["types"]
        desk.settle_doubt(own.submission, own.attention[0], "Marker 0", revision=own.revision)
        assert (desk.grade("types").attention, len(desk.grade("borrower").attention)) == ((), 1)


def test_stock_otter_gives_the_same_scores(built, tmp_path):
    answers = typed("ab", half=True) | {"distance": f"{typed('cd')['distance']}; speed = 1"}
    answers["total"] = f"{ANSWERS['total']}; variant('cd')"
    results = otter_results(built.bundle, work(built, tmp_path / "hw.ipynb", "AB", **answers))
    ottermark.grade(built.bundle, tmp_path / "hw.ipynb", tmp_path / "graded")
    (grade,) = grades_in(tmp_path / "graded").values()
    assert scores(results) == {question.name: question.score for question in grade.questions}
    assert scores(results) == {"far": 0, "time": 0.5, "peak": 1, "trees": 1}


@pytest.mark.parametrize(
    ("student_id", "told"),
    [("Student-018", ""), ("x", "“x” is not"), ("", "not typed")],
)
def test_gradescope_holds_the_id_against_the_group(built, tmp_path, student_id, told):
    layout.unpack(built.bundle, root := tmp_path / "autograder")
    shutil.move(root / "source" / "framework", tmp_path)
    (tmp_path / "scratch").mkdir()
    users = [{"email": f"student-0{n}@example.edu", "sid": f"0{n}0{n}"} for n in (17, 18)]
    sent = work(built, tmp_path / "hw.ipynb", student_id)
    results = layout.grade(root, sent, metadata={"users": users})
    assert results["score"] == 4
    assert layout.entry(results, "Public Tests")["status"] == "passed"
    assert len(results["extra_data"].get("needs_a_person", ())) == bool(told)
    seen = layout.seen_by_student(results)
    assert told in seen and ("submit it again" in seen) == bool(told)


def test_a_public_check_follows_the_latest_id_on_colab(built, tmp_path):
    own = dataclasses.replace(built, solution=work(built, tmp_path / "hw.ipynb", "ab123"))
    slip = "t = 2 * speed / 9.81; speed = 1; grader.check('time')"
    then = [slip, "variant('cd'); grader.check('time')"]
    *cells, wrong, other = work_on_colab(own, tmp_path / "saved" / "hw.ipynb", then=then)
    assert not [out for cell in cells for out in cell.get("outputs", ()) if "ename" in out]
    assert f"Not all {numbers('ab123')[0]} m/s is upwards." in wrong.outputs[0].data["text/plain"]
    assert "passes the checks so far" in other.outputs[1].data["text/plain"]


def test_the_handout_holds_nothing_of_the_solution(built):
    everything = b"".join(handed_out(built.handout).values())
    for secret in ("flight", "s is half", "takes radians", *ANSWERS.values()):
        assert secret.encode() not in everything
    assert b"is upwards" in everything


def test_the_authors_notebook_checks_any_id_on_its_own_numbers(built):
    master = built.bundle.parents[2] / "assignments" / "hw" / "hw.ipynb"
    notebook = nbformat.read(master, 4)
    for cell in notebook.cells:
        cell.source = cell.source.replace('id = ""', 'id = "ab123"')
    notebook.cells += map(nbformat.v4.new_code_cell, ["speed = t = 1", "expect(t).equals(speed)"])
    client = NotebookClient(
        notebook, allow_errors=True, resources={"metadata": {"path": master.parent}}
    )
    cells = client.execute().cells
    failed = [cell for cell in cells for out in cell.get("outputs", ()) if "ename" in out]
    assert failed == cells[-1:]


def test_a_class_gets_the_scores_worked_out_beforehand(tmp_path):
    (course,) = ottermark.build(benchmark.MASTER, tmp_path / "dist")
    plan = benchmark.write_class(course.solution, tmp_path / "class", 12)
    ottermark.grade(course.bundle, tmp_path / "class", tmp_path / "graded")
    assert benchmark.outcomes(tmp_path / "graded", plan) == plan
    assert {each.way for each in plan.values()} == {*benchmark.HONEST, *benchmark.COPYING}
