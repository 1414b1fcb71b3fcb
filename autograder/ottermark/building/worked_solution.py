"""The solution's notebook, with the outputs of the run in which it was graded."""

import itertools
import re
from copy import deepcopy

from nbformat import NotebookNode

from ottermark import otter_adapter
from ottermark.building.draft import Draft
from ottermark.records.job import Output, Report

# An object's address, and the folder in a library's warning, belong to one run on one machine.
_ADDRESS = re.compile(r" at 0x[0-9a-fA-F]+(?=>)")
_FOLDER = re.compile(r"^(/.*/(site|dist)-packages/|/.*/(?=[^/]+\.py:\d+: ))", re.MULTILINE)


def worked_solution(draft: Draft, solved: Report) -> NotebookNode:
    notebook = deepcopy(draft.views.solution)
    ran = {
        cell.label: solved.outputs.get(index, [])
        for index, cell in enumerate(draft.solution.cells)
        if cell.kind == "code"
    }
    counts = itertools.count(1)
    for number, cell in enumerate(notebook.cells, 1):
        if (outputs := ran.get(f"cell {number}")) is not None:
            cell.execution_count = count = next(counts)
            cell.outputs = [_output(each, count) for each in outputs if each.text or each.data]
        elif cell.cell_type == "code":
            cell.outputs = []
    notebook.cells = [cell for cell in notebook.cells if cell.source != otter_adapter.ANSWER_HERE]
    return notebook


def _output(output: Output, count: int) -> NotebookNode:
    if output.output_type == "stream":
        text = _FOLDER.sub("", output.text) if output.name == "stderr" else output.text
        return NotebookNode(output_type="stream", name=output.name, text=text)
    data = dict(output.data)
    if "text/plain" in data:
        data["text/plain"] = _ADDRESS.sub("", data["text/plain"])
    node = NotebookNode(output_type=output.output_type, data=data, metadata={})
    if output.output_type == "execute_result":
        node.execution_count = count
    return node
