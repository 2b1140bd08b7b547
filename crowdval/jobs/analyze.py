"""Analyze a study, an archive or any ratings table, and write the report."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import cast

from crowdval.analysis.provenance import with_departures
from crowdval.analysis.readers.scales import ScaleArgument
from crowdval.analysis.validation.options import ValidationOptions
from crowdval.assembly.analyzing import analyze_source
from crowdval.assembly.sources import AskedOptions, open_source
from crowdval.errors import CrowdvalError
from crowdval.reporting.folder import write_folder
from crowdval.tables import TableSource, origin_of
from crowdval.tasks.analyst import FileOptions, TaskReport
from crowdval.vocabulary import Balance


def analyze(
    ratings: TableSource | None = None,
    *,
    study: str | Path = "instance",
    simulated: bool = False,
    output: str | Path | None = None,
    write: bool = True,
    task: str | None = None,
    scale: ScaleArgument = (),
    bipolar: str | Sequence[str] = (),
    items: TableSource | None = None,
    labels: Sequence[Sequence[str]] = (),
    unsure: str | Sequence[str] = (),
    rater_group: str | None = None,
    layout: str | None = None,
    participant_column: str | None = None,
    item_column: str | Sequence[str] = (),
    value_column: str | Sequence[str] = (),
    where: str | Sequence[str] = (),
    encoding: str | None = None,
    balance: Balance | None = None,
    margin: float | None = None,
    target: str | None = None,
    model: str | Path | None = None,
    predictions: TableSource | None = None,
    prediction_scale: str | Sequence[str] = (),
    random_sample: bool = False,
    epsilon: float | None = None,
    by: str | Sequence[str] = (),
    formula: str | None = None,
    seed: int = 0,
) -> TaskReport:
    """Analyze ratings and write the report folder.

    Likert ratings give a `Report`, which also draws figures. With `predictions`, or for a sampled
    study, the result is a `ValidationReport`.

    Args:
        ratings: A ratings file or several, an archive or a DataFrame. By default, the study's own.
        study: The study folder.
        simulated: Read the study's rehearsal instead of its real ratings.
        output: The report folder; by default ``report`` in the study or the working folder.
        write: Whether to write any file.
        task: For a file: what its raters did; by default ``likert``.
        scale: For a file: ``"1:7"``, ``["leaning=1:7", "relevance=1:5"]``, or `Scale` objects.
        bipolar: For a file: questions besides `leaning` whose middle is neutral.
        items: For a file: a table of the items, with their groups and themes.
        labels: For a file: each scale's answer labels, from lowest to highest; in the task
            `category`, the labels that were offered.
        unsure: For a file: further answers that mean "don't know".
        rater_group: For a file: the name or wording of the column of raters' groups.
        layout: For a file: `long`, `raters-in-rows` or `raters-in-columns`.
        participant_column: For a file: the column that tells raters apart, or `none`.
        item_column: For a file: the column of what was rated, or several that make one item.
        value_column: For a file: the columns of answers, each perhaps as ``QUESTION=COLUMN``.
        where: For a file: the rows to read, as ``COLUMN=VALUE`` or ``COLUMN!=VALUE``.
        encoding: How to read tables that are not Unicode, such as ``cp1250``.
        balance: `equal`, `none`, `downsample` or a share for each rater group. By default the
            study's, or `equal`.
        margin: The largest lean that counts as neutral. By default the study's, or 0.2.
        target: The item group that is claimed to be neutral; by default `neighborhood`.
        model: A model folder, or ``builtin``, that scores the items anew.
        predictions: A table of `item`, perhaps `author` and `probability`, and a column for each
            model to validate. A sampled study has its own, to which this adds.
        prediction_scale: The predictions that stand for the lowest and the highest answer, as
            ``"0:100"`` or ``"MODEL=1:5"``; ``"none"`` if they are on no such scale.
        random_sample: Whether all rows of the predictions had the same chance of being rated.
        epsilon: How far behind a rater the alt-test lets a model be; by default 0.1.
        by: Columns of the predictions whose groups get estimates of their own.
        formula: A regression of the raters' answer on columns of the predictions.
        seed: Seeds down-sampling and permutations.
    """
    reading = FileOptions(
        layout=layout,
        participant_column=participant_column,
        item_column=_several(item_column),
        value_column=_several(value_column),
        where=_several(where),
        rater_group=rater_group,
        scale=scale,
        bipolar=_several(bipolar),
        items=origin_of(items, encoding),
        labels=_sets_of_labels(labels),
        unsure=_several(unsure),
    )
    given = origin_of(ratings, encoding)
    asked = AskedOptions(balance, margin, target, seed)
    predicted = origin_of(predictions, encoding)
    wanted = ValidationOptions(
        random_sample, epsilon, tuple(_several(by)), formula, tuple(_several(prediction_scale))
    )
    source = open_source(given, Path(study), simulated, reading, asked, task)
    dataset = source.dataset
    if model is not None:
        if not source.analyst.takes_model:
            raise CrowdvalError("A model has no score for this task's items; leave out --model.")
        if source.sample:
            raise CrowdvalError(
                "A sampled study keeps no text of the rest of its corpus to score; leave out "
                "--model, and give further models' predictions with --predictions."
            )
        from crowdval.model.lexicon import resolve_model
        from crowdval.model.rated_items import score_items

        dataset = score_items(dataset, resolve_model(model, source.study_folder))
    dataset = with_departures(dataset, source.options, wanted, rescored=model is not None)
    source = replace(source, dataset=dataset)
    report, report_files = analyze_source(source, predicted, wanted, reading)
    if write:
        folder = source.report_folder if output is None else Path(output)
        origins = (given, reading.items, predicted)
        read = [path for origin in origins if origin for path in origin.paths]
        write_folder(folder, report_files(), kind="report", inputs=[*read, model])
        report = replace(report, path=folder / "report.html")
    return report


def _several(names: str | Sequence[str]) -> Sequence[str]:
    return [str(name) for name in (names if isinstance(names, list | tuple) else [names])]


def _sets_of_labels(labels: Sequence[Sequence[str]]) -> list[Sequence[str]]:
    """Take ``"A|B|C"``, ``["A", "B", "C"]``, or a list of either."""
    given = [labels] if isinstance(labels, str) else labels
    if given and all(isinstance(each, str) and "|" not in each for each in given):
        return [_several(cast(Sequence[str], given))]
    return [each.split("|") if isinstance(each, str) else _several(each) for each in given]
