"""Brings a check from a bundle of format 1 to today's meaning, so that it keeps its grades.

The manifest keeps the check's old text, since handouts are recognised by it.
"""

import ast

# How many arguments each verb takes ahead of `rel`.
_BEFORE_REL = {"close_to": 1, "behaves_like": 4}


def migrated(source: str) -> str:
    """In that format, ``abs`` alone widened the default tolerance, and roundings still passed."""
    tree = ast.parse(source)
    for node in ast.walk(tree):
        match node:
            case ast.Call(ast.Attribute(_, verb), args, keywords) if verb in _BEFORE_REL:
                names = {keyword.arg for keyword in keywords}
                if "abs" in names and not names & {"rel", None} and len(args) <= _BEFORE_REL[verb]:
                    keywords.append(ast.keyword("rel", ast.Constant(1e-5)))
    return ast.unparse(tree)
