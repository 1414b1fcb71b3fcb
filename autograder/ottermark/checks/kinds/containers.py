"""Lists, tuples, sets and dictionaries, and the other types that hold items as they do."""

from collections import Counter, OrderedDict, defaultdict, deque
from collections.abc import Mapping, MappingView, Set
from functools import partial
from typing import Any

import numpy as np

from .. import limits
from .instances import Instance, difference_in_fields
from .kind import Comparison, Decoder, Encoder, Kind, Malformed, Style
from .numbers import difference_in_numbers, not_numbers
from .remote import Remote
from .rows import by_label, has_unique_rows, in_order_of, sort_key
from .values import (
    Fields,
    LiveSetView,
    Record,
    SetView,
    as_items,
    as_numbers,
    is_installed,
    is_instance,
    is_series,
)
from .whole_numbers import is_nested_alike
from .wording import count, first_few

_MAPPINGS: dict[str, Any] = {
    "dict": dict,
    "record": Record,
    "counter": Counter,
    "ordered": OrderedDict,
}
# A defaultdict keeps its factory if that is one of these.
_MAPPINGS |= {
    f"default {cls.__name__}": partial(defaultdict, cls)
    for cls in (int, float, str, list, set, dict)
}
# A list of this many numbers of one type is sent as an array, which is far quicker.
_PACK_FROM = 64
_PACKABLE = ({float, np.float64}, {int, np.int64}, {bool, np.bool_})
_MOST_HASH_CLASHES = 200
_PLAIN = (list, tuple, dict, set, Record, SetView, LiveSetView)


class Containers(Kind):
    tags = ("list", "tuple", "packed", "set", "view", "fields", *_MAPPINGS)

    def recognises(self, value: Any) -> bool:
        return isinstance(
            value, list | tuple | dict | set | frozenset | range | deque | Mapping | MappingView
        ) or bool(_field_names(value))

    def encode(self, value: Any, encoder: Encoder) -> Any:
        if names := _field_names(value):
            handle = encoder.as_object(value) if encoder.keeps_objects else None
            return ["fields", handle, encoder.each(names), encoder.each(value)]
        if encoder.keeps_objects and _has_own_methods(type(value)):
            return encoder.as_object(value, holds_data=True)
        if isinstance(value, set | frozenset):
            return ["set", encoder.each(value)]
        if isinstance(value, SetView) or (isinstance(value, Mapping) and isinstance(value, Set)):
            handle = encoder.as_object(value) if encoder.keeps_objects else None
            return ["view", handle, encoder.encode(dict(value.items()))]
        if isinstance(value, Mapping):
            return [_mapping_tag(value), encoder.each(value.keys()), encoder.each(value.values())]
        tag = "tuple" if isinstance(value, tuple) else "list"
        if _PACK_FROM <= len(value) <= limits.NUMBERS:
            types = set(map(type, value))
            if any(types <= packable for packable in _PACKABLE):
                packed = np.array(list(value))
                if packed.dtype.kind != "f" or int not in types:
                    return ["packed", tag, encoder.encode(packed)]
        return [tag, encoder.each(value)]

    def decode(self, data: list[Any], decoder: Decoder) -> Any:
        match data:
            case ["tuple", list(items)]:
                return tuple(decoder.each(items))
            case ["list", list(items)]:
                return decoder.each(items)
            case [str(tag), list(keys), list(items)] if tag in _MAPPINGS:
                pairs = zip(as_keys(decoder.each(keys)), decoder.each(items), strict=True)
                return _MAPPINGS[tag](dict(pairs))
            case ["set", list(items)]:
                return set(as_keys(decoder.each(items)))
            case ["view", None, ["dict", *_] as items]:
                return SetView(decoder.decode(items))
            case ["view", whole, ["dict", *_] as items]:
                view = LiveSetView(decoder.decode(items))
                view._whole = decoder.decode(whole)
                return view
            case ["packed", "list" | "tuple" as tag, array]:
                items = decoder.column(array).tolist()
                return items if tag == "list" else tuple(items)
            case ["fields", whole, list(names), list(items)] if len(names) == len(items):
                fields = Fields(decoder.each(items))
                fields._fields = tuple(map(str, decoder.each(names)))
                fields._whole = decoder.decode(whole)
                return fields
        raise Malformed("a broken container")

    def translate(self, value: Any, other: Any) -> Any:
        """Named tuples that have the same fields are matched by name."""
        if isinstance(value, Fields) and isinstance(other, Fields):
            names = sorted(value._fields)
            if names == sorted(set(other._fields)) and value._fields != other._fields:
                return value._asdict()
        return value

    def difference(self, value: Any, expected: Any, compare: Comparison) -> str | None:
        if isinstance(expected, SetView) and not isinstance(value, dict):
            expected = set(expected)
        if isinstance(expected, dict):
            return difference_in_mappings(value, expected, compare)
        if isinstance(expected, Fields) and isinstance(value, Remote | Instance):
            return difference_in_fields(value, expected, compare)
        if isinstance(expected, set | frozenset):
            return _difference_in_sets(value, expected, compare)
        if compare.tolerance.literal and not is_nested_alike(value, expected):
            return _difference_in_items(value, list(expected), compare)
        return difference_in_sequences(value, expected, compare)

    def show(self, value: Any, style: Style) -> str:
        if isinstance(value, Record) and "x" in value:
            return f"a result with x = {style.part(value['x'])}"
        if isinstance(value, Mapping) and not isinstance(value, SetView):
            pairs = (f"{style.part(key)}: {style.part(item)}" for key, item in value.items())
            return f"{{{first_few(pairs, len(value))}}}"
        if isinstance(value, set | frozenset):
            items = sorted(value, key=sort_key)
            return f"{{{first_few(map(style.part, items), len(value))}}}"
        return f"[{first_few(map(style.part, value), len(value))}]"


