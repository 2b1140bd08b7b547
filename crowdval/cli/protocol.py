"""``crowdval protocol``."""

from pathlib import Path

import click

from crowdval.cli._options import study_option


@click.command("protocol")
@study_option
@click.option(
    "-o",
    "--output",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Write it to this Markdown file instead of printing it.",
)
def command(study: Path, output: Path | None) -> None:
    """Print the instrument, data handling and analysis plan, with its hash.

    For an ethics board or a preregistration.

    \b
    Example:
      crowdval protocol -o protocol.md
    """
    from crowdval.jobs.protocol import protocol

    written = protocol(study, output=output)
    if output is None:
        click.echo(written.text, nl=False)
    else:
        click.echo(f"Wrote {output}. The plan's hash is {written.hash}.")
    if written.placeholders:
        click.echo(
            f"Still to fill in: {' '.join(', '.join(written.placeholders).split())}", err=True
        )
