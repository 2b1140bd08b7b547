"""``crowdval simulate``."""

from pathlib import Path

import click

from crowdval.cli._options import seed_option, study_option


def _parse_mix(_context: object, _option: object, text: str | None) -> dict[str, float] | None:
    if text is None:
        return None
    pairs = [part.partition("=") for part in text.split(",")]
    try:
        mix = {name.strip(): float(share.strip(" %")) for name, _, share in pairs}
    except ValueError as error:
        raise click.BadParameter("write it as liberal=62,centrist=19,conservative=19") from error
    if len(mix) < len(pairs):
        raise click.BadParameter("name each group once")
    return mix


@click.command("simulate")
@study_option
@click.option(
    "--participants",
    type=click.IntRange(1),
    help="How many arrive.  [default: enough for the target, under equal quotas]",
)
@click.option(
    "--mix",
    metavar="GROUP=SHARE,...",
    callback=_parse_mix,
    help="The rater groups' relative sizes; 'declined' is no group.  [default: equal]",
)
@click.option(
    "--dropout", type=click.FloatRange(0, 1), default=0.0, help="The share who leave partway."
)
@click.option(
    "--inattentive",
    type=click.FloatRange(0, 1),
    default=0.0,
    help="The share who answer at random.",
)
@click.option(
    "--concurrency",
    type=click.IntRange(1),
    default=4,
    show_default=True,
    help="How many are in the survey at once.",
)
@seed_option
def command(
    study: Path,
    participants: int | None,
    mix: dict[str, float] | None,
    dropout: float,
    inattentive: float,
    concurrency: int,
    seed: int,
) -> None:
    """Rehearse the study with simulated raters, apart from real data.

    Starts the real server on this machine and sends the raters through its forms. Their answers
    replace the last rehearsal's in simulated.sqlite; status, export and analyze read them when
    given --simulated.

    \b
    Example:
      crowdval simulate --participants 60 --dropout 0.1 --inattentive 0.05
    """
    from crowdval.jobs.simulate import simulate

    result = simulate(
        study,
        participants=participants,
        mix=mix,
        dropout=dropout,
        inattentive=inattentive,
        concurrency=concurrency,
        seed=seed,
        progress=True,
    )
    full = f", {result.turned_away:,} turned away" if result.turned_away else ""
    click.echo(
        f"Simulated {result.participants:,} raters: {result.complete:,} complete, "
        f"{result.excluded:,} excluded, {result.unfinished:,} dropped out{full}.\n"
        f"They answered {result.items_rated:,} pages in {result.seconds:.1f} s, with a median "
        f"wait of {1000 * result.median_wait:.0f} ms a page.\n"
        f"Stored in {result.database}. Next: crowdval analyze --study {study} --simulated"
    )
