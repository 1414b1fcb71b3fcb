"""``ottermark audit``."""

from pathlib import Path

import click


@click.command("audit", short_help="Test the tests of masters before release.")
@click.argument("masters", nargs=-1, type=click.Path(path_type=Path), metavar="[MASTER]...")
def command(masters: tuple[Path, ...]) -> None:
    """Test the tests of each MASTER notebook, or of every one under assignments/.

    Blank, trivial and mutated answers must lose marks. The solution must pass under many seeds, as
    must the other right answers that you list, and the handout must give nothing away. The exit
    status is 1 if there is a fault, or if under 95% of the mutants lose marks.

    \b
    Example:
      ottermark audit assignments/coin/coin.ipynb
    """
    from ottermark.auditing import audit

    if not audit(masters, on_audited=lambda audited: click.echo(f"{audited}\n")).ok:
        raise SystemExit(1)
