"""``ottermark mark``."""

from pathlib import Path

import click


@click.command("mark")
@click.argument("graded", type=click.Path(path_type=Path))
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    default=0,
    metavar="PORT",
    help="Serve on this port instead of a free one.",
)
@click.option("--no-browser", is_flag=True, help="Only print the page's address.")
def command(graded: Path, port: int, no_browser: bool) -> None:
    """Mark written answers and override scores in your browser.

    GRADED is the folder that `ottermark grade` wrote. The page is served to this computer only.
    Each mark is saved as you type it, and grades.csv, the feedback and the report follow.

    \b
    Example:
      ottermark mark graded
    """
    from ottermark.marking.server import serve

    def ready(address: str, one_visit: str) -> None:
        click.echo(f"Marking {graded} at {address}\nPress Ctrl+C when you have finished.")
        if not no_browser:
            click.launch(one_visit)

    serve(graded, port, ready)
    click.echo(f"\nThe marks are saved, and the files in {graded} are up to date.")
