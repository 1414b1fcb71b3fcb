"""The features by which a student's cell is recognised as one of the handout's."""

import re

_DEFINITION = re.compile(
    r"^(?:(?:def|class) +(\w+)|\(?(\w[\w, ]{0,200}+)\)? *(?::[^=\n]{1,80})?=(?!=))", re.MULTILINE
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
    return {
        name
        for definition, targets in _DEFINITION.findall(code)
        for name in (definition or targets).replace(",", " ").split()
    }


def words(code: str) -> set[str]:
    return set(_WORD.findall(code))
