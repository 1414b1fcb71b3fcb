"""Traces: the small pieces of a submission that are looked for in others."""

from enum import IntEnum

from msgspec import Struct


class Kind(IntEnum):
    CODE = 0
    NAMES = 1
    TEXT = 2
    WRONG = 3


class Trace(Struct, gc=False):
    """``key`` is a hash, and so means nothing in another process.

    Traces overlap, so each counts only for ``size``, its share of one free choice by the writer.
    ``part`` numbers the parts of a long passage, and ``start`` and ``end`` are places in its text.
    """

    key: int
    size: float
    kind: Kind
    part: int
    start: int
    end: int
