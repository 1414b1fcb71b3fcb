import pytest

from ottermark.gradebook import Recorder
from results import manifest


@pytest.fixture
def book(tmp_path):
    with Recorder.start(tmp_path, manifest(), "v1") as book:
        yield book
