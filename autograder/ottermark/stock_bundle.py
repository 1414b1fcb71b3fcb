"""Works out the manifest of a bundle that stock ``otter assign`` or ``otter generate`` made."""

import json
import re
from collections.abc import Iterator
from pathlib import Path

import yaml

from ottermark.errors import OttermarkError
from ottermark.otter_config import read_otter_config
from ottermark.records.manifest import FORMAT, Manifest, Question
from ottermark.records.settings import find_course, read_settings

# Such a bundle does not say what its notebook imports, so we warm up what it is likely to.
_ALWAYS = ("pandas", "scipy.stats", "matplotlib.pyplot")
_MODULES = {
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
    "datascience": "datascience",
}
_NAME = re.compile(r"\s*([A-Za-z0-9][\w.-]*)\s*($|[\[<>=!~@# ])")


def describe(path: Path, root: Path) -> Manifest:
    """The manifest for the zip at ``path``, which is unpacked in ``root``."""
    config_file = root / "otter_config.json"
    if not config_file.is_file():
        raise OttermarkError(f"{path} is a Gradescope bundle, but not one made by Otter.")
    try:
        config = read_otter_config(json.loads(config_file.read_bytes()))
        requirements = tuple(dict.fromkeys(_requirements(root / "environment.yml")))
    except (ValueError, AttributeError, yaml.YAMLError) as error:
        raise OttermarkError(f"The settings in {path} cannot be read: {error}.") from error
    name = config.assignment_name or re.sub(r"-autograder(_[\dT_]+)?$", "", path.stem)
    files = sorted(file for file in (root / "files").rglob("*") if file.is_file())
    likely = [_MODULES[each] for each in requirements if each in _MODULES]
    return Manifest(
        format=FORMAT,
        name=name,
        questions=tuple(map(_question, sorted((root / "tests").glob("*.py")))),
        files=tuple(file.relative_to(root / "files").as_posix() for file in files),
        preload=tuple(dict.fromkeys([*_ALWAYS, *likely])),
        requirements=requirements,
        otter=config,
        settings=read_settings(find_course(path), name),
    )


def _question(path: Path) -> Question:
    from ottermark.otter_adapter import read_test_file

    try:
        return read_test_file(path)
    except Exception as error:
        raise OttermarkError(
            f"The bundle's tests/{path.name} cannot be read: {type(error).__name__}: {error}"
        ) from error


def _requirements(environment: Path) -> Iterator[str]:
    """What pip would install, and those of conda's packages that we know to be Python libraries."""
    if not environment.is_file():
        return
    for entry in yaml.safe_load(environment.read_bytes()).get("dependencies", []):
        for line in entry.get("pip", []) if isinstance(entry, dict) else [entry]:
            if ";" not in line and (match := _NAME.match(line.rpartition("::")[2])):
                name = match[1].lower()
                if name != "otter-grader" and (isinstance(entry, dict) or name in _MODULES):
                    yield name
