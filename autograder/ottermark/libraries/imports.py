"""What a notebook's code imports."""

import ast
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

_MAGIC = re.compile(r"^([ \t]*)(?:[%!].*|\w+ *= *[%!].*)$", re.MULTILINE)
_OURS = ("otter", "ottermark", "ottermark_checks", "solutions", "__future__", "antigravity", "this")
# These exist only in the hosted Jupyter of Colab or JupyterLite.
_HOSTED = re.compile(
    r"^([ \t]*)(?:import|from) .*\b(?:google\.colab|piplite|micropip|pyodide)\b.*$", re.MULTILINE
)
_PLOTS = re.compile(r"\.(plot|hist|boxplot)\b")

Import = ast.Import | ast.ImportFrom


def parse_cell(source: str) -> ast.Module:
    """A cell's syntax tree, less its magics. It is empty where the rest is not Python."""
    for text in (source, _MAGIC.sub(r"\1pass", source)):
        try:
            return ast.parse(text)
        except (SyntaxError, ValueError):
            continue
    return ast.Module([], [])


def imports_in(tree: ast.AST, *, optional: bool = True) -> Iterator[Import]:
    """The absolute imports anywhere in the code; those under a ``try`` or ``if`` are optional."""
    for node in ast.iter_child_nodes(tree):
        if isinstance(node, ast.Import) or (isinstance(node, ast.ImportFrom) and not node.level):
            yield node
        elif not isinstance(node, ast.expr) and (
            optional or not isinstance(node, ast.Try | ast.If)
        ):
            yield from imports_in(node, optional=optional)


def modules_of(node: Import) -> list[str]:
    """The modules that a statement imports, and its names that may be modules too."""
    if isinstance(node, ast.Import):
        return [alias.name for alias in node.names]
    return [f"{node.module}", *(f"{node.module}.{alias.name}" for alias in node.names)]


def packages_in(source: str, *, optional: bool = True) -> set[str]:
    nodes = imports_in(parse_cell(source), optional=optional)
    return {module.partition(".")[0] for node in nodes for module in modules_of(node)}


def required_by(source: str) -> set[str]:
    """The packages that must be installed for this code to run when it is graded."""
    return packages_in(_HOSTED.sub(r"\1pass", source), optional=False)


def is_library(module: str, folder: Path) -> bool:
    """Whether a module is neither ours nor a file beside the master."""
    package = module.partition(".")[0]
    own = (folder / f"{package}.py").is_file() or any((folder / package).glob("*.py"))
    return package not in _OURS and not own


def named_in(sources: Iterable[str], modules: Iterable[str]) -> list[str]:
    """Those of the modules whose packages the code names, or needs for the plots of pandas."""
    text = "\n".join(sources)
    text += " matplotlib" if _PLOTS.search(text) else ""
    return [module for module in modules if module.partition(".")[0] in text]


def to_preload(sources: Iterable[str], folder: Path) -> tuple[str, ...]:
    found: list[str] = []
    for source in sources:
        found += [name for node in imports_in(parse_cell(source)) for name in modules_of(node)]
        if "pandas" in found and _PLOTS.search(source):
            found.append("matplotlib.pyplot")
    return tuple(module for module in dict.fromkeys(found) if is_library(module, folder))
