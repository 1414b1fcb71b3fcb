"""The late rule on Gradescope, from its submission_metadata.json."""

from datetime import datetime
from typing import Any

from ottermark.records.late import LatePolicy, Penalty, UnknownLateness
from ottermark.records.manifest import Manifest
from ottermark.records.result import Result


def penalty_from_metadata(
    policy: LatePolicy, metadata: dict[str, Any], manifest: Manifest, result: Result
) -> Penalty | None:
    """The penalty by the submission's own time, so that running it again changes nothing.

    A deadline or an extension counts whether it is set on Gradescope or in ``policy``. There is no
    penalty for a result without a score, or where the metadata lacks the times.
    """
    if result.total is None:
        return None
    users = _field(metadata, "users")
    users = users if isinstance(users, list) else []
    ids = [_field(user, name) for user in users for name in ("email", "sid")]
    # Gradescope's documentation does not promise a user's own "assignment".
    extensions = [_time(user, "assignment", "due_date") for user in users]
    try:
        return policy.penalty(
            manifest.possible + sum(question.points for question in manifest.written),
            [str(name) for name in ids if name],
            _time(metadata, "created_at"),
            lms_due=_time(metadata, "assignment", "due_date"),
            lms_extensions=filter(None, extensions),
        )
    except UnknownLateness:
        return None


def _field(value: object, *path: str) -> object:
    for name in path:
        value = value.get(name) if isinstance(value, dict) else None
    return value


def _time(value: object, *path: str) -> datetime | None:
    try:
        moment = datetime.fromisoformat(str(_field(value, *path)))
    except ValueError:
        return None
    return moment if moment.tzinfo else None
