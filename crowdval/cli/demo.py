"""``crowdval demo``."""

import sys
from pathlib import Path
from shutil import which
from typing import Any

import click

from crowdval.cli._options import seed_option, task_option
from crowdval.cli._progress import progress_bars


@click.command("demo")
@click.option(
    "--study",
    type=click.Path(file_okay=False, path_type=Path),
    default="crowdval-demo",
    show_default=True,
    help="A new folder, or that of an earlier demo.",
)
@task_option
@click.option(
    "--sample", is_flag=True, help="Test the model on passages of State of the Union addresses."
)
@click.option("--train", is_flag=True, help="First train on the State of the Union addresses.")
@click.option(
    "--participants",
    type=click.IntRange(1),
    help="Simulated raters.  [default: as many as the study needs]",
)
@seed_option
def command(**options: Any) -> None:
    """Run a whole study with simulated raters.

    \b
    Example:
      crowdval demo
      crowdval demo --sample --task category
    """
    from crowdval.jobs.demo import demo

    with progress_bars() as progress:
        result = demo(**options, progress=progress)
    # `make demo` runs in an environment that the user's shell has not activated.
    program = "crowdval" if which("crowdval") else f"{sys.executable} -m crowdval"
    folder = f'"{result.folder}"' if " " in str(result.folder) else result.folder
    what = f"{len(result.items.items)} items from model {result.items.model}"
    if drawn := result.items.sample:
        what = (
            f"{drawn.size} of the {drawn.units:,} passages in {drawn.documents} State of the Union "
            f"addresses, as scored by model {result.items.model}"
        )
    click.echo(
        f"\n{result.rehearsal.participants:,} SIMULATED raters judged {what}. "
        "Their answers say nothing about the model.\n"
        f"{result.report.results.finding.sentence}\n\n"
        f"Report: {result.report.path}\n"
        "To take the survey yourself, run this and open the preview link that it prints:\n"
        f"  {program} serve --simulated --study {folder}"
    )
