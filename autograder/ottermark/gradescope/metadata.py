"""Reads Gradescope's submission_metadata.json, little of which is promised to be there."""

import math
from datetime import datetime
from typing import Any, NamedTuple

from ottermark.loose_data import as_dict, as_list, field
from ottermark.records.late import Penalty, UnknownLateness
from ottermark.records.manifest import Manifest


class Previous(NamedTuple):
    """Another submission of the same student. Only the latest comes with its ``results``."""

    time: datetime
    score: float | None
    autograder_error: bool
    results: dict[str, Any]


class Metadata:
    def __init__(self, document: object) -> None:
        self._document = document
        self._users = as_list(field(document, "users"))
        self.created_at = time_in(document, "created_at")
        ids = (field(user, name) for user in self._users for name in ("email", "sid"))
        self.ids = [str(name) for name in ids if name]
        self._due = time_in(document, "assignment", "due_date")
        # Gradescope's documentation does not promise a user's own "assignment".
        own = (time_in(user, "assignment", "due_date") for user in self._users)
        self._extensions = [*filter(None, own)]

    def previous(self) -> list[Previous]:
        """Oldest first. In a regrade, some may be later than the submission that is graded."""
        found = []
        for entry in as_list(field(self._document, "previous_submissions")):
            if time := time_in(entry, "submission_time"):
                results = as_dict(field(entry, "results"))
                failed = bool(field(entry, "autograder_error"))
                score = number(field(entry, "score"))
                found.append(Previous(time, score, failed, results))
        return sorted(found, key=lambda each: each.time)

    def penalty(self, manifest: Manifest) -> Penalty | None:
        """The penalty by the submission's own time, so that running it again changes nothing.

        A deadline or an extension counts whether it is set on Gradescope or in the course's
        settings. There is no penalty where the metadata lacks the times.
        """
        try:
            return manifest.settings.late.penalty(
                manifest.possible + sum(question.points for question in manifest.written),
                self.ids,
                self.created_at,
                lms_due=self._due,
                lms_extensions=self._extensions,
            )
        except UnknownLateness:
            return None

    def extension(self, manifest: Manifest) -> dict[str, str]:
        """For ``extra_data``: a deadline that was put off on Gradescope, which its export omits."""
        usual = manifest.settings.late.due or self._due
        latest = max(filter(None, [self._due, *self._extensions]), default=None)
        return {"extended_to": latest.isoformat()} if usual and latest and latest > usual else {}


def number(value: object) -> float | None:
    try:
        found = float(str(value))
    except ValueError:
        return None
    return found if math.isfinite(found) else None


def time_in(value: object, *path: str) -> datetime | None:
    try:
        moment = datetime.fromisoformat(str(field(value, *path)))
    except ValueError:
        return None
    return moment if moment.tzinfo else None
