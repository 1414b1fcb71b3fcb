"""Finding and reading masters, as far as that needs no worker."""

import json

import nbformat
import pytest

import ottermark
from masters import PREAMBLE, code, config, markdown, question, raw, write_course, write_notebook
from ottermark import otter_adapter
from ottermark.building import verdict
from ottermark.building.draft import draft
from ottermark.course import find_masters
from ottermark.intake import submission_from_notebook
from ottermark.records.result import Result

FORM, VALUE = "expect(x).number()", "# HIDDEN\nexpect(x).equals(3)"
QUESTION = question("q1", "x = 3 # SOLUTION", FORM, VALUE)


def drafted(master):
    (root := master.with_suffix(".root")).mkdir()
    return draft(master, root)


def priced(points, test):
    hidden = test.startswith("# HIDDEN")
    settings = f"points: {points}\nhidden: {hidden}"
    body = test.removeprefix("# HIDDEN\n")
    return f'""" # BEGIN TEST CONFIG\n{settings}\n""" # END TEST CONFIG\n{body}'


@pytest.mark.parametrize(
    ("tests", "points", "shares"),
    [
        ([FORM, VALUE, VALUE], 4, [0, 2, 2]),
        ([FORM, VALUE], None, [0, 1]),
        ([FORM, FORM], 4, [2, 2]),
        (["assert x", VALUE], 4, [2, 2]),
        ([priced(1, FORM), VALUE], 4, [1, 3]),
        ([FORM, priced(3, VALUE)], 4, [1, 3]),
        ([VALUE, FORM], [3, 1], [3, 1]),
        ([FORM, VALUE], {"each": 2}, [2, 2]),
    ],
)
def test_points_are_shared(tmp_path, tests, points, shares):
    master = write_course(tmp_path, question("q1", "x = 3 # SOLUTION", *tests, points=points))
    assert [case.points for case in drafted(master).manifest.questions[0].cases] == shares


@pytest.mark.parametrize(
    ("cells", "note"),
    [
        (question("q2", "y = 1 # SOLUTION"), "earns no points"),
        (question("q2", "y = 1", manual=True, points=1), "all of it is handed out"),
        (question("q2", "x = 3 # SOLUTION", VALUE, manual=True, points=1), "twice"),
        (question("q2", "x = 3 # SOLUTION", priced(1, VALUE), points=2), "worth 1, the sum"),
        (question("q2", markdown("Yes."), manual=True), "so it is worth 1"),
        (config(solutions_pdf=True), "no PDF is made"),
    ],
)
def test_what_otter_allows_but_may_not_be_meant_gets_a_note(tmp_path, cells, note):
    nothing = Result(status="ok", total=0, possible=0)
    (told,) = verdict.notes(drafted(write_course(tmp_path, QUESTION, cells)), nothing, nothing)
    assert note in told


def _cellwise(change):
    def resave(notebook):
        for cell in notebook["cells"]:
            change(cell)
        return json.dumps(notebook).encode()

    return resave


RESAVED = {
    "byte-order mark": lambda nb: json.dumps(nb).encode("utf-8-sig"),
    "UTF-16": lambda nb: json.dumps(nb, ensure_ascii=False).encode("utf-16"),
    "no kernel": lambda nb: json.dumps(nb | {"metadata": {}, "nbformat_minor": 0}).encode(),
    "CRLF": _cellwise(lambda c: c.update(source=[s.replace("\n", "\r\n") for s in c["source"]])),
    "one text": _cellwise(lambda c: c.update(source="".join(c["source"]))),
    "no ids": _cellwise(lambda c: c.pop("id")),
    "one id": _cellwise(lambda c: c.update(id="same")),
    "bad ids": _cellwise(lambda c: c.update(id="not valid!")),
    "no outputs": _cellwise(lambda c: (c.pop("outputs", 0), c.pop("execution_count", 0))),
    "tags": _cellwise(lambda c: c["metadata"].update(tags=["mine", "mine"])),
}


@pytest.mark.parametrize("form", RESAVED)
def test_a_master_as_people_save_it_reads_the_same(tmp_path, form):
    written = question("why", markdown("Because é."), manual=True, points=2)
    clean = write_course(tmp_path, config(name="hw"), "y = 1\nz = 2", QUESTION, written)
    (other := tmp_path / "hw.ipynb").write_bytes(RESAVED[form](json.loads(clean.read_bytes())))
    first, second = drafted(clean), drafted(other)
    assert first.manifest.questions == second.manifest.questions
    assert first.manifest.written == second.manifest.written
    assert first.manifest.edition == second.manifest.edition
    assert not list(nbformat.validator.iter_validate(second.views.handout))
    assert len({cell.id for cell in second.manifest.handout}) == len(first.manifest.handout)


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("hw.ipynb", "", "not a Jupyter notebook"),
        ("hw.ipynb", "[]", "not a Jupyter notebook"),
        ("hw.ipynb", '{"cells": [', "hw.ipynb is cut short"),
        ("hw.ipynb", '{"cells": [],}', "a comma before a closing bracket"),
        ("hw.Rmd", "---", "not R Markdown"),
        (
            "hw.ipynb",
            json.dumps({"nbformat": 4, "cells": [], "metadata": {"kernelspec": {"language": "R"}}}),
            "hw.ipynb is in R",
        ),
    ],
)
def test_what_is_no_python_notebook_is_named(tmp_path, name, text, message):
    (tmp_path / name).write_text(text)
    with pytest.raises(ottermark.OttermarkError, match=message):
        ottermark.build(tmp_path / name, tmp_path / "dist")


