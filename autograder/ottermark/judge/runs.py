"""Grades one submission, after a run without the hidden checks where one is needed.

Student code can remember what a hidden check asks of it, and repeat that in an error. So whatever
a student may read early comes from a run that ends before anything hidden is sent.
"""

from pathlib import Path

import msgspec
from msgspec.structs import replace

from ottermark.disk import replacing
from ottermark.judge.assignment import Assignment
from ottermark.judge.places import Places, last_calls_are_evident
from ottermark.judge.session import Bench
from ottermark.judge.trial import Trial
from ottermark.records.job import Order, Report
from ottermark.records.result import Result

_CUT_SHORT = (
    "The notebook took too long for all the public checks to be shown here. It is run again for "
    "its grade, with more time."
)


def grade(assignment: Assignment, order: Order, bench: Bench) -> Report:
    """Run the notebook once, or twice where a first run without the hidden checks is needed.

    That first run gives the result that a student sees on Gradescope. It also finds each question's
    last ``grader.check``, where the notebook's text does not show it.
    """
    manifest, submission = assignment.manifest, order.job.submission
    first = public = None

    def save(so_far: Result) -> None:
        if order.interim is not None:
            with replacing(Path(order.interim)) as fresh:
                fresh.write_bytes(msgspec.msgpack.encode(Report(result=so_far, public=public)))

    if manifest.has_hidden and (order.public or not last_calls_are_evident(submission.cells)):
        early = replace(order, limits=order.public or order.limits)
        first = Trial(assignment, manifest.public_part(), early, bench)
        first.run()
        if order.public:
            public = first.so_far()
            if first.gave_up:
                public = replace(public, notes=(_CUT_SHORT, *public.notes))
        # If the second run never ends, the student is still shown the first.
        save(Result.fault(manifest.possible, ""))
    calls = first.last_calls if first and not first.gave_up else None
    trial = Trial(assignment, manifest, order, bench, Places(manifest, submission, calls), first)
    trial.run(on_score=None if order.interim is None else lambda: save(trial.so_far()))
    return replace(trial.report(), public=public)
