"""Who is compared with whom, and what is unusual in classes of each size."""

import json
import math
import shutil
import sqlite3
from contextlib import closing
from itertools import combinations
from random import Random

import pytest
from msgspec.structs import replace

from alike_classes import OURS, STOCK, Compared, graded, honest, markdown, notebook, program, prose
from benchmarks.similarity.disguises import disguised
from benchmarks.similarity.honest import honest_answers, write_answers
from ottermark import build, grade
from ottermark.records.student import Student
from small_course import rows
from starter_course import PROJECT, graded_starter


@pytest.mark.parametrize("is_padded", [False, True])
@pytest.mark.parametrize(("size", "ring"), [(7, 5), (20, 5), (20, 10), (100, 10)])
def test_a_ring_does_not_vanish_as_what_many_wrote(size, ring, is_padded, tmp_path):
    source, depth = program("source"), 2 + is_padded
    members = {f"r{n}": [disguised(each, depth, Random(n)) for each in source] for n in range(ring)}
    found = Compared(graded(tmp_path, honest(size) | members))
    assert {key for pair in found.unusual for key in pair} == set(members)
    assert f"{ring} submissions, linked by unusual pairs" in found.page
    # Two who have each padded the source may be linked only through a third.
    assert is_padded or found.unusual == set(combinations(members, 2))


def test_hundreds_of_one_file_make_one_pair_each_and_hide_no_other_copy(tmp_path):
    same = {f"r{n:03}": [f"# by student{n}", *program("source")] for n in range(200)}
    copy = [disguised(source, 3, Random(0)) for source in program(0)]
    found = Compared(graded(tmp_path, honest(20) | same | {"copy": copy}))
    assert found.unusual == {("r000", key) for key in list(same)[1:]} | {("copy", "s000")}
    assert "<bdi>copy</bdi> and <bdi>s000</bdi>" in found.page
    assert "200 submissions, linked" in found.page
    assert len(found.page) < 1_000_000


@pytest.mark.parametrize("size", [2, 5])
def test_a_tiny_class_is_ranked_with_no_verdict(size, tmp_path):
    found = Compared(graded(tmp_path, honest(size - 1) | {"copy": program(0)}))
    assert (next(iter(found.pairs)), found.rows[0]["share"]) == (("copy", "s000"), "1.00")
    assert {row["unusual"] for row in found.rows} == {""}
    assert "cannot show what is usual" in found.said
    assert "cannot show what is usual" in found.page
    assert '<mark class="rare">for ' in found.page


def test_one_student_has_no_pair(tmp_path):
    found = Compared(graded(tmp_path, honest(1)))
    assert (found.rows, "no pair of submissions" in found.said) == ([], True)


def test_a_class_of_twelve_finds_a_whole_copy_and_says_what_it_cannot(tmp_path):
    found = Compared(graded(tmp_path, honest(11) | {"copy": program(0)}))
    assert found.unusual == {("copy", "s000")}
    assert "only a long match" in found.said


def test_the_bar_rises_with_the_pairs_and_with_how_alike_the_class_is(tmp_path):
    def bar(name, sent):
        found = Compared(graded(tmp_path / name, sent))
        assert not found.unusual
        return float(found.rows[0]["bar"])

    assert bar("small", honest(12)) == pytest.approx(5 + math.log10(66) / 4, abs=0.01)
    large = bar("large", honest(60))
    assert large == pytest.approx(5 + math.log10(1770) / 4, abs=0.01)
    # For each of eight tasks, everyone takes one of the same twelve answers.
    rng = Random(0)
    stock = {k: [program((n, rng.randrange(12)))[0] for n in range(8)] for k in honest(60)}
    assert bar("alike", stock) > large + 3


def test_independent_right_answers_to_probability_are_not_unusual(tmp_path):
    build(PROJECT / "assignments/probability/probability.ipynb", tmp_path)
    handout = json.loads((tmp_path / "probability/student/probability.ipynb").read_bytes())
    for number in range(40):
        write_answers(handout, honest_answers(number), tmp_path / f"class/s{number}.ipynb")
    grade(tmp_path / "probability/autograder.zip", tmp_path / "class", tmp_path / "graded")
    assert {row["total"] for row in rows(tmp_path / "graded").values()} == {"20"}
    found = Compared(tmp_path / "graded")
    assert {row["unusual"] for row in found.rows} == {"no"}


def test_a_group_is_not_compared_with_itself(tmp_path):
    sent = honest(12) | {(Student(key="a"), Student(key="b")): program("ab"), "c": program("ab")}
    sent |= {(Student(key=key, group="Table 4"),): program("de") for key in "de"}
    found = Compared(graded(tmp_path, sent))
    assert found.unusual == {("a", "c")}
    assert found.pairs["a", "c"]["group_a"] == "b"
    assert not {("a", "b"), ("d", "e")} & set(found.pairs)


