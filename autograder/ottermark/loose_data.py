"""Reads JSON and YAML that others wrote, in which any part may be missing or of another type."""

from typing import Any


def as_dict(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def as_list(value: object) -> list[Any]:
    return value if isinstance(value, list) else []


def field(value: object, *path: str) -> object:
    """What lies at the end of a path of keys, or None."""
    for name in path:
        value = as_dict(value).get(name)
    return value
