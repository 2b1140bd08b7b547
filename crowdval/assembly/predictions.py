"""Find the predictions that ratings are to validate: a sampled study's own, or a user's table."""

from dataclasses import replace
from functools import reduce
from pathlib import Path

import numpy as np
import pandas as pd

from crowdval.analysis.estimates.formula import formula_columns
from crowdval.analysis.readers.columns import spelled
from crowdval.analysis.validation.matching import NothingToValidateError
from crowdval.analysis.validation.options import ValidationOptions
from crowdval.analysis.validation.predictions import (
    DESIGN,
    Predictions,
    read_predictions,
)
from crowdval.assembly.archive_reading import archived_file
from crowdval.errors import CrowdvalError
from crowdval.reporting.wording import count
from crowdval.study.folder import PREDICTIONS_FILE
from crowdval.study.origin import SampleRecord
from crowdval.tables import TableOrigin, normalize_name, origin_of

_RESTORE = "`crowdval recover` restores it in a study that was served."


def find_predictions(
    given: TableOrigin | None,
    home: Path,
    record: SampleRecord | None,
    options: ValidationOptions,
    item_header: str | None = None,
) -> Predictions:
    """Read the `given` table, and the predictions in `home` if that is a sampled study or archive.

    Where there are both, the table adds its models and columns to the study's units.
    """
    named = [*options.by, *(formula_columns(options.formula) if options.formula else ())]
    found = [read_own_predictions(home, record)] if record else []
    if given is not None:
        found.append(read_predictions(given, named, item_header=item_header))
    return replace(reduce(_joined, found), random_sample=options.random_sample)


def read_own_predictions(home: Path, record: SampleRecord) -> Predictions:
    """Read the predictions of a sampled study's folder or archive."""
    with archived_file(home, PREDICTIONS_FILE) as path:
        if not path.is_file():
            raise NothingToValidateError(f"{PREDICTIONS_FILE} is missing; {_RESTORE}")
        own = read_predictions(origin_of(path), record=record)
    if len(own) != record.units:
        raise NothingToValidateError(
            f"{PREDICTIONS_FILE} has {count(len(own), 'row')}, but the corpus had "
            f"{count(record.units, record.unit)}; {_RESTORE}"
        )
    return own


def _joined(own: Predictions, added: Predictions) -> Predictions:
    row = added.item.get_indexer(own.item)
    if (row < 0).all():
        raise CrowdvalError(
            f"{added.name} has none of the study's items, such as {own.item[0]!r}; name them as "
            "items.csv does."
        )

    def moved(columns: dict[str, pd.Categorical]) -> dict[str, pd.Categorical]:
        return {
            header: spelled(np.where(row < 0, -1, cells.codes[row]), [*cells.categories, ""])
            for header, cells in columns.items()
            if normalize_name(header) not in DESIGN
        }

    note = f"{added.name} was added at analysis, and is no part of the study's protocol."
    return replace(
        own,
        models=own.models | moved(added.models),
        columns=own.columns | moved(added.columns),
        notes=(*own.notes, *added.notes, note),
    )
