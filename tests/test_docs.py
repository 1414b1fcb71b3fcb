"""The docs' commands and examples run, their links resolve, and they leave nothing out."""

import inspect
import json
import math
import re
import shlex
import shutil
import tomllib
from pathlib import Path
from queue import Queue

import msgspec
import numpy as np
import pandas as pd
import pytest
from markdown_it import MarkdownIt
from matplotlib import pyplot as plt

import masters
import solutions
from judging import judge
from ottermark import expect
from ottermark.cli import main
from ottermark.records.attempts import AttemptLimits
from ottermark.records.late import Extension, LatePolicy
from ottermark.records.settings import Settings, read_settings
from starter_course import BUNDLE, MASTER, PROJECT, blocks, graded_starter

PAGES = sorted(
    path.relative_to(PROJECT).as_posix()
    for pattern in ("*.md", "docs/*.md")
    for path in PROJECT.glob(pattern)
)


def text_of(page):
    return (PROJECT / page).read_text(encoding="utf-8")


def inline(page, *kinds):
    tokens = MarkdownIt("js-default").parse(text_of(page))
    return [child for token in tokens for child in token.children or () if child.type in kinds]


def examples(pages, language):
    return [
        pytest.param(text, id=f"{page}-{number}")
        for page in pages
        for number, text in enumerate(blocks(page, language), 1)
    ]


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    return graded_starter(tmp_path_factory.getbasetemp())


def test_the_readmes_commands_end_in_a_grade_file(course):
    assert (course / "upload.csv").read_text().splitlines()[-1].endswith(",0.00")


def test_the_readmes_check_is_a_cell_of_the_starter(course):
    (check,) = blocks("README.md", "python")
    cells = json.loads((course / MASTER).read_text())["cells"]
    assert check.strip() in ["".join(cell["source"]) for cell in cells]


def test_the_readmes_feedback_is_what_one_student_gets(course):
    results = json.loads((course / "graded/students/student-003/results.json").read_text())
    outputs = {test["name"]: test["output"] for test in results["tests"]}
    slip, carried = blocks("README.md", "text")
    assert slip.strip() in outputs["spread"]
    assert carried.strip() in outputs["unusual"]
    assert masters.scores(results) == {"mean": 2, "spread": 4 / 2, "unusual": 2}


def right_answers():
    def data_plot(x, y):
        plt.subplots()[1].set(xlabel="x", ylabel="y")
        plt.plot(x, y)

    class Stack(Queue):
        push, __len__ = Queue.put, Queue.qsize

    x, y, _ = solutions.likelihood.observed()
    evidence = solutions.evidence
    evidences = evidence.fixed_evidence(), evidence.beta_evidence(evidence.beta_shape(0.1))
    return {
        "p_mlb_given_hr": 0.5,
        "summary": "A few words.",
        "orders": pd.DataFrame({"city": [np.nan, "York"], "id": [2, 1]}),
        "totals": pd.Series([33.74, 9.1], ["books", "toys"]),
        "lnl": solutions.likelihood.lnl_without_constant,
        "prob": solutions.likelihood.prob,
        "data_plot": data_plot,
        "greet": lambda name: print(f"Hello, {name}"),
        "sort_in_place": list.sort,
        "root": math.sqrt,
        "Stack": Stack,
        "theta_mle": np.polyfit(x, y, 1)[::-1],
        "evidence_1": evidences[0],
        "evidence_2": evidences[1],
        "factor": evidences[0] / evidences[1],
    }


def preamble_of_the_docs():
    """Binds `solutions` to the course's package, with the modules that the page adds to it."""
    lines = ["import types, solutions as course", "import solutions"]
    lines += [
        "solutions = types.ModuleType('solutions')",
        "solutions.__getattr__ = course.__getattr__",
    ]
    for text in blocks("docs/checks.md", "python"):
        if module := re.match(r"# solutions/(\w+)\.py", text):
            lines += [f"solutions.{module[1]} = types.ModuleType('{module[1]}')"]
            lines += [f"exec({text!r}, vars(solutions.{module[1]}))"]
    return "\n".join(lines)


def is_a_check(example):
    return not example.startswith(("## Ignore ##", "# solutions/"))


@pytest.mark.parametrize(
    "example",
    [
        each
        for each in examples(["docs/checks.md"], "python")
        if "# solutions/" not in each.values[0]
    ],
)
def test_each_check_passes_right_answers_and_not_blank_ones(example, monkeypatch):
    if example.startswith("## Ignore ##"):
        monkeypatch.chdir(PROJECT)
        exec(example, names := {})
        assert (names["expect"], names["solutions"]) == (expect, solutions)
        return
    answers = right_answers()
    verdict = judge(example, preamble_of_the_docs(), True, **answers)
    assert verdict.outcome == "passed", verdict
    assert judge(example, preamble_of_the_docs(), **dict.fromkeys(answers, ...)).outcome == "blank"


