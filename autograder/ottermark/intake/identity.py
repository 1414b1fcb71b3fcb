"""Telling whether a file is this assignment, another edition of it, or something else.

Metadata is good evidence, but Colab drops it and a copied notebook carries it along, so the
content has the last word.
"""

import re
from collections.abc import Iterable, Iterator
from functools import cached_property

from ottermark.intake.alignment import Alignment
from ottermark.intake.document import Document, checks_called
from ottermark.intake.embedded import changed_tests
from ottermark.intake.placeholders import is_unanswered
from ottermark.intake.text import code_lines, defined_names, plain_lines, words
from ottermark.records.manifest import Manifest

# Lines and names that any two assignments may share.
_COMMON_LINE = re.compile(
    r"import |from \S+ import |%|<!--|grader\b|Type your answer here|Save your notebook first"
    r"|Make sure you have run all cells|To double-check your work"
)
_COMMON_NAME = re.compile(r".{1,3}|(?:q|question|ans|answer|result|part|ex|fig)[\d_]*.?", re.I)
_SHORTEST_TELLING_LINE = 20
_SOME_PROSE, _MUCH_PROSE = 5, 15
_FEW = 0.25
_WRONG_FILE = "Little in the file looks like this assignment, so it may be the wrong file."
_OTHER_EDITION = "The work is in another edition of the handout, which may have asked other things."


