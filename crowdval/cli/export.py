"""``crowdval export``."""

from pathlib import Path

import click

from crowdval.cli._options import simulated_option, study_option
from crowdval.errors import CrowdvalError
from crowdval.reporting.wording import count


@click.command("export")
@study_option
@click.option(
    "-o",
    "--output",
    type=click.Path(path_type=Path),
    required=True,
    help="The file to write: .csv, .tsv, .xlsx, .jsonl or .parquet; .zip with --archive.",
)
@click.option("--all", "everyone", is_flag=True, help="Add unfinished and excluded raters.")
@click.option(
    "--with-ids",
    "--with-prolific-ids",
    is_flag=True,
    help="Add a column of participant ids. Never publish that file.",
)
@click.option(
    "--payments",
    is_flag=True,
    help="Write who finished, with their ids and codes, for paying them. Never publish that file.",
)
@click.option(
    "--archive",
    is_flag=True,
    help="Write a replication archive instead: ratings, participants, items, codebook, settings.",
)
@click.option(
    "--keep-column",
    "keep_columns",
    metavar="NAME",
    multiple=True,
    help="In a sample's archive, publish this column of the corpus though it may identify someone.",
)
@simulated_option
def command(
    study: Path,
    output: Path,
    everyone: bool,
    with_ids: bool,
    payments: bool,
    archive: bool,
    keep_columns: tuple[str, ...],
    simulated: bool,
) -> None:
    """Write the ratings table, one row an answer, with raters under pseudonyms.

    No export holds the answers of someone who took their consent back.

    \b
    Example:
      crowdval export -o ratings.csv
      crowdval export --archive -o replication.zip
    """
    kind = "simulated " if simulated else ""
    if keep_columns and not archive:
        raise CrowdvalError("--keep-column is for an archive; add --archive.")
    if archive:
        from crowdval.jobs.archive import write_archive

        if with_ids or payments:
            raise CrowdvalError(
                "An archive is for publishing; leave out --with-ids and --payments."
            )
        path = write_archive(study, output, simulated=simulated, keep_columns=keep_columns)
        click.echo(f"Wrote the {kind}replication archive to {path}.")
        return
    from crowdval.jobs.export import export

    done = export(
        study,
        output=output,
        everyone=everyone,
        with_ids=with_ids,
        payments=payments,
        simulated=simulated,
    )
    if payments:
        people = count(done.raters, f"{kind}participant")
        click.echo(
            f"Wrote {people} to {done.path}, for payment. It holds their ids: do not publish it."
        )
        return
    answers = count(done.rows, f"{kind}answer")
    click.echo(f"Wrote {answers} by {count(done.raters, 'rater')} to {done.path}.")
    if done.left_out:
        others = count(done.left_out, "unfinished or excluded rater")
        click.echo(f"Left out {others}; --all adds them.")
    if done.withheld:
        click.echo(f"Withheld {count(done.withheld, 'rater')} who took their consent back.")
    for note in done.notes:
        click.echo(note, err=True)
