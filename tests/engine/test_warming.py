"""What is done once for all workers must work, and must leave no trace in their shell."""

import subprocess
import sys

import pytest

from ottermark.worker import warming


def test_each_first_use_runs():
    names = {}
    for cell in warming._FIRST_USES.values():
        exec(cell, names)
        assert names.pop("value")
    names["plt"].close("all")


@pytest.mark.parametrize("libraries", [[], [*warming._FIRST_USES]])
def test_a_warm_shell_is_as_a_new_one(libraries):
    program = f"""
import sys
from ottermark.worker.warming import warm_shell
shell = warm_shell({libraries})
assert shell.last_execution_succeeded and shell.last_execution_result
assert all(name.startswith("_") for name in shell.user_ns.keys() - shell.user_ns_hidden.keys())
assert (shell.user_ns["In"], shell.user_ns["Out"], shell.execution_count) == ([""], {{}}, 1)
assert "matplotlib" not in sys.modules or not sys.modules["matplotlib.pyplot"].get_fignums()
"""
    subprocess.run([sys.executable, "-c", program], check=True)
