"""SymPy's expressions, equations, conditions and sets. Equivalent ones count as the same."""

import sys
from typing import Any

from ..kind import Comparison, Decoder, Encoder, Kind, Style
from ..values import is_instance


class Symbolic(Kind):
    """Its other modules import SymPy, and so are imported only once such a value is met."""

    tags = ("symbolic",)

    def recognises(self, value: Any) -> bool:
        if "sympy" not in sys.modules:
            return False
        if is_instance(value, "sympy", "NDimArray"):
            return True
        if not is_instance(value, "sympy", "Basic") or hasattr(type(value), "__array__"):
            return False
        sympy = sys.modules["sympy"]
        if isinstance(value, sympy.Expr) and value.is_number:
            # An integral or a sum that is still to be worked out is not yet a number.
            return bool(value.has(sympy.Integral, sympy.Sum, sympy.Product, sympy.Limit))
        return not isinstance(value, sympy.logic.boolalg.BooleanAtom)

    def encode(self, value: Any, encoder: Encoder) -> Any:
        from .trees import Unknown, flattened

        if isinstance(value, sys.modules["sympy"].Tuple):
            return encoder.encode(tuple(value))
        if is_instance(value, "sympy", "NDimArray"):
            return encoder.encode(value.tolist())
        try:
            return ["symbolic", flattened(value, encoder.allowance)]
        except Unknown:
            return encoder.as_object(value)

    def decode(self, data: list[Any], decoder: Decoder) -> Any:
        from .trees import rebuilt

        return rebuilt(data[1], decoder.allowance)

    def translate(self, value: Any, other: Any) -> Any:
        from .equivalence import members

        items = members(value) if isinstance(other, set | frozenset | list | tuple) else None
        return value if items is None else set(items)

    def difference(self, value: Any, expected: Any, compare: Comparison) -> str | None:
        from .equivalence import Equivalence

        return Equivalence(compare.tolerance.rel).difference(value, expected)

    def show(self, value: Any, style: Style) -> str:
        from .trees import written

        return written(value)


KIND = Symbolic()
