import os
import pickle
import stat
import struct
import zipfile

import pytest

from ottermark.archives import MB, BadArchive, extract
from ottermark.errors import OttermarkError, Unreadable
from ottermark.intake import SentFile, files_at, limits, read_submission
from sent_work import (
    MANIFEST,
    another_assignment,
    cell,
    less_its_own_file,
    notebook,
    read,
    sent,
    worked,
    write,
    zipped,
)

WORK = worked()
CLEAN = read(WORK)
DRAFT = worked(answer1="period = 3")


@pytest.fixture(params=["zip", "folder"])
def submit(request, tmp_path):
    def submit(files):
        if request.param == "zip":
            return read(zipped(files), "work.zip")
        return less_its_own_file(read_submission(files_at(write(tmp_path, files)), MANIFEST))

    return submit


def test_a_notebook_in_a_folder_among_clutter(submit):
    files = {
        "week 1/orbits.ipynb": WORK,
        "week 1/.ipynb_checkpoints/orbits-checkpoint.ipynb": DRAFT,
        "week 1/.DS_Store": b"\0",
        "week 1/._orbits.ipynb": b"\0\5\x16\7",
        "week 1/__pycache__/mine.cpython-311.pyc": b"",
        "week 1/env/pyvenv.cfg": "",
        "week 1/env/bin/activate_this.py": "period = 1",
        "__MACOSX/week 1/._orbits.ipynb": b"\0\5\x16\7",
    }
    assert submit(files) == CLEAN


def test_own_files_are_kept_and_staff_files_win(submit):
    files = {
        "hw/orbits.ipynb": WORK,
        "hw/mine.py": "def period(): ...\nspeed_ratio = 1",
        "hw/data/extra.csv": "1",
        "hw/data/transits.csv": "edited",
        "hw/plotting.py/inside.txt": "a folder where the staff have a file",
        "hw/tests/q1.py": "OK_FORMAT = True",
        "hw/ottermark_checks/values.py": "period = 2",
        "elsewhere.txt": "outside the notebook's folder",
    }
    assert set(submit(files).files) == {"mine.py", "data/extra.csv"}
    assert submit(files).files["data/extra.csv"] == b"1"


def test_no_file_takes_the_name_of_a_folder():
    files = {"orbits.ipynb": WORK, "data": "a", "out": "b", "out/c": "c", "in/d": "d", "in": "e"}
    assert read(zipped(files), "work.zip").files == {"out": b"b", "in/d": b"d"}


def test_otters_export_is_graded_and_a_crafted_log_has_no_effect(tmp_path):
    class Trap:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "unpickled"),)

    files = {
        "orbits.ipynb": WORK,
        ".OTTER_LOG": pickle.dumps(Trap()),
        "__zip_filename__": "orbits_2026_01_05T10_00_00_000001.zip",
        "course.otter": "{}",
    }
    assert read(zipped(files), "orbits_2026_01_05T10_00_00_000001.zip") == CLEAN
    assert not (tmp_path / "unpickled").exists()


def test_a_results_file_is_only_one_of_the_students_files(submit):
    submission = submit({"orbits.ipynb": DRAFT, "results.json": {"score": 100}})
    assert submission.cells == read(DRAFT).cells
    assert list(submission.files) == ["results.json"]
    with pytest.raises(Unreadable, match=r"no notebook or Python script, only results\.json"):
        read(zipped({"results.json": {"score": 100}}), "work.zip")


OTHERS = {
    "another assignment": another_assignment(otter={"assignment_name": "tides"}),
    "another assignment, from Colab": another_assignment(),
    "scratch work": notebook([cell("period = 1 + 1")]),
    "the blank handout": worked(blank=True),
    "the same notebook, run": worked(given=[WORK["cells"][2] | {"execution_count": 3}]),
}


@pytest.mark.parametrize("other", OTHERS.values(), ids=OTHERS)
@pytest.mark.parametrize("name", ["a.ipynb", "z.ipynb"])
def test_of_two_notebooks_this_assignment_is_graded(other, name):
    submission = read(zipped({name: other, "mine.ipynb": WORK}), "work.zip")
    assert [cell.source for cell in submission.cells] == [cell.source for cell in CLEAN.cells]
    assert submission.notes == ()


