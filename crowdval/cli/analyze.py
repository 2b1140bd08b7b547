"""``crowdval analyze``."""

import atexit
import gc
import os
import re
import shlex
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

from crowdval.cli._options import encoding_option, seed_option, study_option, task_option


@click.command("analyze")
@click.argument("ratings", nargs=-1, type=click.Path(path_type=Path))
@study_option
@click.option("--simulated", is_flag=True, help="Analyze the study's rehearsal, not real ratings.")
@click.option(
    "-o",
    "--output",
    metavar="DIR",
    type=click.Path(file_okay=False, path_type=Path),
    help="The report folder.  [default: report/ in the study; for a file, in the working folder]",
)
@task_option
@click.option(
    "--scale",
    multiple=True,
    metavar="[QUESTION=]LOW:HIGH",
    help="A file's lowest and highest answers, for every question or for one. Repeatable.",
)
@click.option(
    "--bipolar",
    multiple=True,
    metavar="QUESTION",
    help="A question, besides leaning, whose middle is neutral. Repeatable.",
)
@click.option(
    "--items",
    type=click.Path(dir_okay=False, path_type=Path),
    help="A table of a file's items: item, and any of theme, item_group, distance, score, display.",
)
@click.option(
    "--labels",
    multiple=True,
    metavar="'A|B|C'",
    help="The answers of a scale from lowest to highest, if a file has them as words. With --task "
    "category, the labels that were offered, in any order. Repeatable.",
)
@click.option(
    "--unsure",
    multiple=True,
    metavar="ANSWER",
    help='A code or label that means "don\'t know" in a file. Repeatable.',
)
@click.option(
    "--rater-group", metavar="COLUMN", help="The name or wording of a file's rater-group column."
)
@click.option(
    "--layout",
    type=click.Choice(["long", "raters-in-rows", "raters-in-columns"]),
    help="Whether a file has a row for each answer, for each rater, or for each item.",
)
@click.option(
    "--participant-column", metavar="COLUMN", help="The column that tells raters apart, or 'none'."
)
@click.option(
    "--item-column",
    multiple=True,
    metavar="COLUMN",
    help="The column of what was rated. Repeat it to make one item of several columns.",
)
@click.option(
    "--value-column",
    multiple=True,
    metavar="[QUESTION=]COLUMN",
    help="A column of answers; 'Q4_*' and @5:20 name several. Repeatable.",
)
@click.option(
    "--where",
    multiple=True,
    metavar="COLUMN=VALUE",
    help="Read only such rows of a file or, with !=, only the others. Repeatable.",
)
@encoding_option
@click.option(
    "--balance",
    metavar="HOW",
    help="equal, none, downsample, or shares such as liberal=0.25,centrist=0.37,conservative=0.38."
    "  [default: the study's, else equal]",
)
@click.option(
    "--margin",
    type=float,
    help="The largest lean that counts as neutral.  [default: the study's, else 0.2]",
)
@click.option(
    "--target",
    metavar="GROUP",
    help="The item group that is claimed to be neutral.  [default: neighborhood]",
)
@click.option(
    "--model",
    metavar="DIR",
    help="Score the items with this model folder, or 'builtin'.  [default: keep their own scores]",
)
@click.option(
    "--predictions",
    metavar="FILE",
    type=click.Path(path_type=Path),
    help="Validate models: a table of item, perhaps author and probability (of being drawn), and a "
    "column for each model. Unrated rows are the rest of the corpus.  [default: a sampled study's]",
)
@click.option(
    "--prediction-scale",
    multiple=True,
    metavar="[MODEL=]LOW:HIGH",
    help="The predictions that stand for the lowest and highest answers, or 'none'. Repeatable.",
)
@click.option(
    "--random-sample",
    is_flag=True,
    help="All rows of the predictions had the same chance of being rated.",
)
@click.option(
    "--epsilon",
    type=float,
    help="How far behind a rater the alt-test lets a model be: 0.15 for skilled raters, 0.2 for "
    "experts.  [default: 0.1]",
)
@click.option(
    "--by",
    multiple=True,
    metavar="COLUMN",
    help="Give corrected estimates for each group in this column of the predictions. Repeatable.",
)
@click.option(
    "--formula",
    metavar="'ANSWER ~ COLUMNS'",
    help="A corrected regression on columns of the predictions, such as 'rating ~ party + year'.",
)
@seed_option
def command(ratings: tuple[Path, ...], **options: Any) -> None:
    """Write the report for a study, an archive or any ratings file.

    RATINGS is a table, or several of one kind; an export of Qualtrics, Google Forms, MTurk,
    CrowdFlower or jsPsych; or an archive from `crowdval export --archive`. Without it, the study's
    own ratings are analyzed. With --predictions, or for a sampled study, the report opens with
    whether people agree with each model.

    \b
    Example:
      crowdval analyze
      crowdval analyze ratings.csv --scale 1:7 -o report
      crowdval analyze qualtrics.csv --scale 1:7 --items items.csv --model builtin
      crowdval analyze ratings.csv --scale 1:7 --predictions predictions.csv
    """
    gc.set_threshold(200_000)  # by default, a sixth of the run goes on looking for garbage
    from crowdval.analysis.readers.stated import UnclearFileError
    from crowdval.jobs.analyze import analyze

    try:
        report = analyze(ratings or None, **options)
    except UnclearFileError as error:
        raise click.ClickException(error.offering(_command_with(error.likeliest))) from error
    results = report.results
    if results.simulated:
        click.echo("These ratings are SIMULATED.")
    click.echo(results.finding.sentence)
    click.echo(results.finding.tested)
    for line in (*results.finding.details, *report.cautions):
        click.echo(f"- {line}")
    for note in (*report.dataset.notes, *results.notes):
        click.echo(f"Note: {note}")
    if report.dataset.model:
        click.echo(f"Model: {report.dataset.model}")
    if (study := report.dataset.study) and study.last_sync:
        click.echo(f"Last synced with {study.recruiter}: {study.last_sync:%Y-%m-%d %H:%M} UTC")
    click.echo(f"Report: {report.path}")
    atexit.register(gc.freeze)  # nor need it be looked for on the way out


def _command_with(changes: Mapping[str, Any]) -> str:
    """Write the command that is running, with some options changed, as a shell takes it."""
    context = click.get_current_context()
    words = ["crowdval", "analyze", *map(str, context.params["ratings"])]
    for option in context.command.params:
        name = str(option.name)
        was_typed = context.get_parameter_source(name) is ParameterSource.COMMANDLINE
        if not isinstance(option, click.Option) or not (was_typed or name in changes):
            continue
        value = changes.get(name, context.params[name])
        flag = max(option.opts, key=len)
        if option.is_flag:
            words.append(flag)
            continue
        for each in value if option.multiple else [value]:
            words += [flag, "|".join(each) if isinstance(each, list) else str(each)]
    return " ".join(map(_quoted, words))


def _quoted(word: str) -> str:
    if os.name != "nt":
        return shlex.quote(word)
    return word if re.fullmatch(r"[\w\-.:=/\\]+", word) else '"' + word.replace('"', '""') + '"'
