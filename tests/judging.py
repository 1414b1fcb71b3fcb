"""Runs a check the way the judge does, with every message passed through JSON."""

import json

from ottermark.checks.answering import Answerer
from ottermark.checks.running import Check, JudgeNames

IMPORTS = "import numpy as np\nimport pandas as pd\nfrom scipy import stats\n"


def ferry(namespace):
    answerer = Answerer(namespace)

    def ask(request):
        reply = answerer.answer(json.loads(json.dumps(request, allow_nan=False)))
        return json.loads(json.dumps(reply, allow_nan=False))

    return ask


def judge(source, preamble="", rehearsal=False, /, **namespace):
    check = Check(source, JudgeNames(IMPORTS + preamble), hidden=True)
    return check.run(ferry(namespace), rehearsal=rehearsal)


def outcome(source, preamble="", /, **namespace):
    return judge(source, preamble, **namespace).outcome
