"""Writes ``expect`` checks as plain Otter tests, for ``grader.check`` and for ``otter run``."""

from collections.abc import Iterator, Mapping

from msgspec.structs import replace

from ottermark.checks.running.display import still_to_check
from ottermark.records.manifest import Case, Manifest, Question

RUNTIME = "ottermark_checks"
_MODULE = f"{RUNTIME}.running.in_otter"
# Otter works in submission/, beside the source/ folder that holds `solutions`.
_FIND_SOLUTIONS = (
    "import os as _os, sys as _sys\n_sys.path.insert(0, _os.path.abspath('../source'))\n"
)


def for_handout(manifest: Manifest, *, doctests: bool) -> list[Question]:
    questions = []
    for question in manifest.questions:
        public = [case for case in question.cases if not case.hidden] or [_no_check(doctests)]
        options = {"question": question.name}
        if manifest.variant_cell:
            options["variant_cell"] = manifest.variant_cell
        cases = [_plain(case, str(n), doctests, options) for n, case in enumerate(public)]
        if question.hidden_points:
            # Otter shows a success message wherever it would otherwise just say "passed!".
            told = [cases[-1].success_message, still_to_check(question.hidden_points)]
            cases[-1] = replace(cases[-1], success_message=" ".join(filter(None, told)))
        questions.append(replace(question, cases=tuple(cases)))
    return questions


def _no_check(doctests: bool) -> Case:
    return Case(
        name="",
        kind="doctest" if doctests else "function",
        source=">>> pass\n" if doctests else "def no_check(): pass",
        points=0,
        hidden=False,
        success_message="Your answer is not checked here.",
    )


def for_bundle(
    manifest: Manifest, credits: Mapping[str, tuple[float, ...]], *, doctests: bool
) -> list[Question]:
    """Otter knows only pass and fail, so a check that offers partial credit becomes two cases."""

    def cases(question: Question) -> Iterator[Case]:
        for number, case in enumerate(question.cases):
            options: dict[str, object] = {"question": question.name}
            if manifest.variant_cell:
                options |= {"variant_cell": manifest.variant_cell, "one_run": True}
            if case.hidden:
                options |= {"hidden": True, "preamble": _FIND_SOLUTIONS + manifest.preamble}
            if not credits.get(case.name):
                yield _plain(case, str(number), doctests, options)
                continue
            half = replace(case, points=case.points / 2)
            yield _plain(half, str(number), doctests, options | {"has_rest": True})
            yield _calling(half, "rest", ascii(question.name), f"{number}_rest", doctests)

    return [replace(question, cases=tuple(cases(question))) for question in manifest.questions]


def _plain(case: Case, suffix: str, doctests: bool, options: Mapping[str, object]) -> Case:
    if case.kind != "expect":
        return case
    options = {**options, "forms": case.forms} if case.forms else options
    keywords = (f"{key}={value!a}" for key, value in options.items())
    arguments = ", ".join(["globals()" if doctests else "env", ascii(case.source), *keywords])
    return _calling(case, "run", arguments, suffix, doctests)


def _calling(case: Case, function: str, arguments: str, suffix: str, doctests: bool) -> Case:
    lines = f"from {_MODULE} import {function} as _{function}", f"_{function}({arguments})"
    if doctests:
        return replace(case, kind="doctest", source="".join(f">>> {line}\n" for line in lines))
    source = "\n    ".join([f"def check_{suffix}(env):", *lines])
    return replace(case, kind="function", source=source)
