"""What a judge is asked to do, and what it sends back."""

from typing import Literal

from msgspec import Struct

from ottermark.records.manifest import Manifest
from ottermark.records.result import Failure, Result
from ottermark.records.submission import Submission

_LEAST_STEP_SECONDS = 60
_LEAST_TOTAL_SECONDS = 600
_TIMES_THE_SOLUTION = 10
DEFAULT_MEMORY_MB = 2048


class Limits(Struct, frozen=True, kw_only=True):
    """Seconds are those that the submission spends computing or sleeping, not waiting for a core.

    A step is a cell or a check. ``deadline`` alone is on the wall clock, as a Unix time.
    """

    step_seconds: float
    total_seconds: float
    memory_mb: int
    deadline: float | None = None

    @classmethod
    def of(cls, manifest: Manifest, cell_timeout: float | None = None) -> "Limits":
        settings = manifest.settings
        step = (
            cell_timeout
            or settings.cell_timeout
            or max(_LEAST_STEP_SECONDS, _TIMES_THE_SOLUTION * manifest.slowest_step_seconds)
        )
        total = settings.submission_timeout or max(
            _LEAST_TOTAL_SECONDS, 3 * step + _TIMES_THE_SOLUTION * manifest.solution_seconds
        )
        memory = settings.memory_mb or DEFAULT_MEMORY_MB
        return cls(step_seconds=step, total_seconds=total, memory_mb=memory)


class Job(Struct, frozen=True, kw_only=True):
    """One submission to grade. ``seed`` fixes the random numbers that it leaves unseeded."""

    key: str
    submission: Submission
    seed: int = 0
    keep_outputs: bool = False
    # The solution's run also tries each check's named mistakes and rules for carrying errors.
    rehearsal: bool = False
    # A build tries whether the solution can do without the manifest's ``hidden_files``.
    without_hidden_files: bool = False


class Order(Struct, frozen=True, kw_only=True):
    """A job, with the folder of the unpacked bundle to grade it by."""

    job: Job
    bundle: str
    limits: Limits
    # What the audit asks of its own judge. The answer is the report's ``observed``.
    probe: bytes = b""
    # The limits for a run without anything hidden, if the student is to be shown one.
    public: Limits | None = None
    # A file in which the judge keeps the report so far, in case it never finishes.
    interim: str | None = None


class Solved(Struct, frozen=True):
    """The solution and what it earned at the build, for trying a bundle on another machine."""

    submission: Submission
    total: float


class Output(Struct, frozen=True, kw_only=True):
    """One output of a cell, in the notebook format's terms."""

    output_type: Literal["stream", "display_data", "execute_result"]
    name: str = ""
    text: str = ""
    data: dict[str, str] = {}


class Report(Struct, frozen=True, kw_only=True):
    """A result, and what the build wants to know about the run behind it."""

    result: Result
    # The result of the run to which nothing hidden was sent, if there was one.
    public: Result | None = None
    outputs: dict[int, list[Output]] = {}
    failed_cells: dict[int, Failure] = {}
    slowest_step_seconds: float = 0
    # The partial credits that each case can give, by case name.
    credits: dict[str, tuple[float, ...]] = {}
    # From a rehearsal, what belongs in the ``forms`` of each case, by case name.
    forms: dict[str, tuple[tuple[str, str], ...]] = {}
    observed: bytes = b""
