"""crowdval evaluate"""

from importlib.util import find_spec
from pathlib import Path
from typing import Any

import click

from crowdval.cli._corpus import corpus_options, device_option, themes_option, vectors_option
from crowdval.cli._options import seed_option, study_option
from crowdval.cli._progress import progress_bars
from crowdval.cli._tables import print_table
from crowdval.model.evaluation.names import (
    MASKINGS,
    METHODS,
    USUAL_MAX_TOKENS,
    USUAL_METHODS,
    USUAL_SUPERVISION,
)


def _names(context: click.Context, option: click.Parameter, given: tuple[str, ...]) -> list[str]:
    return [name.strip() for names in given for name in names.split(",") if name.strip()]


def _percents(
    context: click.Context, option: click.Parameter, given: tuple[str, ...]
) -> list[float]:
    try:
        return [float(text.removesuffix("%")) for text in _names(context, option, given)]
    except ValueError:
        raise click.BadParameter("give percentages, such as 1,5.") from None


@click.command("evaluate")
@click.option(
    "-o",
    "--output",
    type=click.Path(file_okay=False, path_type=Path),
    help="The folder for the results.  [default: the study's evaluation/ folder]",
)
@click.option(
    "--masking",
    "maskings",
    multiple=True,
    callback=_names,
    metavar="A,B",
    help=f"Which labels stay visible: {', '.join(MASKINGS)}, or all.  "
    "[default: unbiased, and biased if a score or ordinal labels show who is extreme]",
)
@click.option(
    "--supervision",
    multiple=True,
    callback=_percents,
    default=[",".join(f"{percent:g}" for percent in USUAL_SUPERVISION)],
    show_default=True,
    metavar="A,B",
    help="Percentages of the labels to leave visible.",
)
@click.option(
    "--methods",
    multiple=True,
    callback=_names,
    default=[",".join(USUAL_METHODS)],
    show_default=True,
    metavar="A,B",
    help=f"Any of {', '.join(METHODS)}, or all.",
)
@click.option(
    "--labeled-themes",
    multiple=True,
    callback=_names,
    metavar="A,B",
    help="Leave these themes' labels visible, and score the other themes.",
)
@click.option(
    "--seeds",
    type=click.IntRange(1, 100),
    default=3,
    show_default=True,
    help="How many times to repeat each run.",
)
@click.option(
    "--encoder",
    metavar="NAME|FOLDER",
    help="A Hugging Face model, such as FacebookAI/roberta-base, for the encoder- methods. "
    "Adds encoder-dnn if --methods has none of them. Needs the encoders extra.",
)
@click.option(
    "--max-tokens",
    type=int,
    default=USUAL_MAX_TOKENS,
    show_default=True,
    metavar="N",
    help="How much of each document the encoder and gru read.",
)
@vectors_option
@themes_option
@corpus_options("label", "author", "date", "theme", "score")
@device_option
@seed_option
@study_option
def command(**options: Any) -> None:
    """Hide most labels, and measure how well each method recovers them.

    CORPUS is a table like the one that train reads, with as many labels as you have. Every run is
    saved when it ends: repeat the command to resume, or to add methods without repeating any.

    \b
    Example:
      crowdval evaluate speeches.csv --label-column party --score-column nominate
    """
    # Asked first, since this extra includes the other one that evaluate needs.
    if options["encoder"] and not find_spec("transformers"):
        raise ModuleNotFoundError(name="transformers")
    from crowdval.jobs.evaluate import evaluate

    with progress_bars() as progress:
        result = evaluate(**options, progress=progress)
    if result.reused:
        click.echo(f"Reused {result.reused:,} finished runs.")
    click.echo(f"{result.tables[0].caption}, by the share of labels left visible:")
    for table in result.tables:
        print_table(table.header, table.rows, numbers_from=1)
    click.echo(f"\nThe plot and the other measures are in {result.folder / 'report.html'}")