class Identity:
    """The evidence on one document. Each part is worked out only when it is needed."""

    def __init__(self, document: Document, manifest: Manifest) -> None:
        self.document, self._manifest = document, manifest
        self._questions = {question.name for question in manifest.questions}
        names = {manifest.name, manifest.otter.assignment_name or manifest.name}
        self._names = {name.casefold() for name in names}
        # A stock bundle that sets no name is called after its file, which proves nothing.
        is_named = manifest.handout or manifest.otter.assignment_name
        claims = document.assignments if is_named else ()
        self._claims_this = any(claim.casefold() in self._names for claim in claims)
        self._other_claim = claims[0][:100] if claims and not self._claims_this else ""

    @cached_property
    def refusal(self) -> str:
        """A sentence that names the other assignment, if this is one."""
        if self._claims_this or self._resembles:
            return ""
        if not self._other_claim and not self._points_elsewhere():
            return ""
        if other := self._other_claim or self._setup_name:
            which = f"the assignment {other}"
        elif self._unknown_checks:
            which = f"another assignment (it checks {_listed(self._unknown_checks)})"
        else:
            which = f"another assignment (it starts {self._prose[0][:60]!r})"
        return f"{self.document.name} is {which}, not {self._manifest.name}."

    @property
    def strength(self) -> int:
        """2 for this assignment, 1 for a file that has something of it, and otherwise 0."""
        if self.refusal:
            return 0
        if self._claims_this or self._resembles:
            return 2
        if not self._manifest.handout and self.document.checks & self._questions:
            return 2
        return int(bool(self._asked & self._words) or self._share_of_lines >= _FEW)

    @cached_property
    def is_untouched(self) -> bool:
        """Whether the document holds nothing that the handout did not."""
        given = "\n".join(cell.source for cell in self._manifest.handout if cell.kind == "code")
        # To uncomment a line may be all that an answer takes.
        same_code = set(code_lines(given)).issuperset(code_lines(self._code))
        return same_code and self._given_lines.issuperset(self._lines)

    @cached_property
    def seems_unanswered(self) -> bool:
        """Without the handout that this was made from, only its placeholders can tell."""
        is_known = self._manifest.handout and self.document.edition == self._manifest.edition
        return self.is_untouched or (not is_known and is_unanswered(self.document, self._asked))

    def remarks(self, alignment: Alignment) -> Iterator[tuple[str, str]]:
        """Notes on this file, each with the doubt that it casts on any lost points, if it does."""
        name, assignment = self.document.name, self._manifest.name
        if self._other_claim:
            label = f"{name} is labelled as the assignment {self._other_claim}"
            yield f"{label}, but its content is that of {assignment}.", ""
        elif not self.strength or (self.strength == 1 and self._is_a_stranger):
            note = f"Little in {name} looks like {assignment}; it may be the wrong file."
            yield note, _WRONG_FILE
            return
        # The edition in a copy of another assignment's notebook is that assignment's.
        edition = "" if self._other_claim else self.document.edition
        if self._changed_tests or (edition and self._manifest.edition not in ("", edition)):
            verb = "is"
        elif self._unknown_checks and not edition:
            verb = "may be"
        else:
            return
        differences = "; ".join(self._differences(alignment)) or "its templates differ"
        yield f"{name} {verb} another edition of {assignment}: {differences}.", _OTHER_EDITION

    def _differences(self, alignment: Alignment) -> Iterable[str]:
        handout = self._manifest.handout
        theirs = self.document.checks.union(self.document.tests)
        visible = {name for cell in handout for name in checks_called(cell.source)}
        if missing := (visible if handout else self._questions) - theirs:
            yield f"it lacks {_listed(missing)}"
        if extra := theirs - self._questions - {q.name for q in self._manifest.written}:
            yield f"it has {_listed(extra)}, which this edition does not"
        if self._changed_tests:
            yield f"its public tests of {_listed(self._changed_tests)} differ"
        if handout and (unbound := self._asked - self._words):
            yield f"it never uses the name {_listed(unbound)}"
        changed = [
            str(origin + 1)
            for origin, cell in enumerate(handout)
            if cell.kind == "code" and not cell.answer and not checks_called(cell.source)
            if not self._lines.issuperset(alignment.given[origin])
        ]
        if changed:
            yield f"the code given in the handout's cell {', '.join(changed[:8])} differs"

    def _points_elsewhere(self) -> bool:
        """Whether the content alone shows another assignment. Students do edit Otter's lines."""
        checks = self.document.checks
        mostly_unknown = 2 * len(self._unknown_checks) > len(checks)
        if self._share_of_lines >= _FEW:
            return False
        if self._has_other_prose and len(self._prose) >= _MUCH_PROSE and self._binds_few_names:
            return True
        if not self._asked & self._words:
            is_named = bool(self._setup_name) and len(self._prose) >= _SOME_PROSE
            return mostly_unknown or is_named or (bool(checks) and self._has_other_prose)
        wanted = self._telling_names if self._setup_name or mostly_unknown else self._asked
        is_a_handout = bool(checks or self._setup_name) and self._has_other_prose
        return is_a_handout and 2 * len(wanted & self._bound) <= len(wanted)

    @cached_property
    def _resembles(self) -> bool:
        """Whether it has half of the handout's telling lines, or most of its telling names."""
        names = self._telling_names if self._manifest.handout else set()
        return self._share_of_lines >= 0.5 or len(names & self._bound) >= max(2, 0.6 * len(names))

    @property
    def _is_a_stranger(self) -> bool:
        """Whether it lacks the handout's text, and has other prose or few of the asked names."""
        return self._has_other_prose or (self._lacks_handout and self._binds_few_names)

    @property
    def _lacks_handout(self) -> bool:
        return bool(self._manifest.handout) and self._share_of_lines < _FEW

    @property
    def _binds_few_names(self) -> bool:
        return len(self._asked & self._bound) < _FEW * len(self._asked)

    @cached_property
    def _has_other_prose(self) -> bool:
        return self._lacks_handout and len(self._prose) >= _SOME_PROSE

    @cached_property
    def _prose(self) -> list[str]:
        cells = (cell for cell in self.document.cells if cell.kind == "markdown")
        return [line for cell in cells for line in plain_lines(cell.source) if _is_telling(line)]

    @cached_property
    def _share_of_lines(self) -> float:
        """The share of the handout's telling lines that the document has."""
        telling = set(filter(_is_telling, self._given_lines))
        return len(telling & self._lines) / len(telling) if telling else 0

    @cached_property
    def _given_lines(self) -> set[str]:
        return {line for cell in self._manifest.handout for line in plain_lines(cell.source)}

    @cached_property
    def _lines(self) -> set[str]:
        return {line for cell in self.document.cells for line in plain_lines(cell.source)}

    @cached_property
    def _code(self) -> str:
        return self.document.code

    @cached_property
    def _changed_tests(self) -> list[str]:
        # A notebook that was copied from another assignment keeps that one's tests.
        is_a_copy = self._other_claim and self.document.edition
        return [] if is_a_copy else changed_tests(self.document, self._manifest)

    @cached_property
    def _words(self) -> set[str]:
        """What is compared with the asked names. Without a handout those include ``np``."""
        return words(self._code) if self._manifest.handout else self._bound

    @cached_property
    def _bound(self) -> set[str]:
        return defined_names("\n".join(line.lstrip() for line in self._code.split("\n")))

    @cached_property
    def _asked(self) -> set[str]:
        """The names that the handout asks for, or else every word in the checks.

        Students read the notes that follow from this, so a handout's hidden checks have no say.
        """
        manifest = self._manifest.public_part() if self._manifest.handout else self._manifest
        checks = (case.source for question in manifest.questions for case in question.cases)
        templates = "\n".join(cell.source for cell in manifest.handout if cell.answer)
        return defined_names(templates) or words("\n".join(checks))

    @cached_property
    def _telling_names(self) -> set[str]:
        """The asked names that another assignment would be unlikely to use too."""
        return {name for name in self._asked if not _COMMON_NAME.fullmatch(name)}

    @cached_property
    def _unknown_checks(self) -> set[str]:
        return self.document.checks - self._questions

    @cached_property
    def _setup_name(self) -> str:
        """The notebook that Otter's first cell names, if it is not this assignment's."""
        name = self.document.setup_name
        return "" if name.casefold() in self._names else name


def _is_telling(line: str) -> bool:
    """Whether a line is long and unusual enough to be a sign of one assignment."""
    return len(line) >= _SHORTEST_TELLING_LINE and not _COMMON_LINE.match(line)


def _listed(names: Iterable[str]) -> str:
    ordered = sorted(name[:60] for name in names)
    return ", ".join(ordered[:8]) + (f" and {len(ordered) - 8} more" if len(ordered) > 8 else "")
