"""A column of predictions, read as answers to one question."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from crowdval.analysis.inference import Floats
from crowdval.analysis.readers.answers import label_key
from crowdval.analysis.validation.crowd import CrowdAnswers
from crowdval.analysis.validation.points import Ends, are_points, as_points
from crowdval.analysis.validation.predictions import numbers_in
from crowdval.reporting.wording import count, listed, quoted
from crowdval.tables.cells import MISSING

_MOST_LABELS = 10_000  # different cells, beyond which a column holds scores or free text
_MOST_SLIPS = 10  # different wrong labels, in a column that is mostly wrong


class UnfitColumn(Exception):
    """A column holds no answers to a question. The message says why."""


@dataclass(frozen=True, eq=False)
class ModelAnswers:
    """One model's answers to one question.

    Attributes:
        values: One for every row of the predictions, NaN where there is none. A label is its
            place among the crowd's labels. One that no rater could give is their number.
        on_scale: Whether scores are points of the raters' scale.
        notes: How the column was read.
        is_stated: Whether `on_scale` is known, and was not judged from the scores' range.
    """

    name: str
    values: Floats
    on_scale: bool = False
    notes: tuple[str, ...] = ()
    is_stated: bool = False


def read_model(
    name: str, cells: pd.Categorical, crowd: CrowdAnswers, stated: Mapping[str, Ends | None]
) -> ModelAnswers:
    """Read a column as the crowd's labels, or as scores.

    `stated` has the scale of each model's scores where that is known, and None for no scale.

    Raises:
        UnfitColumn: If it is neither.
    """
    if crowd.labels:
        return _labels(name, cells, crowd.labels)
    values, is_worded, notes = _scores(name, cells, crowd.wording)
    if crowd.scale is None:
        return ModelAnswers(name, values, False, notes)
    if name not in stated:
        on_scale = is_worded or are_points(values, crowd.scale)
        return ModelAnswers(name, values, on_scale, notes, is_stated=is_worded)
    if (ends := stated[name]) is None:
        return ModelAnswers(name, values, False, notes, is_stated=True)
    return ModelAnswers(name, as_points(values, ends, crowd.scale), True, notes, is_stated=True)


def _labels(name: str, cells: pd.Categorical, labels: tuple[str, ...]) -> ModelAnswers:
    unfit = UnfitColumn(f"it has none of the labels {listed(map(quoted, labels), 5)}")
    if len(cells.categories) > _MOST_LABELS:
        raise unfit
    exact = {label: place for place, label in enumerate(labels)}
    loose = {label_key(label): place for label, place in exact.items()}

    def place_of(text: str) -> float:
        # A language model may put its answer in quotation marks, or end it with a period.
        for key in (label_key(text), label_key(text.strip("\"'.* "))):
            if key in loose:
                return exact.get(text, loose[key])
        # "None" is as likely to be an answer as a gap.
        return np.nan if text.casefold() in MISSING - {"none"} else len(labels)

    places = np.array([place_of(text) for text in cells.categories], dtype=float)
    values = places[cells.codes]
    if not (values < len(labels)).any():
        raise unfit
    # A column of probabilities may hold a 0 or a 1, which can be labels too.
    is_varied = np.count_nonzero(places == len(labels)) > _MOST_SLIPS
    if is_varied and np.sum(values == len(labels)) > np.sum(values < len(labels)):
        raise UnfitColumn(f"most of it is none of the labels {listed(map(quoted, labels), 5)}")
    return ModelAnswers(name, values)


def _scores(
    name: str, cells: pd.Categorical, wording: Mapping[str, float]
) -> tuple[Floats, bool, tuple[str, ...]]:
    """Give the scores, whether they are the scale's own words, and a note on other text."""
    values = numbers_in(cells)
    unread = np.unique(cells.codes[np.isnan(values)])
    points = np.full(len(cells.categories), np.nan)
    is_stray = np.zeros(len(cells.categories), bool)
    known = {label_key(word): point for word, point in wording.items()}
    for code, text in zip(unread, cells.categories[unread], strict=True):
        points[code] = known.get(label_key(text), np.nan)
        is_stray[code] = np.isnan(points[code]) and text.casefold() not in MISSING
    is_worded = bool(np.isnan(values).all())
    values = np.where(np.isnan(values), points[cells.codes], values)
    strays, examples = int(is_stray[cells.codes].sum()), cells.categories[is_stray][:3]
    if strays > np.isfinite(values).sum():
        raise UnfitColumn(f"it holds text such as {quoted(examples[0])}, not scores")
    if np.isnan(values).all():
        raise UnfitColumn("it is empty")
    note = (
        f"{name} has text in place of {count(strays, 'score')} ({listed(map(quoted, examples))}). "
        "Such a cell counts as no prediction."
    )
    return values, is_worded, (note,) if strays else ()
