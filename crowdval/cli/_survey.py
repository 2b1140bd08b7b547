"""What the survey's commands share."""

import click

simulated_option = click.option(
    "--simulated", is_flag=True, help="Use the latest rehearsal, not the real study."
)


def counted(count: int, noun: str) -> str:
    """Write ``1 rater`` or ``1,200 raters``."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