@pytest.mark.parametrize("form", ["graded", "folder", "zip"])
def test_an_earlier_term_is_compared_only_with_this_one(form, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    old = honest(12, first=100) | {"twin": program(101), "again": program("again")}
    term = tmp_path / "old"
    if form == "graded":
        graded(term, old)
    else:
        term.mkdir()
        for key, cells in old.items():
            (term / f"{key}.ipynb").write_bytes(notebook(cells))
    name = "old.zip" if form == "zip" else "old"
    shutil.make_archive("old", "zip", term)
    now = honest(3) | {"copy": program(100), "again": program("again")}
    found = Compared(graded(tmp_path / "now", now), "--earlier", name, "--earlier", f"./{name}")
    assert found.unusual == {("copy", f"{name}/s100")}
    assert found.rows[0]["term_b"] == name
    assert {a for a, _ in found.pairs} <= set(now)
    assert ("again", f"{name}/again") not in found.pairs


def test_across_terms_a_student_is_known_by_the_surest_id(tmp_path):
    def term(*students):
        return {(each,): program(n) for n, each in enumerate(students, 500)}

    old = term(Student(key="k1", sid="11"), Student(key="k2", email="S2@example.edu"))
    now = term(Student(key="k1", sid="22"), Student(key="k9", email="s2@example.edu"))
    earlier = graded(tmp_path / "old", old)
    found = Compared(graded(tmp_path / "now", honest(12) | now), "--earlier", earlier)
    assert found.unusual == {("k1", f"{earlier}/k1")}


def test_a_large_earlier_term_does_not_make_a_new_stock_handout_look_rare(tmp_path):
    other = [markdown(prose("old handout", 120))]
    old = {key: {"w.ipynb": notebook(own, other)} for key, own in honest(40, first=100).items()}
    earlier = graded(tmp_path / "old", old, STOCK)
    for size in (2, 10):
        now = graded(tmp_path / f"now-{size}", honest(size), STOCK)
        assert not Compared(now, "--earlier", earlier).unusual


def test_an_earlier_terms_own_handout_is_left_out(tmp_path):
    cell = replace(OURS.handout[0], id="old", source=prose("old handout", 120))
    old = {"old": [markdown(cell.source), *program("old")]}
    earlier = graded(tmp_path / "old", old, replace(OURS, handout=(*OURS.handout, cell)))
    now = graded(tmp_path / "now", honest(12) | {"a": [markdown(cell.source), *program("a")]})
    assert not Compared(now, "--earlier", earlier).unusual


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize("archived", [False, True])
def test_format_1_is_read_as_it_is_and_says_that_it_kept_no_code(archived, tmp_path):
    pyprctl = pytest.importorskip("pyprctl")
    (old := tmp_path / "old").mkdir()
    with closing(sqlite3.connect(old / "gradebook.sqlite")) as database:
        database.execute("PRAGMA journal_mode = WAL")
        database.executescript((PROJECT / "tests/formats/format_1/marked.sql").read_text("utf-8"))
        (answer,) = database.execute(
            "SELECT answer FROM answers ORDER BY length(answer) DESC"
        ).fetchone()
    text = json.loads(answer)["parts"][0]["source"]
    now = graded(tmp_path / "now", honest(3) | {"copy": [markdown(text)]})
    before, had = contents(old), pyprctl.cap_effective.dac_override
    old.chmod(0o555 if archived else 0o755)
    pyprctl.cap_effective.dac_override = False
    try:
        found = Compared(now, "--earlier", old)
    finally:
        pyprctl.cap_effective.dac_override = had
    assert "was not kept in the gradebook" in found.said
    assert found.rows[0]["student_a"] == "copy"
    assert contents(old) == before


def test_it_writes_its_two_files_and_changes_nothing_else(tmp_path, tmp_path_factory):
    folder = tmp_path / "graded"
    shutil.copytree(graded_starter(tmp_path_factory.getbasetemp()) / "graded", folder)
    before = contents(folder)
    Compared(folder)
    after = contents(folder)
    assert after.pop(folder / "similarity.csv").startswith(b"student_a,student_b,")
    assert after.pop(folder / "similarity.html")
    assert after == before


def test_work_that_is_unread_or_cut_short_is_named(tmp_path):
    (old := tmp_path / "old").mkdir()
    (old / "fine.ipynb").write_bytes(notebook(program(9)))
    (old / "broken.ipynb").write_text('{"cells": [')
    long = {"long": [markdown("." * 600_000)]}
    said = Compared(graded(tmp_path / "now", honest(2) | long), "--earlier", old).said
    assert "the work of broken could not be read" in said
    assert "broken.ipynb is cut short" in said
    assert "the work of long was compared only up to 500,000 characters" in said
