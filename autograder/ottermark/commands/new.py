"""``ottermark new``."""

import shlex
from pathlib import Path

import click

_WRITTEN = """\
  assignments/averages/averages.ipynb  the master: questions, answers and checks
  solutions/                           the reference answers that the checks use
  pyproject.toml                       the settings, all optional
  submissions/                         five synthetic students' notebooks
  canvas.csv                           a synthetic Canvas gradebook"""
_NEXT = """\
  ottermark build
  ottermark audit
  ottermark grade dist/averages/autograder.zip submissions
  ottermark mark graded
  ottermark export graded --into canvas.csv --column Averages -o upload.csv"""


@click.command("new", short_help="Write a small working course to start from.")
@click.argument("folder", type=click.Path(path_type=Path))
def command(folder: Path) -> None:
    """Write a course in FOLDER: one assignment, its solutions and five synthetic submissions.

    FOLDER is made if it is missing. Nothing in it is ever overwritten.

    \b
    Example:
      ottermark new my-course
    """
    from ottermark.starter import write_course

    write_course(folder)
    click.echo(f"Wrote a course in {folder}:\n{_WRITTEN}\n\nNext:")
    if not folder.samefile("."):
        click.echo(f"  cd {shlex.quote(str(folder))}")
    click.echo(_NEXT)
