"""Finds the libraries that a stock Otter bundle needs and does not list, before anyone is graded.

Only what its tests and support files import is required. What just the notebooks import comes to
light in the run, which names any error that most of the class met.
"""

import dataclasses
import doctest
import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from importlib import util
from pathlib import PurePosixPath

from msgspec.structs import replace
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from ottermark.bundle import FILES, Bundle
from ottermark.errors import OttermarkError
from ottermark.intake import read_submission
from ottermark.libraries.imports import named_in, required_by
from ottermark.libraries.installed import find_library, require_libraries
from ottermark.libraries.names import KNOWN_AS, install_command
from ottermark.lms.downloads import Entry
from ottermark.records.manifest import Manifest
from ottermark.records.submission import Submission

_MOST_READ = 15
_WRITTEN = re.compile(r"(\w+)\.py\b")


def require_imported(bundle: Bundle, entries: Sequence[Entry]) -> None:
    """Stop if the tests or the support files import what is not installed."""
    manifest = bundle.manifest
    require_libraries(manifest.requirements)
    wanted = {name for code in _staff_code(bundle) for name in required_by(code)}
    own = _modules_in(manifest.files)
    waived = set(map(canonicalize_name, manifest.settings.do_without))
    absent = {
        name
        for name in wanted - own - sys.stdlib_module_names - {"__main__"}
        if util.find_spec(name) is None
        and waived.isdisjoint(map(canonicalize_name, (name, KNOWN_AS.get(name, name))))
    }
    # A test may import a module that the students write themselves.
    absent -= _modules_in(_students_files(entries, manifest)) if absent else set()
    if missing := sorted(KNOWN_AS.get(name, name) for name in absent):
        raise OttermarkError(
            f"This assignment imports {', '.join(missing)}, which this Python lacks; run: "
            f"{install_command(missing)}\nIf that is a file of your own, add it to the bundle's "
            "files. If grading does not need it, list it under do-without in [tool.ottermark]."
        )


def with_libraries_in_use(bundle: Bundle, entries: Sequence[Entry]) -> Bundle:
    """The bundle, set to share only the libraries that its own code or some of the class name.

    Each library that is loaded in vain makes the start longer, and every fork dearer.
    """
    manifest = bundle.manifest
    theirs = (source for each in _sample(entries, manifest) for source in each.code)
    in_use = tuple(named_in([*_staff_code(bundle), *theirs], manifest.preload))
    return dataclasses.replace(bundle, manifest=replace(manifest, preload=in_use))


def other_versions(manifest: Manifest) -> Iterator[str]:
    for each in map(Requirement, manifest.requirements):
        installed = find_library(each.name)
        if installed and not each.specifier.contains(installed.version, prereleases=True):
            yield (
                f"The bundle asks for {each} and this Python has {installed.version}, so scores "
                f"may differ; to match it, run: {install_command([str(each)])}"
            )


def _modules_in(files: Iterable[str]) -> set[str]:
    return {part.removesuffix(".py") for name in files for part in PurePosixPath(name).parts}


def _students_files(entries: Sequence[Entry], manifest: Manifest) -> Iterator[str]:
    """The files that some of the class sent, and the modules that their cells may write."""
    for submission in _sample(entries, manifest):
        yield from submission.files
        yield from _WRITTEN.findall("\n".join(cell.source for cell in submission.cells))


def _sample(entries: Sequence[Entry], manifest: Manifest) -> Iterator[Submission]:
    for entry in entries[:: max(1, len(entries) // _MOST_READ)]:
        with suppress(Exception):  # Its own row will say why it cannot be read.
            yield read_submission(entry.files, manifest)


def _staff_code(bundle: Bundle) -> Iterator[str]:
    for question in bundle.manifest.questions:
        for case in question.cases:
            if case.kind != "doctest":
                yield case.source
                continue
            with suppress(ValueError):
                yield from (
                    each.source for each in doctest.DocTestParser().get_examples(case.source)
                )
    for name in bundle.manifest.files:
        if name.endswith(".py"):
            yield (bundle.root / FILES / name).read_text(encoding="utf-8-sig", errors="replace")
