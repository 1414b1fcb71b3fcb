"""Which file an export takes where the editor cannot be asked to save, as in VS Code."""

import json
from types import SimpleNamespace

import pytest

from ottermark.handout import saving
from ottermark.handout.saving import NotExported, holding_what_ran, saved_just_now


def write(path, *sources, output=""):
    cells = [{"source": source, "outputs": [output]} for source in sources]
    path.write_text(json.dumps({"cells": cells}))
    return path


@pytest.fixture
def screen(monkeypatch):
    """The texts that the export has shown."""
    shown = []

    def display(data, **_):
        shown.append(data["text/plain"])
        return SimpleNamespace(update=display)

    monkeypatch.setattr(saving, "display", display)
    monkeypatch.setattr(saving, "_LOOK_SECONDS", 0.01)
    return shown


def test_the_export_takes_the_file_that_was_saved_while_it_waited(tmp_path, screen):
    own, other = (write(tmp_path / name, "x = ...") for name in ("mine.ipynb", "hw.ipynb"))

    def save_all(_):
        write(own, "x = 1", output=screen[0])
        write(other, "x = 2")

    assert saved_just_now([tmp_path], save_all) == own
    assert screen[-1] == "Exporting mine.ipynb, saved just now."


@pytest.mark.parametrize("written", [0, 0.9])
def test_an_unsaved_or_half_saved_notebook_is_refused(tmp_path, screen, monkeypatch, written):
    monkeypatch.setattr(saving, "WAIT_SECONDS", 0.2)
    own = write(tmp_path / "hw.ipynb", "x = ...")

    def save(_):
        if written:
            own.write_text(write(own, "x = 1", output=screen[0]).read_text()[:-2])

    with pytest.raises(NotExported, match="Run this cell again, and save while it waits"):
        saved_just_now([tmp_path], save)


def test_without_an_editor_the_file_must_hold_all_that_ran(tmp_path):
    write(tmp_path / "hw.ipynb", "x = ...", "export")
    own = write(tmp_path / "mine.ipynb", "x = 1", "My answer.", "export")
    assert holding_what_ran([tmp_path], ["", "x = 1", "export"]) == own
    with pytest.raises(NotExported, match="No saved notebook holds the code"):
        holding_what_ran([tmp_path], ["x = 2", "export"])
    write(tmp_path / "old.ipynb", "x = 1", "An older answer.", "export")
    with pytest.raises(NotExported, match=r"mine\.ipynb and old\.ipynb hold the same code"):
        holding_what_ran([tmp_path], ["x = 1", "export"])