def as_keys(keys: list[Any]) -> list[Any]:
    """Decoded values made fit to be looked up."""
    keys = list(map(_hashable, keys))
    # Keys chosen to share a hash would make building the collection take quadratic time.
    if len(keys) - len(set(map(hash, keys))) > _MOST_HASH_CLASHES:
        raise Malformed("too many keys that look alike")
    return keys


def difference_in_sequences(value: Any, expected: Any, compare: Comparison) -> str | None:
    """Compares with a list, an array or a Series, as numbers if that is all that it holds."""
    items = expected if isinstance(expected, list | tuple) else ()
    by_name = any(isinstance(item, Fields) for item in items[:1]) and any(
        isinstance(item, Fields | Remote | Instance) for item in (as_items(value) or ())[:1]
    )
    if not by_name and (numbers := as_numbers(expected)) is not None:
        return difference_in_numbers(value, expected, numbers, compare.tolerance)
    return _difference_in_items(value, as_items(expected) or [], compare)


def difference_in_mappings(value: Any, expected: Any, compare: Comparison) -> str | None:
    if not (isinstance(value, dict) or (is_series(value) and has_unique_rows(value))):
        return "Give a Series of labelled values." if is_series(expected) else "Give a dictionary."
    value, expected = by_label(value.items(), expected.items())
    if extra := [key for key in value if key not in expected]:
        return f"It should have no entry for {compare.show(extra[0])}."
    if len(value) < len(expected):
        return f"It lacks {count(len(expected) - len(value), 'key')}."
    for key, wanted in expected.items():
        if found := compare(value[key], wanted):
            return f"For {compare.show(key)} it has {compare.show(value[key])}. {found}"
    return None


def _difference_in_items(value: Any, expected: list[Any], compare: Comparison) -> str | None:
    items = as_items(value)
    if items is None:
        is_object = isinstance(value, Remote)
        return not_numbers(value, "a list") if is_object else "Give a list of values."
    if len(items) != len(expected):
        return f"Give {count(len(expected), 'value')}, not {len(items)}."
    for index, (item, wanted) in enumerate(zip(items, expected, strict=True)):
        if found := compare(item, wanted):
            return f"At index {index} it has {compare.show(item)}. {found}"
    return None


def _difference_in_sets(value: Any, expected: Any, compare: Comparison) -> str | None:
    items = list(value) if isinstance(value, set | frozenset) else as_items(value)
    if items is None:
        return "Give a set of values."
    if len(items) != len(expected):
        return "It does not have the right number of items."
    wanted = list(expected)
    ordered = in_order_of(items, wanted)
    return _difference_in_items(ordered, wanted, compare) and "It does not have the right items."


def _field_names(value: Any) -> Any:
    """The names in a named tuple, in a row of a NumPy record array, or in a row from SQLite."""
    if isinstance(value, tuple):
        return getattr(value, "_fields", None)
    if isinstance(value, np.void):
        return value.dtype.names
    return value.keys() if is_instance(value, "sqlite3", "Row") else None


def _mapping_tag(value: Any) -> str:
    if isinstance(value, defaultdict):
        tag = f"default {getattr(value.default_factory, '__name__', '')}"
        return tag if tag in _MAPPINGS else "dict"
    if isinstance(value, Counter):
        return "counter"
    if hasattr(type(value), "__getattr__"):
        return "record"
    return "ordered" if isinstance(value, OrderedDict) else "dict"


def _has_own_methods(cls: type) -> bool:
    """Whether a container has methods that its data alone would lack, as a student's class may."""
    return cls is deque or (cls not in _PLAIN and not is_installed(cls))


def _hashable(key: Any) -> Any:
    if type(key) is tuple:
        return tuple(map(_hashable, key))
    return frozenset(key) if isinstance(key, set) else key


KIND = Containers()
