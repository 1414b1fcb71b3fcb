"""Who sent a submission."""

from msgspec import Struct


class Student(Struct, frozen=True, kw_only=True):
    """A student as the download names them. What it does not tell is left empty.

    ``key`` is unique even on a disk that ignores case, the same from one download to the next,
    and safe as a folder name. In a plain folder it is the file's stem or the subfolder's name.
    """

    key: str
    name: str = ""
    lms: str = ""
    # The LMS's own id, such as Canvas's user id or Blackboard's username.
    lms_id: str = ""
    # The institution's student id.
    sid: str = ""
    email: str = ""
    group: str = ""
    # What the LMS calls the upload, where feedback must repeat that to reach the student.
    upload: str = ""
