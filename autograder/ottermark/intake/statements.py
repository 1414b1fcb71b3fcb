"""Finding a script's top-level statements, even where some of them are not valid Python.

``ast`` and ``tokenize`` stop at the first slip, which would cost the student the whole file.
"""

import keyword
import re

_TOKEN = re.compile(
    r"""
    (?P<comment>\#[^\n]*)
  | (?P<string>\w{0,2}(?:
        \"\"\"(?:[^"\\]++|\\.|"(?!""))*+\"\"\"
      | '''(?:[^'\\]++|\\.|'(?!''))*+'''
      | "(?:[^"\\\n]++|\\.)*+"?
      | '(?:[^'\\\n]++|\\.)*+'?
    ))
  | (?P<word>\w+)
  | (?P<escape>\\.)
  | (?P<sign>\S)
    """,
    re.VERBOSE | re.DOTALL,
)
_CLAUSES = frozenset({"else", "elif", "except", "finally"})
_NEVER_IN_BRACKETS = frozenset({"def", "class", "import", "while", "with", "try", "assert"})
_OPERATORS = frozenset(keyword.kwlist) - {"True", "False", "None"}


def statement_starts(text: str) -> list[int]:
    """The offsets at which top-level statements start."""
    starts: list[int] = []
    # Unindented lines inside brackets are statements after all if the brackets never close.
    doubtful: list[int] = []
    depth, joined_at = 0, -1
    after_value = after_decorator = False
    for token in _TOKEN.finditer(text):
        kind, value, offset = token.lastgroup, token[0], token.start()
        if kind == "comment":
            continue
        if kind == "escape":
            joined_at = token.end()
            continue
        is_name = kind == "word" and value not in _OPERATORS
        if (offset == 0 or text[offset - 1] == "\n") and offset != joined_at:
            if depth and (value in _NEVER_IN_BRACKETS or (is_name and after_value)):
                starts += doubtful
                depth, doubtful = 0, []
            if depth:
                if is_name:
                    doubtful.append(offset)
            elif value not in _CLAUSES:
                if not after_decorator:
                    starts.append(offset)
                after_decorator = value == "@"
        if kind == "sign" and value in "([{":
            depth += 1
        elif kind == "sign" and value in ")]}" and depth:
            depth -= 1
            if not depth:
                doubtful = []
        after_value = is_name or kind == "string" or value in ")]}"
    return starts + doubtful
