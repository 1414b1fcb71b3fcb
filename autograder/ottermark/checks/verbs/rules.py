"""The verbs for rules on how an answer's code is written."""

from importlib.util import find_spec
from typing import Any, Self

from ..kinds.remote import Remote
from ..verdicts import CheckFailed, CheckFault
from ..wire.reading.survey import PERHAPS_RECURSION, SYNTAX, library_name
from .subject import Subject, verb

_LOOPS = ("for", "while", "comprehension")
# NumPy has two names for each of these functions.
_USUAL_NAMES = {
    "numpy.amax": "numpy.max",
    "numpy.amin": "numpy.min",
    "numpy.around": "numpy.round",
    "numpy.absolute": "numpy.abs",
}
_WORDING = {
    "loops": "a loop",
    "for": "a `for` loop",
    "while": "a `while` loop",
    "comprehension": "a comprehension",
    "recursion": "recursion",
}


class RuleVerbs(Subject):
    @verb
    def never_uses(self, *things: Any) -> Self:
        """Neither the answer's code nor its helpers use any of these."""
        uses = self._code()["uses"]
        for thing in _named(things):
            if (line := _line_using(thing, uses)) is not None:
                where = f", in `{line}`" if line else ""
                raise CheckFailed(
                    f"`{self._label}` uses {_worded(thing)}{where}, which is not allowed."
                )
        self._confirm("keeps to the question's rules.")
        return self

    @verb
    def uses(self, *things: Any) -> Self:
        """The answer's code or its helpers use each of these. A tuple gives a choice."""
        uses = self._code()["uses"]
        if PERHAPS_RECURSION in uses:  # The student has the benefit of the doubt, either way.
            uses["recursion"] = ""
        for choice in map(_named, ([thing] for thing in things or [()])):
            if all(_line_using(thing, uses) is None for thing in choice):
                wanted = " or ".join(map(_worded, choice))
                raise CheckFailed(f"`{self._label}` does not use {wanted}, as the question asks.")
        self._confirm("keeps to the question's rules.")
        return self

    @verb
    def is_computed(self, out_of: str | None = None) -> Self:
        """The value is worked out and not typed in. ``out_of`` names a variable it rests on."""
        if not isinstance(out_of, str | None):
            raise CheckFault("out_of is the name of a variable, in quotes.")
        code = self._code()
        if code["typed"]:
            raise CheckFailed(f"`{self._label}` is typed in. Have your code work it out.")
        if out_of is not None and out_of not in code["sources"]:
            raise CheckFailed(f"`{self._label}` should be worked out from `{out_of}`.")
        self._confirm("is worked out by your code.")
        return self

    def _code(self) -> dict[str, Any]:
        link, names, objects = self._tally.link, self._tally.names, []
        if self._label not in names and isinstance(self._given, Remote) and callable(self._given):
            names, objects = (), [self._given]
        if link is None or not (names or objects):
            raise CheckFault("A rule on code needs a name of the student's, as in expect(total).")
        match code := link.operate("code", self._label, (list(names), objects)):
            case {"uses": dict(uses), "typed": bool(), "sources": list()}:
                return {**code, "uses": {str(name): str(line)[:80] for name, line in uses.items()}}
        raise CheckFault(f"The code that made `{self._label}` could not be found, and so not read.")


def _named(things: Any) -> list[str]:
    names = []
    for thing in things:
        if isinstance(thing, tuple | list):
            names += _named(thing)
            continue
        name = thing.removesuffix("()") if isinstance(thing, str) else library_name(thing)
        parts = name.removeprefix(".").split(".")
        if name not in SYNTAX and not all(part.isidentifier() for part in parts):
            raise CheckFault(f"A rule cannot look for {thing!r}. Give a function, or its name.")
        is_path = isinstance(thing, str) and len(parts) > 1
        if name in ("np", "pd", "loop") or (is_path and find_spec(parts[0]) is None):
            raise CheckFault(
                f"A rule would never find {name!r}. Write 'loops', a library's full name such as "
                "'numpy.sort', or the function itself without quotes."
            )
        names.append(name)
    if not names:
        raise CheckFault("Say what the code should or should not use, such as 'loops'.")
    return names


def _line_using(thing: str, uses: dict[str, str]) -> str | None:
    def matches(used: str) -> bool:
        if thing == "loops":
            return used in _LOOPS
        if thing in SYNTAX or thing.startswith("."):
            return used == thing
        usual = _USUAL_NAMES.get(used, used)
        is_within = f"{usual}.".startswith(f"{_USUAL_NAMES.get(thing, thing)}.")
        return is_within or thing in (used.rpartition(".")[2], usual.rpartition(".")[2])

    return next((line for used, line in uses.items() if matches(used)), None)


def _worded(thing: str) -> str:
    return _WORDING.get(thing, f"`{thing.removeprefix('builtins.')}`")
