"""``ottermark import``: masters from an nbgrader course, or from Otter's old format."""

from ottermark.importing.run import Imported, import_course

__all__ = ["Imported", "import_course"]
