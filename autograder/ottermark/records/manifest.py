"""What grading needs to know about an assignment. It is stored in the bundle as JSON."""

from functools import cached_property
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from ottermark.records.attempts import Window
from ottermark.records.settings import Settings

# Every field since format 1 has a default, so that format is read as it is.
FORMAT = 2

CellKind = Literal["code", "markdown", "raw"]


class Case(Struct, frozen=True, kw_only=True):
    """One test cell of the master.

    An ``expect`` check runs in the judge. The other two kinds are plain Otter tests, which run
    beside the student's objects: ``source`` is a doctest, or a module whose last statement
    defines the test function.
    """

    name: str
    kind: Literal["expect", "doctest", "function"]
    source: str
    points: float
    hidden: bool
    success_message: str | None = None
    failure_message: str | None = None
    # The form that each value had in the solution, for those that the author's code is given.
    forms: tuple[tuple[str, str], ...] = ()
    # It holds only rules on code. It has no points, and breaking one costs the whole question.
    gate: bool = False


class Question(Struct, frozen=True, kw_only=True, dict=True):
    """An autograded question. It is checked after the first ``place`` cells of the handout."""

    name: str
    cases: tuple[Case, ...]
    all_or_nothing: bool = False
    place: int | None = None
    # What the handout calls it, in Markdown, such as "Question 3: the median".
    title: str = ""

    @cached_property
    def possible(self) -> float:
        return round(sum(case.points for case in self.cases), 5)

    @cached_property
    def has_hidden(self) -> bool:
        return any(case.hidden for case in self.cases)

    @cached_property
    def hidden_points(self) -> float:
        """The points that public checks alone do not settle."""
        hidden = [case.points for case in self.cases if case.hidden]
        is_gated = self.all_or_nothing or any(case.gate and case.hidden for case in self.cases)
        return self.possible if hidden and is_gated else round(sum(hidden), 5)


class WrittenQuestion(Struct, frozen=True, kw_only=True):
    """A question that staff mark. It spans ``handout[start:stop]``, and its texts are Markdown."""

    name: str
    points: float
    prompt: str
    model_answer: str
    rubric: str
    start: int
    stop: int
    title: str = ""


class HandoutCell(Struct, frozen=True, kw_only=True):
    """A cell as it was handed out. Students are meant to edit those marked ``answer``."""

    id: str
    kind: CellKind
    source: str
    answer: bool = False


class OtterConfig(Struct, frozen=True, kw_only=True):
    """The keys of otter_config.json that change a score or what students see.

    The defaults are Otter's, which hold for a stock bundle.
    """

    assignment_name: str | None = None
    seed: int | None = None
    seed_variable: str | None = None
    points_possible: float | None = None
    score_threshold: float | None = None
    show_hidden: bool = False
    show_all_public: bool = False
    show_stdout: bool = False
    force_public_test_summary: bool = True
    # From the settings of Otter's RateLimiting plugin.
    rate_limits: tuple[Window, ...] = ()


class Manifest(Struct, frozen=True, kw_only=True, dict=True):
    """An assignment. A bundle from stock ``otter assign`` has no handout, edition or timings."""

    format: int
    name: str
    questions: tuple[Question, ...]
    written: tuple[WrittenQuestion, ...] = ()
    handout: tuple[HandoutCell, ...] = ()
    # The handout carries this under metadata.ottermark.edition, beside .name. It changes with
    # the questions' names and the handout's code, not with its prose or its checks.
    edition: str = ""
    # The master's code that binds the judge's names: expect, solutions and the like.
    preamble: str = ""
    # The code that works out a student's given values from their id, if the master has variants.
    variant_cell: str = ""
    # Support files, as POSIX paths below the bundle's files/ and the student's folder.
    files: tuple[str, ...] = ()
    # Those of them that are neither handed out nor named by anything that students see or write.
    hidden_files: tuple[str, ...] = ()
    # Whether only the judge reads those, so that they are never placed beside a submission.
    withholds_files: bool = False
    # Modules that the worker imports once, and the distributions that grading needs.
    preload: tuple[str, ...] = ()
    requirements: tuple[str, ...] = ()
    # Python's functions that the solution defines anew, such as `sum`. None where it is unknown.
    own_builtins: tuple[str, ...] | None = None
    # The solution's own times, rounded so that an unchanged master gives an unchanged manifest.
    slowest_step_seconds: float = 0
    solution_seconds: float = 0
    otter: OtterConfig = OtterConfig()
    settings: Settings = Settings()

    @cached_property
    def possible(self) -> float:
        """The autograded points, after Otter's ``points_possible``."""
        if self.otter.points_possible is not None:
            return self.otter.points_possible
        return round(sum(question.possible for question in self.questions), 5)

    @cached_property
    def has_hidden(self) -> bool:
        return any(question.has_hidden for question in self.questions)

    @property
    def titles(self) -> dict[str, str]:
        """Every question's title by its name, in the handout's order. The name may stand in."""
        ends = [(each.place or 0, each.name, each.title) for each in self.questions]
        ends += [(each.stop, each.name, each.title) for each in self.written]
        return {name: title or name for _, name, title in sorted(ends, key=lambda end: end[0])}

    def public_part(self) -> "Manifest":
        """The assignment without its hidden checks and the files that only they use."""
        questions = tuple(
            replace(question, cases=tuple(case for case in question.cases if not case.hidden))
            for question in self.questions
        )
        files = tuple(name for name in self.files if name not in self.hidden_files)
        return replace(self, questions=questions, files=files, hidden_files=())

    @property
    def unattainable(self) -> str:
        """Why right answers would not earn the possible points, if they would not."""
        available = sum(question.possible for question in self.questions)
        if self.total(available) >= round(self.possible, 5):
            return ""
        if not available:
            return (
                f"'points_possible' is {self.possible:g}, but no autograded question is worth any "
                "points, so every student would get 0. Give a question points, or remove that key."
            )
        return (
            f"'score_threshold' is {self.otter.score_threshold:g}, so every student would get 0. "
            "It is a share of the points, such as 0.7."
        )

    def total(self, earned: float) -> float:
        """The autograded total for a sum of question scores, by Otter's two scaling keys."""
        available = sum(question.possible for question in self.questions)
        share = earned / available if available else 0
        if self.otter.score_threshold is not None:
            return self.possible if round(share, 9) >= self.otter.score_threshold else 0
        return round(earned if self.otter.points_possible is None else share * self.possible, 5)
