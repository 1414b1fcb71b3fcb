"""The names that are the judge's in every check."""

import copy
import sys
from collections.abc import Iterable
from typing import Any

import numpy as np

from ..verbs import expect
from ..wire.isolation import generators_in, restore_states, states_of
from .source import names_from_solutions

PREAMBLE_FILE = "<preamble>"


class JudgeNames:
    """``expect``, and what the preamble binds. ``bound`` has those values, if it has been run."""

    def __init__(self, preamble: str, bound: dict[str, Any] | None = None) -> None:
        self.preamble = preamble
        self.helpers = names_from_solutions(preamble)
        self.namespace: dict[str, Any] = {"__name__": "checks", "expect": expect, **(bound or {})}
        if bound is None:
            exec(compile(preamble, PREAMBLE_FILE, "exec"), self.namespace)
        self.namespace["expect"] = expect
        modules = [
            module for name, module in sys.modules.items() if name.split(".")[0] == "solutions"
        ]
        scopes = [self.namespace, *map(vars, modules)]
        self._states = states_of(each for scope in scopes for each in generators_in(scope))

    def fresh(self, names: Iterable[str]) -> dict[str, Any]:
        """A namespace for one run, in which nothing is left of what earlier runs did to these."""
        restore_states(self._states)
        namespace = dict(self.namespace)
        for name in names:
            if isinstance(value := namespace.get(name), list | dict | set | np.ndarray):
                namespace[name] = copied(value)
        return namespace


def copied(value: Any) -> Any:
    try:
        return copy.deepcopy(value)
    except TypeError:  # It holds something that cannot be copied, such as a module.
        return copy.copy(value) if isinstance(value, list | dict | set | np.ndarray) else value
