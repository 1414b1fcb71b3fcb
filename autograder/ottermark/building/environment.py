"""Pins the libraries that a bundle needs to the versions on which its solution was checked."""

import json
import sys
from collections.abc import Iterable, Iterator
from functools import cache
from importlib import metadata, util

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name
from packaging.version import InvalidVersion, Version

from ottermark.errors import OttermarkError
from ottermark.libraries.installed import find_library, require_libraries
from ottermark.libraries.names import KNOWN_AS, TOOLS, install_command
from ottermark.libraries.requirement_lines import Listed

_FRAMEWORK = ("ipython", "msgspec", "numpy", "parso", "psutil")
# Students reach for these whether or not the solution does. Those installed here are included.
_USUAL = ("ipywidgets", "matplotlib", "pandas", "scipy", "seaborn", "sympy")
# The worker stands in for Otter, and the bundle has its own copy of the framework.
_NEVER = ("otter-grader", "ottermark")
_GRADESCOPE = {
    "os_name": "posix",
    "platform_machine": "x86_64",
    "platform_system": "Linux",
    "sys_platform": "linux",
}


def needed(packages: Iterable[str], listed: Listed, perhaps: Iterable[str] = ()) -> tuple[str, ...]:
    """The pinned distributions that grading needs.

    Those behind ``packages`` must be installed. Those behind the imports in ``perhaps``, and the
    master's ``requirements``, count if they are.
    """
    imported = {name for package in packages for name in _providers(package)}.difference(_NEVER)
    for each in _wanted(listed):
        if each.url and _name(each) in imported and not find_library(each.name):
            raise OttermarkError(
                f"The master requires {each.name}, which this Python lacks; run: "
                + install_command([each.url])
            )
    require_libraries(sorted(imported))
    names = {_name(each) for each in _wanted(listed) if not each.marker or each.marker.evaluate()}
    names |= {name for package in perhaps for name in _providers(package)}
    return tuple(
        f"{name}=={_public(installed.version)}"
        for name in sorted((imported | names).difference(_NEVER))
        if (installed := find_library(name)) and _pin(installed)
    )


def pinned(requirements: Iterable[str], optional: Iterable[str], listed: Listed) -> dict[str, str]:
    """The files from which setup.sh installs. ``optional`` are modules to include if installed.

    What the libraries need in turn is only constrained, never required, since a library built for
    this platform or by conda may need other things than its published Linux wheel does.
    """
    extra = [name for module in optional for name in _providers(module.partition(".")[0])]
    direct = [each for each in _parse(metadata.requires("ottermark")) if each.name in _FRAMEWORK]
    direct += _parse(name for name in (*_USUAL, *extra) if find_library(name))
    direct += [*_parse(requirements), *_wanted(listed)]
    extras: dict[str, set[str]] = {}
    pins = dict(_closure(direct))
    # An index may hold a stranger's library under the name of one that is only on this machine.
    excluded = [*_NEVER, *sorted(name for name, pin in pins.items() if not pin)]
    pins = {name: pin for name, pin in pins.items() if pin}
    for each in direct:
        if _name(each) not in excluded:
            extras.setdefault(_name(each), set()).update(each.extras)
            # Without a pin it is not installed here, and Gradescope gets it as it was asked for.
            pins.setdefault(_name(each), f" @ {each.url}" if each.url else str(each.specifier))
    lines = [
        f"{name}[{','.join(sorted(more))}]{pins[name]}" if more else name + pins[name]
        for name, more in sorted(extras.items())
    ]
    files = {
        "requirements.txt": [*listed.indexes, *lines],
        "constraints.txt": [name + pins[name] for name in sorted(pins.keys() - extras.keys())],
        "excluded.txt": excluded,
    }
    return {name: "".join(f"{line}\n" for line in lines) for name, lines in files.items()}


