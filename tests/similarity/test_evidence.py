"""What makes a pair alike, and what does not."""

import json
import re
import unicodedata
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from alike_classes import (
    GIVEN,
    OURS,
    STOCK,
    Compared,
    graded,
    honest,
    markdown,
    notebook,
    program,
    prose,
)
from benchmarks.similarity.disguises import DEPTHS, disguised
from graded_classes import question, result
from ottermark.similarity.code import code_traces
from ottermark.similarity.prose import markdown_traces
from ottermark.similarity.traces import Kind

COPY = {("copy", "s000")}


def shapes(source):
    return {trace.key for trace in code_traces(source) if trace.kind == Kind.CODE}


def script(cells):
    """As Jupyter exports it."""
    pieces = ["#!/usr/bin/env python\n# coding: utf-8"]
    for cell in cells:
        is_code = isinstance(cell, str)
        pieces.append(
            f"# In[ ]:\n\n\n{cell}" if is_code else re.sub(r"(?m)^", "# ", cell["source"])
        )
    return {"work.py": "\n\n".join(pieces).encode()}


@pytest.mark.parametrize("depth", range(len(DEPTHS)), ids=DEPTHS)
def test_a_disguised_copy_in_moved_cells_is_the_one_unusual_pair(depth, tmp_path):
    copy = [disguised(source, depth, Random(depth)) for source in reversed(program(0))]
    found = Compared(graded(tmp_path, honest(20) | {"copy": copy}))
    assert found.unusual == COPY == {next(iter(found.pairs))}


@pytest.mark.parametrize(
    "sent",
    [
        ["\n\n".join(reversed(program(0)))],
        [source.replace("):", ")").replace("]", "", 1) + "\n  'open" for source in program(0)],
        script([*GIVEN, *program(0)]),
        {"work.py": "\n".join(program(0)).replace("\n", "\r\n").encode("utf-16")},
        {"work.ipynb": notebook(["from mine import *"]), "mine.py": "\n".join(program(0)).encode()},
    ],
    ids=["one cell", "does not parse", "exported", "plain script", "in a module"],
)
def test_a_copy_is_found_in_whatever_form_it_is_sent(sent, tmp_path):
    assert Compared(graded(tmp_path, honest(20) | {"copy": sent})).unusual == COPY


@pytest.mark.parametrize(
    "other",
    [
        'def g(a):\n\t"""Sums."""\n\tb = 0  # none yet\n\tfor c in a:\n\t\tif c > 0:\n\t\t\tb += c',
        "def f(\n    xs,\n):\n  t = (0)\n  for x in \\\n xs:\n    if (x>0): t+=x;",
    ],
)
def test_names_comments_and_layout_change_no_trace_of_code(other):
    source = "def f(xs):\n    t = 0\n    for x in xs:\n        if x > 0:\n            t += x"
    assert shapes(other) == shapes(source) != shapes(source.replace("+=", "*="))


def test_an_unclosed_bracket_hides_no_later_statement():
    later = "b = a * 2\nc = sorted(b)\nwhile c:\n    c.pop()"
    assert shapes(later) < shapes(f"a = len([1, 2]\n{later}")


@settings(max_examples=200, derandomize=True, deadline=None)
@given(
    st.lists(
        st.sampled_from([*"\n\n \t\\#'\"(){}[]:;.=%é中\f\0\ufeff", "f'", '"""', "if ", "a", "1"])
    )
)
def test_any_text_gives_traces_that_lie_within_it(pieces):
    text = "".join(pieces)
    for trace in (*code_traces(text), *markdown_traces(text)):
        assert 0 <= trace.start < trace.end <= len(text) + 1


@pytest.mark.parametrize("manifest", [OURS, STOCK], ids=["ours", "stock"])
def test_the_handout_is_no_evidence_in_notebooks_scripts_or_blanks(manifest, tmp_path):
    blank = [f"answer_{n} = ...\nprint(answer_{n}, ..., sep=0)" for n in range(5)]
    blank += [markdown("_Type your answer here, replacing this text._")]
    sent = honest(12) | {"blank-1": blank, "blank-2": blank}
    sent |= {f"script-{n}": script([*GIVEN, *program(100 + n)]) for n in (1, 2)}
    found = Compared(graded(tmp_path, sent, manifest))
    assert not found.unusual
    assert found.evidence("blank-1", "blank-2") < 1
    assert not any(float(row["text"]) for row in found.rows)
    assert ("holds no handout" in found.said) == (manifest is STOCK)


def test_what_only_some_were_given_is_left_out_once_it_is_named(tmp_path):
    lecture = [markdown(prose("lecture")), *program("lecture")]
    (tmp_path / "lecture.ipynb").write_bytes(notebook(lecture, given=[]))
    folder = graded(tmp_path / "graded", honest(12) | {k: [*program(k), *lecture] for k in "ab"})
    assert Compared(folder).unusual == {("a", "b")}
    assert not Compared(folder, "--handout", tmp_path / "lecture.ipynb").unusual


def test_blank_handouts_do_not_make_what_the_rest_wrote_look_rare(tmp_path):
    blank = {f"b{n}": [f"# Name: Student {n:03}"] * (n % 2) for n in range(30)}
    sent = {k: [*own, *program("lecture")] for k, own in honest(9).items()}
    found = Compared(graded(tmp_path, blank | sent | {"copy": sent["s000"]}))
    assert found.unusual == {("copy", "s000")}
    few = Compared(graded(tmp_path / "few", blank | dict(list(sent.items())[:4])))
    assert not few.unusual and "cannot show what is usual" in few.said


