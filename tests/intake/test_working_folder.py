"""Which of the student's files lie in the folder where their work runs."""

import json
import zipfile

import nbformat
import pytest

from ottermark.archives import MB
from ottermark.intake import SentFile, files_at, limits, read_submission, submission_from_notebook
from ottermark.lms.downloads import open_download
from sent_work import MANIFEST, STOCK, as_bytes, cell, sent, worked, write, zipped

WORK = worked()


def submit(files, *others, manifest=MANIFEST):
    return read_submission([*sent(files), *others], manifest)


def unread(name, size=0, hazard=""):
    return SentFile(name, size, lambda: pytest.fail("It was read."), hazard)


@pytest.mark.parametrize("manifest", [MANIFEST, STOCK], ids=["ours", "stock"])
@pytest.mark.parametrize("name", ["orbits.ipynb", "orbits-2.ipynb", "mine.ipynb.txt"])
def test_the_notebook_is_there_under_the_handouts_name(name, manifest):
    assert submit({name: WORK}, manifest=manifest).files == {"orbits.ipynb": as_bytes(WORK)}


@pytest.mark.parametrize("init", ["", 'grader = otter.Notebook("../up.ipynb")'])
def test_without_a_usable_name_from_otter_it_keeps_its_own(init):
    submission = submit({"mine.ipynb.txt": worked(init=init)}, manifest=STOCK)
    assert list(submission.files) == ["mine.ipynb"]


def test_a_script_is_there_too():
    assert submit({"mine.py.txt": "period = 2"}).files == {"mine.py": b"period = 2"}


def test_a_builds_own_runs_have_their_notebook():
    files = submission_from_notebook(WORK, MANIFEST, "orbits.ipynb").files
    assert json.loads(files["orbits.ipynb"]) == WORK


def test_another_notebook_is_there_only_if_the_code_names_it():
    work = worked(after="%run tools.ipynb")
    others = dict.fromkeys(["orbits.ipynb", "orbits (1).ipynb", "tools.ipynb"], worked(blank=True))
    files = submit({"mine.ipynb": work} | others).files
    assert files.keys() == {"orbits.ipynb", "tools.ipynb"}
    assert json.loads(files["orbits.ipynb"]) == work


def test_a_large_notebook_keeps_its_cells_and_the_start_of_each_output():
    picture = {"output_type": "display_data", "metadata": {}, "data": {"image/png": "A" * 3 * MB}}
    source = f"period = 2  # {'long ' * 999}"
    answer = cell(source, id="answer1", outputs=[picture], execution_count=3)
    content = submit({"orbits.ipynb": worked(answer1=[answer])}).files["orbits.ipynb"]
    assert len(content) < 20_000
    nbformat.validate(kept := nbformat.reads(content.decode(), 4))
    assert kept.cells[4].source == source
    assert kept.cells[4].outputs[0].data["image/png"] == "A" * limits.SHORT_OUTPUT


def test_the_courses_own_files_do_not_count():
    submission = submit({"orbits.ipynb": WORK}, unread("data/transits.csv", 208 * MB))
    assert submission == submit({"orbits.ipynb": WORK})


FRAMES = [SentFile(f"frames/shot_{number}.png", 1, lambda: [b"1"]) for number in range(2500)]
HUGE = [unread("data/moons.npy", 104 * MB)]
LINK = [unread("moons", hazard="is a link, and links are not followed")]


@pytest.mark.parametrize(
    ("others", "code", "is_doubted"),
    [
        (HUGE, "moons = open('data/transits.csv')", False),
        (HUGE, "np.load('data/moons.npy')", True),
        (HUGE, "np.load(folder / 'moons.npy')", True),
        (HUGE, "import mine", True),
        (LINK, "moons = 2", False),
        (LINK, "open('moons/io.csv')", True),
        (FRAMES, "frames = 2", False),
        (FRAMES, "read(f'{folder}/shot_{n}.png')", True),
        (FRAMES, "Pictures('./frames/')", True),
        (FRAMES, "os.listdir()", True),
    ],
)
def test_a_file_that_is_left_out_is_a_doubt_only_if_the_code_could_use_it(others, code, is_doubted):
    module = {"mine.py": "np.load('data/moons.npy')"} if "mine" in code else {}
    submission = submit({"orbits.ipynb": worked(after=code)} | module, *others)
    (note,) = submission.notes
    assert "was left out, as it " in note
    assert len(submission.doubts) == is_doubted


def test_many_files_of_one_kind_crowd_out_no_other():
    work = worked(after="read('frames/shot_2499.png')")
    submission = submit({"orbits.ipynb": work, "z/values.csv": "1,2"}, *FRAMES)
    assert len(submission.files) == limits.FILES + 1
    assert {"z/values.csv", "frames/shot_2499.png"} < submission.files.keys()
    assert submission.notes[0].endswith("limit of 2,000 files. The same goes for 500 more.")


def test_work_in_the_students_module_is_not_an_untouched_handout():
    blank = worked(blank=True, given="import mine")
    assert submit({"orbits.ipynb": blank}, manifest=STOCK).doubts
    assert not submit({"orbits.ipynb": blank, "mine.py": "period = 2"}, manifest=STOCK).doubts


def test_a_zip_that_is_larger_than_any_file_may_be_is_still_opened(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "FILE_BYTES", 50_000)
    monkeypatch.setattr(limits, "ZIP_IN_MEMORY_BYTES", 10_000)
    work = zipped({"orbits.ipynb": WORK, "video.mp4": bytes(60_000)}, zipfile.ZIP_STORED)
    write(tmp_path, {"work.zip": work, "canvas.zip": zipped({"student_1_2_work.zip": work})})
    with open_download(tmp_path / "canvas.zip", MANIFEST) as download:
        for files in (files_at(tmp_path / "work.zip"), download.entries[0].files):
            submission = read_submission(files, MANIFEST)
            assert list(submission.files) == ["orbits.ipynb"]
            assert submission.notes[0].startswith("video.mp4 was left out")