def test_a_real_tie_is_named(submit):
    with pytest.raises(Unreadable, match=r"orbits-Copy1\.ipynb, .*orbits\.ipynb\); keep only one"):
        submit({"orbits.ipynb": WORK, "orbits-Copy1.ipynb": DRAFT})


@pytest.mark.parametrize(
    "beside",
    [
        {"blank.ipynb": worked(blank=True)},
        {"mine.py": "period = 2"},
        {"Untitled.ipynb": notebook([cell("period = 2")])},
    ],
)
def test_nothing_is_graded_in_place_of_work_that_cannot_be_read(beside):
    with pytest.raises(Unreadable, match=r"orbits\.ipynb is cut short"):
        read(zipped({"orbits.ipynb": '{"cells": [', **beside}), "work.zip")


def test_a_damaged_file_beside_the_work_is_noted(submit):
    submission = submit({"orbits.ipynb": WORK, "old.ipynb": ""})
    assert submission.cells == CLEAN.cells
    assert submission.notes[0].endswith("orbits.ipynb was graded. old.ipynb is empty.")


def test_the_notebook_beside_its_older_export_is_graded_with_a_note(submit):
    submission = submit({"orbits.ipynb": WORK, "export.zip": zipped({"orbits.ipynb": DRAFT})})
    assert submission.cells == CLEAN.cells
    assert "not the different version in" in submission.notes[0]


def test_an_export_beside_the_blank_handout_is_graded(submit):
    files = {"orbits.ipynb": worked(blank=True), "export.zip": zipped({"orbits.ipynb": WORK})}
    assert submit(files) == CLEAN


def test_a_zip_of_data_stays_a_zip(submit):
    data = zipped({"big.csv": "1,2"})
    assert submit({"orbits.ipynb": WORK, "data.zip": data}).files == {"data.zip": data}


def test_zips_nest_to_the_stated_depth():
    data = zipped({"orbits.ipynb": WORK})
    for _ in range(limits.ZIP_DEPTH - 1):
        data = zipped({"inner.zip": data})
    assert read(data, "work.zip") == CLEAN
    with pytest.raises(Unreadable, match="limit of 3 zips"):
        read(zipped({"inner.zip": data}), "work.zip")


def test_names_as_windows_and_macos_write_them():
    data = zipped({"hw\\orbits.ipynb": WORK, "hw\\dXXXas.csv": "1"})
    assert list(read(data.replace(b"XXX", "i\u0301".encode()), "work.zip").files) == ["días.csv"]


def link(name):
    info = zipfile.ZipInfo(name)
    info.external_attr = (stat.S_IFLNK | 0o777) << 16
    return info


def restated(data, offset, layout, value):
    """The zip with one field of its last entry changed."""
    at = data.rindex(b"PK\1\2") + offset
    return data[:at] + struct.pack(layout, value) + data[at + struct.calcsize(layout) :]


def beside_work(name, content="x"):
    return zipped({"orbits.ipynb": WORK, name: content})


UNSAFE = {
    "parent": (beside_work("a/../../up.txt"), "outside its folder"),
    "backslashes": (beside_work("..\\up.txt"), "outside its folder"),
    "absolute": (beside_work("/up.txt"), "outside its folder"),
    "drive": (beside_work("C:\\up.txt"), "outside its folder"),
    "link": (beside_work(link("key.txt"), "../key.txt"), "is a link"),
    "long name": (beside_work("n" * 300), "too long"),
    "password": (restated(beside_work("a.csv"), 8, "<H", 1), "needs a password"),
    "bzip2": (zipped({"orbits.ipynb": WORK}, zipfile.ZIP_BZIP2), "Deflate"),
    "huge": (restated(beside_work("a.csv"), 24, "<I", 4_000_000_000), "limit of 200 MB"),
    "understated": (restated(beside_work("a.csv", "0" * 10**6), 24, "<I", 10), "is damaged"),
    "cut short": (beside_work("a.csv")[:-40], "cut short"),
}


@pytest.mark.parametrize(("data", "cause"), UNSAFE.values(), ids=UNSAFE)
def test_an_unsafe_zip_is_never_extracted(data, cause, tmp_path):
    write(tmp_path, {"work.zip": data})
    with pytest.raises(BadArchive, match=cause):
        extract(tmp_path / "work.zip", tmp_path / "out", max_files=9, max_bytes=limits.TOTAL_BYTES)
    assert not list(tmp_path.rglob("up.txt"))