def test_the_master_in_the_guide_builds_with_the_guides_examples(tmp_path, monkeypatch, capsys):
    rows = re.findall(r"(?m)^\| (raw|code|Markdown) \| (.*) \|$", text_of("docs/writing.md"))
    cells = [
        getattr(masters, kind.lower())(source.replace("`", "").replace("<br>", "\n"))
        for kind, source in rows
    ]
    test_config, from_python = blocks("docs/writing.md", "python")
    cells.insert(-2, masters.code(test_config + "expect(p_heads).between(0.7, 0.8)"))
    masters.write_notebook(tmp_path / "assignments/coin/coin.ipynb", *cells)
    (tmp_path / "assignments/coin/tosses.csv").write_text("1\n1\n0\n1\n")
    (tmp_path / "solutions").mkdir()
    (tmp_path / "solutions/__init__.py").write_text("from . import coin\n")
    (tmp_path / "solutions/coin.py").write_text("def bias():\n    return 0.75\n")
    monkeypatch.chdir(tmp_path)
    exec(from_python, {})
    bundle, possible = capsys.readouterr().out.split()
    assert (Path(bundle).is_file(), float(possible)) == (True, 2)


def test_grading_and_exporting_from_python(course, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("dist/probability").mkdir(parents=True)
    shutil.copy(course / BUNDLE, "dist/probability")
    shutil.make_archive("submissions", "zip", course / "submissions")
    Path("canvas.csv").write_text((course / "canvas.csv").read_text().replace("Averages", "HW 1"))
    (grading,), (exporting,) = blocks("docs/grading.md", "python"), blocks("docs/lms.md", "python")
    exec(grading, names := {})
    assert (len(names["finals"]), names["finals"]["student-005"]) == (5, 0)
    exec(exporting, names)
    assert names["summary"].filled == 1


@pytest.mark.parametrize("example", examples(PAGES, "toml"))
def test_each_toml_example_sets_something(example, tmp_path):
    (tmp_path / "pyproject.toml").write_text(example)
    for name in tomllib.loads(example)["tool"]["ottermark"].get("assignments", ["any"]):
        assert read_settings(tmp_path, name) != Settings()


def command_lines():
    """The words after each `ottermark`, but for a command that is only named."""
    texts = [command.help for command in (main, *main.commands.values())]
    texts = [text.partition("Example")[2] for text in texts]
    for page in PAGES:
        texts += blocks(page, "", "sh", "console")
        texts += [token.content for token in inline(page, "code_inline")]
    lines = re.findall(
        r"(?m)(?:^| )ottermark +(?!import )([^&|;\n]+)", "\n".join(texts).replace("\\\n", "")
    )
    words = {tuple(shlex.split(line, comments=True)) for line in lines}
    return sorted(words - {(name,) for name in (*main.commands, "--help", "--version")})


@pytest.mark.parametrize("words", command_lines(), ids=" ".join)
def test_each_command_line_is_accepted(words):
    name, *arguments = words
    main.commands[name].make_context(name, arguments)


def anchors(page):
    tokens = MarkdownIt().parse(text_of(page))
    titles = [tokens[i + 1].content for i, each in enumerate(tokens) if each.type == "heading_open"]
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


@pytest.mark.parametrize("page", PAGES)
def test_each_relative_link_resolves(page):
    broken = []
    for token in inline(page, "link_open", "image"):
        link = token.attrs.get("href") or token.attrs["src"]
        if not re.match(r"\w+:", link):
            path, _, anchor = link.partition("#")
            target = (PROJECT / page).parent / path if path else PROJECT / page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(link)
    assert not broken


def test_the_readme_links_to_every_page():
    assert [page for page in PAGES if f"]({page})" not in text_of("README.md")] == ["README.md"]


def test_every_method_of_expect_is_documented_with_its_options():
    pages = "docs/checks.md", "docs/checks-by-subject.md"
    text = " ".join(each for page in pages for each in (*blocks(page, "python"), *spans(page)))
    methods = inspect.getmembers(type(expect(1)), inspect.isfunction)
    names = {"partly"}
    for name, method in methods:
        if not name.startswith("_"):
            parameters = inspect.signature(method).parameters.values()
            names |= {name, *(each.name for each in parameters if each.default is not each.empty)}
    assert {"close_to", "any_order"} < names
    assert not names - set(re.findall(r"\w+", text))


@pytest.mark.parametrize(
    ("record", "page"),
    [
        (Settings, "docs/writing.md"),
        (LatePolicy, "docs/grading.md"),
        (Extension, "docs/grading.md"),
        (AttemptLimits, "docs/gradescope.md"),
    ],
)
def test_every_setting_is_documented(record, page):
    keys = {field.encode_name for field in msgspec.structs.fields(record)}
    assert not keys - {span.removesuffix(".<id>") for span in spans(page)}


def spans(page):
    return [token.content for token in inline(page, "code_inline")]
