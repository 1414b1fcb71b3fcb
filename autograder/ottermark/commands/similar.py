"""``ottermark similar``."""

from pathlib import Path

import click

_PATH = click.Path(path_type=Path)


@click.command("similar", short_help="Show which submissions are unusually alike.")
@click.argument("graded", type=_PATH)
@click.option(
    "--earlier",
    type=_PATH,
    multiple=True,
    metavar="FOLDER",
    help="An earlier term to compare with: its graded folder, or its submissions. Repeatable.",
)
@click.option(
    "--handout",
    "handouts",
    type=_PATH,
    multiple=True,
    metavar="FILE",
    help="A notebook or script that everyone was given, to leave out. Repeatable.",
)
def command(graded: Path, earlier: tuple[Path, ...], handouts: tuple[Path, ...]) -> None:
    """Write similarity.html and similarity.csv in GRADED, with the most alike pairs first.

    The handout, and what many students wrote, are left out. No grade changes, no student's code
    runs, and nothing leaves this machine.

    \b
    Examples:
      ottermark similar graded
      ottermark similar graded --earlier last-year/graded --handout lecture-5.ipynb
    """
    from ottermark.similarity.run import similar

    click.echo(similar(graded, earlier, handouts))
