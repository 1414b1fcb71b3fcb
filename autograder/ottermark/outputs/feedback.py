"""The page that a student is handed."""

from ottermark.gradebook import Grade
from ottermark.outputs.templating import environment
from ottermark.records.manifest import Manifest


def render_feedback(manifest: Manifest, grade: Grade) -> str:
    """One self-contained page. Of the manifest, which holds the answers, it gets only the name."""
    raw = sum(question.score or 0 for question in grade.questions)
    return (
        environment()
        .get_template("feedback.html")
        .render(
            assignment=manifest.name,
            grade=grade,
            scaled=grade.total is not None and abs(grade.total - raw) > 0.005,
        )
    )
