"""Follows docs/walkthrough.md as a reader would: its commands, its edits and its marking."""

import os
import re
import shlex
from contextlib import chdir
from pathlib import Path

from click.testing import CliRunner

from marking_page import click, press, shown
from ottermark.cli import main
from starter_course import PROJECT, marking

PAGE = (PROJECT / "docs/walkthrough.md").read_text(encoding="utf-8")
# In the page's order: a block to type or to edit by, a file that is named, or a picture.
_STEP = re.compile(
    r"(?ms)^```console\n(?P<console>.*?)^```$|^```diff\n-(?P<old>.*?)\n\+(?P<new>.*?)\n```$"
    r"|`(?P<file>[\w/-]+\.(?:ipynb|toml))`|\(images/(?P<picture>[\w-]+)\.png\)"
)
_COMMAND = re.compile(r"(?ms)^\$ (.*?)\n(.*?)(?=^\$ |\Z)")
_KEYS = {
    answer: re.findall(r"`(\w+)`", keys)
    for answer, keys in re.findall(r"(?m)^\| (.*) \| (.*`Enter`) \|$", PAGE)
}


def follow(folder, browser, take=lambda picture, page: None):
    """Returns each command, with the output that the page shows and the one that it gave.

    ``take`` is called where the page has a picture. For one of marking, it gets the open page.
    """
    outputs = []
    with chdir(folder):
        for step in _STEP.finditer(PAGE):
            if step["file"]:
                named = Path(step["file"])
            elif step["old"]:
                text = named.read_text(encoding="utf-8")
                assert text.count(step["old"]) == 1, (named, step["old"])
                named.write_text(text.replace(step["old"], step["new"]), encoding="utf-8")
            elif step["picture"]:
                take(step["picture"], None)
            else:
                for line, output in _COMMAND.findall(step["console"]):
                    outputs.append((line, output, _run(line, browser, take)))
    return outputs


def is_shown_as(shown, output):
    """The page leaves lines and secrets out as `...`, and times and ports are the reader's own."""
    shown, output = (re.sub(r"[\d.]+ s\b|:\d+/", "#", text) for text in (shown, output))
    output = re.sub(r"\n+\Z", "\n", output)
    pattern = re.escape(shown).replace(re.escape("=..."), r"=\S+")
    pattern = re.sub(r"(?m)^(\\\.){3}\\\n", r"(?:.*\\n)+", pattern)
    return re.fullmatch(pattern, output) is not None


def _run(line, browser, take):
    match shlex.split(line):
        case ["cd", folder]:
            os.chdir(folder)
            return ""
        case ["cat", file]:
            return Path(file).read_text(encoding="utf-8")
        case ["ottermark", "mark", *arguments]:
            # The name keeps the user's own out of the pictures.
            with marking([*arguments, "--name", "Instructor"]) as (address, output):
                _mark(browser.new_page(), address, take)
            return output
        case ["ottermark", *arguments]:
            done = CliRunner().invoke(main, arguments, catch_exceptions=False)
            assert done.exit_code == 0, done.output
            return done.output
    raise AssertionError(f"The walkthrough has a command that is not followed: {line}")


def _mark(page, address, take):
    page.goto(address)
    page.locator("#concerns").wait_for()
    take("overview", page)
    click(page, "The scores stand")
    page.locator("#concerns").wait_for(state="detached")
    click(page, f"Mark {len(_KEYS)} answers")
    for _ in _KEYS:
        *items, go_on = _KEYS[shown(page).strip()]
        press(page, *items)
        if len(items) > 1:
            page.get_by_text("Saved: 2 of 2").wait_for()
            take("marking", page)
        press(page, go_on)
    page.close()
