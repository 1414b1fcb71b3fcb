"""Reads a student's code where it lives, and tells the judge what it is made of.

The judge never says what it is looking for, so a hidden rule stays hidden.
"""

import ast
from typing import Any

from .history import History
from .survey import NoSource, Survey


def read_code(namespace: dict[str, Any], names: list[str], objects: list[Any]) -> Any:
    """What the code behind these names and objects uses, or None if its source cannot be found.

    ``uses`` maps each thing to a line that uses it. ``typed`` is whether the values are only
    literals, and ``sources`` names the variables that they were worked out from.
    """
    history, survey = History(namespace), Survey()
    typed, sources = not objects, set()
    try:
        for value in objects:
            survey.follow(value, whole=True)
        for name in names:
            value = namespace.get(name)
            if callable(value) and survey.follow(value, whole=True):
                typed = False
                continue
            if not (statements := history.behind(name)):
                return None
            survey.read(ast.Module(history.in_own_cells(name), []), namespace)
            typed = typed and history.is_typed(name)
            whole = Survey()
            whole.read(ast.Module(statements, []), namespace)
            sources |= whole.variables
        uses = survey.finish()
    except (NoSource, RecursionError):
        return None
    return {"uses": uses, "typed": typed, "sources": sorted(sources | survey.variables)}
