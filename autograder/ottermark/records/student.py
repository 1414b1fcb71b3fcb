"""Who sent a submission."""

from typing import Literal

from msgspec import Struct

Lms = Literal["canvas", "moodle", "gradescope", ""]


class Student(Struct, frozen=True, kw_only=True):
    """A student as the download names them. What it does not tell is left empty.

    ``key`` is unique even on a disk that ignores case, the same from one download to the next,
    and safe as a folder name. In a plain folder it is the file's stem or the subfolder's name.
    """

    key: str
    name: str = ""
    lms: Lms = ""
    # Canvas's user id or Moodle's participant id, which the LMS's own grade file repeats.
    lms_id: str = ""
    # The institution's student id.
    sid: str = ""
    email: str = ""
    group: str = ""
