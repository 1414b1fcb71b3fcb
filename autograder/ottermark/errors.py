"""The errors that users are meant to read."""


class OttermarkError(Exception):
    """A problem that the user can mend. The message says what it is and what to do."""


class Unreadable(OttermarkError):
    """A submission that cannot be graded as it was sent. It gets a row and no score."""
