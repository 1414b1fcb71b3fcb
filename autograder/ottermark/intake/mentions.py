"""Whether a student's code could use a file, as far as its text shows."""

import posixpath
import re

from ottermark.intake.files import folders_above

# Code names a file in a string, in an import, or in a magic or shell command.
_NAMING = re.compile(
    r""""([^"\n]*+)"|'([^'\n]*+)'|^[ \t]*+((?:import |from |[%!]).*)""", re.MULTILINE
)
_LISTING = re.compile(r"\b(?:[ir]?glob|listdir|scandir|iterdir|walk)\(")
_LETTERS = re.compile(r"[^\W\d_]+")
_WORD = re.compile(r"[\w-]+")


class Mentions:
    """The names of files in some code."""

    def __init__(self, code: str) -> None:
        texts = {"".join(groups) for groups in _NAMING.findall(code)}
        self._paths = {posixpath.normpath(text) for text in texts}
        self._words = set(_WORD.findall(" ".join(texts)))
        self._letters = set(_LETTERS.findall(" ".join(texts)))
        self._lists_a_folder = bool(_LISTING.search(code))

    def names(self, name: str) -> bool:
        """Whether the code has the file's path, or its name less the ending, as an import does."""
        stem = posixpath.splitext(posixpath.basename(name))[0]
        return name in self._paths or stem in self._words

    def leads_to(self, name: str) -> bool:
        """Whether the code has the file's whole name, imports it, or has a folder that holds it."""
        if name.endswith(".py"):
            return self.names(name) or not self._words.isdisjoint(folders_above(name))
        base = posixpath.basename(name)
        named = any(
            base in path.replace(" ", "/").split("/") or path == name for path in self._paths
        )
        return named or not self._paths.isdisjoint(folders_above(name))

    def could_use(self, name: str) -> bool:
        """The code may also number a file's name, give its folder to a library, or list one."""
        letters = _LETTERS.findall(posixpath.basename(name).removesuffix(".py"))
        return (
            self._lists_a_folder
            or self._letters.issuperset(letters)
            or not self._paths.isdisjoint(folders_above(name))
        )
