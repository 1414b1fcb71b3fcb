"""The verb for SQL queries."""

from collections.abc import Mapping, Sequence
from contextlib import ExitStack, closing
from typing import Any, Self

from ...kinds.wording import count
from ...verdicts import CheckFailed, CheckFault
from ..solution_forms import unanswered
from ..subject import Subject, verb
from .results import Wanted
from .text import Query


class SqlVerbs(Subject):
    @verb
    def selects_like(
        self,
        reference: str,
        on: Any,
        ordered: bool | None = None,
        columns: Sequence[str] | None = None,
        abs: float = 0.0,
        mistakes: Mapping[str, Any] | None = None,
    ) -> Self:
        """The reference query's rows, on a database or on each of a list of them."""
        from .databases import Database, QueryFailed  # Not every Python has SQLite.

        sources = on if isinstance(on, list | tuple) else [on]
        if not isinstance(reference, str) or not sources:
            raise CheckFault("selects_like takes a query as text, and databases as `on`.")
        right = Query(reference)
        if ordered and not right.is_sorted:
            raise CheckFault("ordered=True needs a reference that ends with ORDER BY.")
        if self._tally.rehearsal and ordered is None and right.is_sorted and not right.is_limited:
            self._tally.notes.append(
                f"The reference for `{self._label}` has an ORDER BY, but any order passes. "
                "Add ordered=True if the question asks for it, and ordered=False if not."
            )
        with ExitStack() as stack:
            databases = [stack.enter_context(closing(Database(source))) for source in sources]

            def wanted_by(query: Query) -> list[Wanted]:
                try:
                    return [Wanted(query, each.run, bool(ordered), abs) for each in databases]
                except QueryFailed as error:
                    raise CheckFault(f"The check's own query {error}") from None

            wanted = wanted_by(right)
            _require_a_fair_test(wanted)
            query = self._query()
            try:
                results = [
                    database.run(query.text, like=each.result)
                    for database, each in zip(databases, wanted, strict=True)
                ]
            except QueryFailed as error:
                raise CheckFailed(f"`{self._label}` {error}", "error") from None

            def amiss(targets: list[Wanted]) -> tuple[str, str] | None:
                for number, (result, target) in enumerate(zip(results, targets, strict=True), 1):
                    if found := target.difference(result, columns):
                        return found, f"On database {number}: {target.beside(result)}"
                return None

            found = amiss(wanted)
            if wanted[0].result.reads_a_table and not results[0].reads_a_table:
                found = "reads no table. Work the answer out from the data.", ""
            elif not found and ordered and not query.sorts_anywhere:
                found = "has no ORDER BY, so its rows may come in any order.", ""
            message, detail = found or ("", "")
            self._tally.subject = results[0].rows[:3]
            self._decide(
                not found,
                f"gives the right rows on {count(len(databases), 'database')}.",
                lambda: CheckFailed(f"`{self._label}` {message}", detail=detail),
                mistakes=mistakes,
                made=lambda wrong: not amiss(wanted_by(Query(wrong))),
                said=lambda: f"`{self._label}` does not give the right rows.",
            )
        return self

    def _query(self) -> Query:
        if not isinstance(self._value, str):
            raise self._failure("Give the query itself, as text.")
        if (query := Query(self._value)).is_blank:
            raise unanswered(self._label)
        return query


def _require_a_fair_test(wanted: list[Wanted]) -> None:
    if not any(each.result.rows for each in wanted):
        raise CheckFault("The reference gives no rows on any database. Add rows that it selects.")
    for number, each in enumerate(wanted, 1):
        if each.is_cut_in_a_tie:
            raise CheckFault(
                f"On database {number}, the reference's LIMIT falls among rows that tie, so right "
                "answers may differ. Change the data, or say in the question how to break ties."
            )