@pytest.mark.parametrize("key", ["token", "course_id", "assignment_id"])
@pytest.mark.parametrize("in_file", [False, True])
def test_gradescopes_keys_are_dropped_before_otter_sees_them(tmp_path, monkeypatch, key, in_file):
    seen = []

    def read_config(master, layers, real=otter_adapter.read_config):
        seen.append(repr(layers))
        return real(master, layers)

    monkeypatch.setattr(otter_adapter, "read_config", read_config)
    settings = {"generate": {key: "made-up", "seed": 4}}
    head = config(config_file="shared.yml") if in_file else config(**settings)
    master = write_course(tmp_path, head, QUESTION, files={"shared.yml": json.dumps(settings)})
    made = drafted(master)
    assert "seed" in seen[0] and "no PDF is uploaded" in made.notes[0]
    assert "made-up" not in repr([seen, made.notes, made.config.otter_json, made.views.handout])


@pytest.mark.parametrize(
    ("generate", "written"),
    [
        (True, {"show_hidden": True}),
        (False, {"show_hidden": True}),
        ({"show_hidden": False}, {"show_hidden": False}),
        ({"force_public_test_summary": False}, {"show_hidden": True}),
    ],
)
def test_scores_are_shown_once_published_unless_the_master_says_no(tmp_path, generate, written):
    made = drafted(write_course(tmp_path, config(generate=generate), QUESTION))
    assert made.config.otter_json == written
    assert made.manifest.otter.show_hidden == written["show_hidden"]


@pytest.mark.parametrize(("settings", "points"), [({}, 1), ({"points": 0}, 0), ({"points": 3}, 3)])
def test_a_written_question_is_worth_what_its_handout_says(tmp_path, settings, points):
    written = question("why", markdown("Because."), manual=True, **settings)
    manifest = drafted(write_course(tmp_path, config(show_question_points=True), written)).manifest
    assert manifest.written[0].points == points
    assert manifest.handout[manifest.written[0].start].source.endswith(f"_Points:_ {points}")


@pytest.mark.parametrize("prompt_is_above", [False, True])
def test_two_written_questions_of_one_name_keep_their_own_answers(tmp_path, prompt_is_above):
    start, prompt, *rest = question("why", markdown("Because."), manual=True)
    cells = [prompt, start, *rest] if prompt_is_above else [start, prompt, *rest]
    made = drafted(write_course(tmp_path, cells, QUESTION, cells, raw("The end.")))
    places = [cell for cell in made.views.handout.cells if "Type your answer" in cell.source]
    places[0].source, places[1].source = "First.", "Second."
    sent = submission_from_notebook(made.views.handout, made.manifest, "hw.ipynb")
    answers = {name: [sent.cells[n].source for n in found] for name, found in sent.written.items()}
    assert answers == {"why": ["First."], "why_2": ["Second."]}


def test_a_library_that_only_a_support_file_imports_gets_a_note(tmp_path):
    files = {"helper.py": "def fit():\n    import absent_one\n    import tqdm"}
    made = drafted(write_course(tmp_path, config(files=["helper.py"]), QUESTION, files=files))
    assert "A support file imports absent-one" in made.notes[0]
    assert [each.partition("==")[0] for each in made.manifest.requirements] == ["tqdm"]


def test_the_judge_gets_the_imports_that_its_checks_use(tmp_path):
    check = "# HIDDEN\nexpect(x).equals(floor(solutions.X))"
    cells = [PREAMBLE, "import os\nfrom math import ceil, floor", question("q1", "x", check)]
    made = drafted(write_course(tmp_path, *cells, solutions="X = 3.5"))
    assert made.manifest.preamble == "from math import floor\nimport solutions"


def test_an_answer_cell_is_known_however_otter_tags_it(tmp_path):
    master = write_course(tmp_path, config(strip_solutions_from_all_cells=True), QUESTION)
    assert [cell.source for cell in drafted(master).manifest.handout if cell.answer] == ["x = ..."]


def test_a_missing_library_is_named_with_its_command(tmp_path):
    master = write_course(tmp_path, "import not_installed_anywhere", QUESTION)
    with pytest.raises(ottermark.OttermarkError, match=r"pip install .*not-installed-anywhere"):
        drafted(master)


def test_a_folder_gives_its_masters_and_nothing_else(tmp_path):
    master = write_course(tmp_path, QUESTION)
    write_notebook(master.parent / ".ipynb_checkpoints" / "hw-checkpoint.ipynb", QUESTION)
    write_notebook(master.parent / "scratch.ipynb", code("1"))
    assert find_masters([tmp_path, master]) == [master]
    write_notebook(tmp_path / "last-year" / "hw.ipynb", QUESTION)
    with pytest.raises(ottermark.OttermarkError, match="the same name"):
        find_masters(tmp_path)
