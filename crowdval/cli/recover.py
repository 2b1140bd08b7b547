"""``crowdval recover``."""

from pathlib import Path

import click

from crowdval.cli._options import study_option


@click.command("recover")
@study_option
def command(study: Path) -> None:
    """Put study.toml and items.csv back as they were last served.

    They are read from the study's database, with a sample's predictions.csv. The files that they
    replace are kept beside them.

    \b
    Example:
      crowdval recover --study instance
    """
    from crowdval.jobs.recover import recover

    written = recover(study)
    for path, kept in written.items():
        click.echo(f"Wrote {path}." if path.exists() else f"The served study had no {path.name}.")
        if kept:
            click.echo(f"  The file that was there is now {kept.name}.")
    if not written:
        click.echo("The study's files are already as they were served.")