@pytest.mark.parametrize("name", UNSAFE)
def test_an_unsafe_entry_is_left_out_and_costs_the_notebook_only_if_it_is_the_notebook(name):
    data, cause = UNSAFE[name]
    if name in ("bzip2", "cut short"):
        with pytest.raises(Unreadable, match=cause):
            read(data, "work.zip")
        return
    submission = read(data, "work.zip")
    assert (submission.cells, submission.files, submission.doubts) == (CLEAN.cells, {}, ())
    (note,) = submission.notes
    assert cause.replace("200 MB", "100 MB") in note


def test_extract_unpacks_a_safe_zip_within_its_limits(tmp_path):
    write(tmp_path, {"a.zip": zipped({"one": "1", "two/three": "3"})})
    with pytest.raises(BadArchive, match="limit of 1 entries"):
        extract(tmp_path / "a.zip", tmp_path / "out", max_files=1, max_bytes=2)
    extract(tmp_path / "a.zip", tmp_path / "out", max_files=2, max_bytes=2)
    assert (tmp_path / "out/two/three").read_text() == "3"


def many(name, count):
    files = {name.format(number): "x = 1" for number in range(count)}
    return zipped(files | {"orbits.ipynb": WORK}, zipfile.ZIP_STORED)


def test_a_zip_with_too_many_entries_is_refused():
    with pytest.raises(Unreadable, match="limit of 50,000 entries"):
        read(many(".git/{}", limits.ZIP_ENTRIES), "work.zip")


def test_too_many_scripts_do_not_hide_the_notebook():
    assert read(many("library/{}.py", limits.DOCUMENTS), "work.zip").cells == CLEAN.cells


def test_the_search_reads_no_more_than_its_limit():
    loaded = []

    def load():
        loaded.append(1)
        return [b"1,2"]

    data = [SentFile(f"{number}.txt", 90 * MB, load) for number in range(9)]
    assert read_submission([*data, *sent({"orbits.ipynb": WORK})], MANIFEST).cells == CLEAN.cells
    # Two are searched, and two are put beside the notebook.
    assert len(loaded) == 4


def test_a_zip_past_the_limit_for_zips_is_never_read():
    huge = SentFile("work.zip", limits.ZIP_BYTES + 1, lambda: pytest.fail("It was read."))
    with pytest.raises(Unreadable, match="limit of 1,000 MB for zips"):
        read_submission([huge], MANIFEST)


def test_a_file_past_the_limit_is_never_read():
    huge = SentFile("orbits.ipynb", limits.FILE_BYTES + 1, lambda: pytest.fail("It was read."))
    with pytest.raises(Unreadable, match="limit of 100 MB"):
        read_submission([huge], MANIFEST)


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda path: path.symlink_to("../classmate/orbits.ipynb"), "is a link"),
        (lambda path: path.symlink_to("../classmate"), "is a link"),
        (os.mkfifo, "not an ordinary file"),
    ],
)
def test_only_ordinary_files_in_a_folder_are_read(make, cause, tmp_path):
    write(tmp_path, {"classmate/orbits.ipynb": WORK, "mine/notes.txt": ""})
    make(tmp_path / "mine/orbits.ipynb")
    with pytest.raises(Unreadable, match=cause):
        read_submission(files_at(tmp_path / "mine"), MANIFEST)


def test_nothing_to_grade(tmp_path):
    with pytest.raises(Unreadable, match="holds no files"):
        read_submission([], MANIFEST)
    with pytest.raises(Unreadable, match=r"only orbits\.pdf"):
        read_submission(sent({"orbits.pdf": "%PDF"}), MANIFEST)
    with pytest.raises(OttermarkError, match="No such file"):
        files_at(tmp_path / "absent")


def test_a_refused_zip_beside_the_work_stays_unopened(submit):
    bomb, cause = UNSAFE["cut short"]
    submission = submit({"orbits.ipynb": WORK, "data.zip": bomb})
    assert (submission.cells, submission.files) == (CLEAN.cells, {"data.zip": bomb})
    assert cause in submission.notes[0]
