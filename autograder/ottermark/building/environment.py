"""Pins the libraries that a bundle needs to the versions on which its solution was checked."""

import json
import sys
from collections.abc import Iterable, Iterator
from functools import cache
from importlib import metadata, util

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name
from packaging.version import Version

from ottermark.engine.libraries import find_library, require_libraries
from ottermark.errors import OttermarkError

_FRAMEWORK = ("ipython", "landlockpy", "msgspec", "numpy", "psutil", "pyprctl", "pyseccomp")
# Students reach for these whether or not the solution does. Those installed here are included.
_USUAL = ("ipywidgets", "matplotlib", "pandas", "scipy", "seaborn", "sympy")
_NEVER = ("otter-grader", "ottermark")
_KNOWN_AS = {
    "sklearn": "scikit-learn",
    "skimage": "scikit-image",
    "PIL": "pillow",
    "yaml": "pyyaml",
}
_GRADESCOPE = {"sys_platform": "linux", "platform_system": "Linux", "os_name": "posix"}


def needed(packages: Iterable[str], listed: Iterable[str]) -> tuple[str, ...]:
    """The pinned distributions behind these imports and the master's ``requirements``."""
    names = {canonicalize_name(name) for package in packages for name in _providers(package)}
    names |= {canonicalize_name(each.name) for each in _parse(listed) if _applies(each, "")}
    wanted = sorted(names.difference(_NEVER))
    require_libraries(wanted)
    return tuple(f"{name}=={Version(metadata.version(name)).public}" for name in wanted)


def pinned(requirements: Iterable[str], listed: Iterable[str]) -> str:
    """A requirements file with the framework's and the assignment's needs, and all of theirs."""
    ours = _parse(metadata.requires("ottermark") or ())
    waiting = [each for each in ours if each.name in _FRAMEWORK]
    waiting += [Requirement(name) for name in _USUAL if find_library(name)]
    waiting += [*_parse(requirements), *(each for each in _parse(listed) if _applies(each, ""))]
    lines: dict[str, str] = {}
    seen = set()
    while waiting:
        requirement = waiting.pop()
        name = canonicalize_name(requirement.name)
        if name in _NEVER or (key := (name, frozenset(requirement.extras))) in seen:
            continue
        seen.add(key)
        if (
            installed := find_library(name)
        ) is None:  # It is needed on Linux, and we are not there.
            lines[name] = f"{name}{requirement.specifier}"
            continue
        lines[name] = _pin(name, installed)
        for each in _parse(installed.requires or ()):
            if any(_applies(each, extra) for extra in ("", *requirement.extras)):
                waiting.append(each)
    others = [line for line in listed if not any(_parse([line]))]
    return "".join(f"{line}\n" for line in [*others, *sorted(lines.values())])


def _pin(name: str, installed: metadata.Distribution) -> str:
    origin = json.loads(installed.read_text("direct_url.json") or "{}")
    if source := origin.get("vcs_info"):
        return f"{name} @ {source['vcs']}+{origin['url']}@{source['commit_id']}"
    # Conda's packages, too, record the folder that they were built in.
    if "dir_info" in origin and "conda" not in (installed.read_text("INSTALLER") or ""):
        raise OttermarkError(
            f"The library {name} is installed from a folder of this machine, which Gradescope "
            "cannot reach: install a published version, or list its modules under 'files'."
        )
    return f"{name}=={Version(installed.version).public}"


def _providers(package: str) -> list[str]:
    if package in sys.stdlib_module_names:
        return []
    if find_library(package) or util.find_spec(package) is None:
        return [_KNOWN_AS.get(package, package)]
    return list(_distributions_by_package().get(package, ()))


_distributions_by_package = cache(metadata.packages_distributions)


def _parse(lines: Iterable[str]) -> Iterator[Requirement]:
    for line in lines:
        try:
            yield Requirement(line)
        except InvalidRequirement:
            continue


def _applies(requirement: Requirement, extra: str) -> bool:
    return not requirement.marker or requirement.marker.evaluate(_GRADESCOPE | {"extra": extra})
