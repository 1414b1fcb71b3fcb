"""``ottermark import``"""

from pathlib import Path

import click

_PATH = click.Path(path_type=Path)


@click.command("import", short_help="Convert an nbgrader course, or Otter's old format.")
@click.argument("source", type=_PATH)
@click.option(
    "-o", "--output", required=True, type=_PATH, metavar="FOLDER", help="The new course's folder."
)
def command(source: Path, output: Path) -> None:
    """Write a course of masters from SOURCE, and list what could not be carried over.

    SOURCE is an nbgrader course, or one of its assignments or source notebooks; or else a notebook
    in the format of Otter 3, or a folder of them. It is never changed. Each of nbgrader's notebooks
    is run once, to learn what its tests expect.

    \b
    Example:
      ottermark import old-course -o my-course
    """
    from ottermark.importing import import_course

    imported = import_course(source, output)
    for master, notes in imported.masters.items():
        click.echo("\n  Note: ".join([f"Wrote {master}.", *notes]))
    for note in imported.notes:
        click.echo(f"Note: {note}")
    click.echo(f"Next, run `ottermark build` in {output}.")
