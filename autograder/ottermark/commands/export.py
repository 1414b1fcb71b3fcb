"""``ottermark export``."""

from pathlib import Path

import click

_PATH = click.Path(path_type=Path)


@click.command("export", short_help="Fill a column of a Canvas or Moodle grade file.")
@click.argument("graded", type=_PATH)
@click.option(
    "--into",
    required=True,
    type=_PATH,
    help="Canvas's gradebook export or Moodle's grading worksheet. It is not changed.",
)
@click.option("--column", required=True, metavar="NAME", help="The heading of the column to fill.")
@click.option("-o", "--output", required=True, type=_PATH, help="The file to write and upload.")
@click.option(
    "--scale/--no-scale",
    default=None,
    help="Whether to rescale the grades, if the column is out of other points than the assignment.",
)
def command(graded: Path, into: Path, column: str, output: Path, scale: bool | None) -> None:
    """Copy your LMS's own grade file, with the final grades from GRADED in one column.

    A student who has no final grade yet, or is excused, keeps what the file has.

    \b
    Examples:
      ottermark export graded --into canvas.csv --column "HW 1" -o upload.csv
      ottermark export graded --into worksheet.csv --column Grade -o upload.csv
    """
    from ottermark.lms.export import export

    summary = export(graded, into, column, output, scale=scale)
    sections = {
        "Replaced a different grade": summary.replaced,
        "Filled, but worth a look": summary.to_check,
        "Left as they were": summary.left,
        f"Graded, but not matched in {into.name}": summary.unmatched,
        f"In {into.name}, but with no submission": summary.absent,
    }
    for title, lines in sections.items():
        if lines:
            click.echo("\n  ".join([f"{title} ({len(lines)}):", *lines]))
    for note in summary.notes:
        click.echo(note)
    grades = "1 grade" if summary.filled == 1 else f"{summary.filled} grades"
    click.echo(f"Wrote {output} with {grades} in {summary.column!r}.")
