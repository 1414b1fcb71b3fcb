"""Matching a student's cells with the handout's, in time that grows with their length."""

from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Sequence
from typing import TypeVar

from ottermark.intake.document import SentCell
from ottermark.intake.text import defined_names, plain_lines
from ottermark.records.manifest import HandoutCell

_Key = TypeVar("_Key", bound=Hashable)

# A line is known by its start, so that it is still found when an answer is typed after it.
_LINE_START = 40
_SHORTEST_LINE = 8


class Alignment:
    """Where the handout's cells are in a submission.

    ``position`` takes the index of a handout cell to the index of the student's cell, and
    ``origins`` goes the other way. A student's cell has several origins where cells were merged,
    and none where it is new.
    """

    def __init__(self, handout: Sequence[HandoutCell], cells: Sequence[SentCell]) -> None:
        self.handout, self.cells = handout, cells
        self.position: dict[int, int] = {}
        self.origins: dict[int, list[int]] = {}
        self.given = [plain_lines(cell.source) for cell in handout]
        self.sent = [plain_lines(cell.source) for cell in cells] if handout else []
        for match in (self._by_id_and_text, self._by_lines, self._by_names):
            if len(self.position) < len(handout):
                match()

    def added_after(self, index: int) -> range:
        """The run of new cells that follows the student's cell at ``index``."""
        end = index + 1
        while end < len(self.cells) and end not in self.origins:
            end += 1
        return range(index + 1, end)

    def last_before(self, origin: int) -> int:
        """The position of the nearest handout cell above ``origin`` that was found, or -1."""
        return next((self.position[h] for h in reversed(range(origin)) if h in self.position), -1)

    def _pair(self, origin: int, index: int) -> None:
        self.position[origin] = index
        self.origins.setdefault(index, []).append(origin)

    def _pair_if_free(self, pairs: Iterable[tuple[int, int]]) -> None:
        for origin, index in pairs:
            if origin not in self.position and index not in self.origins:
                self._pair(origin, index)

    def _by_id_and_text(self) -> None:
        """Pair the cells that still have their ids or their whole text."""
        ids = _unique((cell.id, h) for h, cell in enumerate(self.handout) if cell.id)
        texts = _unique((lines, h) for h, lines in enumerate(self.given) if lines)
        same_id = [(ids[cell.id], i) for i, cell in enumerate(self.cells) if cell.id in ids]
        # An untouched copy of a template is no sign of where the answer is.
        same_text = [
            (texts[lines], i)
            for i, lines in enumerate(self.sent)
            if lines in texts and not self.handout[texts[lines]].answer
        ]
        agreed = set(same_id).intersection(same_text)
        disputed = sum(self.cells[i].id in ids for _, i in same_text) - len(agreed)
        self._pair_if_free(sorted(agreed))
        self._pair_if_free(same_text)
        # Ids that a tool has numbered afresh, or has made all the same, point at the wrong cells.
        if disputed <= len(agreed):
            uses = Counter(origin for origin, _ in same_id)
            self._pair_if_free(pair for pair in same_id if uses[pair[0]] == 1)

    def _by_lines(self) -> None:
        """Find cells that were edited, merged or split, by the lines that only they have."""
        owner = _unique(
            (start, h) for h, lines in enumerate(self.given) for start in _starts(lines)
        )
        owner = {start: h for start, h in owner.items() if h not in self.position}
        wanted = Counter(owner.values())
        votes: defaultdict[int, Counter[int]] = defaultdict(Counter)
        for index, lines in enumerate(self.sent):
            for start in _starts(lines) & owner.keys():
                votes[owner[start]][index] += 1
        for origin, found in sorted(votes.items()):
            if 2 * found.total() >= wanted[origin]:
                self._pair(origin, min(found, key=lambda index: (-found[index], index)))

    def _by_names(self) -> None:
        """Find a rewritten code cell as the next new one that binds one of its names."""
        binders = defaultdict(list)
        for index, cell in enumerate(self.cells):
            if cell.kind == "code" and index not in self.origins:
                for name in defined_names(cell.source):
                    binders[name].append(index)
        previous = -1
        for origin, given in enumerate(self.handout):
            if origin not in self.position and given.kind == "code":
                later = [
                    indices[at]
                    for name in defined_names(given.source)
                    if (at := bisect_right(indices := binders[name], previous)) < len(indices)
                ]
                if later and min(later) in self.added_after(previous):
                    self._pair(origin, min(later))
            previous = self.position.get(origin, previous)


def _starts(lines: Iterable[str]) -> set[str]:
    return {line[:_LINE_START] for line in lines if len(line) >= _SHORTEST_LINE}


def _unique(pairs: Iterable[tuple[_Key, int]]) -> dict[_Key, int]:
    """The keys that occur once, with their values."""
    seen: dict[_Key, int | None] = {}
    for key, value in pairs:
        seen[key] = None if key in seen else value
    return {key: value for key, value in seen.items() if value is not None}
