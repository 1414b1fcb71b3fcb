"""Writes ``expect`` checks as plain Otter tests, for ``grader.check`` and for ``otter run``."""

from collections.abc import Iterator, Mapping
from itertools import pairwise

from msgspec.structs import replace

from ottermark.checks.display import still_to_check
from ottermark.records.manifest import Case, Manifest, Question

RUNTIME = "ottermark_checks"
_IMPORT = f"from {RUNTIME}.in_otter import run"
# Otter works in submission/, beside the source/ folder that holds `solutions`.
_FIND_SOLUTIONS = (
    "import os as _os, sys as _sys\n_sys.path.insert(0, _os.path.abspath('../source'))\n"
)


def for_handout(manifest: Manifest, *, doctests: bool) -> list[Question]:
    questions = []
    for question in manifest.questions:
        public = [case for case in question.cases if not case.hidden] or [_no_check(doctests)]
        options = {"question": question.name}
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
    """Otter knows only pass and fail, so a check with partial credit becomes one case a tier."""

    def tiers(question: Question) -> Iterator[Case]:
        for number, case in enumerate(question.cases):
            options: dict[str, object] = {"question": question.name}
            if case.hidden:
                options |= {"hidden": True, "preamble": _FIND_SOLUTIONS + manifest.preamble}
            steps = pairwise(sorted({0, *credits.get(case.name, ()), 1}))
            for tier, (low, high) in enumerate(steps):
                part = replace(case, points=case.points * (high - low))
                yield _plain(part, f"{number}_{tier}", doctests, options | {"at_least": high})

    return [replace(question, cases=tuple(tiers(question))) for question in manifest.questions]


def _plain(case: Case, suffix: str, doctests: bool, options: Mapping[str, object]) -> Case:
    if case.kind != "expect":
        return case
    arguments = ", ".join(
        [ascii(case.source), *(f"{key}={value!a}" for key, value in options.items())]
    )
    if doctests:
        source = f">>> {_IMPORT} as _run\n>>> _run(globals(), {arguments})\n"
        return replace(case, kind="doctest", source=source)
    source = f"def check_{suffix}(env):\n    {_IMPORT}\n    run(env, {arguments})"
    return replace(case, kind="function", source=source)
