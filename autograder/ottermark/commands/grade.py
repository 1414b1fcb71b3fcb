"""The ``grade`` command."""

from pathlib import Path

import click

_PATH = click.Path(path_type=Path)


@click.command("grade", short_help="Grade a class, or regrade what has changed.")
@click.argument("bundle", type=_PATH)
@click.argument("submissions", type=_PATH)
@click.option(
    "-o",
    "--output",
    type=_PATH,
    default="graded",
    show_default=True,
    metavar="FOLDER",
    help="Where the grades go. Use one folder for each assignment.",
)
@click.option(
    "-j",
    "--jobs",
    type=int,
    metavar="N",
    help="Submissions to run at once.  [default: one for each core]",
)
@click.option(
    "--cell-timeout",
    type=float,
    metavar="SECONDS",
    help="The time that one cell may take.  [default: the assignment's limit]",
)
@click.option(
    "--course",
    type=_PATH,
    metavar="FOLDER",
    help="The course whose settings hold the late rule.  [default: the one around the bundle]",
)
@click.option(
    "--forget",
    multiple=True,
    metavar="STUDENT",
    help="Remove a row that an earlier run made by mistake. Can be repeated.",
)
@click.option(
    "--scheduler",
    metavar="ADDRESS",
    help="Grade on the workers of this Dask scheduler, such as tls://head-node:8786.",
)
@click.option(
    "--unconfined",
    is_flag=True,
    help="Run students' code with your own rights, on a system that cannot confine it.",
)
def command(
    bundle: Path,
    submissions: Path,
    output: Path,
    jobs: int | None,
    cell_timeout: float | None,
    course: Path | None,
    forget: tuple[str, ...],
    scheduler: str | None,
    unconfined: bool,
) -> None:
    """Grade SUBMISSIONS with BUNDLE.

    BUNDLE is an autograder.zip from `ottermark build` or `otter assign`. SUBMISSIONS is one file,
    a folder, or a download from Canvas, Moodle, Blackboard, Brightspace or Gradescope.

    Run it again to go on after an interruption, to add late work, or to regrade after a fix. It
    redoes only what changed, and keeps every mark and override.

    \b
    Example:
      ottermark grade dist/probability/autograder.zip submissions.zip -o graded
    """
    try:
        from ottermark.grading import grade

        summary = grade(
            bundle,
            submissions,
            output,
            jobs=jobs,
            cell_timeout=cell_timeout,
            scheduler=scheduler,
            unconfined=unconfined,
            course=course,
            forget=forget,
            announce=click.echo,
        )
    except KeyboardInterrupt:
        click.echo("\nStopped. What was finished is saved: run it again to go on.", err=True)
        raise SystemExit(130) from None
    click.echo(summary)
