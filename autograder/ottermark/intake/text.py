"""The features by which a student's cell is recognised as one of the handout's."""

import re

# The targets of an assignment, as in `(a, b), *rest`. A name before a bracket is a call.
_TARGETS = r"(?! )(?:\w++(?! *\()|[, ()]|\*(?=\w)){1,200}+"
_DEFINITION = re.compile(
    rf"^(?:(?:(?:async )?def|class) +(\w+)|({_TARGETS})(?::[^=\n]{{1,80}})?=(?!=))", re.MULTILINE
)
_WORD = re.compile(r"[^\W\d]\w*")


def plain_lines(source: str) -> tuple[str, ...]:
    """The lines that say something, less what exporters and editors change at their ends."""
    return tuple(filter(None, [line.strip("#*_ \t\xa0") for line in source.split("\n")]))


def code_lines(code: str) -> list[str]:
    """The lines of code, less their indents and comments."""
    return [kept for line in code.split("\n") if (kept := line.partition("#")[0].strip())]


def defined_names(code: str) -> set[str]:
    """The names that top-level statements bind. The code need not be valid."""
    return words(" ".join(map("".join, _DEFINITION.findall(code))))


def words(code: str) -> set[str]:
    return set(_WORD.findall(code))
