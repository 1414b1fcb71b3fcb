"""What the audit asks of a judge, and what it gets back."""

from msgspec import Struct

from ottermark.records.result import QuestionResult, Variant
from ottermark.records.submission import Cell


class Substitute(Struct, frozen=True, kw_only=True):
    """Another way to answer a question: ``cells`` run in a copy of the worker, made once the
    solution's first ``after`` cells have run. Then the question is checked, and ``names`` are read.
    """

    key: int
    question: str
    after: int
    cells: tuple[Cell, ...] = ()
    names: tuple[str, ...] = ()
    seconds: float
    rehearsal: bool = False


class Probe(Struct, frozen=True, kw_only=True):
    """``record`` names the functions whose arguments are wanted; ``arguments`` supplies them."""

    substitutes: tuple[Substitute, ...] = ()
    record: tuple[str, ...] = ()
    arguments: str = ""


class Reading(Struct, frozen=True):
    """One part of an answer. ``numbers`` may be a sample; ``summary`` has moments and quantiles."""

    form: str
    numbers: list[float] = []
    summary: list[float] = []


class Observation(Struct, frozen=True, kw_only=True):
    """``result`` and ``readings`` are None where the copy was stopped before it gave them."""

    result: QuestionResult | None = None
    readings: dict[str, Reading] | None = None
    error: str = ""
    untried_edges: tuple[str, ...] = ()
    drew_random_numbers: bool = False
    seconds: float = 0
    variant: Variant | None = None


class Observed(Struct, frozen=True, kw_only=True):
    observations: dict[int, Observation] = {}
    arguments: str = ""
