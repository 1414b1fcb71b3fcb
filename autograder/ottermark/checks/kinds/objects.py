"""Everything else: functions and other objects, which stay where they are and go by a handle."""

import builtins
from typing import Any

from ..verdicts import CheckFault
from .instances import Instance, opened
from .kind import Comparison, Decoder, Encoder, Kind, Malformed, Style
from .remote import Remote


class Objects(Kind):
    tags = ("object", "function", "yours", "type")

    def recognises(self, value: Any) -> bool:
        return True

    def encode(self, value: Any, encoder: Encoder) -> Any:
        if type(value) is type and value in vars(builtins).values():
            return ["type", value.__name__]
        return encoder.as_object(value)

    def decode(self, data: list[Any], decoder: Decoder) -> Any:
        if data[0] != "type":
            return decoder.resolve(data)
        if isinstance(found := vars(builtins).get(data[1]), type) and not data[1].startswith("_"):
            return found
        raise Malformed("an unknown type")

    def difference(self, value: Any, expected: Any, compare: Comparison) -> str | None:
        if isinstance(expected, Remote):
            if not isinstance(data := opened(expected), Remote):
                return compare(value, data)
            if "sklearn.base:BaseEstimator" in expected._lineage and hasattr(expected, "coef_"):
                # These are all that a fitted linear model has learnt.
                learnt = {name: getattr(expected, name) for name in ("coef_", "intercept_")}
                return compare(value, Instance(expected._kind, learnt))
            raise CheckFault(
                f"The expected value is {compare.show(expected)}, which cannot be compared as "
                "data. Compare its attributes, or what it returns: expect(answer.x).close_to(...). "
                "Judge a model with predicts."
            )
        return super().difference(value, expected, compare)

    def show(self, value: Any, style: Style) -> str:
        if type(value) is type:
            return value.__name__
        kind = value._kind if isinstance(value, Remote) else type(value).__name__
        return "a function" if callable(value) else f"an object of type {kind}"


KIND = Objects()
