"""``crowdval export``."""

from pathlib import Path

import click

from crowdval.cli._options import study_option
from crowdval.cli._survey import counted, simulated_option


@click.command("export")
@study_option
@click.option(
    "-o",
    "--output",
    type=click.Path(dir_okay=False, path_type=Path),
    required=True,
    help="The file to write: .csv, .tsv, .xlsx, .jsonl or .parquet; .zip for an archive.",
)
@click.option("--all", "everyone", is_flag=True, help="Add unfinished and excluded raters.")
@click.option(
    "--with-prolific-ids", is_flag=True, help="Add a prolific_id column. Never publish that file."
)
@simulated_option
def command(
    study: Path, output: Path, everyone: bool, with_prolific_ids: bool, simulated: bool
) -> None:
    """Write the ratings table, one row an answer, with raters under pseudonyms.

    \b
    Example:
      crowdval export -o ratings.csv
    """
    from crowdval.jobs.export import export

    done = export(
        study,
        output=output,
        everyone=everyone,
        with_prolific_ids=with_prolific_ids,
        simulated=simulated,
    )
    answers = counted(done.rows, f"{'simulated ' * simulated}answer")
    click.echo(f"Wrote {answers} by {counted(done.raters, 'rater')} to {done.path}.")
    if done.left_out:
        others = counted(done.left_out, "unfinished or excluded rater")
        click.echo(f"Left out {others}; --all adds them.")
