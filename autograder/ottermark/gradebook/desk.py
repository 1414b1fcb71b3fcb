"""The gradebook as the marking page uses it: rubrics, decisions for many, history and undoing."""

import math
from collections.abc import Mapping
from typing import NamedTuple

from msgspec import json
from msgspec.structs import replace

from ottermark.errors import OttermarkError
from ottermark.gradebook import history
from ottermark.gradebook.book import Conflict, Gradebook
from ottermark.gradebook.derivation import Kind, StoredMark
from ottermark.gradebook.digests import doubt_digest
from ottermark.gradebook.grades import Grade
from ottermark.gradebook.history import Entry
from ottermark.gradebook.rubrics import RubricItem
from ottermark.gradebook.team import Team
from ottermark.records.result import AnswerPart

MAX_ITEM_TEXT = 2_000
MAX_ITEMS = 100


class Moment(NamedTuple):
    """How far grading runs and staff had got."""

    writes: str | None
    change: int


class Desk(Gradebook):
    """Each method that writes is one step of the history, in the name of ``marker``."""

    @property
    def team(self) -> Team:
        return Team(self._db, self._transaction)

    def changed_since(self, then: Moment | None) -> tuple[Moment, set[int] | None]:
        """The present moment, and the submissions whose marks have changed. None means any."""
        with self._transaction():
            now = Moment(
                *self._db.execute(
                    "SELECT (SELECT value FROM facts WHERE name = 'writes'), "
                    "(SELECT coalesce(max(id), 0) FROM changes)"
                ).fetchone()
            )
            self._facts = self._read_facts()
            if then is None or then.writes != now.writes:
                return now, None
            rows = self._db.execute("SELECT submission FROM edits WHERE change > ?", (then.change,))
            changed = {submission for (submission,) in rows}
        # An edit of a rubric belongs to no one submission.
        return now, None if 0 in changed else changed

    def add_item(self, question: str, points: float, text: str, marker: str) -> RubricItem:
        """Add a rubric item. If the first one adds no points, the rubric is one of deductions."""
        with self._changing(marker, "rubric") as change:
            rubric = self.rubric(question)
            item = self._checked(question, RubricItem(len(rubric.items) + 1, points, text))
            # A request that is sent again after a lost reply must not add its item twice.
            for other in rubric.in_use:
                if (other.points, other.text) == (item.points, item.text):
                    return other
            if len(rubric.in_use) == MAX_ITEMS:
                raise OttermarkError(f"A rubric can have at most {MAX_ITEMS} items.")
            from_full = rubric.from_full if rubric.in_use else points <= 0
            change.set_rubric(
                question, replace(rubric, items=(*rubric.items, item), from_full=from_full)
            )
            return item

    def change_item(self, question: str, seen: RubricItem, new: RubricItem, marker: str) -> None:
        """Change or remove an item, and with it every mark that has it."""
        with self._changing(marker, "rubric") as change:
            rubric, new = self.rubric(question), self._checked(question, new)
            if seen not in rubric.items and new not in rubric.items:
                raise Conflict("Somebody else has just changed this item, so this was not saved.")
            items = tuple(new if item == seen else item for item in rubric.items)
            change.set_rubric(question, replace(rubric, items=items))

    def count_from(self, question: str, marker: str, *, full: bool) -> None:
        """Set whether the rubric's items add to the full points or to 0."""
        with self._changing(marker, "rubric") as change:
            change.set_rubric(question, replace(self.rubric(question), from_full=full))

    def decide(
        self,
        question: str,
        revisions: Mapping[int, int],
        points: float | None,
        reason: str,
        marker: str,
    ) -> None:
        """Give one override, or only a comment, to all these submissions or to none of them."""
        with self._changing(marker, "group") as change:
            for submission, revision in revisions.items():
                mark = StoredMark(points=points, comment=reason)
                self._write(change, submission, "override", question, mark, revision)

    def settle(
        self, submission: int, share: float, reason: str, marker: str, *, revision: int
    ) -> None:
        """Give this share of its points to each question that could not be graded or read."""
        if not reason.strip():
            raise OttermarkError("Give a reason, which the student will read.")
        with self._changing(marker, "settle") as change:
            grade = self._as_seen(submission, revision)
            for each in grade.questions:
                if each.score is None:
                    points = round(share * self._possible("override", each.name), 5)
                    mark = StoredMark(points=points, comment=reason)
                    self._write(change, submission, "override", each.name, mark, each.revision)
            for answer in grade.written:
                if answer.state == "missing":
                    comment = answer.mark.comment if answer.mark else reason
                    mark = StoredMark(points=round(share * answer.possible, 5), comment=comment)
                    self._write(change, submission, "mark", answer.name, mark, answer.revision)

    def clear_changed(self, submission: int, marker: str, *, revision: int) -> None:
        """Take away every mark and override that was given to an earlier version of the work."""
        with self._changing(marker, "clear") as change:
            grade = self._as_seen(submission, revision)
            for each in grade.questions:
                if each.override and each.override.changed:
                    change.set_mark(submission, "override", each.name, StoredMark())
            for answer in grade.written:
                if answer.state == "changed":
                    change.set_mark(submission, "mark", answer.name, StoredMark())

    def settle_doubt(self, submission: int, reason: str, marker: str, *, revision: int) -> None:
        """Say that the scores stand, until the code or those scores change."""
        with self._changing(marker, "doubt") as change:
            grade = self._as_seen(submission, revision)
            for doubt in grade.doubts:
                if doubt.reason == reason:
                    seen = doubt_digest(grade.receipt.code, grade.result, doubt)
                    mark = StoredMark(comment="The scores stand.", digest=seen)
                    change.set_mark(submission, "doubt", reason, mark)

    def saved_mark(self, submission: int, kind: Kind, question: str) -> StoredMark:
        with self._transaction():
            return history.stored_mark(self._db, submission, kind, question)

    def as_marked(
        self, submission: int, kind: Kind, question: str
    ) -> tuple[AnswerPart, ...] | None:
        """The answer that a mark or an override was given to, if a regrade has replaced it."""
        with self._transaction():
            row = self._db.execute(
                "SELECT parts FROM earlier_answers "
                "WHERE submission = ? AND question = ? AND digest = ?",
                (submission, question, self.saved_mark(submission, kind, question).digest),
            ).fetchone()
        return json.decode(row[0], type=tuple[AnswerPart, ...]) if row else None

    def history(
        self,
        limit: int,
        *,
        before: int | None = None,
        submission: int | None = None,
        question: str | None = None,
    ) -> list[Entry]:
        """The latest changes first: all, or those of one submission or one question."""
        with self._transaction():
            ids = history.latest(self._db, limit, before, submission, question)
            return [history.entry(self._db, each) for each in ids]

    def settling(self, submission: int) -> Entry | None:
        """The step that settled this submission, while any of its marks stand."""
        with self._transaction():
            row = self._db.execute(
                "SELECT id FROM marks JOIN changes ON id = change "
                "WHERE submission = ? AND action = 'settle'",
                (submission,),
            ).fetchone()
            return history.entry(self._db, row[0]) if row else None

    def last_step(self, marker: str) -> Entry | None:
        """This marker's latest change that is neither an undoing nor undone."""
        with self._transaction():
            found = history.last_step(self._db, marker)
            return history.entry(self._db, found) if found else None

    def undo(self, number: int, marker: str) -> Entry:
        """Put back what a change replaced, except where that has been changed again since.

        It returns the change as it was found. Undoing is a change too, and can itself be undone.
        """
        with self._changing(marker, "undo", number) as change:
            entry = history.entry(self._db, number)
            if not entry.stands:
                raise Conflict("That has been changed again or undone since, so it was left.")
            for edit in entry.marks:
                if edit.stands:
                    change.restore_mark(edit.submission, edit.kind, edit.question, edit.before)
            for step in entry.rubrics:
                added = {item.number for item in step.after.items[len(step.before.items) :]}
                if any(added.intersection(i.mark.numbers) for i in self.queue(step.question)):
                    raise Conflict("Marks have this item. To take it off them all, remove it.")
                change.set_rubric(step.question, step.undone())
            return entry

    def _as_seen(self, submission: int, revision: int) -> Grade:
        """The submission's grade. Raises Conflict if it was regraded after ``revision``."""
        grade = self.grade(submission, answers=False)
        if grade.revision != revision:
            raise Conflict("This submission was graded again after you opened it: look again.")
        return grade

    def _checked(self, question: str, item: RubricItem) -> RubricItem:
        possible = self._possible("mark", question)
        if not item.removed and (math.isnan(item.points) or abs(item.points) > possible):
            raise OttermarkError(f"An item can add or take at most {possible:g} here.")
        if not 0 < len(item.text.strip()) <= MAX_ITEM_TEXT:
            raise OttermarkError(f"An item needs words, of at most {MAX_ITEM_TEXT:,} characters.")
        return replace(item, text=item.text.strip())
