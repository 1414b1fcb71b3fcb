"""SymPy's expressions, equations, conditions and solutions."""

import json

import pytest
import sympy as sp

from checks.answers import cases, names_after, verdict
from ottermark.checks.kinds.kind import Malformed
from ottermark.checks.wire.codec import Decoder, Encoder

DATA = """
import sympy as sp
from sympy import Abs, Eq, I, Interval, Rational, S, cos, exp, log, oo, pi, sin, sqrt, tan
x, y, t, C = sp.symbols("x y t C")
n = sp.Symbol("n", integer=True, positive=True)
g, h = sp.symbols("g h", positive=True)
f = sp.Function("f")
"""
FORMULAS = {
    "equals(2 * x * cos(x**2))": (
        ["sp.diff(sin(x**2))", "2.0 * x * (1 - 2 * sin(x**2 / 2) ** 2)"],
        ["cos(x**2)", "2 * y * cos(y**2)", "sp.Derivative(sin(x**2), x)", "'2*x*cos(x**2)'", "0"],
    ),
    "equivalent_to(x / 3 + 1)": (
        ["(sp.Symbol('x', real=True) + 3) / 3", "1 / 3 * x + 1", "Eq(y, x / 3 + 1)"],
        ["0.333 * x + 1", "Abs(x) / 3 + 1", "x / 3 + 1 + C", "[x / 3 + 1]", "Eq(x, x / 3 + 1)"],
    ),
    "equivalent_to(x**2 - 1)": (["sp.Poly(x**2 - 1)"], ["lambda x: x**2 - 1", "x**2 > 1"]),
    "equivalent_to(sqrt(2 * g * h))": (["(2 * g) ** 0.5 * h**0.5"], ["-sqrt(2 * g * h)"]),
    "equivalent_to(6.6e-34 * x)": (["x * 6.6e-34"], ["x * 6.7e-34", "0"]),
    "equivalent_to(sqrt(2) / 2)": (["1 / sqrt(2)", "0.5**0.5"], ["0.707", "x"]),
    "equivalent_to(Rational(1, 3))": (
        ["sp.integrate(x**2, (x, 0, 1))"],
        ["sp.Integral(x**2, (x, 0, 1))"],
    ),
    "is_exact().equivalent_to(2 - 5 / sp.E)": (
        ["sp.integrate(x**2 * exp(-x), (x, 0, 1))"],
        ["(2 - 5 / sp.E).evalf()", "2 - 5 / np.e", "2.0 - 5 / sp.E", "2 - 4 / sp.E"],
    ),
    "is_exact().equivalent_to(x / 2)": (["Rational(1, 2) * x"], ["0.5 * x"]),
    "is_exact().lists_solutions([0, sqrt(2)])": (
        ["[0, sqrt(2)]", "{sqrt(2), S(0)}", "sp.FiniteSet(0, sqrt(2))", "{sqrt(2): 1, 0: 2}"],
        ["[0, 2**0.5]", "{0, sqrt(2.0)}", "sp.FiniteSet(0, 2**0.5)", "np.sqrt([0, 2])"],
    ),
    "is_a(sp.Expr).equivalent_to(pi / 2)": (["sp.asin(1)"], ["np.pi / 2", "pi"]),
    "equivalent_to(oo)": (["sp.limit(1 / x, x, 0)"], ["-oo", "sp.zoo", "1e308"]),
    "equivalent_to(exp(x) / (1 + exp(x)))": (["(1 + sp.tanh(x / 2)) / 2"], ["1 / (1 + exp(x))"]),
    "equivalent_to(n * (n + 1) / 2)": (
        ["sp.summation(t, (t, 1, n))", "sp.binomial(n + 1, 2)"],
        ["sp.Sum(t, (t, 1, n))", "n * (n - 1) / 2"],
    ),
    "equivalent_to((-1) ** n)": (["cos(n * pi)"], ["-1"]),
    "equivalent_to(Abs(x))": (["sp.Piecewise((x, x > 0), (-x, True))", "sqrt(x**2)"], ["x"]),
    "equivalent_to(x - x**3 / 6)": (["sin(x).series(x, 0, 5)"], ["sin(x).series(x, 0, 6)"]),
    "equivalent_to(sin(x) ** 2 / 2, up_to_constant_in=x)": (
        ["-cos(2 * x) / 4", "C - cos(x) ** 2 / 2"],
        ["sin(x) ** 2", "sin(x) ** 2 / 2 + C * x", "sp.Integral(sin(x) * cos(x), x)", "7"],
    ),
    "equivalent_to(log(Abs(x - 1)), up_to_constant_in=x)": (
        ["log(2 * x - 2)", "log((x - 1) ** 2) / 2"],
        ["log(x + 1)"],
    ),
    "equivalent_to((x - 1) * (x + 1) ** 2, form='factored')": (
        ["-(1 - x) * (x + 1) * (1 + x)"],
        ["(x**2 - 1) * (x + 1)", "x**3 + x**2 - x - 1"],
    ),
    "equivalent_to(x**2 + 2 * x + 1, form='expanded')": (
        ["sp.expand((x + 1) ** 2)"],
        ["(x + 1) ** 2", "x * (x + 2) + 1"],
    ),
    "equivalent_to(sp.apart(1 / (x**2 - 1)), form='partial fractions')": (
        ["0.5 / (x - 1) - 0.5 / (x + 1)"],
        ["1 / (x - 1) / (x + 1)"],
    ),
    "equivalent_to(x + 1, form='simplified')": (["1 + x"], ["(x**2 - 1) / (x - 1)"]),
    "equivalent_to(1, form='simplified')": (["S.One"], ["sin(x) ** 2 + cos(x) ** 2"]),
    "equivalent_to(Eq(y, 2 / x))": (
        ["Eq(x * y, 2)", "Eq(2 / x, y)", "Eq(3 * y - 6 / x, 0)", "2 / x", "Eq(x, 2 / y)"],
        ["Eq(y, x / 2)", "Eq(t, 2 / x)", "Eq(y**2, 4 / x**2)", "True"],
    ),
    "equivalent_to(Eq(f(t).diff(t, 2), -g * f(t)))": (
        ["Eq(f(t).diff(t, t) / g + f(t), 0)"],
        ["Eq(f(t).diff(t), -g * f(t))", "Eq(f(t).diff(t, 2), g * f(t))"],
    ),
    "equivalent_to(sp.dsolve(f(x).diff(x, 2) + f(x) - x), constants=['C1', 'C2'])": (
        ["C * cos(x) + y * sin(x) + x", "Eq(f(x), x + C * sin(x + y))"],
        ["C * cos(x) + y * sin(x)", "(C + y) * sin(x) + x", "C * cos(x) + y * sin(x) + x + t"],
    ),
    "equivalent_to(2 * exp(3 * x) * C, constants=C)": (["exp(3 * x + y)"], ["exp(3 * x)"]),
    "equivalent_to((x - Rational(1, 3)) ** 8)": (
        ["sp.expand((x - 1 / 3) ** 8)"],
        ["(x - 0.333) ** 8"],
    ),
    "equivalent_to(tan(x), form='simplified')": (["tan(x)"], ["sin(x) / cos(x)"]),
    "lists_solutions([0, 2])": (["[2.0, 1e-17]", "Eq(x, 0) | Eq(x, 2)"], ["[2, 1e-6]", "[(0, 2)]"]),
    "lists_solutions([-sqrt(y), sqrt(y)])": (["sp.solveset(x**2 - y, x, S.Reals)"], ["[sqrt(y)]"]),
    "equivalent_to(Interval.Lopen(-2, sqrt(2)))": (
        ["(x > -2) & (x <= sqrt(2))", "Interval(-2, 0, True) | Interval(0, 2**0.5)"],
        ["Interval(-2, sqrt(2))", "x > -2", "[-2, sqrt(2)]", "Interval.Lopen(-2, 1.414)"],
    ),
    "equivalent_to(sp.solve(x**2 > 4))": (
        ["sp.solveset(x**2 > 4, x, S.Reals)", "S.Reals - Interval(-2, 2)"],
        ["x**2 > 4", "x > 2", "(x >= 2) | (x <= -2)"],
    ),
    "equivalent_to(x + y < 1)": (["2 - 2 * x > 2 * y"], ["x + y <= 1", "x + y > 1"]),
    "equivalent_to(~(x & y))": (["~x | ~y", "x >> ~y"], ["~x & ~y"]),
    "equivalent_to(sp.solveset(sin(x), x))": (
        ["sp.imageset(t, pi * t, S.Integers)"],
        ["sp.imageset(t, 2 * pi * t, S.Integers)", "{0, pi}"],
    ),
    "equivalent_to(sp.Matrix([2 * x * y, x**2]))": (
        [
            "[2 * y * x, x * x]",
            "sp.derive_by_array(x**2 * y, [x, y])",
            "sp.Matrix([x**2 * y]).jacobian([x, y])",
        ],
        ["[x**2, 2 * x * y]", "2 * x * y"],
    ),
    "equals({1, 2})": (["sp.FiniteSet(2, 1)"], ["sp.FiniteSet(1)", "Interval(1, 2)"]),
    "lists_solutions([sqrt(2), -sqrt(2)])": (
        [
            "sp.solve(x**2 - 2)",
            "sp.solveset(x**2 - 2)",
            "sp.solve(x**2 - 2, dict=True)",
            "sp.roots(x**2 - 2)",
            "np.roots([1, 0, -2])",
            "[Eq(x, sqrt(2)), Eq(x, -sqrt(2))]",
        ],
        ["[sqrt(2)]", "sqrt(2)", "[1.41, -1.41]", "[0, sqrt(2), -sqrt(2)]", "[]", "'±√2'"],
    ),
    "lists_solutions(sp.solve(x**2 + y * x + 1, x))": (
        ["sp.solveset(x**2 + y * x + 1, x)"],
        ["sp.solve(x**2 - y * x + 1, x)"],
    ),
    "lists_solutions([I, -I, 1])": (["sp.solveset((x**2 + 1) * (x - 1))"], ["[1]"]),
    "lists_solutions([{x: 2, y: 1}])": (
        ["sp.solve([x + y - 3, x - y - 1])", "sp.linsolve([x + y - 3, x - y - 1], x, y)", "(2, 1)"],
        ["{x: 1, y: 2}", "[(1, 2)]", "{x: 2}", "{1, 2}"],
    ),
    "lists_solutions([])": (["S.EmptySet", "sp.solve(exp(x))"], ["[0]", "None"]),
    "satisfies(lambda e: sp.simplify(e.diff(x) - 2 * x) == 0, 'No.')": (["x * (x + 0) + 1"], ["x"]),
}
WAYS = {
    f"expect(a).{verb}": tuple([f"a = {formula}" for formula in side] for side in sides)
    for verb, sides in FORMULAS.items()
}


