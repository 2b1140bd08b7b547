"""Analyze a source: its ratings and, if it has any, the predictions that they validate."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from crowdval.analysis.validation.options import ValidationOptions
from crowdval.assembly.sources import Source
from crowdval.errors import CrowdvalError
from crowdval.reporting.wording import listed
from crowdval.tables import TableOrigin
from crowdval.tasks.analyst import FileOptions, TaskReport

Analyzed = tuple[TaskReport, Callable[[], dict[str, bytes]]]
"""An analysis, and the function that gives the files of its report folder."""


def analyze_source(
    source: Source,
    predicted: TableOrigin | None,
    options: ValidationOptions,
    reading: FileOptions,
) -> Analyzed:
    """Validate the `predicted` table and a sampled study's own predictions, if there are any."""
    if predicted is not None or source.sample:
        return _with_predictions(source, predicted, options, reading)
    if options.given:
        raise CrowdvalError(
            f"There are no predictions for {listed(options.given)} to bear on; add --predictions, "
            "or leave that out."
        )
    return _ratings_alone(source)


def _ratings_alone(source: Source) -> Analyzed:
    try:
        report = source.analyst.analyze(source.dataset, source.options)
    except CrowdvalError as error:
        raise CrowdvalError(f"{source.dataset.name}: {error}") from error
    return report, partial(source.analyst.report_files, report)


def _with_predictions(
    source: Source,
    predicted: TableOrigin | None,
    options: ValidationOptions,
    reading: FileOptions,
) -> Analyzed:
    # Other analyses need not wait for these to load.
    from crowdval.analysis.validation.matching import NothingToValidateError
    from crowdval.assembly.predictions import find_predictions
    from crowdval.tasks.validated import validated, validation_files, without_item_scores

    if source.sample:
        source = replace(source, dataset=without_item_scores(source.dataset))
    ratings, _ = _ratings_alone(source)
    try:
        home = source.archive or source.study_folder
        item_header = reading.item_column[0] if len(reading.item_column) == 1 else None
        predictions = find_predictions(predicted, home, source.sample, options, item_header)
        report = validated(ratings, source.analyst, predictions, options, reading.labels)
    except NothingToValidateError as error:
        if predicted is not None or options.given:
            raise
        # Ratings that were paid for get their report, whatever became of the predictions.
        notes = (f"No model was validated. {error}", *ratings.dataset.notes)
        ratings = replace(ratings, dataset=replace(ratings.dataset, notes=notes))
        return ratings, partial(source.analyst.report_files, ratings)
    return report, partial(validation_files, report, source.analyst)
