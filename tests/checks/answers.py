"""Judges the answers in a table that maps each check to right answers and wrong ones."""

import linecache

from judging import IMPORTS, judge


def cases(ways):
    return [
        (check, answer, is_right)
        for check, (right, wrong) in ways.items()
        for is_right, answers in ((True, right), (False, wrong))
        for answer in answers
    ]


def names_after(code, preamble=""):
    """Runs cells, which `#--` divides, and keeps their source as IPython does."""
    namespace = {"__name__": "__main__", "_ih": []}
    for cell in (IMPORTS + preamble, *code.split("#--")):
        file = f"<cell {hash(cell)}>"
        linecache.cache[file] = (len(cell), None, cell.splitlines(True), file)
        namespace["_ih"].append(cell)
        exec(compile(cell, file, "exec"), namespace)
    return namespace


def verdict(check, code, preamble="", rehearsal=False):
    return judge(check, preamble, rehearsal, **names_after(code, preamble))