@pytest.mark.parametrize(("check", "code", "is_right"), cases(WAYS))
def test_right_answers_pass_and_near_misses_fail(check, code, is_right):
    found = verdict(check, code, DATA)
    assert found.outcome == ("passed" if is_right else "wrong"), found


def test_what_arrives_is_what_was_sent():
    names = names_after("", DATA)
    for text in (text for sides in FORMULAS.values() for side in sides for text in side):
        value = eval(text, names)
        if isinstance(value, sp.Expr | sp.Set | sp.logic.boolalg.Boolean) and not (
            value.is_number or value.has(sp.Dummy)
        ):
            data = Encoder(lambda *_: None, False).encode(value)
            arrived = Decoder(None).decode(json.loads(json.dumps(data)))
            assert arrived == value, text


def test_a_function_takes_and_gives_formulas():
    check = "expect(slope).behaves_like(lambda e: e.diff(x), on=[x**3, sin(x) * exp(x)])"
    assert verdict(check, "slope = lambda e: sp.factor(sp.diff(e, x))", DATA).outcome == "passed"
    assert verdict(check, "slope = lambda e: sp.integrate(e, x)", DATA).outcome == "wrong"


@pytest.mark.parametrize(
    ("answer", "outcome"),
    [
        ("sp.Matrix([x, pi / 2])", "passed"),
        ("sp.ImmutableMatrix([x, pi / 2])", "passed"),
        ("np.array([x, pi / 2])", "wrong"),
        ("sp.Matrix([x, 0.5 * pi])", "wrong"),
        ("sp.Matrix([x, pi])", "wrong"),
    ],
)
@pytest.mark.parametrize("subject", ["expect(a)", "expect(make).called_with()"])
def test_a_matrix_keeps_its_type_and_its_exact_entries(subject, answer, outcome):
    check = f"{subject}.is_a(sp.MatrixBase).is_exact().equivalent_to(sp.Matrix([x, pi / 2]))"
    assert verdict(check, f"a = {answer}; make = lambda: a", DATA).outcome == outcome


