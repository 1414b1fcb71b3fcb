"""Synthetic, independent and right answers to `probability`, in which all code is nearly alike.

Each student has habits that last through the notebook, some of them rare, since that is what makes
honest students look alike: how they write a probability, comment, print and name things.
"""

import json
from collections.abc import Callable
from fractions import Fraction
from pathlib import Path
from random import Random
from typing import Any

_FACES = {1, 2, 3, 4, 5, 6}
# Each answer with the faces that it counts, those that are possible, and ways to work it out.
_EVENTS: dict[str, tuple[set[int], set[int], str, list[str]]] = {
    "p_five": ({5}, _FACES, "{0} == 5", ["1/6"]),
    "p_not_three": (_FACES - {3}, _FACES, "{0} != 3", ["1 - 1/6", "1 - p_five", "5 * (1/6)"]),
    "p_four_or_five": ({4, 5}, _FACES, "{0} in (4, 5)", ["1/6 + 1/6", "2 * p_five", "1/3"]),
    "p_low_or_even": (
        _FACES - {5},
        _FACES,
        "{0} < 4 or {0} % 2 == 0",
        ["3/6 + 3/6 - 1/6", "1/2 + 1/2 - 1/6", "1 - 1/6", "(3 + 3 - 1)/6"],
    ),
    "p_over_three": ({4, 5, 6}, _FACES, "{0} > 3", ["1/2", "0.5", "1/6 + 1/6 + 1/6"]),
    "p_over_three_given_odd": ({5}, {1, 3, 5}, "{0} > 3", ["(1/6) / (3/6)", "(1/6) / (1/2)"]),
}
_HABITS = {"count": 40, "work": 35, "decimal": 10, "fraction": 5, "sets": 4, "helper": 3}
_HABITS |= {"steps": 2, "numpy": 1}
_OPENINGS = ("", "", "", "so ", "here ", "I think ", "we know ", "note that ", "because ")
_REMARKS = {
    "indexing": [
        "python counts from 0",
        "index starts at zero",
        "88th is index 87",
        "negative slices count from the end",
        "last ten values",
        "off by one",
    ],
    "lower": [
        "checked with help",
        "from the docstring",
        "it returns a lowercase copy",
        "strings are immutable",
        "tried it out",
    ],
    "axioms": [
        "must sum to 1",
        "no negative probabilities",
        "the others break an axiom",
        "non-negative and add up to one",
    ],
    "one-roll": [
        "the die is fair",
        "each face is equally likely",
        "complement rule",
        "addition rule",
        "2 is counted twice",
        "subtract the overlap",
        "mutually exclusive events add",
    ],
    "two-rolls": [
        "the rolls are independent",
        "product rule",
        "36 outcomes in all",
        "multiply the two",
    ],
    "conditioning": [
        "only 5 is odd and over three",
        "P(A",
        "B) = P(A and B) / P(B)",
        "the odd faces are 1, 3 and 5",
        "restrict the sample space",
    ],
    "independence": [
        "P(A and B) = P(A) P(B)",
        "checked each one by hand",
        "knowing it changes nothing",
        "half of them are even",
    ],
    "home-run": [
        "Bayes' rule",
        "Bayes theorem",
        "convert percentages",
        "posterior = likelihood * prior / evidence",
        "given in the question",
    ],
    "bonus": [
        "Bayes again",
        "use the complement",
        "law of total probability",
        "most players never get there",
    ],
    "rain": [
        "long-run frequency",
        "degree of belief",
        "tomorrow happens only once",
        "see the lecture",
    ],
}


