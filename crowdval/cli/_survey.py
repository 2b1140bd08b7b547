"""What the survey's commands share."""

from collections.abc import Sequence

import click

simulated_option = click.option(
    "--simulated", is_flag=True, help="Use the latest rehearsal, not the real study."
)


def counted(count: int, noun: str) -> str:
    """Write ``1 rater`` or ``1,200 raters``."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def print_table(header: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    """Print aligned columns after an empty line, or nothing if there are no rows."""
    if not rows:
        return
    lines = [list(map(str, row)) for row in [header, *rows]]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    click.echo()
    for line in lines:
        click.echo("  ".join(map(str.ljust, line, widths)).rstrip())
