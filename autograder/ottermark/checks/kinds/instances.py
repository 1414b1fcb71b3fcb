"""Dataclasses and the like, which are compared by their fields.

A student's instance stays in their process and keeps its methods. Its fields are read only when it
is compared.
"""

import dataclasses
import enum
import types
from typing import Any

from ..verdicts import StudentsError
from .kind import NOT_RIGHT, Comparison, Decoder, Encoder, Kind, Malformed, Style
from .remote import Remote
from .values import Fields
from .wording import first_few


@dataclasses.dataclass(eq=False)
class Instance:
    """The name of an object's class, and its fields."""

    kind: str
    fields: dict[str, Any]


class Instances(Kind):
    tags = ("instance",)

    def recognises(self, value: Any) -> bool:
        return _field_names(value) is not None and not callable(value)

    def encode(self, value: Any, encoder: Encoder) -> Any:
        if not isinstance(value, Instance):
            if not encoder.opens_objects:
                return encoder.as_object(value)
            names = [name for name in _field_names(value) or () if hasattr(value, name)]
            value = Instance(type(value).__name__, {name: getattr(value, name) for name in names})
        return ["instance", *encoder.each((value.kind, value.fields))]

    def decode(self, data: list[Any], decoder: Decoder) -> Any:
        match decoder.each(data[1:]):
            case [str(kind), dict(fields)] if all(type(name) is str for name in fields):
                return Instance(kind[:60], fields)
        raise Malformed("an object without its fields")

    def difference(self, value: Any, expected: Any, compare: Comparison) -> str | None:
        return difference_in_fields(value, expected, compare)

    def show(self, value: Any, style: Style) -> str:
        if not isinstance(value, Instance):
            return f"an object of type {type(value).__name__}"
        parts = (f"{name}={style.part(item)}" for name, item in value.fields.items())
        return f"{value.kind}({first_few(parts, len(value.fields))})"


def difference_in_fields(value: Any, expected: Any, compare: Comparison) -> str | None:
    """Compares any object's attributes with the fields of a dataclass or a named tuple."""
    wanted = fields_of(expected)
    if not wanted:
        kind = value._kind if isinstance(value, Remote) else getattr(value, "kind", None)
        return None if kind == expected.kind else NOT_RIGHT
    given = fields_like(value, expected)
    for name, item in wanted.items():
        if name not in given:
            return f"It should be an object with the field `{name}`."
        if found := compare(given[name], item):
            return f"Its `{name}` is {compare.show(given[name])}. {found}"
    return None


def fields_of(value: Any) -> dict[str, Any]:
    """The fields of an instance or a named tuple that has arrived. Other values have none."""
    if isinstance(value, Instance):
        return value.fields
    return value._asdict() if isinstance(value, Fields) else {}


def fields_like(value: Any, model: Any) -> dict[str, Any]:
    """Those of the model's fields that the value has too, in the model's order."""
    own, found = fields_of(value), {}
    for name in fields_of(model):
        if name in own:
            found[name] = own[name]
        elif isinstance(value, Remote):
            try:
                found[name] = opened(getattr(value, name), only_containers=True)
            except AttributeError as error:
                if not isinstance(error, StudentsError):
                    raise
    return found


def opened(value: Any, only_containers: bool = False) -> Any:
    """A student's object as data, if it is of a kind that has any."""
    if isinstance(value, Remote) and (value._holds_data or not only_containers):
        return value._ask("contents", value)
    return value


def _field_names(value: Any) -> list[str] | None:
    cls = type(value)
    if dataclasses.is_dataclass(cls):
        return [field.name for field in dataclasses.fields(cls) if field.compare]
    if hasattr(cls, "__attrs_attrs__"):
        return [field.name for field in cls.__attrs_attrs__ if field.eq]
    if issubclass(cls, enum.Enum):
        return ["value" if issubclass(cls, enum.Flag) else "name"]
    return list(vars(value)) if cls is types.SimpleNamespace else None


KIND = Instances()
