import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

import solutions
from solutions import datasets

COURSE = Path(solutions.__file__).parent.parent
ASSIGNMENTS = COURSE / "assignments"


def csv_files(folder):
    return sorted(path.relative_to(folder) for path in folder.glob("*/*.csv"))


def test_a_light_topic_loads_no_other_and_no_heavy_library():
    code = "import sys, solutions; solutions.probability.chance({5}); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], cwd=COURSE, text=True).split()

    assert [name for name in loaded if name.startswith("solutions.")] == ["solutions.probability"]
    assert not {"scipy", "pandas"} & set(loaded)


def test_a_misspelt_topic_is_a_missing_attribute():
    with pytest.raises(AttributeError, match="liklihood"):
        _ = solutions.liklihood


def test_the_committed_data_are_what_the_generators_give(tmp_path):
    datasets.write_all(tmp_path)

    assert csv_files(tmp_path) == csv_files(ASSIGNMENTS) != []
    for name in csv_files(tmp_path):
        pd.testing.assert_frame_equal(
            pd.read_csv(ASSIGNMENTS / name), pd.read_csv(tmp_path / name), rtol=1e-9, atol=0
        )