def test_numpy_can_work_with_exact_values_that_keep_their_types():
    check = "expect(a).is_a(sp.MatrixBase).close_to(np.array(b, float) * np.sqrt(c))"
    code = "b, c = sp.eye(2), pi; a = b * sqrt(c)"
    assert verdict(check, code, DATA).outcome == "passed"


def test_exact_numbers_in_a_table_are_not_taken_for_floats():
    found = verdict("expect(a).is_exact()", "a = pd.Series([sqrt(2)])", DATA)
    assert found.outcome == "fault" and "Ask for a list" in found.detail


def test_an_error_is_carried_forward():
    check = "expect(b).equivalent_to(6 * x, follows_from=[a], by=lambda a: a.diff(x))"
    assert verdict(check, "a, b = 3 * x**2, 6 * x", DATA, rehearsal=True).outcome == "passed"
    assert "earlier answer" in verdict(check, "a, b = x**2, 2 * x", DATA).message


@pytest.mark.parametrize(
    "nodes",
    [
        [["symbol", "x", {}], ["call", "sympify", 1]],
        [["call", "Add", 2]],
        [["call", "sin", 0]],
        [["constant", "S"]],
        ["x + 1"],
        [],
    ],
)
def test_only_listed_parts_are_made(nodes):
    with pytest.raises(Malformed):
        Decoder(None).decode(["symbolic", nodes])


def test_a_tower_of_powers_is_wrong_and_is_not_worked_out():
    tower = "a = sp.Integer(9)\nfor _ in range(6): a = sp.Pow(9, a, evaluate=False)"
    code = f"{tower}\na = sp.Add(x, a, evaluate=False)"
    assert verdict("expect(a).equivalent_to(x)", code, DATA).outcome == "wrong"
