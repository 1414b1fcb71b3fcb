"""``ottermark build``"""

from pathlib import Path

import click


@click.command("build", short_help="Make handouts, solutions and bundles from masters.")
@click.argument("masters", nargs=-1, type=click.Path(path_type=Path), metavar="[MASTER]...")
@click.option(
    "-o",
    "--output",
    type=click.Path(path_type=Path),
    default="dist",
    show_default=True,
    help="The folder to build in.",
)
def command(masters: tuple[Path, ...], output: Path) -> None:
    """Build each MASTER notebook, or every one under assignments/.

    The solution must earn full marks and the blank handout none. A master that fails leaves its
    last good build in place.

    \b
    dist/NAME/student/        the handout
    dist/NAME/solution/       the worked solution, executed
    dist/NAME/autograder.zip  for Gradescope, or for 'ottermark grade'

    \b
    Example:
      ottermark build assignments/coin/coin.ipynb
    """
    from ottermark.building import Built, build
    from ottermark.wording import counted

    def announce(built: Built) -> None:
        written = (
            f" and {built.written_possible:g} to mark by hand" if built.written_possible else ""
        )
        points = counted(built.possible, "point")
        click.echo(f"Built {built.bundle.parent}: {points} autograded{written}.")
        for note in built.notes:
            click.echo(f"  Note: {note}")

    build(masters, output, on_built=announce)
