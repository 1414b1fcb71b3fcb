"""A function that is handed an answer sees its type as the check's own cell would."""

import sys
from types import ModuleType

import numpy as np
import pytest

from judging import judge, judge_after

SOLUTIONS = """
from ottermark import expect

def is_list(value):
    return isinstance(value, list)

def says_list(value):
    expect(value).is_a(list)

def is_just(value, cls):
    return type(value) is cls and isinstance(int, type)

def adds_up(value):
    return value.sum() == 3
"""


class Stack:
    pass


class Queue(Stack):
    pass


@pytest.fixture(autouse=True)
def solutions(monkeypatch):
    monkeypatch.setitem(sys.modules, "solutions", module := ModuleType("solutions"))
    exec(SOLUTIONS, vars(module))
    return module


def outcome(check, right, given):
    solution, student = ({"x": each, "Stack": Stack} for each in (right, given))
    return judge_after(solution, check, "import solutions", **student).outcome


@pytest.mark.parametrize(
    "check",
    [
        "solutions.is_list(x)",
        "solutions.says_list(x)",
        "expect(x).satisfies(solutions.is_list, 'No.')",
    ],
)
@pytest.mark.parametrize("other", [(0, 1), range(2)])
def test_another_container_is_not_turned_into_the_one_asked_for(check, other):
    assert outcome(check, [0, 1], other) == "wrong"


def test_type_gives_the_students_class(solutions):
    assert outcome("solutions.is_just(x, Stack)", Stack(), Queue()) == "wrong"
    assert "type" not in vars(solutions)


def test_a_function_that_asks_no_type_still_gets_the_solutions_container():
    assert outcome("solutions.adds_up(x)", np.array([1, 2]), [1, 2]) == "passed"


@pytest.mark.parametrize(
    ("check", "said"),
    [
        ("expect(a + b).equals(4)", "A result from `a` and `b` is 3."),
        ("n = a + b\nexpect(n * 1).equals(4)", "A result from your code is 3."),
    ],
)
def test_words_that_stand_for_a_hidden_expression_are_not_set_as_code(check, said):
    assert judge(check, a=1, b=2).message.startswith(said)
