"""The verbs for formulas and for the solutions of equations. They import SymPy when they run."""

from collections.abc import Mapping, Sequence
from typing import Any, Self

from ..kinds import show
from ..kinds.values import as_items
from ..verdicts import CheckFailed, CheckFault
from ..wire.link import as_data
from .carrying import Carried, is_degenerate
from .subject import Rule, Subject, verb


class AlgebraVerbs(Subject):
    @verb
    def equivalent_to(
        self,
        expected: Any,
        up_to_constant_in: Any = (),
        constants: Any = (),
        form: str | None = None,
        rel: float = 0.0,
        mistakes: Mapping[str, Any] | None = None,
        follows_from: Sequence[Any] = (),
        by: Rule = None,
    ) -> Self:
        """An expression, equation, condition, set or matrix that means the same."""
        from ..kinds.symbolic.equivalence import Equivalence, as_formula, right_side
        from ..kinds.symbolic.shapes import FORMS

        if form is not None and form not in FORMS:
            raise CheckFault(f"form is one of {', '.join(map(repr, FORMS))}.")
        expected = self._expected(expected)
        varied = _names(up_to_constant_in)
        known = getattr(as_formula(expected), "free_symbols", None)
        if varied and known is not None and not set(varied) & set(map(str, known)):
            raise CheckFault(f"The expected formula does not vary with {varied[0]}.")
        differs = Equivalence(rel, varied, _names(constants)).difference
        advice = differs(self._value, expected)
        is_equivalent = advice is None
        if is_equivalent and form is not None:
            if (wanted := as_formula(expected)) is None:
                raise CheckFault("form is for one formula, and not for a list or a matrix.")
            if not FORMS[form](right_side(as_formula(self._value), wanted), wanted):
                written = "in partial fractions" if form == "partial fractions" else form
                advice = f"That has the right value, but is not fully {written}."

        def follows(target: Any) -> bool:
            target = as_data(target)
            if is_equivalent:
                return advice is None and not differs(self._value, target)
            return not is_degenerate(target) and not differs(self._value, target)

        self._decide(
            advice is None,
            "is right.",
            lambda: self._failure(advice or "", f"Expected {show(expected)}."),
            carried=Carried(follows_from, by),
            follows=follows,
            mistakes=mistakes,
            made=lambda wrong: not differs(self._value, self._expected(wrong)),
        )
        return self

    @verb
    def lists_solutions(
        self, expected: Any, rel: float = 0.0, mistakes: Mapping[str, Any] | None = None
    ) -> Self:
        """Just these solutions, in any order, and in any way that SymPy's solvers give them."""
        from ..kinds.symbolic.equivalence import Equivalence

        expected = self._expected(expected)
        if (wanted := _solutions(expected)) is None:
            raise CheckFault("lists_solutions takes a list. For a range, use equivalent_to.")
        first = wanted[0] if wanted else [None]
        width, same = len(first), Equivalence(rel).are_the_same_items

        def agrees(others: list[Any] | None) -> bool:
            given = _solutions(self._value, width)
            if given is None or others is None:
                return False
            if not all(isinstance(each, dict) for each in (*given, *others)):
                given, others = (
                    [_in_order(each, first) for each in side] for side in (given, others)
                )
            return same(given, others)

        def failure() -> CheckFailed:
            given = _solutions(self._value, width)
            advice = "Those are not the right solutions."
            if given is None:
                advice = "Give a list or a set of the solutions."
            elif len(given) != len(wanted):
                advice = f"That is too {'few' if len(given) < len(wanted) else 'many'} solutions."
            return self._failure(advice, f"Expected {show(expected)}.")

        self._decide(
            agrees(wanted),
            "has the right solutions.",
            failure,
            mistakes=mistakes,
            made=lambda wrong: agrees(_solutions(self._expected(wrong), width)),
        )
        return self


def _names(symbols: Any) -> tuple[str, ...]:
    return tuple(map(str, symbols if isinstance(symbols, list | tuple) else [symbols]))


def _solutions(value: Any, width: int = 1) -> list[Any] | None:
    """Each solution as a list of values, or as a dictionary by the unknowns' names."""
    import sympy as sp

    from ..kinds.symbolic.equivalence import as_formula, members

    def one(item: Any) -> Any:
        if type(item) is sp.Eq and item.lhs.is_Symbol:
            return {item.lhs.name: item.rhs}
        if isinstance(item, dict):
            return {str(name): each for name, each in item.items()}
        return as_items(item) or [item]

    if type(value) is sp.Or and all(type(each) is sp.Eq for each in value.args):
        return list(map(one, value.args))
    if isinstance(value, dict):
        # A dictionary from roots() has each root with the number of times that it is repeated.
        is_by_name = all(type(key) in (str, sp.Symbol) for key in value)
        return [one(value)] if value and is_by_name else list(map(one, value))
    items = list(value) if isinstance(value, set) else as_items(value)
    if items is None and (items := members(value)) is None:
        return [one(value)] if isinstance(as_formula(value), sp.Expr | sp.Eq) else None
    solutions = list(map(one, items))
    is_flat = all(type(each) is list and len(each) == 1 for each in solutions)
    if 1 < width == len(items) and is_flat and not isinstance(value, set | sp.Set):
        return [items]
    return solutions


def _in_order(solution: Any, like: Any) -> Any:
    """Values by name are put in the order of the expected names, or else in alphabetical order."""
    if not isinstance(solution, dict):
        return solution
    has_names = isinstance(like, dict) and like.keys() == solution.keys()
    return [solution[name] for name in (like if has_names else sorted(solution))]
