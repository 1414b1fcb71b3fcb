"""Finds the libraries that a stock Otter bundle needs and does not list, before anyone is graded.

Only its tests and support files are read. What just the notebooks import comes to light in the run,
which names any error that most of the class met.
"""

import doctest
import sys
from collections.abc import Iterator
from contextlib import suppress
from importlib import util
from pathlib import PurePosixPath

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from ottermark.bundle import FILES, Bundle
from ottermark.errors import OttermarkError
from ottermark.libraries.imports import required_by
from ottermark.libraries.installed import find_library, require_libraries
from ottermark.libraries.names import KNOWN_AS, install_command
from ottermark.records.manifest import Manifest


def require_imported(bundle: Bundle) -> None:
    """Stop if the tests or the support files import what is not installed."""
    manifest = bundle.manifest
    require_libraries(manifest.requirements)
    wanted = {name for code in _staff_code(bundle) for name in required_by(code)}
    own = {
        part.removesuffix(".py") for name in manifest.files for part in PurePosixPath(name).parts
    }
    waived = set(map(canonicalize_name, manifest.settings.do_without))
    missing = sorted(
        KNOWN_AS.get(name, name)
        for name in wanted - own - sys.stdlib_module_names - {"__main__"}
        if util.find_spec(name) is None
        and waived.isdisjoint(map(canonicalize_name, (name, KNOWN_AS.get(name, name))))
    )
    if missing:
        raise OttermarkError(
            f"This assignment imports {', '.join(missing)}, which this Python lacks; run: "
            f"{install_command(missing)}\nIf that is a file of your own, add it to the bundle's "
            "files. If grading does not need it, list it under do-without in [tool.ottermark]."
        )


def other_versions(manifest: Manifest) -> Iterator[str]:
    for each in map(Requirement, manifest.requirements):
        installed = find_library(each.name)
        if installed and not each.specifier.contains(installed.version, prereleases=True):
            yield (
                f"The bundle asks for {each} and this Python has {installed.version}, so scores "
                f"may differ; to match it, run: {install_command([str(each)])}"
            )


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
