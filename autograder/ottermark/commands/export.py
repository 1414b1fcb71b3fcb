"""``ottermark export``."""

from pathlib import Path

import click

_PATH = click.Path(path_type=Path)


@click.command("export", short_help="Write grades and feedback for upload to your LMS.")
@click.argument("graded", type=_PATH)
@click.option("--into", type=_PATH, help="The grade file that your LMS exported. It is only read.")
@click.option("--column", metavar="NAME", help="The heading of the column to fill.")
@click.option("-o", "--output", type=_PATH, help="The file of grades to write and upload.")
@click.option(
    "--feedback", type=_PATH, metavar="FILE.zip", help="The zip of feedback to write and upload."
)
@click.option(
    "--scale/--no-scale",
    default=None,
    help="Whether to rescale the grades, if the column is out of other points than the assignment.",
)
@click.option(
    "--unsettled",
    is_flag=True,
    help="Also hand back the grades that still need a person, as they are.",
)
def command(
    graded: Path,
    into: Path | None,
    column: str | None,
    output: Path | None,
    feedback: Path | None,
    scale: bool | None,
    unsettled: bool,
) -> None:
    """Write the grades and feedback in GRADED for Canvas, Moodle, Blackboard or Brightspace.

    The upload of grades has one column, and no row for a student who is excused, has no final
    grade yet or needs a person, so it changes nothing else.

    \b
    Examples:
      ottermark export graded --into canvas.csv --column "HW 1" -o upload.csv
      ottermark export graded --feedback feedback.zip
      ottermark export graded --into worksheet.csv -o upload.csv --feedback feedback.zip
    """
    if not (output or feedback) or (output and not into):
        raise click.UsageError("Give --into and -o for the grades, --feedback for the feedback.")
    if output and feedback and output.resolve() == feedback.resolve():
        raise click.UsageError("-o and --feedback must name different files.")
    if into and output:
        _grades(graded, into, column, output, scale, feedback is not None, unsettled)
    if feedback:
        _feedback(graded, feedback, into, column, unsettled)


def _grades(
    graded: Path,
    into: Path,
    column: str | None,
    output: Path,
    scale: bool | None,
    comments: bool,
    unsettled: bool,
) -> None:
    from ottermark.lms.export import export
    from ottermark.wording import counted

    summary = export(
        graded, into, column, output, scale=scale, comments=comments, unsettled=unsettled
    )
    _list("Replaced a different grade", summary.replaced)
    _list("Filled, but worth a look", summary.to_check)
    _list("Left as they were", summary.left)
    _list(f"Graded, but not matched in {into.name}", summary.unmatched)
    _list(f"In {into.name}, but with no submission", summary.absent)
    for note in summary.notes:
        click.echo(note)
    click.echo(f"Wrote {output} with {counted(summary.filled, 'grade')} in {summary.column!r}.")


def _feedback(
    graded: Path, output: Path, into: Path | None, column: str | None, unsettled: bool
) -> None:
    from ottermark.lms.feedback import pack_feedback
    from ottermark.wording import counted

    packed = pack_feedback(graded, output, into, column, unsettled=unsettled)
    _list("Given no feedback", packed.left)
    click.echo(f"Wrote {output} with {counted(packed.files, 'file')} of feedback. {packed.advice}")


def _list(title: str, lines: list[str]) -> None:
    if lines:
        click.echo("\n  ".join([f"{title} ({len(lines)}):", *lines]))
