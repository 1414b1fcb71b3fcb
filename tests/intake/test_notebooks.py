import json
import subprocess
import sys

import msgspec
import nbformat
import pytest

from ottermark.errors import Unreadable
from ottermark.intake import limits, submission_from_notebook
from ottermark.records.submission import Place
from sent_work import (
    MANIFEST,
    answer,
    as_bytes,
    cell,
    less_its_own_file,
    notebook,
    read,
    value_at,
    worked,
    zipped,
)

CLEAN = as_bytes(worked(answer1="period = 2.0  # días"))
TEXT = json.dumps(json.loads(CLEAN), indent=1, ensure_ascii=False)


def changed(change):
    document = json.loads(CLEAN)
    change(document)
    return document


def each_cell(change):
    return changed(lambda document: [change(one) for one in document["cells"]])


def test_a_clean_notebook():
    submission = read(CLEAN)
    assert [one.label for one in submission.cells[:2]] == ["cell 1", "cell 2"]
    assert submission.places == {"q1": Place(6), "q2": Place(9)}
    assert submission.written == {"q3": (10,), "q4": (12,)}
    assert (submission.file_name, submission.files, submission.notes) == ("orbits.ipynb", {}, ())
    parsed = submission_from_notebook(json.loads(CLEAN), MANIFEST, "orbits.ipynb")
    assert less_its_own_file(parsed) == submission


SAME = {
    "byte-order mark": TEXT.encode("utf-8-sig"),
    "UTF-16": TEXT.encode("utf-16"),
    "CRLF in the file": TEXT.replace("\n", "\r\n"),
    "CRLF in the cells": TEXT.replace("\\n", "\\r\\n"),
    "a conda kernel": changed(lambda d: d["metadata"].update(kernelspec={"name": "conda-env-x"})),
    "no metadata": changed(lambda d: d.pop("metadata")),
    "NaN in metadata": changed(lambda d: d["metadata"].update(zoom=float("nan"))),
    "no ids": each_cell(lambda c: c.pop("id")),
    "one id throughout": each_cell(lambda c: c.update(id="answer3")),
    "Colab's ids": each_cell(lambda c: c.update(metadata={"id": c.pop("id")})),
    "null metadata": each_cell(lambda c: c.update(metadata=None)),
    "sources as strings": each_cell(lambda c: c.update(source="".join(c["source"]))),
}


@pytest.mark.parametrize("content", SAME.values(), ids=SAME)
def test_a_notebook_as_people_save_it_reads_like_a_clean_one(content):
    assert read(content) == read(CLEAN)


@pytest.mark.parametrize(
    "name",
    ["my work (2).ipynb", "ORBITS.IPYNB", "orbits.ipynb.txt", "a.json", "orbits", "a.py", "a.zip"],
)
def test_a_renamed_notebook_is_graded(name):
    assert read(CLEAN, name) == read(CLEAN)


def test_a_zip_named_as_a_notebook_is_graded():
    assert read(zipped({"orbits.ipynb": CLEAN})) == read(CLEAN)


def test_notebook_format_3_is_graded():
    old = nbformat.writes(nbformat.reads(CLEAN.decode(), 4), version=3)
    assert "worksheets" in old
    submission = read(old)
    assert (value_at(submission, "q1", "period"), value_at(submission, "q2", "period")) == (2, 16)
    assert answer(submission, "q3") == ["Gravity is weaker there."]


def test_text_that_utf8_cannot_hold_is_replaced():
    submission = read(worked(answer3="Half an emoji: \ud83d"))
    assert answer(submission, "q3") == ["Half an emoji: \ufffd"]
    assert b"Half an emoji" in msgspec.json.encode(submission)


def test_code_saved_in_another_encoding_is_graded_with_a_note():
    submission = read(TEXT.encode("cp1252"))
    assert value_at(submission, "q1", "period") == 2
    assert "not UTF-8" in submission.notes[0]


