"""Habits from Jupyter, Colab and the student's own machine cost nothing."""

import sqlite3

import pytest

from masters import run_command, saved
from small_course import FIRST, build_small, entries, rows, submit

IN_JUPYTER = {
    "task_across_cells": [
        "import asyncio\ntask = asyncio.ensure_future(asyncio.sleep(0.01, 0.5))",
        "third = await task",
    ],
    "running_loop": "import asyncio\nthird = asyncio.get_running_loop().is_running() / 2",
    "loop_of_a_script": "import asyncio\nthird = asyncio.run(asyncio.sleep(0, 0.5))",
    "context_across_cells": [
        "import decimal\ndecimal.setcontext(decimal.Context(prec=1))",
        "third = float(decimal.Decimal(52) / 100)",
    ],
    "captured_display": [
        "%%capture shown\ndisplay(0.5)",
        "third = float(shown.outputs[0].data['text/plain'])",
    ],
    "own_profile": "name = get_ipython().profile_dir.startup_dir + '/half.py'\n"
    "open(name, 'w').write('0.5')\nthird = float(open(name).read())",
    "through_the_kernel": "get_ipython().kernel.shell.user_ns['third'] = 0.5",
    "numbered_output": [saved("1 / 2", 17), "third = Out[17] + 0 * _17"],
}
MEAN = "import numpy as np\nthird = np.loadtxt({}).mean()"
ON_COLAB = {
    "mount": "from google.colab import drive\ndrive.mount('/content/drive')\nthird = 0.5",
    "by_full_name": "import google.colab\ngoogle.colab.drive.mount('/gdrive')\nthird = 0.5",
    "upload": "import io\nfrom google.colab import files\nsent = files.upload()\n"
    + MEAN.format("io.BytesIO(sent['data.csv'])"),
    "asks_first": "try:\n    import google.colab\nexcept ImportError:\n    third = 0.5",
    "moves": "%cd /content/drive/MyDrive/week 3\n" + MEAN.format("'data.csv'"),
    "saves": "open('/content/drive/MyDrive/half.txt', 'w').write('0.5')\n"
    "third = float(open('/content/drive/MyDrive/half.txt').read())",
}
PATHS = {
    "content": MEAN.format("'/content/data.csv'"),
    "windows": MEAN.format(r"r'C:\Users\me\Downloads\data.csv'"),
    "parent": MEAN.format("'../data/data.csv'"),
    "pathlib": "from pathlib import Path\nfile = Path.home() / 'Downloads' / 'data.csv'\n"
    "assert file.exists()\nthird = sum(map(float, file.read_text().split())) / 2",
    "pandas": "import pandas\n"
    "third = pandas.read_csv('/Users/me/Desktop/data.csv', header=None)[0].mean()",
    "polars": "import polars\n"
    "third = polars.read_csv('/home/me/data.csv', has_header=False).mean().item()",
    "shell": "lines = !cat /content/drive/MyDrive/data.csv\nthird = len(lines) / 4",
}
KEEPS_THE_ORIGINAL = "open('/Users/me/data.csv', 'w').write('9')\n" + MEAN.format("'data.csv'")
DATABASE = (
    "import sqlite3\nrows = sqlite3.connect('/Users/me/sql/mine.db').execute('select * from t')\n"
    "third = rows.fetchone()[0]"
)
HABITS = IN_JUPYTER | ON_COLAB | PATHS | {"keeps_the_original": KEEPS_THE_ORIGINAL}


@pytest.fixture(scope="module")
def graded(tmp_path_factory):
    folder = tmp_path_factory.mktemp("habits")
    sent = folder / "submissions"
    for name, third in HABITS.items():
        submit(sent / f"{name}.ipynb", third=third)
    submit(sent / "database" / "hw.ipynb", third=DATABASE)
    database = sqlite3.connect(sent / "database" / "mine.db")
    database.executescript("create table t (a); insert into t values (0.5)")
    database.close()
    submit(sent / "absent.ipynb", first=f"import os\nassert not os.path.exists('a/b')\n{FIRST}")
    done = run_command("grade", build_small(folder).bundle, sent, "-o", folder / "graded")
    assert done.returncode == 0, done.stderr
    return folder / "graded"


@pytest.mark.parametrize("name", [*HABITS, "database", "absent"])
def test_it_costs_nothing(graded, name):
    assert rows(graded)[name]["total"] == "7", entries(graded, name)["Public Tests"]


@pytest.mark.parametrize("name", PATHS)
def test_the_student_is_told_which_file_was_read(graded, name):
    assert "so data.csv was read in its place" in entries(graded, name)["Public Tests"]
