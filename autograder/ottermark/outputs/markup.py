"""Markdown with mathematics, as HTML that runs nothing and fetches nothing."""

import html
import re
from collections.abc import Sequence
from functools import cache, lru_cache

import nh3
from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token
from markupsafe import Markup
from mdit_py_plugins.amsmath import amsmath_plugin
from mdit_py_plugins.dollarmath import dollarmath_plugin

from ottermark.outputs.mathematics import CLASSES, render_formula
from ottermark.records.result import AnswerPart

LONGEST_TEXT = 50_000

_IMAGE = re.compile(r"data:image/(png|jpeg|gif|webp|svg\+xml);base64,[A-Za-z0-9+/=\s]*")
_INLINE_IMAGE = re.compile(r"data:image/[a-z+]+;base64,[A-Za-z0-9+/=]*")
_LINK = re.compile(r"https?://|mailto:", re.IGNORECASE)
_CODE_OR_FORMULA = re.compile(
    r"""
    (?P<ticks>`{1,3}) [^`]+ (?P=ticks) | \\\\?\$
    | \$\$ (?P<display> (?:(?!\n\n).)+? ) \$\$
    | \\\\?\[ (?P<bracketed> \s (?:(?!\n\n|\\\[)[^$])+? ) \\\\?\]
    | \$ (?P<inline> (?:\\\$|[^$\n])++ ) \$
    | \\\\?\( (?P<parenthesised> (?:(?!\\\()[^$\n])+? ) \\\\?\)
    """,
    re.DOTALL | re.VERBOSE,
)
_PRODUCT = re.compile(r"(?<=[A-Za-z0-9)\]])\*{1,2}(?=[A-Za-z0-9(\[])")
_PASTED = re.compile(r"<em>\(picture\)</em>")
_LATEX_COMMENT = re.compile(r"(?<!\\)%.*")

_TAGS = """
    a b blockquote br code del details div em h1 h2 h3 h4 h5 h6 hr i img kbd li ol p pre s span
    strong sub summary sup table tbody td th thead tr u ul
    math menclose mfrac mi mn mo mover mpadded mphantom mroot mrow mspace msqrt mstyle msub
    mmultiscripts mprescripts msubsup msup mtable mtd mtext mtr munder munderover
"""
# No colour, style or offset: an answer cannot hide its text or draw over the page around it.
_MATH_ATTRIBUTES = """
    accent accentunder display displaystyle fence form largeop linethickness mathvariant maxsize
    minsize movablelimits notation scriptlevel stretchy symmetric
"""


def is_image(url: str) -> bool:
    """Whether this is a picture that is held in the URL itself."""
    return _IMAGE.fullmatch(url) is not None


def render_markdown(source: str, *, allow_html: bool = False) -> Markup:
    """Raw HTML stays text unless allowed, as it is for the course author's own cells."""
    if len(_INLINE_IMAGE.sub("", source)) > LONGEST_TEXT:
        return Markup("<pre>{}</pre>").format(source)
    # Answers are read once, but comments and prompts come back for every student.
    render = _render if len(source) < 5_000 else _render.__wrapped__
    return render(source, allow_html)


def render_answer(part: AnswerPart) -> Markup:
    """A Markdown cell with each pasted picture in its place, and any others after it."""
    left = {index: image for index, image in enumerate(part.images) if is_image(image)}
    places = iter(part.pasted)

    def picture(index: int) -> str:
        return f'<img src="{left.pop(index)}" alt="A picture in the answer">'

    text = _PASTED.sub(
        lambda match: picture(index) if (index := next(places, -1)) in left else match[0],
        str(render_markdown(part.source)),
    )
    return Markup(text + "".join(map(picture, list(left))))


@lru_cache(maxsize=2048)
def _render(source: str, allow_html: bool) -> Markup:
    source = _CODE_OR_FORMULA.sub(_shield, source.replace("\r\n", "\n"))
    return Markup(_sanitiser().clean(_parser(allow_html).render(source)))


def _shield(match: re.Match[str]) -> str:
    """A formula rewritten on one line between dollar signs, so that Markdown leaves it whole.

    Jupyter finds formulas before it reads the Markdown, so nothing inside one starts a list item or
    ends a table's cell.
    """
    if match.lastgroup is None:
        # Jupyter's users write a plain dollar sign with one backslash or with two.
        return r"\$"
    if match.lastgroup == "ticks":
        return match[0]
    *lines, last = match[match.lastgroup].split("\n")
    latex = " ".join([*(_LATEX_COMMENT.sub("", line) for line in lines), last])
    if "|" in latex and not any(text in latex for text in (r"\begin{array}", r"\text")):
        latex = latex.replace(r"\|", r"\Vert ").replace("|", r"\vert ")
    return f"$${latex}$$" if match.lastgroup in ("display", "bracketed") else f"${latex}$"


@cache
def _parser(allow_html: bool) -> MarkdownIt:
    parser = MarkdownIt("commonmark", {"html": allow_html}).enable(["table", "strikethrough"])
    # A line such as "[1]: source" would vanish as a link's definition.
    parser.disable("reference")
    dollarmath_plugin(
        parser,
        allow_labels=False,
        double_inline=True,
        renderer=lambda latex, options: render_formula(latex, display=options["display_mode"]),
    )
    amsmath_plugin(parser, renderer=lambda latex: render_formula(latex, display=True))
    parser.add_render_rule("image", _image)
    parser.inline.ruler.before("emphasis", "product", _product)
    return parser


def _product(state: StateInline, silent: bool) -> bool:
    """The stars of a*b*c and x**2 are arithmetic, and must not vanish as emphasis."""
    if not (stars := _PRODUCT.match(state.src, state.pos, state.posMax)):
        return False
    if not silent:
        state.pending += stars[0]
    state.pos = stars.end()
    return True


def _image(_renderer: object, tokens: Sequence[Token], index: int, *_: object) -> str:
    url, label = str(tokens[index].attrs["src"]), html.escape(tokens[index].content)
    if is_image(url):
        return f'<img src="{url}" alt="{label}">'
    if url.startswith("attachment:"):
        # Pasted pictures travel beside the cell, and are shown after it.
        return f"<em>[picture: {label}]</em>"
    return f"<em>[picture not loaded: {html.escape(url[:200])}]</em>"


@cache
def _sanitiser() -> nh3.Cleaner:
    return nh3.Cleaner(
        tags=set(_TAGS.split()),
        attributes={
            "*": set(_MATH_ATTRIBUTES.split()),
            "a": {"href"},
            "img": {"src", "alt"},
            "mo": {"lspace", "rspace"},
            "mspace": {"width"},
            "ol": {"start"},
        },
        allowed_classes={"div": {"math"}, "span": {"math"}, "mtd": set(CLASSES.values())},
        attribute_filter=_safe_attribute,
        set_tag_attribute_values={"a": {"target": "_blank"}},
        url_schemes={"data", "http", "https", "mailto"},
    )


def _safe_attribute(_tag: str, name: str, value: str) -> str | None:
    if (name == "src" and not is_image(value)) or (name == "href" and not _LINK.match(value)):
        return None
    return value
