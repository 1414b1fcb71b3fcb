"""``ottermark mark``."""

import getpass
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
@click.option(
    "--url",
    default="",
    metavar="ADDRESS",
    help="The page's address behind a proxy, such as JupyterHub's. It needs --port.",
)
@click.option("--name", help="Your name in the history of marks. The default is your user name.")
@click.option("--no-browser", is_flag=True, help="Only print the page's address.")
def command(graded: Path, port: int, url: str, name: str | None, no_browser: bool) -> None:
    """Mark written answers and override scores in your browser.

    GRADED is the folder that `ottermark grade` wrote. The page is served to this computer only,
    and others reach it through a proxy or a forwarded port, each with a link that you make on it.
    grades.csv, the feedback and the report follow each mark.

    \b
    Example:
      ottermark mark graded
    """
    from ottermark.marking.access import Access
    from ottermark.marking.server import serve

    if url and not port:
        raise click.UsageError("--url needs --port, the port to which the proxy forwards.")

    def ready(address: str, one_visit: str) -> None:
        click.echo(f"Marking {graded} at {address}\nPress Ctrl+C when you have finished.")
        if not no_browser:
            click.launch(one_visit)

    serve(graded, port, ready, Access(name or _user_name(), url))
    click.echo(f"\nThe marks are saved, and the files in {graded} are up to date.")


def _user_name() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):
        # A container may run under a user id that has no name.
        return "staff"
