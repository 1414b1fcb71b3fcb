"""Makes each named mistake of an assignment, and goes on from it as the worked solution does.

The solution takes the steps that the hints give. It runs in this process, and after a slip only
the cells and checks that rest on the slip run again.
"""

import ast
import io
import warnings
from contextlib import chdir, redirect_stdout, suppress
from copy import deepcopy
from typing import NamedTuple

import matplotlib.pyplot as plt
import nbformat
import numpy as np

from ottermark.bundle import FILES, open_bundle
from ottermark.checks.running.names import JudgeNames
from ottermark.checks.running.recipe import Recipe
from ottermark.checks.running.source import bound_names, is_expect_call
from ottermark.checks.running.varying import compile_check
from ottermark.checks.verbs.mistakes import Partly
from ottermark.course import importing_from


class Slip(NamedTuple):
    """``lost`` has the points by question. ``warned`` says that its own public check failed."""

    question: str
    answer: str
    mistake: str
    lost: dict[str, float]
    warned: bool

    @property
    def row(self):
        """As in slips.csv: the points lost in its question, and those in later ones if unheeded."""
        later = sum(self.lost.values()) - (own := self.lost.get(self.question, 0))
        caught = "public" if self.warned else "hidden"
        return [self.question, self.answer, self.mistake, caught, f"{own:g}", f"{later:g}"]


def follow_slips(built, others):
    """Every slip. ``others`` gives unnamed ones by answer, as a function of the right answer."""
    with (
        open_bundle(built.bundle) as bundle,
        chdir(bundle.root / FILES),
        importing_from(bundle.root, bundle.root / FILES),
        redirect_stdout(io.StringIO()),
        warnings.catch_warnings(action="ignore"),
    ):
        plt.switch_backend("agg")
        return list(_Course(built, bundle.manifest).slips(others))


class _Course:
    def __init__(self, built, manifest):
        self.judges = JudgeNames(manifest.preamble)
        recipe = Recipe(manifest.variant_cell)
        self.checks = {
            case.name: compile_check(case.source, self.judges, case.hidden, case.forms, recipe)
            for question in manifest.questions
            for case in question.cases
        }
        self.names = {"__name__": "__main__"}
        cells = {cell.id: cell for cell in nbformat.read(built.solution, 4).cells}
        # Each step is a cell's syntax tree, or a question to check.
        self.steps = []
        for number, given in enumerate(manifest.handout, 1):
            if given.kind == "code" and "grader" not in given.source:
                cell = cells[given.id]
                if not {"otter_ignore", "skip-execution"} & {*cell.metadata.get("tags", ())}:
                    self.steps.append(
                        ast.parse(cell.source.replace("ottermark_checks", "ottermark"))
                    )
            self.steps += [each for each in manifest.questions if each.place == number]

    def slips(self, others):
        before = {}
        for at, step in enumerate(self.steps):
            if isinstance(step, ast.Module):
                before[at] = dict(self.names)
                self._run(step.body)
                continue
            right = dict(self.names)
            for answer, mistake, wrong in list(self._mistakes(step, others)):
                start = max(n for n in before if answer in bound_names(self.steps[n]))
                self.names.clear()
                self.names.update(before[start])
                yield Slip(step.name, answer, mistake, *self._follow(start, answer, wrong, step))
            self.names.clear()
            self.names.update(right)
        plt.close("all")

    def _mistakes(self, question, others):
        """Each mistake that stands for a whole answer, and not for one call of it or one curve."""
        known = self.names | self.judges.namespace
        seen = set()
        for case in question.cases:
            tree = ast.parse(case.source)
            for statement in tree.body:  # A mistake may use a name that its check has set.
                if isinstance(statement, ast.Assign) and "mistakes=" in case.source:
                    exec(ast.unparse(statement), known)
            for call in ast.walk(tree):
                if not isinstance(call, ast.Call) or (answer := _answer(call)) is None:
                    continue
                named = dict(others.get(answer, {}))
                named = {text: make(self.names[answer]) for text, make in named.items()}
                for keyword in call.keywords:
                    if keyword.arg in ("mistakes", "feedback"):
                        given = eval(ast.unparse(keyword.value), known)
                        if keyword.arg == "feedback":
                            right = np.ravel(self.names[answer]).tolist()
                            given = {f"Chooses {o}.": o for o in given if o not in right}
                        named |= given
                for mistake, wrong in named.items():
                    if (answer, mistake) not in seen:
                        seen.add((answer, mistake))
                        yield answer, mistake, self._as_answer(wrong, answer)

    def _as_answer(self, wrong, answer):
        wrong = wrong.wrong if isinstance(wrong, Partly) else wrong
        return np.asarray(wrong) if isinstance(self.names[answer], np.ndarray) else wrong

    def _follow(self, start, answer, wrong, own):
        body = self.steps[start].body
        last = max(n for n, statement in enumerate(body) if answer in bound_names(statement))
        self._run(body[: last + 1])
        self.names[answer] = deepcopy(wrong)
        touched = {answer} | bound_names(self.steps[start])
        self._run(body[last + 1 :], may_fail=True)
        lost, warned = {}, False
        needed = self._needed_after(start, touched)
        for at, step in list(enumerate(self.steps))[start + 1 :]:
            if at not in needed:
                continue
            if isinstance(step, ast.Module):
                self._run(step.body, may_fail=True)
                continue
            for case in step.cases:
                verdict = self.checks[case.name].run_here(self.names)
                assert verdict.outcome != "fault", verdict.detail
                warned |= step is own and not case.hidden and verdict.credit < 1
                if points := case.points * (1 - verdict.credit):
                    lost[step.name] = round(lost.get(step.name, 0) + points, 2)
        plt.close("all")
        return lost, warned

    def _needed_after(self, start, touched):
        """The checks that rest on these names, and the cells that those checks rest on."""
        later = list(enumerate(self.steps))[start + 1 :]
        needed, wanted = set(), set()
        for at, step in later:
            if self._reads(step) & touched:
                if isinstance(step, ast.Module):
                    touched = touched | bound_names(step)
                else:
                    needed.add(at)
        for at, step in reversed(later):
            if at in needed or (isinstance(step, ast.Module) and bound_names(step) & wanted):
                needed.add(at)
                wanted |= self._reads(step)
        return needed

    def _reads(self, step):
        if isinstance(step, ast.Module):
            nodes = (node for node in ast.walk(step) if isinstance(node, ast.Name))
            return {node.id for node in nodes if isinstance(node.ctx, ast.Load)}
        return {name for case in step.cases for name in self.checks[case.name].student_names}

    def _run(self, statements, may_fail=False):
        with suppress(Exception if may_fail else ()):
            exec(compile(ast.Module(statements, []), "<cell>", "exec"), self.names)


def _answer(call):
    """The name in ``expect(name).verb(...)``, where the verb judges that answer as a whole."""
    verbs = []
    while isinstance(call, ast.Call) and isinstance(call.func, ast.Attribute):
        verbs.append(call.func.attr)
        call = call.func.value
    is_part = any(verb.startswith(("called_with", "drawing", "shows_")) for verb in verbs)
    if verbs and not is_part and is_expect_call(call) and isinstance(call.args[0], ast.Name):
        return call.args[0].id
    return None
