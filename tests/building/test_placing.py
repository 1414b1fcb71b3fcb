import pytest

import ottermark
from masters import question, run_command, write_course, write_notebook
from ottermark.building.placing import put_in_place, require_ours


def place(folder, files):
    for name, text in files.items():
        (folder / "staged" / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / "staged" / name).write_text(text)
    put_in_place(folder / "staged", folder / "hw")


def visible(folder):
    files = (path for path in folder.rglob("[!.]*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def test_a_new_build_removes_only_the_last_ones_files(tmp_path):
    place(tmp_path, {"student/old/a.csv": "1", "student/data": "1", "student/hw.ipynb": "1"})
    (tmp_path / "hw/student/notes.txt").write_text("mine")
    place(tmp_path, {"student/data/b.csv": "2", "student/hw.ipynb": "2"})
    assert visible(tmp_path / "hw/student") == {
        "data/b.csv": b"2",
        "hw.ipynb": b"2",
        "notes.txt": b"mine",
    }
    assert not (tmp_path / "hw/student/old").exists()


@pytest.mark.parametrize(
    ("mine", "new"), [("notes", "notes"), ("notes", "notes/a"), ("notes/a", "notes")]
)
def test_it_never_writes_over_a_file_of_yours(tmp_path, mine, new):
    place(tmp_path, {"hw.ipynb": "1"})
    (tmp_path / "hw" / mine).parent.mkdir(exist_ok=True)
    (tmp_path / "hw" / mine).write_text("mine")
    with pytest.raises(ottermark.OttermarkError, match="no build made it"):
        place(tmp_path, {"hw.ipynb": "2", new: "2"})
    assert visible(tmp_path / "hw") == {"hw.ipynb": b"1", mine: b"mine"}


def test_a_damaged_record_is_named(tmp_path):
    place(tmp_path, {"hw.ipynb": "1"})
    (tmp_path / "hw/.ottermark-build").write_text("<<<<<<< HEAD")
    with pytest.raises(ottermark.OttermarkError, match="is damaged"):
        place(tmp_path, {"hw.ipynb": "2"})


def test_an_empty_folder_is_no_obstacle_and_the_masters_own_is(tmp_path):
    require_ours(tmp_path)
    master = write_course(tmp_path, question("q1", "x = 1 # SOLUTION", "assert x == 1"))
    before = visible(tmp_path)
    with pytest.raises(ottermark.OttermarkError, match="no build made it"):
        ottermark.build(master, tmp_path / "assignments")
    assert visible(tmp_path) == before


def test_a_failed_build_leaves_the_last_good_one_and_builds_the_others(tmp_path):
    master = write_course(tmp_path, question("q1", "x = 1 # SOLUTION", "assert x == 1"))
    ottermark.build(master, tmp_path / "dist")
    good = visible(tmp_path / "dist/hw")
    write_notebook(master, question("q1", "x = 2 # SOLUTION", "assert x == 1"))
    write_course(tmp_path, question("q1", "x = 1 # SOLUTION", "assert x == 1"), name="next")
    done = run_command("build", cwd=tmp_path)
    assert (done.returncode, done.stdout) == (1, "Built dist/next: 1 point autograded.\n")
    assert done.stderr.startswith("Error: assignments/hw/hw.ipynb was not built:\n  cell 7 ")
    assert visible(tmp_path / "dist/hw") == good
    assert sorted(path.name for path in (tmp_path / "dist").iterdir()) == ["hw", "next"]
