"""Runs a check the way the judge does, with every message passed through JSON."""

import json

from ottermark.checks.running.compiled import CompiledCheck
from ottermark.checks.running.names import JudgeNames
from ottermark.checks.wire.answering import Answerer

IMPORTS = "import numpy as np\nimport pandas as pd\nfrom scipy import stats\n"


def ferry(namespace):
    answerer = Answerer(namespace)

    def ask(request):
        reply = answerer.answer(json.loads(json.dumps(request, allow_nan=False)))
        return json.loads(json.dumps(reply, allow_nan=False))

    return ask


def judge(source, preamble="", rehearsal=False, /, **namespace):
    check = CompiledCheck(source, JudgeNames(IMPORTS + preamble), hidden=True)
    return check.run(ferry(namespace), rehearsal=rehearsal)


def judge_after(solution, source, preamble="", /, **namespace):
    """The verdict of a check that was rehearsed on the solution's names, as it is in a build."""
    rehearsed = judge(source, preamble, True, **solution)
    assert rehearsed.outcome == "passed", rehearsed
    check = CompiledCheck(source, JudgeNames(IMPORTS + preamble), True, rehearsed.forms)
    return check.run(ferry(namespace))


def judge_here(source, preamble="", /, **namespace):
    """The verdict in the student's own process, as under stock Otter."""
    return CompiledCheck(source, JudgeNames(IMPORTS + preamble), True).run_here(namespace)


def outcome(source, preamble="", /, **namespace):
    return judge(source, preamble, **namespace).outcome
