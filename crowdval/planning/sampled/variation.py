"""What a plan takes a study's answers to be like: by default, or as a pilot's were."""

from dataclasses import replace

import numpy as np

from crowdval.analysis.dataset import Dataset
from crowdval.analysis.estimates.evidence import rated_answers
from crowdval.analysis.estimates.predictors import predictor_columns
from crowdval.analysis.inference import sums
from crowdval.analysis.validation.matching import RatedSample, match
from crowdval.analysis.validation.options import ValidationOptions
from crowdval.analysis.validation.statistics import validate
from crowdval.assembly.dataset import planned_options
from crowdval.assembly.predictions import find_predictions
from crowdval.errors import CrowdvalError
from crowdval.planning.sampled.precision import Variation
from crowdval.study import Study
from crowdval.tasks import task_of
from crowdval.tasks.rater_model import RaterModel

USUAL_CORRELATION = 0.6
"""Between the model and the crowd. For labels, the accuracy lies this far from chance toward 1."""

_ITEM_SD = 0.45  # on [-1, 1]; texts differ far more than the neutral words of `RaterModel`
_LABEL_PARTS = 0.5, 0.03, 0.47
_CHOICE_PARTS = 0.25, 0.0, 0.75
_MOST_EXPLAINED = 0.95
_FEWEST_PILOT_ITEMS = 20


def assumed_for_scale(points: int, ratings: float, agreement: float | None) -> Variation:
    """Assume raters as for any Likert study, on a scale with this many points."""
    model, stretch = RaterModel(), (points - 1) / 2
    items, raters, noise = (
        (stretch * sd) ** 2 for sd in (_ITEM_SD, model.rater_sd, model.noise_sd)
    )
    correlation = agreement or USUAL_CORRELATION
    return _with_model(items, raters, noise, ratings, correlation, correlation)


def assumed_for_labels(shares: list[float], ratings: float, agreement: float | None) -> Variation:
    """Assume an alpha of 0.5 on the most common label. `shares` are those of all labels."""
    share = min(max(shares), 0.9)
    chance = min(sum(own**2 for own in shares), 0.9)
    accuracy = agreement or chance + USUAL_CORRELATION * (1 - chance)
    items, raters, noise = (part * share * (1 - share) for part in _LABEL_PARTS)
    kappa = max((accuracy - chance) / (1 - chance), 0)
    return _with_model(items, raters, noise, ratings, kappa, accuracy)


def assumed_for_choices(slots: int, ratings: float, agreement: float | None) -> Variation:
    """Assume net wins, which are 1 for one of a page's `slots` items and -1 for another."""
    items, raters, noise = (part * 2 / slots for part in _CHOICE_PARTS)
    correlation = agreement or USUAL_CORRELATION
    return _with_model(items, raters, noise, ratings, correlation, correlation)


def _with_model(
    items: float, raters: float, noise: float, ratings: float, correlation: float, agreement: float
) -> Variation:
    explained = correlation**2 * (items + (raters + noise) / ratings)
    return Variation(items, raters, noise, min(explained, _MOST_EXPLAINED * items), agreement)


def from_pilot(pilot: Study, dataset: Dataset) -> Variation:
    """Measure a pilot's answers to its main question, against its first model."""
    from crowdval.tasks.validated import without_item_scores  # It loads matplotlib, which is slow.

    record, options = dataset.study.sample if dataset.study else None, ValidationOptions()
    if not (record and record.models):
        raise CrowdvalError(
            f"The pilot {pilot.folder} is not a sample with a model's predictions; name one that "
            "`build-items --sample` made."
        )
    analyst = task_of(pilot).analyst()
    ratings = analyst.analyze(without_item_scores(dataset), planned_options(pilot))
    predictions = find_predictions(None, pilot.folder, record, options)
    sample = match(analyst.crowd_answers(ratings), predictions, options)[0][0]
    sample = replace(sample, models=sample.models[:1])
    rows = validate([sample], options).frames["validation"]
    is_main = rows["measure"] == ("accuracy" if sample.crowd.labels else "spearman")
    found = rows.loc[is_main & (rows["model"] == sample.models[0].name), "value"].fillna(0)
    # A pilot's perfect agreement would promise an interval of no width.
    most = 1 - 1 / len(sample.row)
    least = 1 - most if sample.crowd.labels else -most
    return measured(sample, float(np.clip(found.iloc[0], least, most)))


def measured(pilot: RatedSample, agreement: float) -> Variation:
    """Take a pilot's variances apart, for its first model and its most common label.

    Two deviations of one rater have the raters' variance in common, and the items' means vary by
    the items' variance and by what their few answers leave of the rest.
    """
    answers = rated_answers(pilot.crowd)
    shared, n_items = answers.others > 0, len(pilot.row)
    if len(np.unique(answers.item[shared])) < _FEWEST_PILOT_ITEMS or not answers.are_several:
        raise CrowdvalError(
            f"The pilot needs {_FEWEST_PILOT_ITEMS} items with two ratings or more; collect more, "
            "or plan without --pilot."
        )
    column = int(answers.means.sum(axis=0).argmax())
    deviation, others = answers.deviations[shared, column], answers.others[shared]
    within = float(np.mean(deviation**2 * others / (others + 1)))
    each = np.bincount(answers.rater[shared])
    in_common = np.sum(sums(answers.rater[shared], deviation) ** 2) - np.sum(deviation**2)
    raters = in_common / max(np.sum(each * (each - 1)), 1) / answers.overlap
    raters = float(np.clip(raters, 0, within))

    means, weights = answers.means[:, column], np.sqrt(pilot.weight / pilot.weight.mean())
    columns = predictor_columns(pilot.models[0].values, pilot.row, bool(pilot.crowd.labels))
    fitted = np.column_stack([np.ones(n_items), columns[pilot.row].toarray()]) * weights[:, None]

    def left_by(width: int) -> float:
        fit = np.linalg.lstsq(fitted[:, :width], means * weights)[0]
        errors = means * weights - fitted[:, :width] @ fit
        return float(errors @ errors / (n_items - width))

    total = left_by(1)
    if not total > 1e-12:
        raise CrowdvalError("The pilot's ratings do not vary; plan without --pilot.")
    items = max(total - within * float(np.sum(answers.weight**2)) / n_items, total / 100)
    explained = float(np.clip(total - left_by(fitted.shape[1]), 0, items))
    return Variation(items, raters, within - raters, explained, agreement)