def notes(packages: Iterable[str], listed: Listed, perhaps: Iterable[str] = ()) -> Iterator[str]:
    """What the author should know of the libraries. The arguments are those of ``needed``."""
    yield from (f"{problem} It is left out." for problem in listed.unread)
    wanted = list(_wanted(listed))
    absent = [each for each in wanted if not find_library(each.name)]
    if lacking := [each for each in absent if not each.marker or each.marker.evaluate()]:
        yield (
            f"The master lists {', '.join(each.name for each in lacking)}, which this Python lacks "
            "and the solution does not import. That is installed on Gradescope, unchecked. If "
            "students may use it and you grade here, run: "
            + install_command(each.url or f"{each.name}{each.specifier}" for each in lacking)
        )
    optional = {name for package in perhaps for name in _providers(package)}
    unlisted = optional.difference(map(_name, absent), _NEVER)
    if missing := sorted(name for name in unlisted if not find_library(name)):
        yield (
            f"A support file imports {', '.join(missing)}, which this Python lacks and the bundle "
            f"leaves out. If students' code may reach that import, run: {install_command(missing)}"
        )
    for each in wanted:
        installed = find_library(each.name)
        if installed and not each.specifier.contains(_public(installed.version), prereleases=True):
            yield (
                f"The master requires {each.name}{each.specifier}, but the bundle pins "
                f"{installed.version}, on which the solution was checked."
            )
    imported = optional.union(*map(_providers, packages))
    for name, pin in dict(_closure([*wanted, *_parse(sorted(imported))])).items():
        if not pin:
            yield (
                f"{name} is installed from a place that Gradescope cannot reach, so the bundle "
                "leaves it out. To use it there, install it from an index or an https address, or "
                "list its modules under 'files'."
            )


def _wanted(listed: Listed) -> Iterator[Requirement]:
    for each in (*listed.libraries, *(one for one in listed.exported if find_library(one.name))):
        if _applies(each, "") and _name(each) not in (*_NEVER, *TOOLS):
            yield Requirement(KNOWN_AS[each.name]) if each.name in KNOWN_AS else each


def _closure(requirements: Iterable[Requirement]) -> Iterator[tuple[str, str]]:
    """The name and pin of each installed library that these need on Gradescope."""
    waiting, seen = list(requirements), set()
    while waiting:
        requirement = waiting.pop()
        name = _name(requirement)
        key = name, frozenset(requirement.extras)
        if name in _NEVER or key in seen or (installed := find_library(name)) is None:
            continue
        seen.add(key)
        yield name, _pin(installed)
        for each in _parse(installed.requires):
            if any(_applies(each, extra) for extra in ("", *requirement.extras)):
                waiting.append(each)


def _pin(installed: metadata.Distribution) -> str:
    """What follows its name in a requirement, or nothing if Gradescope could not fetch it."""
    origin = json.loads(installed.read_text("direct_url.json") or "{}")
    # Conda's packages record the folder that they were built in, but are published too.
    if not origin or "conda" in (installed.read_text("INSTALLER") or ""):
        return f"=={_public(installed.version)}"
    address = origin["url"]
    if not address.startswith(("http://", "https://")):
        return ""
    if source := origin.get("vcs_info"):
        address = f"{source['vcs']}+{address}@{source['commit_id']}"
    if folder := origin.get("subdirectory"):
        address += f"#subdirectory={folder}"
    return f" @ {address}"


def _public(version: str) -> str:
    """Indexes have no local versions, such as 2.1+cpu."""
    try:
        return Version(version).public
    except InvalidVersion:
        return version


def _providers(package: str) -> list[str]:
    if package in sys.stdlib_module_names:
        return []
    if package not in KNOWN_AS and find_library(package):
        names = [package]
    elif util.find_spec(package) is None:
        names = [KNOWN_AS.get(package, package)]
    else:
        names = list(_distributions_by_package().get(package, ()))
    return [canonicalize_name(name) for name in names]


_distributions_by_package = cache(metadata.packages_distributions)


def _name(requirement: Requirement) -> str:
    return canonicalize_name(requirement.name)


def _parse(lines: Iterable[str] | None) -> Iterator[Requirement]:
    for line in lines or ():
        try:
            yield Requirement(line)
        except InvalidRequirement:  # Old libraries' own metadata can be; uv reads it anyway.
            continue


def _applies(requirement: Requirement, extra: str) -> bool:
    return not requirement.marker or requirement.marker.evaluate(_GRADESCOPE | {"extra": extra})