class _Student:
    def __init__(self, seed: int) -> None:
        self._rng = rng = Random(seed)
        (self._habit,) = rng.choices(list(_HABITS), list(_HABITS.values()))
        self._remarks = rng.choice((0, 0, 0, 0.2, 0.5, 0.9))
        self._shows = self._pick(
            "", "", "{0}", "print({0})", "print('{0} =', {0})", "print(f'{{{0}}}')"
        )
        self._item = self._pick("x", "i", "f", "face", "n", "roll", "k")
        self._space = self._pick("faces", "die", "outcomes", "omega", "S", "sample_space")
        self._helper = self._pick("prob", "P", "chance", "probability", "p_of")
        self._quote = self._pick("'", '"')

    def _pick(self, *options: str) -> str:
        """The earlier options are the commoner."""
        return self._rng.choices(options, [1 / (n + 1) for n in range(len(options))])[0]

    def _letters(self, letters: str) -> str:
        chosen = letters[::-1] if self._rng.random() < 0.1 else letters
        inside = ", ".join(self._quote + letter + self._quote for letter in chosen)
        return inside if len(letters) == 1 else self._pick("[%s]", "[%s]", "(%s)", "{%s}") % inside

    def _event(self, name: str) -> str:
        faces, given, test, ways = _EVENTS[name]
        count, total, item = len(faces), len(given), self._item
        space, test = self._space if given == _FACES else str(sorted(given)), test.format(item)
        habit = self._habit if self._rng.random() < 0.85 else self._pick("count", "work")
        if habit == "steps":
            good = self._pick("favourable", "good", "n_event", "ways")
            return f"{good} = {count}\ntotal = {total}\n{name} = {good} / total"
        forms = {
            "count": [f"{count}/{total}", f"{count}/{total}", f"{count}.0/{total}"],
            "work": ways,
            "decimal": [f"{count / total:.{places}f}" for places in (3, 4, 5)],
            "fraction": [f"Fraction({count}, {total})", f"float({Fraction(count, total)!r})"],
            "sets": [
                f"len({faces}) / len({space})",
                f"len([{item} for {item} in {space} if {test}]) / {total}",
                f"sum({test} for {item} in {space}) / len({space})",
            ],
            "helper": [f"{self._helper}({faces}, {space})"],
            "numpy": [
                f"np.mean([{test} for {item} in {space}])",
                f"np.isin({space}, {[*faces]}).mean()",
            ],
        }[habit]
        return f"{name} = {self._pick(*forms)}"

    def _set_up(self) -> list[str]:
        if self._habit == "fraction":
            return ["from fractions import Fraction"]
        if self._habit not in ("sets", "helper", "numpy"):
            return []
        lines = [
            f"{self._space} = "
            + self._pick("[1, 2, 3, 4, 5, 6]", "range(1, 7)", "list(range(1, 7))")
        ]
        if self._habit == "helper":
            event, of = self._pick("event", "A", "wanted"), self._pick("space", "given", "B")
            body = self._pick(
                "return len({0}) / len({1})",
                "return len(set({0}) & set({1})) / len({1})",
                "hits = 0\n    for {2} in {1}:\n        if {2} in {0}:\n"
                "            hits += 1\n    return hits / len({1})",
            )
            lines.append(
                f"def {self._helper}({event}, {of}):\n    {body.format(event, of, self._item)}"
            )
        return lines

    def answers(self) -> dict[str, str]:
        """The source of each answer cell, by the cell's id."""
        pick, events = self._pick, [self._event(name) for name in _EVENTS]
        percent: Callable[[float], str] = self._rng.choice(
            [
                lambda n: f"{n / 100}",
                lambda n: f"{n / 100}",
                lambda n: f"{n} / 100",
                lambda n: f"{n}e-2",
            ]
        )
        joint = pick("p_hr_given_mlb * p_mlb", "(p_hr_given_mlb * p_mlb)", "p_mlb * p_hr_given_mlb")
        other = pick("p_not_mlb", "p_no_mlb", "p_minor", "not_mlb")
        cells = {
            "indexing": [
                "value_88 = "
                + pick("draws[87]", "draws[88 - 1]", "float(draws[87])", "draws[-13]"),
                "last_ten = draws" + pick("[-10:]", "[90:]", "[90:100]", "[len(draws) - 10:]"),
            ],
            "lower": [f"lower_does = {self._letters('c')}"],
            "axioms": [f"lawful_proposals = {self._letters('bd')}"],
            "one-roll": [*self._set_up(), *events[:4]],
            "two-rolls": [
                "p_two_threes = " + pick("1/36", "(1/6) * (1/6)", "(1/6)**2", "p_five**2", "0.0278")
            ],
            "conditioning": events[4:],
            "independence": [f"independent_of_even = {self._letters('ac')}"],
            "home-run": [
                f"p_hr = {percent(0.1)}\np_mlb = {percent(1)}\np_hr_given_mlb = {percent(5)}",
                pick("p_mlb_given_hr = %s / p_hr", "joint = %s\np_mlb_given_hr = joint / p_hr")
                % joint,
            ],
            "bonus": [
                pick(
                    "p_hr_given_not_mlb = (1 - p_mlb_given_hr) * p_hr / (1 - p_mlb)",
                    f"p_hr_given_not_mlb = (p_hr - {joint}) / (1 - p_mlb)",
                    f"{other} = 1 - p_mlb\n"
                    f"p_hr_given_not_mlb = (1 - p_mlb_given_hr) * p_hr / {other}",
                    f"{other} = 1 - p_mlb\np_hr_given_not_mlb = (p_hr - {joint}) / {other}",
                    "p_hr_given_not_mlb = 0.5 * 0.001 / 0.99",
                )
            ],
            "rain": [
                f"rain_frequentist = {self._letters('d')}",
                f"rain_bayesian = {self._letters('b')}",
            ],
        }
        return {f"{name}-answer": self._dressed(name, lines) for name, lines in cells.items()}

    def _dressed(self, question: str, lines: list[str]) -> str:
        last = lines[-1].rpartition("\n")[2].partition(" ")[0]
        while self._rng.random() < self._remarks / (1 + sum("#" in line for line in lines)) ** 2:
            remark = self._rng.choice(_OPENINGS) + self._pick(*_REMARKS[question])
            lines.insert(self._rng.randrange(len(lines)), f"# {remark}")
        return "\n".join([*lines, self._shows.format(last)]).strip()


def honest_answers(seed: int) -> dict[str, str]:
    return _Student(seed).answers()


def write_answers(handout: dict[str, Any], answers: dict[str, str], path: Path) -> None:
    cells = [
        cell | {"source": answers.get(cell["id"], cell["source"])} for cell in handout["cells"]
    ]
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(handout | {"cells": cells}, indent=1))
