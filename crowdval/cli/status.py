"""``crowdval status``."""

from collections.abc import Callable
from pathlib import Path

import click

from crowdval.cli._options import simulated_option, study_option
from crowdval.cli._tables import print_table
from crowdval.reporting.wording import count


@click.command("status")
@study_option
@click.option("--participants", is_flag=True, help="Also list each participant, by pseudonym.")
@click.option("--password", is_flag=True, help="Print only the dashboard's password.")
@simulated_option
def command(study: Path, participants: bool, password: bool, simulated: bool) -> None:
    """Show coverage by rater group, and whom to recruit next.

    \b
    Example:
      crowdval status --study instance
    """
    from crowdval.jobs.status import dashboard_password, status
    from crowdval.store.records import Rater

    if password:
        click.echo(dashboard_password(study, simulated=simulated))
        return
    summary = status(study, simulated=simulated)
    title = f"SIMULATED: {summary.title}" if simulated else summary.title
    click.echo(f"{title} ({count(len(summary.items), 'item')})")
    print_table(
        ["Rater group", "Usable raters", "Ratings per item", "Target", "To recruit"],
        [
            (
                group.label,
                summary.usable_raters(group.rater_group),
                group.usable_range,
                group.target or "none",
                group.needed,
            )
            for group in summary.coverage
        ],
    )
    print_table(["How far people got", "People"], list(summary.funnel.items()))
    print_table(["Where the others are", "People"], list(summary.losses.items()))
    print_table(["Flag", "People"], list(summary.flags.items()))
    if participants:
        columns: dict[str, Callable[[Rater], object]] = {
            "Participant": lambda r: r.participant,
            "Group": lambda r: r.rater_group,
            "Status": lambda r: r.status,
            "Rated": lambda r: r.rated,
        }
        if summary.gold:
            columns["Gold right"] = lambda r: f"{r.gold_right} of {r.gold_pages}"
        columns["Flags"] = lambda r: ", ".join(r.flags)
        columns["Excluded because"] = lambda r: r.exclusion
        columns["Note"] = lambda r: r.exclusion_note
        print_table(list(columns), [[cell(r) for cell in columns.values()] for r in summary.raters])
    click.echo()
    if summary.median_minutes is not None:
        click.echo(f"The median time is {summary.median_minutes:.1f} minutes.")
    if summary.gold:
        click.echo(summary.gold)
    if comments := sum(bool(rater.comment) for rater in summary.raters):
        click.echo(f"The dashboard shows {count(comments, 'comment')}.")
    for caution in summary.cautions:
        click.echo(caution)
    click.echo(summary.advice)
