"""What a cluster's machines must have in common with the one that runs ``grade``."""

import hashlib
import json
import re
import sys
from collections.abc import Iterable
from functools import cache
from importlib import metadata, util
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

from ottermark.errors import OttermarkError
from ottermark.libraries.installed import find_library
from ottermark.libraries.names import install_command

_PACKAGE = Path(__file__).parents[1]
_NO_MODULE = re.compile(r"No module named '(\w+)")


def require_dask() -> None:
    if util.find_spec("distributed") is None:
        raise OttermarkError(
            "Grading on a cluster needs Ottermark's 'cluster' extra, which this Python lacks; "
            f"run: {install_command(_with_extra())}"
        )


def _with_extra() -> list[str]:
    """The arguments that install the extra.

    Ottermark is on no index, so it is named by where it was installed from.
    """
    origin = json.loads(metadata.distribution("ottermark").read_text("direct_url.json") or "{}")
    if not (address := origin.get("url")):
        return ["PATH/TO/OTTERMARK[cluster]"]
    if origin.get("dir_info", {}).get("editable"):
        return ["--editable", f"{url2pathname(urlsplit(address).path)}[cluster]"]
    if source := origin.get("vcs_info"):
        address = f"{source['vcs']}+{address}@{source['commit_id']}"
    return [f"ottermark[cluster] @ {address}"]


def versions(libraries: Iterable[str]) -> dict[str, str]:
    """Those of Python, Ottermark and such of these libraries as are installed."""
    code = hashlib.sha256()
    for file in sorted(_PACKAGE.rglob("*.py"), key=Path.as_posix):
        code.update(file.read_text(encoding="utf-8").encode())
    return {
        "Python": f"{sys.version_info.major}.{sys.version_info.minor}",
        # Installs from two commits can have the same version number, so the code is compared too.
        "Ottermark": f"{metadata.version('ottermark')} (code {code.hexdigest()[:8]})",
        **{name: found.version for name in libraries if (found := find_library(name))},
    }


def require_versions(wanted: dict[str, str]) -> None:
    here = versions(wanted.keys() - {"Python", "Ottermark"})
    differences = [
        f"has {name} {here[name]} in place of {version}"
        if name in here
        else f"lacks {name} {version}"
        for name, version in wanted.items()
        if here.get(name) != version
    ]
    if differences:
        raise OttermarkError(
            f"It {' and '.join(differences)}; give every worker the versions of this machine."
        )


def missed_modules(text: str) -> list[str]:
    """The modules whose import failed according to ``text``, and that this machine does lack."""
    return sorted(name for name in set(_NO_MODULE.findall(text)) if not _importable(name))


def installed_among(modules: list[str]) -> list[str]:
    """Those of the modules that a library on this machine provides."""
    return [name for name in modules if name in _installed_modules()]


def _importable(name: str) -> bool:
    return name in sys.modules or util.find_spec(name) is not None


@cache
def _installed_modules() -> set[str]:
    """Unlike an import, this does not find the files in the working folder."""
    return set(metadata.packages_distributions())
