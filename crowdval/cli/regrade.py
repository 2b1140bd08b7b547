"""``crowdval regrade``."""

from pathlib import Path

import click

from crowdval.cli._options import study_option
from crowdval.reporting.wording import count, listed


@click.command("regrade")
@study_option
def command(study: Path) -> None:
    """Judge the stored answers again, after a change to gold answers.

    Stop `crowdval serve`, correct the column answer in items.csv, run this, and serve again. No
    rater's answers or pay change. The report lists the change as a departure from the plan.

    \b
    Example:
      crowdval regrade --study instance
    """
    from crowdval.jobs.regrade import regrade

    regraded = regrade(study)
    if not regraded.items:
        click.echo("No served item has another answer in items.csv, so nothing was changed.")
        return
    click.echo(f"Judged every page by the new answers of {count(len(regraded.items), 'item')}.")
    if regraded.now_failing:
        click.echo(f"Now excluded for too few gold items right: {listed(regraded.now_failing)}.")
    if regraded.now_passing:
        click.echo(f"No longer excluded for that: {listed(regraded.now_passing)}.")
    click.echo("If the survey is running, restart `crowdval serve` now: it stores nothing more.")
