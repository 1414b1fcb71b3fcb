import re

import pytest

from ottermark.judge.written import written_answers
from ottermark.outputs.markup import LONGEST_TEXT, render_answer, render_markdown
from sent_work import MANIFEST, cell, read, worked

PIXEL = "data:image/png;base64,iVBORw0KGgo="


def tags(html):
    return set(re.findall(r"<([a-z0-9]+)", html))


@pytest.mark.parametrize(
    "source",
    [
        r"$\frac{a}{b}$",
        r"$ \frac{a}{b} $",
        r"2$\frac{a}{b}$3",
        r"\(\frac{a}{b}\)",
        "\\[\n\\frac{a}{b}\n\\]",
        r"so $$\frac{a}{b}$$ holds",
        "so\r\n$$\r\nx % a remark\r\n+ \\frac{a}{b}\r\n$$\r\nholds",
        "\\begin{equation}\n\\frac{a}{b} \\label{ratio}\n\\end{equation}",
        "\\begin{eqnarray}\nx &=& \\frac{a}{b}\n\\end{eqnarray}",
        r"$$\begin{aligned} x &= 1 \\ &= \frac{a}{b} \end{aligned}$$",
    ],
)
def test_mathematics_is_typeset_however_it_is_delimited(source):
    html = render_markdown(source)
    assert "<mfrac><mi>a</mi><mi>b</mi></mfrac>" in html
    assert not re.search(r"[$\\&]|<li>", html)


def test_a_conditional_bar_does_not_split_a_table_cell():
    html = render_markdown("| a | b |\n|-|-|\n| $P(A|B)$ | 0.25 |")
    assert "<mi>B</mi>" in html
    assert "<td>0.25</td>" in html


@pytest.mark.parametrize(
    "latex", ["x^", r"\left( x", "{" * 2000, "x+" * 3000, r"\def\a{xx}\def\b{\a\a}\b"]
)
def test_broken_or_huge_latex_is_shown_as_its_source(latex):
    assert f"<code>{latex}</code>" in render_markdown(f"${latex}$")


def test_code_and_escaped_dollars_are_not_mathematics():
    html = render_markdown(r"`$a|b$` costs \$5 or \\$6 \[1\]")
    assert html == "<p><code>$a|b$</code> costs $5 or $6 [1]</p>\n"


def test_raw_html_stays_text_in_prose_and_in_formulas():
    html = render_markdown(r"<b onclick='go()'>bold</b> $\text{<b>x</b>} < 3$")
    assert "b" not in tags(html)
    assert html.count("&lt;b") == 2


def test_a_formula_cannot_style_the_page_or_link_out():
    html = render_markdown(r"$\style{position:fixed}{x} \href{javascript:go()}{y} \class{tag}{z}$")
    assert tags(html) == {"p", "span", "code"}
    html = render_markdown(r"$\color{white} x \hspace{-9em} y \eqref{a}$")
    assert "<mi>x</mi>" in html
    assert not re.search("style=|href=|-9", html)


@pytest.mark.parametrize(
    ("latex", "shown"),
    [
        (r"\binom85 p^5", '<mfrac linethickness="0"><mn>8</mn><mn>5</mn></mfrac>'),
        (r"\frac12 x", "<mfrac><mn>1</mn><mn>2</mn></mfrac><mi>x</mi>"),
        (r"x = 2 \tag{1}", '<mn>2</mn></mtd><mtd class="right margin"><mtext>(1)</mtext>'),
        (r"a \\ b", "</mtr><mtr>"),
        (r"\begin{pmatrix} a \end{pmatrix} \\ b", "</mtr><mtr>"),
        (r"\begin{array}{c|c} a & b \end{array}", 'class="rule-right"'),
        (r"\unheardof{x}", r"<code>\unheardof{x}</code>"),
    ],
)
def test_a_formula_is_what_jupyter_shows_or_else_its_source(latex, shown):
    assert shown in render_markdown(f"$${latex}$$")


def test_an_equation_gets_no_number_of_ours():
    assert "(1)" not in render_markdown("\\begin{align}\nx &= 2\n\\end{align}")


def test_the_stars_of_arithmetic_are_kept():
    html = render_markdown("a*b*c and x**2 + (y)**2, but *this* and **that**")
    assert html == "<p>a*b*c and x**2 + (y)**2, but <em>this</em> and <strong>that</strong></p>\n"


def test_pasted_pictures_stay_where_they_were_pasted():
    attachments = {name: {"image/png": name[0] * 4} for name in ("A.png", "B b.png", "C.png")}
    source = (
        "one ![](attachment:B%20b.png) two ![](attachment:gone) three ![](attachment:A.png) end"
    )
    pasted = cell(source, "markdown", "answer3", attachments=attachments)
    submission = read(worked(answer3=[pasted]))
    (part,) = written_answers(MANIFEST, submission, {})[0].parts
    order = re.findall(r"one|two|three|end|[ABC]{4}|\(picture\)", render_answer(part))
    assert order == ["one", "BBBB", "two", "(picture)", "three", "AAAA", "end", "CCCC"]


def test_only_pictures_held_in_the_text_are_shown():
    html = render_markdown(f"![mine]({PIXEL}) ![theirs](https://example.invalid/a.png)")
    assert re.findall(r'src="([^"]*)"', html) == [PIXEL]
    assert "picture not loaded: https://example.invalid/a.png" in html


def test_only_web_links_are_kept():
    html = render_markdown("[a](https://example.invalid) [b](javascript:go()) [c](/api/finish)")
    assert re.findall(r'href="([^"]*)"', html) == ["https://example.invalid"]


def test_a_list_of_sources_does_not_vanish():
    assert "[1]: lecture" in render_markdown("[1]: lecture")


def test_an_authors_html_is_kept_but_cannot_run_or_fetch():
    source = (
        "<!-- BEGIN QUESTION -->\n\n<details><summary>Hint</summary>Think.</details>"
        "<script>go()</script><img src='https://example.invalid/a.png' onerror='go()'>"
    )
    html = render_markdown(source, allow_html=True)
    assert "<details><summary>Hint</summary>" in html
    assert not re.search(r"go\(\)|example|BEGIN", html)


def test_a_huge_answer_is_shown_whole_as_plain_text():
    html = render_markdown("<i>$x$ " * LONGEST_TEXT)
    assert tags(html) == {"pre"}
    assert html.count("$x$") == LONGEST_TEXT
