"""LaTeX as MathML, which a browser draws with no script and no network.

The converter refuses what it does not understand, and such a formula is shown as its source.
"""

import html
import re

from math_core import LatexError, LatexToMathML

LONGEST_FORMULA = 5_000

# The converter lays out tables with these styles. Pages allow no styles, so each becomes a class.
CLASSES = {
    "text-align: left": "left",
    "text-align: right": "right",
    "width: 50%": "margin",
    "padding-left: 0;": "tight-left",
    "padding-right: 0;": "tight-right",
    **{f"border-{side}": f"rule-{side}" for side in ("left", "right", "top", "bottom")},
}
_STYLED_CELL = re.compile(r'<mtd style="([^"]*)"')

# In Jupyter a macro holds for the rest of the notebook, which one formula cannot know of.
_MACRO = re.compile(r"\\([egx]?def|let|(re)?new(command|environment)|DeclareMathOperator)\b")
# Jupyter numbers no equation that has no \tag.
_NUMBERED = re.compile(r"\\(begin|end)\{(equation|align|gather|multline|alignat)\}")
_OWN_ROWS = re.compile(r"\\begin\{(equation|align|gather|multline|alignat)\*\}")
_ENVIRONMENT = re.compile(r"\\begin\{.*\\end\{|\\substack\{.*\}", re.DOTALL)
# The converter knows these only by another name.
_SYNONYMS = {
    r"\\(begin|end)\{split\}": r"\\\1{aligned}",
    r"\\(begin|end)\{displaymath\}": r"\\\1{equation*}",
    r"\\begin\{eqnarray\*?\}": r"\\begin{darray}{rcl}",
    r"\\end\{eqnarray\*?\}": r"\\end{darray}",
    r"\\cr(?![a-zA-Z])": r"\\\\",
    r"\\[mh]box(?![a-zA-Z])": r"\\text",
}

_converter = LatexToMathML(allow_unreliable_rendering=True, fancy_error=False)


def render_formula(latex: str, *, display: bool) -> str:
    """MathML that still needs sanitising, or the source where it cannot be converted."""
    if len(latex) > LONGEST_FORMULA or _MACRO.search(latex):
        return _as_source(latex)
    try:
        math = _converter.convert_with_local_state(_supported(latex), displaystyle=display)
    except LatexError:
        return _as_source(latex)
    return _STYLED_CELL.sub(_with_classes, math)


def _supported(latex: str) -> str:
    """The same formula in the part of LaTeX that the converter knows."""
    latex = _NUMBERED.sub(r"\\\1{\2*}", latex)
    for pattern, name in _SYNONYMS.items():
        latex = re.sub(pattern, name, latex)
    # Outside an environment the converter refuses a tag, and would run two lines into one.
    if r"\\" in _ENVIRONMENT.sub("", latex) or (r"\tag" in latex and not _OWN_ROWS.search(latex)):
        return rf"\begin{{gather*}}{latex}\end{{gather*}}"
    return latex


def _with_classes(cell: re.Match[str]) -> str:
    names = " ".join(name for style, name in CLASSES.items() if style in cell[1])
    return f'<mtd class="{names}"'


def _as_source(latex: str) -> str:
    return f"<code>{html.escape(latex)}</code>"
