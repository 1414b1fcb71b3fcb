"""The ids whose numbers a saved notebook shows that its student has had."""

from ottermark.checks.variants.ids import MOST_IDS, announced_in
from ottermark.intake.document import Document
from ottermark.intake.notebooks import as_dict, as_list, as_text


def saved_ids(document: Document) -> tuple[str, ...]:
    found = [
        each
        for cell in document.cells
        if "variant(" in cell.source
        for output in as_list(cell.saved.get("outputs"))
        # The first is the id of the cell's last run. Nearly everyone has run it blank before that.
        for place, each in enumerate(announced_in(as_text(as_dict(output).get("text"))))
        if each or not place
    ]
    return tuple(dict.fromkeys(found))[:MOST_IDS]
