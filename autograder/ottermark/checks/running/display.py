"""Shows the result of ``grader.check`` in a notebook, without Otter's doctest output."""

import functools
import html
import re
import sys
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType
from typing import Any

from ..kinds.wording import count

_STILL = "Still to be checked after you submit: "
# Matches what a failed doctest prints, except the example, its output and the error's last line.
_DOCTEST_NOISE = re.compile(
    r"\A❌ .*\n(?:Trying:(?s:.*?)(?=Failed example:))?|^Trying:(?s:.*)"
    r"|^ {4}Traceback \(most recent call last\):\n(?: {6}.*\n)*",
    re.MULTILINE,
)

# Finds a check's message in Otter's output, for results that were made in another process.
_QUOTED = re.compile(r"\bNotPassed: ((?s:.*?))\s*(?:^Trying:|\Z)", re.MULTILINE)

# Each case's message, by Otter's result and the case's index. They are not put in the result
# itself, since Otter pickles that and must be able to read it without this package.
_notes: "weakref.WeakKeyDictionary[Any, dict[int, str]]" = weakref.WeakKeyDictionary()


def still_to_check(points: float) -> str:
    """The sentence that the build adds to the success message of a question's last public case."""
    return f"{_STILL}{count(round(points, 2), 'point')}."


def note(question: str, message: str) -> None:
    """Remember the message for the case that Otter is running now."""
    result = result_in_progress()
    if result is None or result.name != question:
        return
    _notes.setdefault(result, {})[len(result.test_case_results)] = message
    _restyle(sys.modules["otter.test_files"])


@functools.cache
def _restyle(otter: Any) -> None:
    """Replace the methods by which Otter shows its results.

    Registering with IPython's formatters would not work, since Otter hides them while a doctest
    runs.
    """
    otters_summary = otter.GradingResults.summary

    def summary(self: Any, public_only: bool = False) -> Any:
        if public_only or self.has_catastrophic_failure():
            return otters_summary(self, public_only)
        return "\n\n".join(map(_as_text, self.results.values()))

    otter.TestFile._repr_html_ = _as_html
    otter.TestFile._repr_pretty_ = lambda self, printer, _: printer.text(_as_text(self))
    otter.GradingResults._repr_html_ = lambda self: "".join(map(_as_html, self.results.values()))
    otter.GradingResults._repr_pretty_ = lambda self, printer, _: printer.text(summary(self))
    otter.GradingResults.summary = summary  # which grader.export prints


@contextmanager
def room_for_matplotlib() -> Iterator[None]:
    """Let a check draw the notebook's first figure.

    Matplotlib then registers with IPython's formatters, which Otter hides while a doctest runs.
    It gets idle ones instead, and the real ones learn from them when the cell ends.
    """
    shell = sys.modules["IPython"].get_ipython()
    if shell is None or shell.display_formatter.formatters:
        yield
        return
    idle = sys.modules["IPython.core.formatters"].DisplayFormatter().formatters
    for formatter in idle.values():
        formatter.enabled = False

    def hand_on() -> None:
        shell.events.unregister("post_execute", hand_on)
        for kind in idle.keys() - {"text/plain"}:
            shell.display_formatter.formatters[kind].type_printers.update(idle[kind].type_printers)

    shell.display_formatter.formatters = idle
    shell.events.register("post_execute", hand_on)
    try:
        yield
    finally:
        shell.display_formatter.formatters = {}


def result_in_progress() -> Any:
    """Otter tells a test nothing about its caller, so this looks up the stack."""
    frame: FrameType | None = sys._getframe()
    while frame:
        module = frame.f_globals.get("__name__", "")
        if frame.f_code.co_name == "run" and module.startswith("otter.test_files."):
            return frame.f_locals["self"]
        frame = frame.f_back
    return None


def _summary(result: Any) -> tuple[str, list[tuple[bool, str, str]], str]:
    """A heading; whether each case passed, its message and Otter's own output; a last line."""
    notes = _notes.get(result, {})
    lines, last = [], ""
    for place, outcome in enumerate(result.test_case_results):
        case = outcome.test_case
        praise, still, points = str(case.success_message or "").partition(_STILL)
        last = still + points
        authors = praise.strip() if outcome.passed else case.failure_message
        quoted = _QUOTED.search(outcome.message or "")
        if (ours := notes.get(place, quoted and quoted[1])) is not None:
            message, output = " ".join(filter(None, [ours, authors])), ""
        elif outcome.passed:
            message, output = authors or f"{case.name} passed.", ""
        else:
            message = authors or f"{case.name} failed."
            output = _DOCTEST_NOISE.sub("", outcome.message or "").rstrip()
        lines.append((outcome.passed, message, output))
    # A check with partial credit is two cases, which have one message.
    failed = {message for passed, message, _ in lines if not passed}
    lines = [line for line in dict.fromkeys(lines) if not (line[0] and line[1] in failed)]
    heading = "not yet" if failed else "passes the checks so far" if last else "passed"
    return f"{result.name}: {heading}", lines, last


def _as_text(result: Any) -> str:
    heading, lines, last = _summary(result)
    cases = (f"{'✓' if ok else '✗'} {message}\n{output}".strip() for ok, message, output in lines)
    return "\n".join([heading, *cases, last]).strip()


def _as_html(result: Any) -> str:
    heading, lines, last = _summary(result)
    colour = "#2e8540" if result.passed_all else "#d93025"
    cases = "".join(
        f"<div>{'✓' if passed else '✗'} {_with_code(message)}</div>"
        + (f"<pre style='margin-left: 1.5em'>{html.escape(output)}</pre>" if output else "")
        for passed, message, output in lines
    )
    # The classes keep MathJax from reading a dollar sign in an answer as mathematics.
    return (
        '<div class="tex2jax_ignore mathjax_ignore" '
        f'style="border-left: 4px solid {colour}; padding: 0.3em 0.8em; line-height: 1.6">'
        f"<strong>{html.escape(heading)}</strong>{cases}"
        f"<div><em>{html.escape(last)}</em></div></div>"
    )


def _with_code(message: str) -> str:
    return re.sub(r"`([^`]+)`", r"<code>\1</code>", html.escape(message)).replace("\n", "<br>")
