"""Join what the crowd said to what the models predicted."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from crowdval.analysis.inference import Flags, Floats, Integers, sums
from crowdval.analysis.readers.answers import label_key
from crowdval.analysis.validation.crowd import CrowdAnswers
from crowdval.analysis.validation.models import ModelAnswers, UnfitColumn, read_model
from crowdval.analysis.validation.options import ValidationOptions
from crowdval.analysis.validation.points import Ends, stated_scales
from crowdval.analysis.validation.predictions import Predictions
from crowdval.errors import CrowdvalError
from crowdval.reporting.wording import count, listed, quoted
from crowdval.tables import normalize_name
from crowdval.vocabulary import LEANING


class NothingToValidateError(CrowdvalError):
    """No column of the predictions answers any question."""


@dataclass(frozen=True, eq=False)
class RatedSample:
    """One question: the crowd's answers, and the models that answer it too.

    Attributes:
        crowd: Only the items that are among the predictions.
        row: For each of those items, its row of the predictions.
        n_absent: How many rated items are not among the predictions.
    """

    crowd: CrowdAnswers
    predictions: Predictions
    row: Integers
    models: tuple[ModelAnswers, ...]
    n_absent: int = 0

    @property
    def weight(self) -> Floats:
        """How many units each rated item stands for; 1 if that is not known."""
        probability = self.predictions.probability
        return np.ones(len(self.row)) if probability is None else 1 / probability[self.row]

    def where(self, keep: Flags) -> "RatedSample":
        """Keep some answers, and the items that have any of them."""
        crowd = self.crowd
        stays = sums(crowd.item[keep], crowd.share[keep], len(self.row)) > 0
        return replace(self, crowd=crowd.where(keep), row=self.row[stays])

    def of_items(self, keep: Flags) -> "RatedSample":
        """Keep some items."""
        return self if keep.all() else self.where(keep[self.crowd.item])


def match(
    crowds: Sequence[CrowdAnswers], predictions: Predictions, options: ValidationOptions
) -> tuple[list[RatedSample], list[str]]:
    """Give a sample for each question that a model answers, and notes. The main one is first."""
    stated = stated_scales(options.prediction_scale, list(predictions.models))
    if stated and all(crowd.scale is None for crowd in crowds):
        raise CrowdvalError("These raters used no scale; leave out --prediction-scale.")
    if predictions.record and predictions.record.crowdval_column:
        stated.setdefault(predictions.record.crowdval_column, None)
    models, notes = _models_by_question(crowds, predictions, stated)
    rated = pd.Index(pd.concat([crowd.items["item"] for crowd in crowds]).unique())
    rows, of_items = _rows(rated, predictions)
    _check_probabilities(rows[rows >= 0], predictions)
    samples = []
    for crowd in crowds:
        row = rows[rated.get_indexer(pd.Index(crowd.items["item"]))]
        if models[crowd.question] and (row >= 0).any():
            own = tuple(models[crowd.question])
            # A study's predictions lack only the items that were added by hand, such as gold ones.
            n_absent = 0 if predictions.record else int((row < 0).sum())
            sample = RatedSample(crowd, predictions, row, own, n_absent)
            samples.append(sample.of_items(row >= 0))
    if not samples:
        raise NothingToValidateError(f"{predictions.name} has no prediction for a rated item.")
    of_models = [note for sample in samples for model in sample.models for note in model.notes]
    of_models += [note for sample in samples for note in _foreign_labels(sample)]
    return samples, list(dict.fromkeys([*predictions.notes, *of_items, *notes, *of_models]))


def _foreign_labels(sample: RatedSample) -> list[str]:
    """Say which models answer with labels that no rater gave."""
    times, texts = {}, []
    for model in sample.models if sample.crowd.labels else ():
        is_foreign = model.values == len(sample.crowd.labels)
        if is_foreign.any():
            times[model.name] = int(is_foreign.sum())
            texts += sample.predictions.models[model.name][is_foreign].unique()[:4].tolist()
    if not times:
        return []
    return [
        f"A label that no rater gave ({listed(map(quoted, dict.fromkeys(texts)), 3)}) counts as "
        f"wrong. Such predictions: {listed(f'{name} {n:,}' for name, n in times.items())}."
    ]


def _models_by_question(
    crowds: Sequence[CrowdAnswers], predictions: Predictions, stated: dict[str, Ends | None]
) -> tuple[dict[str, list[ModelAnswers]], list[str]]:
    """Give each column to the question that its header names, or else to those that it fits."""
    models: dict[str, list[ModelAnswers]] = {crowd.question: [] for crowd in crowds}
    has_main = predictions.record is not None or crowds[0].question.casefold() == LEANING
    notes, unfit = [], {}
    for name, cells in predictions.models.items():
        named = _named_by(name, crowds)
        fitting, faults = [], []
        for crowd in named or crowds:
            try:
                model = read_model(name, cells, crowd, stated)
            except UnfitColumn as fault:
                faults.append(str(fault))
                continue
            models[crowd.question].append(model)
            fitting.append(crowd.question)
            if has_main:
                break
        if not fitting:
            unfit[name] = faults[0]
        elif len(crowds) > 1 and not named:
            notes.append(
                f"{name} is compared with {listed(fitting)}. To choose its question, end its "
                f"header with that, as in {name}:{crowds[-1].question}."
            )
    if not predictions.models:
        raise NothingToValidateError(
            f"{predictions.name} has no column of predictions; add one for each model. A column "
            "that --by or --formula names is no model's."
        )
    if len(unfit) == len(predictions.models):
        name, why = next(iter(unfit.items()))
        raise NothingToValidateError(
            f"{predictions.name}: the column {name[:60]!r} cannot be compared with these raters' "
            f"answers, since {why}; give predictions of the kind that the raters gave."
        )
    notes += [f"The column {name} is no model's, since {why}." for name, why in unfit.items()]
    return models, notes


def _named_by(header: str, crowds: Sequence[CrowdAnswers]) -> list[CrowdAnswers]:
    """Find the question whose name ends a header, as in ``gpt:stance``. The longest name wins."""
    words = f"_{normalize_name(header)}"
    named = [crowd for crowd in crowds if words.endswith(f"_{normalize_name(crowd.question)}")]
    return sorted(named, key=lambda crowd: len(crowd.question))[-1:]


def _rows(rated: "pd.Index[str]", predictions: Predictions) -> tuple[Integers, list[str]]:
    """Find each rated item's row, or -1.

    A spreadsheet turns 007 into 7, and pandas 1 into 1.0. So items that have no row as they are
    spelled are looked for as numbers and in any letter case, and found if only one row fits.
    """
    rows, notes = np.array(predictions.item.get_indexer(rated)), []
    if len(lost := np.flatnonzero(rows < 0)):
        keys = [label_key(item) for item in rated[lost]]
        fitting: dict[str | float, list[int]] = {key: [] for key in keys}
        free = np.setdiff1d(np.arange(len(predictions)), rows)
        for row, item in zip(free.tolist(), predictions.item[free].tolist(), strict=True):
            if (key := label_key(item)) in fitting:
                fitting[key].append(row)
        is_alone = ~pd.Series(keys, dtype=object).duplicated(keep=False).to_numpy()
        for at, key in zip(lost[is_alone], np.array(keys, dtype=object)[is_alone], strict=True):
            # Long ids that differ can be one and the same floating-point number.
            if len(fitting[key]) == 1 and (isinstance(key, str) or abs(key) < 2**53):
                rows[at] = fitting[key][0]
        if len(found := lost[rows[lost] >= 0]):
            notes.append(
                f"{predictions.name} spells {count(len(found), 'item')} in another way, such as "
                f"{quoted(predictions.item[rows[found[0]]])} for {quoted(rated[found[0]])}."
            )
    if (rows < 0).all():
        raise CrowdvalError(
            f"No rated item (such as {rated[0][:60]!r}) is in {predictions.name}, which has such "
            f"items as {predictions.item[0][:60]!r}; name the items alike in both."
        )
    return rows, notes


def _check_probabilities(rows: Integers, predictions: Predictions) -> None:
    if predictions.probability is None:
        return
    drawn = predictions.probability[rows]
    if (wrong := ~(drawn > 0)).any():
        found = "no probability" if np.isnan(drawn[wrong][0]) else "the probability 0"
        raise CrowdvalError(
            f"{predictions.name}: the item {predictions.item[rows[wrong][0]][:60]!r} was rated, "
            f"but has {found}; give its chance of being drawn, above 0 and at most 1."
        )
    expected = float(np.nansum(predictions.probability))
    if expected > 3 * len(rows) + 20 and predictions.record is None:
        raise CrowdvalError(
            f"{predictions.name}: probability adds up to {expected:,.0f}, the number of items that "
            f"it would draw, but {len(rows):,} were rated; give each row's chance of being rated, "
            "or rename the column if it is a model's confidence."
        )
    if predictions.random_sample and not np.allclose(drawn, drawn[0], rtol=1e-3, atol=0):
        raise CrowdvalError(
            f"{predictions.name} gives the rated items unequal probabilities; leave out "
            "--random-sample."
        )