@pytest.mark.parametrize(
    "metadata",
    [{"tags": ["otter_ignore"]}, {"otter": {"ignore": True}}, {"tags": ["skip-execution"]}],
)
def test_cells_that_otter_would_not_run_are_left_out(metadata):
    skipped = cell('period = 0\ngrader.check("q2")', metadata=metadata)
    submission = read(worked(answer1=[cell("period = 2"), skipped]))
    assert [one.label for one in submission.cells[4:6]] == ["cell 5", "cell 7"]
    assert submission.places == {"q1": Place(6), "q2": Place(9)}
    assert answer(submission, "q3") == ["Gravity is weaker there."]


CONFLICT = TEXT.replace(
    '    "period = 16.0\\n",', '<<<<<<< HEAD\n"a",\n=======\n"b",\n>>>>>>> main', 1
)
UNREADABLE = {
    "is empty": b"",
    "is empty.": b"\xef\xbb\xbf \r\n",
    "nothing is written": notebook([cell("")]),
    "cut short": CLEAN[:700],
    "is cut short": CLEAN[: CLEAN.index(b"distant")],
    "merge-conflict markers, from line": CONFLICT,
    "is a PDF": b"%PDF-1.7\n\xe2\xe3",
    "is a web page": b'\n<!DOCTYPE html>\n<html>{"cell_type": "code"}',
    "is a binary file": b"\x7fELF" + bytes(9) + bytes(range(256)),
    "is a Git LFS pointer": b"version https://git-lfs.example/spec/v1\n",
    "not a notebook or a Python script": b"Sorry, my laptop died.",
    "JSON but not a notebook": {"message": "Not Found"},
    "JSON breaks at line 4": CLEAN.replace(b'"code",', b'"code",,', 1),
    "comma before a closing bracket, at line 1, column 14": '{"cells": [{},]}',
    "comma before a closing bracket, at line 2, column 13": '{\n "cells": [],\n}\n',
    "JSON breaks at line 1, column 14": '{"cells": [] "metadata": {}}',
    "more follows the end of its JSON": CLEAN + b"}",
    "cell 2 does not say": notebook([cell("x = 1"), 7]),
    "source of cell 1 is not text": notebook([{"cell_type": "code", "source": 3}]),
}


@pytest.mark.parametrize(("cause", "content"), UNREADABLE.items(), ids=UNREADABLE)
def test_an_unreadable_file_is_named_with_its_cause(cause, content):
    with pytest.raises(Unreadable) as error:
        read(content)
    assert str(error.value).startswith("orbits.ipynb ")
    assert cause in str(error.value)


def test_a_notebook_that_is_cut_at_any_byte_is_said_to_be_cut_short():
    text = json.dumps(notebook([cell("días = {}")], shares=[-1.5e-7, True]))
    for length in range(1, len(text)):
        with pytest.raises(Unreadable, match="cut short"):
            read(text[:length])


def nested(depth):
    inner = "[" * (depth - 1) + "]" * (depth - 1)
    return CLEAN.decode().replace("{", '{"deep": ' + inner + ",", 1)


def test_json_nesting_has_an_exact_limit():
    assert read(nested(limits.JSON_DEPTH)) == read(CLEAN)
    for depth in (limits.JSON_DEPTH + 1, 500_000):
        with pytest.raises(Unreadable, match="limit of 200 levels"):
            read(nested(depth))


@pytest.mark.parametrize(
    ("make", "limit"),
    [
        (lambda: notebook([cell("1")] * (limits.CELLS + 1)), "10,000 cells"),
        (lambda: notebook([{"cell_type": "code", "source": "1\n" * 200_001}]), "200,000 lines"),
        (lambda: '{"cells": [' + "[]," * 2_600_000 + "[]]}", "5,000,000 JSON values"),
    ],
)
def test_a_notebook_past_a_limit_is_refused(make, limit):
    with pytest.raises(Unreadable, match=f"limit of {limit}"):
        read(make())


def test_intake_needs_only_the_standard_library_and_msgspec():
    code = (
        "import sys, msgspec; before = set(sys.modules); import ottermark.intake;"
        "print(*{name.split('.')[0] for name in set(sys.modules) - before}"
        " - sys.stdlib_module_names)"
    )
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert [name for name in loaded if not name.startswith("_")] == ["ottermark"]
