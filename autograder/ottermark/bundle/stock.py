"""Works out the manifest of a bundle that stock ``otter assign`` or ``otter generate`` made."""

import io
import json
import re
from collections.abc import Iterator
from contextlib import chdir, contextmanager, redirect_stdout
from pathlib import Path
from typing import Any

import yaml
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from ottermark.bundle.otter_config import read_otter_config
from ottermark.course import importing_from
from ottermark.errors import OttermarkError
from ottermark.libraries.installed import find_library
from ottermark.libraries.names import KNOWN_AS, TOOLS, install_command
from ottermark.libraries.requirement_lines import read_listed
from ottermark.records.manifest import FORMAT, Manifest, Question
from ottermark.records.settings import find_course, read_settings

# Such a bundle does not say what its notebook imports. Of these and of the libraries that it lists,
# those that a submission names are loaded before its first cell.
_ALWAYS = ("pandas", "scipy.stats", "matplotlib.pyplot")
_MODULES = {
    "datascience": "datascience",
    "matplotlib": "matplotlib.pyplot",
    "networkx": "networkx",
    "numpy": "numpy",
    "pandas": "pandas",
    "plotly": "plotly.express",
    "scikit-learn": "sklearn.linear_model",
    "scipy": "scipy.stats",
    "seaborn": "seaborn",
    "statsmodels": "statsmodels.api",
    "sympy": "sympy",
}
_CONDA_NAME = re.compile(r"(?:.*::)?([\w.-]*)")


def describe(path: Path, root: Path) -> Manifest:
    """The manifest for the zip at ``path``, which is unpacked in ``root``."""
    if not any((root / name).is_file() for name in ("otter_config.json", "run_otter.py")):
        raise OttermarkError(f"{path} is a Gradescope bundle, but not one made by Otter.")
    with _reading(path, "otter_config.json"):
        config = read_otter_config(_settings(root))
    with _reading(path, "environment.yml"):
        lines = list(_requirement_lines(root))
    with _reading(path, "requirements"):
        listed = read_listed(lines, root, "environment.yml")
    if listed.unread:
        raise OttermarkError(f"{path} cannot be used. {listed.unread[0]}")
    usual = (each for each in listed.exported if each.name.lower() in _MODULES)
    libraries = [*(each for each in usual if find_library(each.name)), *listed.libraries]
    name = config.assignment_name or re.sub(r"-autograder(_[\dT_]+)?$", "", path.stem)
    settings = read_settings(find_course(path), name)
    unwanted = {"otter-grader", *TOOLS, *map(canonicalize_name, settings.do_without)}
    needed = {
        library: _without_options(library, each)
        for each in libraries
        if (library := canonicalize_name(KNOWN_AS.get(each.name, each.name))) not in unwanted
        and (not each.marker or each.marker.evaluate())
    }
    files = sorted(file for file in (root / "files").rglob("*") if file.is_file())
    return Manifest(
        format=FORMAT,
        name=name,
        questions=_questions(path, root),
        files=tuple(file.relative_to(root / "files").as_posix() for file in files),
        preload=tuple(dict.fromkeys([*_ALWAYS, *(_MODULES[n] for n in needed if n in _MODULES)])),
        requirements=tuple(needed.values()),
        otter=config,
        settings=settings,
    )


@contextmanager
def _reading(path: Path, part: str) -> Iterator[None]:
    try:
        yield
    except OttermarkError as error:
        problem = str(error).rstrip(".")
        raise OttermarkError(f"The {part} of {path} cannot be used: {problem}.") from error
    except (ValueError, AttributeError, TypeError, yaml.YAMLError) as error:
        raise OttermarkError(f"The {part} of {path} cannot be read: {error}.") from error


def _settings(root: Path) -> dict[str, Any]:
    if any(root.glob("tests/*.[Rr]")):
        return {"lang": "r"}
    file = root / "otter_config.json"
    return dict(json.loads(file.read_bytes())) if file.is_file() else {}


def _requirement_lines(root: Path) -> Iterator[str]:
    """What pip would install, and those of conda's packages that we know to be Python libraries."""
    if (root / "requirements.txt").is_file():
        yield "-r requirements.txt"
    if (environment := root / "environment.yml").is_file():
        for entry in yaml.safe_load(environment.read_bytes()).get("dependencies", []):
            if isinstance(entry, dict):
                yield from entry.get("pip", [])
            elif (name := _CONDA_NAME.match(entry)) and name[1].lower() in _MODULES:
                yield entry


def _without_options(name: str, requirement: Requirement) -> str:
    return f"{name} @ {requirement.url}" if requirement.url else f"{name}{requirement.specifier}"


def _questions(path: Path, root: Path) -> tuple[Question, ...]:
    tests = sorted(file for file in root.glob("tests/*.py") if file.name != "__init__.py")
    if not tests:
        raise OttermarkError(f"{path} holds no tests, so there is nothing to grade by.")
    # A test file is a program, which Otter runs beside the support files.
    (files := root / "files").mkdir(exist_ok=True)
    with chdir(files), importing_from(files), redirect_stdout(io.StringIO()):
        return tuple(map(_question, tests))


def _question(path: Path) -> Question:
    from ottermark.otter_adapter import read_test_file

    try:
        return read_test_file(path)
    except ModuleNotFoundError as error:
        package = (error.name or "").partition(".")[0]
        raise OttermarkError(
            f"The bundle's tests/{path.name} imports {package}, which this Python lacks. If that "
            f"is a library, run: {install_command([KNOWN_AS.get(package, package)])}"
        ) from error
    except (Exception, SystemExit) as error:
        raise OttermarkError(
            f"The bundle's tests/{path.name} cannot be read: {type(error).__name__}: {error}"
        ) from error
