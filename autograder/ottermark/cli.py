"""The ``ottermark`` command."""

import atexit
import gc
from typing import Any

import click

from ottermark.commands import audit, build, export, grade, import_, mark, new, similar
from ottermark.errors import OttermarkError, sentence


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)  # in the order in which a course uses them

    def invoke(self, ctx: click.Context) -> Any:
        """A problem that the user can mend gets a sentence, not a traceback."""
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise
        except (OttermarkError, OSError) as error:
            raise click.ClickException(sentence(error)) from error


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="ottermark")
def main() -> None:
    """Build and grade Otter notebook assignments.

    \b
    Example:
      ottermark new my-course && cd my-course
      ottermark build
      ottermark grade dist/averages/autograder.zip submissions
    """
    # Libraries make many objects and next to no garbage. Looking for it as often as Python does
    # by default, and once more at the end, would take a fifth of a short command's time.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)


for _module in (new, import_, build, audit, grade, mark, similar, export):
    main.add_command(_module.command, _module.__name__.rpartition(".")[2].rstrip("_"))
