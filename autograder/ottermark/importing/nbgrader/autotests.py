"""Writes out AUTOTEST lines as tests, by the course's own templates and the solution's values."""

import hashlib
from collections.abc import Callable, Iterator, Mapping
from functools import cache, cached_property
from textwrap import indent
from typing import NamedTuple

import msgspec
import yaml
from jinja2 import TemplateError
from jinja2.sandbox import SandboxedEnvironment

from ottermark.errors import OttermarkError
from ottermark.importing.nbgrader.cells import Part, Source, SourceCell

# For each expression, the name of the templates that suit its type, and the value of each.
Values = Mapping[str, tuple[str, list[str]]]


class _Template(msgspec.Struct):
    test: str
    fail: str


class _Templates(msgspec.Struct):
    dispatch: str
    normalize: str
    check: str
    templates: dict[str, list[_Template]]
    setup: str = ""
    hash: str = ""
    success: str = ""


class _Expression(NamedTuple):
    key: str
    code: str
    salt: str


class Autotests:
    def __init__(self, source: Source) -> None:
        self._source = source
        self._word: str = source.settings["autotest_delimiter"]
        self._compiled = cache(SandboxedEnvironment().from_string)

    def asking(self, cell: SourceCell) -> str:
        """The cell's code, in which each AUTOTEST has the rehearsal report the values."""

        def ask(expression: _Expression) -> Iterator[str]:
            dispatch = self._render(self._templates.dispatch, snippet=expression.code)
            tests = {kind: self._tests(expression, kind) for kind in self._templates.templates}
            yield f"_ottermark_autotest({expression.key!r}, {dispatch!r}, {tests!r})"

        return "\n".join(line for part in self._replaced(cell, ask) for line in part.lines)

    def written_out(self, cell: SourceCell, values: Values, failure: str) -> list[Part]:
        def write(expression: _Expression) -> Iterator[str]:
            if expression.key not in values:
                raise OttermarkError(
                    f"the solution gives no value for `{expression.code}`, which an "
                    f"{self._word} in {cell.name} needs. {failure}".strip()
                )
            kind, expected = values[expression.key]
            templates = self._templates.templates[kind]
            tests = self._tests(expression, kind)
            for template, test, value in zip(templates, tests, expected, strict=True):
                message = self._render(template.fail, snippet=expression.code)
                message = message.replace("\\", "\\\\").replace('"', '\\"')
                yield self._render(
                    self._templates.check, snippet=test, value=value, message=message
                )

        return self._replaced(cell, write)

    def _replaced(
        self, cell: SourceCell, lines_for: Callable[[_Expression], Iterator[str]]
    ) -> list[Part]:
        parts = []
        for number, part in enumerate(cell.parts):
            lines, is_set_up = [], False
            for position, line in enumerate(part.lines):
                before, word, after = line.partition(self._word)
                if not (word and before.lstrip().startswith("#")):
                    lines.append(line)
                    continue
                new = [] if is_set_up else [self._templates.setup]
                is_set_up = True
                for code in filter(None, map(str.strip, after.split(";"))):
                    key = f"{cell.name} {number} {position} {code}"
                    salt = hashlib.sha256(f"{key}{cell.text}".encode()).hexdigest()[:8]
                    is_hashed = self._source.settings["hashed_delimiter"] in before
                    new += lines_for(_Expression(key, code, salt if is_hashed else ""))
                margin = before[: len(before) - len(before.lstrip())]
                lines += indent("\n".join(filter(None, new)), margin).split("\n")
            parts.append(part._replace(lines=lines))
        if parts != cell.parts:
            # As in nbgrader, the cell then has no value that could count as partial credit.
            parts.append(Part(False, [self._templates.success or "pass"]))
        return parts

    def _tests(self, expression: _Expression, kind: str) -> list[str]:
        templates = self._templates
        if expression.salt and not templates.hash:
            raise OttermarkError("it has a HASHED test, but its templates have no 'hash'.")
        tests = []
        for template in templates.templates[kind]:
            test = self._render(template.test, snippet=expression.code)
            test = self._render(templates.normalize, snippet=test)
            if expression.salt:
                test = self._render(templates.hash, snippet=test, salt=expression.salt)
            tests.append(test)
        return tests

    def _render(self, template: str, **fields: str) -> str:
        try:
            return self._compiled(template).render(fields)
        except TemplateError as error:
            raise OttermarkError(f"the template {template!r} is broken ({error}).") from error

    @cached_property
    def _templates(self) -> _Templates:
        settings = self._source.settings
        name = settings["autotest_filename"]
        paths = (folder / name for folder in (self._source.path.parent, settings.root))
        if (path := next((path for path in paths if path.is_file()), None)) is None:
            raise OttermarkError(f"it has an {self._word}, but no {name} by it or in its course.")
        try:
            kernels = msgspec.convert(yaml.safe_load(path.read_bytes()), dict[str, object])
            templates = msgspec.convert(kernels.get("python3") or kernels.get("python"), _Templates)
        except (yaml.YAMLError, msgspec.ValidationError) as error:
            raise OttermarkError(f"{path} has no valid templates for python3: {error}.") from error
        if "default" not in templates.templates:
            raise OttermarkError(f"{path} has no 'default' templates.")
        return templates
