"""The course's reference answers: a small statistics library with a module for each topic.

Modules load on first use, so ``solutions.probability.chance({5})`` works after a bare
``import solutions`` and one assignment never waits for another's imports.
"""

import importlib
import importlib.util
from types import ModuleType


def __getattr__(name: str) -> ModuleType:
    module = f"{__name__}.{name}"
    if importlib.util.find_spec(module) is None:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return importlib.import_module(module)