@pytest.mark.parametrize("is_added", [False, True])
def test_a_prompt_from_before_a_correction_is_no_evidence_but_an_answer_in_it_is(
    is_added, tmp_path
):
    text = f"{GIVEN[0]['source'] * is_added}\n{prose('other', 150)}"
    given = [markdown(text) | {"id": "given-0"}, *GIVEN[1:]]
    sent = {k: {"work.ipynb": notebook(program(k), given)} for k in "ab"}
    assert bool(Compared(graded(tmp_path, honest(20) | sent)).unusual) == is_added


def test_work_in_another_edition_is_named(tmp_path):
    def edition(key, name):
        metadata = {"metadata": {"ottermark": {"edition": name}}}
        return {"work.ipynb": json.dumps(json.loads(notebook(program(key))) | metadata).encode()}

    sent = {"a": edition("a", "old"), "b": edition("b", "old"), "c": edition("c", "new")}
    found = Compared(graded(tmp_path, sent, replace(OURS, edition="new")))
    assert "the work of a, b is in another edition" in found.page


def test_a_pair_that_is_not_unusual_is_shown_only_for_comparison(tmp_path):
    page = Compared(graded(tmp_path, honest(20))).page
    assert "only for comparison" in page
    assert "% is also in the other" not in page and '" open>' not in page


def test_what_most_of_the_class_wrote_is_left_out(tmp_path):
    sent = {k: [*own, *program("all") * (k < "s014")] for k, own in honest(20).items()}
    assert not Compared(graded(tmp_path, sent)).unusual


@pytest.mark.parametrize(
    ("line", "column"),
    [("# recieve the kumquats befor counting them", "text"), ("lenght_of_it = 0", "names")],
)
def test_a_rare_comment_or_name_is_evidence_and_a_common_one_is_not(line, column, tmp_path):
    def evidence(holders):
        sent = {k: [f"{line * (k < holders)}\n{a}", *b] for k, (a, *b) in honest(20).items()}
        return Compared(graded(tmp_path / holders, sent)).evidence("s000", "s001", column)

    assert evidence("s002") > 0.2
    assert evidence("s015") < 0.05


@pytest.mark.parametrize(
    ("syllables", "space"),
    [
        (["ké", "lo", "mü", "ra", "ñi", "so", "tá", "vu", "ze", "po"], " "),
        ([*"абвгдежзиклмнопрстуфх"], " "),
        ([*"ابتثجحخدذرزسشصضطظعغف"], " "),
        ([first + sign for first in "कखगचजतदनपम" for sign in "ािीुे"], " "),
        ([chr(0x4E00 + 7 * number) for number in range(300)], ""),
        ([*"あいうえおかがきぎくけこさしすせそたちつ"], ""),
        ([first + sign for first in "กขคงจดตนบม" for sign in "าิีุู"], ""),
    ],
    ids=["Latin", "Cyrillic", "Arabic", "Devanagari", "Chinese", "Japanese", "Thai"],
)
def test_a_lightly_edited_written_answer_is_found_in_any_script(syllables, space, tmp_path):
    answers = {f"s{n:03}": prose(n, 80, syllables, space) for n in range(12)}
    text = answers["s000"]
    middle = len(text) // 2
    edited = prose("new", 3, syllables, space) + space + text[middle:] + "\n" + text[: middle - 9]
    answers["copy"] = unicodedata.normalize("NFD", edited.upper())
    found = Compared(graded(tmp_path, {key: [markdown(text)] for key, text in answers.items()}))
    assert found.unusual == COPY
    assert found.evidence("copy", "s000", "text") == found.evidence("copy", "s000")


def test_a_pasted_picture_is_not_read_as_words():
    text = "One two ![](data:image/png;base64," + "AbC/dE+" * 1000 + "==) three"
    assert [text[t.start : t.end] for t in markdown_traces(text)] == ["One", "two", "three"]


def wrong_evidence(folder, second_cell="b = 2", values=("41.5", "0.377"), **verdict):
    """Two of twenty give these values for two questions. Six others are wrong in their own ways."""

    def outcome(values, **verdict):
        verdict = {"outcome": "wrong"} | verdict
        pair = zip(("mean", "spread"), values, strict=True)
        results = {name: question(name, answer=value, **verdict) for name, value in pair if value}
        return replace(result(**results), written=())

    cells = ["a = 1", 'grader.check("mean")', second_cell, 'grader.check("spread")']
    results = {f"s{n:03}": outcome((f"{n}", f"-{n}")) for n in range(2, 8)}
    results |= dict.fromkeys(("s000", "s001"), outcome(values, **verdict))
    sent = {key: [*cells, *own] for key, own in honest(20).items()}
    found = Compared(graded(folder, sent, STOCK, results))
    return found.evidence("s000", "s001", "wrong_answers"), found.page


def test_the_same_rare_wrong_answers_count_once_for_each_slip(tmp_path):
    one, page = wrong_evidence(tmp_path / "one", values=("41.5", ""))
    assert one > 1
    assert "<code>41.5</code>" in page
    assert wrong_evidence(tmp_path / "two")[0] == pytest.approx(2 * one, abs=0.1)
    assert wrong_evidence(tmp_path / "carried", "b = a / 110")[0] == pytest.approx(one, abs=0.1)
    assert wrong_evidence(tmp_path / "same", values=("99", "99"))[0] == pytest.approx(one, abs=0.1)


@pytest.mark.parametrize(
    "case",
    [{"mistake": "Forgot the root."}, {"outcome": "blank"}, {"values": ("None", "Ellipsis")}],
    ids=json.dumps,
)
def test_named_mistakes_and_blanks_are_no_evidence(case, tmp_path):
    assert wrong_evidence(tmp_path, **case)[0] == 0
