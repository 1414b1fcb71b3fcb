"""A master's ASSIGNMENT CONFIG, and the files and libraries that it names."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import yaml

from ottermark import otter_adapter
from ottermark.building.master import Master
from ottermark.bundle.otter_config import read_otter_config
from ottermark.errors import OttermarkError
from ottermark.libraries.requirement_lines import read_listed

_JUNK = {"__pycache__", ".ipynb_checkpoints", ".DS_Store", ".git"}
_UNUSED = {
    "solutions_pdf": "no PDF is made",
    "template_pdf": "no PDF is made, since written answers are marked without one",
    "environment": "the bundle pins the libraries of this Python instead",
    "python_version": "the bundle uses this Python's version, on which the solution was checked",
    "save_environment": "grading runs the notebook and never reads the log",
}


class Config:
    """``assignment`` is Otter's own record of the settings.

    ``handed_out``, ``bundled`` and ``made_by_students`` map files' names to their paths. ``notes``
    name the settings that have no effect.
    """

    def __init__(self, master: Master) -> None:
        self._master = master
        self._folder = master.path.resolve().parent
        cells = master.marked("assignment config")
        written = [cell.settings() for cell in cells]
        try:
            layers = [layer for settings in written for layer in self._layers(settings)]
            uploads = [_drop_upload_keys(layer) for layer in layers]
            for layer in layers:
                _refuse_unsupported(layer)
            self.assignment = assignment = otter_adapter.read_config(master.path, layers)
            self.otter_json = self._otter_json()
            self.otter = read_otter_config(self.otter_json)
            self.handed_out = self._files(assignment.files)
            self.bundled = self.handed_out | self._files(assignment.autograder_files)
            self.made_by_students = self._files(assignment.student_files)
            self.requirements = read_listed(assignment.requirements, self._folder)
        except Exception as error:
            raise cells[0].error(f"{str(error).rstrip('.')}.") from error
        self.notes = [
            f"'{key}' is not used: {why}." for key, why in _UNUSED.items() if assignment[key]
        ]
        if any(uploads):
            self.notes.append(
                "'token', 'course_id' and 'assignment_id' are not used, and are left out of the "
                "bundle: no PDF is uploaded to Gradescope. Mark written answers with "
                "'ottermark mark'."
            )
        self.on_lite = assignment.runs_on == "jupyterlite" or bool(assignment.tests.url_prefix)
        # Whether our own first cell makes `grader`. It carries the tests, so they need no folder.
        self.has_first_cell = bool(assignment.init_cell) and not self.on_lite
        if self.has_first_cell:
            assignment.tests.files = False
        elif assignment.tests.url_prefix or assignment.runs_on == "colab":
            assignment.tests.files = True
        exports = [layer.get("export_cell") for layer in layers]
        if assignment.export_cell and not any(isinstance(e, dict) and "pdf" in e for e in exports):
            # Nothing reads the PDF, and without LaTeX a student's export would fail over it.
            assignment.export_cell.pdf = False

    def _layers(self, settings: dict[str, Any]) -> Iterator[dict[str, Any]]:
        """The settings of the file that ``config_file`` names, if any, and then the cell's own."""
        if name := settings.pop("config_file", None):
            if not (self._folder / name).is_file():
                raise OttermarkError(f"there is no file '{name}' beside the master")
            if not isinstance(shared := yaml.safe_load((self._folder / name).read_bytes()), dict):
                raise OttermarkError(f"{name} must hold lines such as 'name: hw01'")
            yield shared
        yield settings

    def _otter_json(self) -> dict[str, Any]:
        """The contents of the bundle's otter_config.json."""
        assignment = self.assignment
        config = dict(assignment.generate.get_user_config()) if assignment.generate else {}
        if assignment.plugins:
            config["plugins"] = [*config.get("plugins", ()), *assignment.plugins]
        if "show_hidden" not in config:
            # Without `show_hidden`, students would never see their scores. Otter ignores
            # `force_public_test_summary` unless `show_hidden` is set, so turning that on for the
            # author must not let the other key take the public results away.
            config["show_hidden"] = True
            config.pop("force_public_test_summary", None)
        if assignment.name:
            config["assignment_name"] = assignment.name
        if assignment.seed and assignment.seed.variable:
            config |= {
                "seed": assignment.seed.autograder_value,
                "seed_variable": assignment.seed.variable,
            }
        return config

    def _files(self, names: Iterable[str] | str | None) -> dict[str, Path]:
        files = {}
        for name in [names] if isinstance(names, str) else names or ():
            relative = Path(name)
            if relative.is_absolute() or ".." in relative.parts:
                raise OttermarkError(
                    f"the file '{name}' must be in the master's folder or below it"
                )
            if not (self._folder / relative).exists():
                raise OttermarkError(f"there is no file '{name}' beside the master")
            for path in files_below(self._folder / relative):
                inner = path.relative_to(self._folder)
                if path.samefile(self._master.path) or inner.parts[0] == "solutions":
                    raise OttermarkError(f"'{name}' would give {inner} to the students")
                files[inner.as_posix()] = path
        return files


def _drop_upload_keys(settings: dict[str, Any]) -> bool:
    """Remove the keys for uploading to Gradescope, and say whether any was set.

    This is done before Otter sees the settings, so that it is never given a token.
    """
    if not isinstance(generate := settings.get("generate"), dict):
        return False
    dropped = [generate.pop(key, None) for key in ("token", "course_id", "assignment_id")]
    return any(dropped)


def _refuse_unsupported(settings: dict[str, Any]) -> None:
    if isinstance(generate := settings.get("generate"), dict):
        read_otter_config(generate)
    read_otter_config({"plugins": settings.get("plugins")})
    if not isinstance(settings.get("seed") or {}, dict):
        raise OttermarkError(
            "'seed' takes the keys variable, autograder_value and student_value; "
            "a plain number goes under 'generate'"
        )


def files_below(path: Path) -> list[Path]:
    """A file, or the files in a folder less those that tools leave there."""
    found = [path] if path.is_file() else sorted(path.rglob("*"))
    return [
        each for each in found if each.is_file() and not _JUNK & {*each.relative_to(path).parts}
    ]
