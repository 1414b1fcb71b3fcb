"""LaTeX as MathML, which a browser draws with no script and no network."""

import html
import re
from xml.etree.ElementTree import tostring

from latex2mathml.converter import convert_to_element

LONGEST_FORMULA = 5_000

# A macro that uses another twice doubles the work at each step, so none is expanded.
_MACRO = re.compile(r"\\(def|(re)?newcommand|newenvironment|DeclareMathOperator)(?![a-zA-Z])")
_WRAPPER = re.compile(r"\\(begin|end)\{(equation|displaymath)\*?\}|\\label\{[^{}]*\}")
# The converter lays out these environments only under another name.
_ALIGNED = re.compile(r"\\(begin|end)\{(aligned|align|flalign|eqnarray)\*?\}")
_STACKED = re.compile(r"\\(begin|end)\{(gathered|gather|multline)\*?\}")


def render_formula(latex: str, *, display: bool) -> str:
    """MathML that still needs sanitising, or the source where it cannot be converted."""
    if len(latex) > LONGEST_FORMULA or _MACRO.search(latex):
        return _as_source(latex)
    try:
        math = convert_to_element(_supported(latex), display="block" if display else "inline")
        for element in math.iter():
            # The converter writes symbols as character references, and its own serialiser
            # would unescape a student's "<" along with them.
            element.text = html.unescape(element.text or "")
            if element.tag == "mi" and len(element.text) > 1:
                element.set("class", "function")
        return tostring(math, encoding="unicode")
    except Exception:  # Broken LaTeX raises anything from StopIteration to RecursionError.
        return _as_source(latex)


def _supported(latex: str) -> str:
    latex = _WRAPPER.sub("", latex)
    latex = _ALIGNED.sub(r"\\\1{align*}", latex)
    latex = _STACKED.sub(r"\\\1{matrix}", latex)
    if r"\\" in latex and r"\begin" not in latex and r"\substack" not in latex:
        # Browsers ignore a line break outside a table.
        return rf"\begin{{matrix}}{latex}\end{{matrix}}"
    return latex


def _as_source(latex: str) -> str:
    return f"<code>{html.escape(latex)}</code>"
