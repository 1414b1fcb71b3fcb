"""A course's ``nbgrader_config.py``. It is read, and never run."""

import ast
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ottermark.errors import OttermarkError

FILE_NAME = "nbgrader_config.py"
_DEFAULTS: dict[str, Any] = {
    "source_directory": "source",
    "ignore": [".ipynb_checkpoints", "*.pyc", "__pycache__", "feedback"],
    "header": "",
    "footer": "",
    "timeout": 30,
    "code_stub": {"python": "# YOUR CODE HERE\nraise NotImplementedError()"},
    "text_stub": "YOUR ANSWER HERE",
    "begin_solution_delimeter": "BEGIN SOLUTION",
    "end_solution_delimeter": "END SOLUTION",
    "begin_test_delimeter": "BEGIN HIDDEN TESTS",
    "end_test_delimeter": "END HIDDEN TESTS",
    "begin_mark_scheme_delimeter": "BEGIN MARK SCHEME",
    "end_mark_scheme_delimeter": "END MARK SCHEME",
    "autotest_filename": "autotests.yml",
    "autotest_delimiter": "AUTOTEST",
    "hashed_delimiter": "HASHED",
}
# These say where nbgrader keeps things and who is enrolled, which no master holds.
_HOUSEKEEPING = re.compile(r"Exchange|_directory$|\.root$|course_id|db_students|db_url|log")


class Settings:
    """``root`` is the course's folder. ``notes`` name the settings that are not carried over."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self.notes: list[str] = []
        self._values = dict(_DEFAULTS)
        path, left = root / FILE_NAME, []
        for name, node in _assignments(path) if path.is_file() else ():
            key = name.rpartition(".")[2]
            if key not in _DEFAULTS or (key == "timeout" and "Execute" not in name):
                left += [] if _HOUSEKEEPING.search(name) else [name]
                continue
            try:
                self._values[key] = _literal(node)
            except ValueError as error:
                if "delim" in key:
                    # With the wrong delimiter, a solution or a hidden test could be handed out.
                    raise OttermarkError(
                        f"{name} in {path} is computed; write it as plain text there."
                    ) from error
                left.append(name)
        if left:
            self.notes.append(f"These settings were not carried over: {', '.join(left)}.")

    def __getitem__(self, key: str) -> Any:
        return self._values[key]

    def delimiters(self, kind: str) -> tuple[str, str]:
        return self[f"begin_{kind}_delimeter"], self[f"end_{kind}_delimeter"]

    @property
    def code_stub(self) -> str:
        stub = self["code_stub"]
        return str(stub if isinstance(stub, str) else (_DEFAULTS["code_stub"] | stub)["python"])


def _assignments(path: Path) -> Iterator[tuple[str, ast.expr]]:
    try:
        tree = ast.parse(path.read_bytes())
    except SyntaxError as error:
        raise OttermarkError(f"Line {error.lineno} of {path} is not Python.") from error
    for node in ast.walk(tree):
        match node:
            case ast.Assign(targets=[ast.Attribute(ast.Attribute(attr=owner), key)], value=value):
                yield f"{owner}.{key}", value


def _literal(node: ast.expr) -> Any:
    match node:
        case ast.Call(func=ast.Name(id="dict"), args=[], keywords=keywords):
            return {keyword.arg: ast.literal_eval(keyword.value) for keyword in keywords}
    return ast.literal_eval(node)
