"""What the handout calls each question, which is how students and staff know it."""

import re
from collections import Counter
from textwrap import shorten

from ottermark.building.master import Master

_LONGEST = 80
_NOT_PROSE = re.compile(r"<!--.*?-->|^```.*?^```|</?[a-zA-Z][^<>\n]*>", re.DOTALL | re.MULTILINE)
_HEADING = re.compile(r"^ {0,3}#{1,6}[ \t]+(\S.*)$", re.MULTILINE)
_BOLD_START = re.compile(r"^(\*\*|__)(\S.*?)\1", re.MULTILINE)
_NUMBERED = re.compile(r"(?:question|exercise|problem|task|q)\W{0,2}\d|\(?\w\)|\d+\.?[a-z]\b", re.I)


def titles(master: Master) -> dict[str, str]:
    """Each question's title, in Markdown. One that repeats is put after its section's heading."""
    found: dict[str, tuple[str, str]] = {}
    section = above = ""
    for cell in master.cells:
        if cell.marker == "begin question":
            prompt = (c for c in master.kept("question") if c.question == cell.question)
            text = "\n\n".join(_prose(c.source) for c in prompt if c.kind == "markdown").strip()
            found[cell.question] = section, _title(text, above.strip())
            above = ""
        elif cell.kind == "markdown" and not cell.question and not cell.ignored:
            above += f"\n\n{_prose(cell.source)}"
            headings = _HEADING.findall(_prose(cell.source))
            section = _as_title(headings[-1]) if headings else section
    uses = Counter(title for _, title in found.values())
    return {
        name: f"{section} › {title}" if uses[title] > 1 and section not in ("", title) else title
        for name, (section, title) in found.items()
        if title
    }


def _title(prompt: str, above: str) -> str:
    """The prompt's heading; or a label such as "Question 2" in or above it; or its first words."""
    own, before = _labels(prompt), _labels(above)
    if _HEADING.match(prompt):
        return own[0]
    numbered = (label for label in (*own, *reversed(before)) if _NUMBERED.match(label))
    return next(numbered, _as_title(prompt.partition("\n\n")[0]))


def _labels(text: str) -> list[str]:
    """The headings, and the bold words that start a line, in order."""
    matches = [*_HEADING.finditer(text), *_BOLD_START.finditer(text)]
    return [_as_title(match.groups()[-1]) for match in sorted(matches, key=re.Match.start)]


def _prose(source: str) -> str:
    return _NOT_PROSE.sub("", source)


def _as_title(label: str) -> str:
    return shorten(label.replace("**", "").strip("#_ \t").rstrip(".:"), _LONGEST, placeholder=" …")
