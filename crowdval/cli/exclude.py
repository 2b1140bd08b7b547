"""``crowdval exclude``."""

from pathlib import Path

import click

from crowdval.cli._options import study_option


@click.command("exclude")
@click.argument("raters", nargs=-1, required=True)
@study_option
@click.option("--reason", default="", help="Why; shown in the report and the archive.")
@click.option("--undo", is_flag=True, help="Lift an exclusion made with this command.")
def command(raters: tuple[str, ...], study: Path, reason: str, undo: bool) -> None:
    """Leave RATERS out of the analysis, and offer their items to others.

    Name each by pseudonym or Prolific id. Their ratings are kept, and they are still paid.

    \b
    Example:
      crowdval exclude P7K2M9QXD --reason "said they used a chatbot"
    """
    from crowdval.jobs.exclude import exclude

    for rater in exclude(raters, study, reason=reason, undo=undo):
        state = f"excluded: {rater.exclusion}" if rater.exclusion else "not excluded"
        click.echo(f"{rater.participant} is {state}.")
