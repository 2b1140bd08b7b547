"""The rows of ``estimates.csv`` for one question."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from crowdval.analysis.estimates.correction import (
    FEWEST_ITEMS,
    Evidence,
    FittedEstimates,
    corrected,
    from_crowd,
)
from crowdval.analysis.estimates.evidence import is_comparison
from crowdval.analysis.estimates.predictors import predictor_columns
from crowdval.analysis.estimates.targets import WHOLE, Targets
from crowdval.analysis.inference import Floats, ratio
from crowdval.analysis.validation.matching import RatedSample
from crowdval.analysis.validation.models import ModelAnswers

COLUMNS = [
    *("question", "model", "group", "quantity", "method", "estimate", "se", "ci_low", "ci_high"),
    *("kind", "n_rated", "n_units", "raters", "new_raters_low", "new_raters_high"),
    *("worth", "ratings_saved", "reason", "note"),
]
MEAN, NET_WINS = "mean", "net_wins"
OWN_SCALE = "on the model's own scale, which is not the raters'"
TOO_FEW = f"fewer than {FEWEST_ITEMS} rated items would carry nearly all of the weight"
UNUSED = "the model would not narrow the interval, so this is the crowd's estimate"
IN_THE_DRAW = "this is the crowd's estimate, which has the model's help from the strata of the draw"


@dataclass(frozen=True, eq=False)
class Wanted:
    """Targets, and the one label that they are wanted for, if a formula names it."""

    targets: Targets
    label: str | None = None


def estimate_question(
    sample: RatedSample, evidence: Evidence, wanted: Sequence[Wanted]
) -> pd.DataFrame:
    """Give each model's own figure, the crowd's and the corrected one, for every target."""
    rows: list[dict[str, Any]] = []
    crowds = [from_crowd(own.targets, evidence) for own in wanted]
    for model in sample.models:
        plain = crowds
        if made_the_strata(sample, model.name):  # so what they gain is its doing too
            simple = replace(evidence, draw=evidence.draw.as_if_simple())
            plain = [from_crowd(own.targets, simple) for own in wanted]
        columns = predictor_columns(model.values, sample.row, bool(sample.crowd.labels))
        for own, crowd, unhelped in zip(wanted, crowds, plain, strict=True):
            helped = corrected(own.targets, evidence, columns, crowd)
            # A model that is no help for the whole is not used for groups, whose figures might
            # contradict it. But strata may have done its work for the whole, and not for groups.
            is_no_help = not helped.uses_model and not evidence.draw.strata.any()
            if own.targets.names == [WHOLE] and is_no_help:
                columns = columns[:, :0]
            rows += _rows(sample, evidence, model, own, crowd, helped, unhelped)
    blank = {"raters": "", "reason": "", "note": ""}
    return pd.DataFrame([blank | row for row in rows], columns=COLUMNS)


def made_the_strata(sample: RatedSample, model: str) -> bool:
    """Say whether a study drew its sample in strata of this model's predictions."""
    record = sample.predictions.record
    has_strata = len(sample.predictions.stratum.categories) > 1
    return record is not None and has_strata and model in record.models[:1]


def _rows(
    sample: RatedSample,
    evidence: Evidence,
    model: ModelAnswers,
    wanted: Wanted,
    crowd: FittedEstimates,
    helped: FittedEstimates,
    unhelped: FittedEstimates,
) -> Iterator[dict[str, Any]]:
    targets, labels = wanted.targets, sample.crowd.labels
    own_figure = _models_own(model, targets, len(labels))
    n_rated, n_units = targets.units(sample.row), targets.units()
    worth = _worth(unhelped, helped, len(sample.row) / float(np.sum(1 / evidence.draw.chance)))
    ratings_each = len(evidence.answers.item) / len(sample.row)
    outcomes = labels or (NET_WINS if is_comparison(sample.crowd) else MEAN,)
    for row, (name, kind) in enumerate(zip(targets.names, targets.kinds, strict=True)):
        for column, outcome in enumerate(outcomes):
            if wanted.label not in (None, outcome):
                continue
            group, quantity = name, outcome
            if kind == "coefficient":
                group = WHOLE
                quantity = f"{outcome}: {name}" if labels and not wanted.label else name
            shared = {
                "question": sample.crowd.question,
                "model": model.name,
                "group": group,
                "quantity": quantity,
                "kind": kind,
                "n_rated": n_rated[row],
                "n_units": n_units[row],
            }
            cell = row, column
            yield shared | _model_cells(own_figure[cell], model.on_scale or bool(labels))
            yield shared | {"method": "crowd"} | _cells(crowd, cell, evidence, n_rated[row])
            last = shared | {"method": "corrected"} | _cells(helped, cell, evidence, n_rated[row])
            if np.isfinite(worth[cell]):
                saved = (worth[cell] - 1) * n_rated[row] * ratings_each
                last |= {"worth": worth[cell], "ratings_saved": round(saved)}
                if not helped.uses_model:
                    last["note"] = UNUSED if unhelped is crowd else IN_THE_DRAW
            yield last


def _models_own(model: ModelAnswers, targets: Targets, n_labels: int) -> Floats:
    """Take the predictions at their word, over all the units that have one."""
    known = np.isfinite(model.values)
    if not n_labels:
        return targets.of_known(np.where(known, model.values, 0)[:, None], known)
    units = np.flatnonzero(known & (model.values < n_labels))
    cells = np.ones(len(units)), (units, model.values[units].astype(np.intp))
    return targets.of_known(sparse.csr_array(cells, shape=(len(known), n_labels)), known)


def _worth(unhelped: FittedEstimates, helped: FittedEstimates, rated_share: float) -> Floats:
    """Give how many times as many items the crowd alone would need for as narrow an interval.

    With n of N units rated, the variance goes with 1/n - 1/N, so that no gain is worth more than
    rating the whole corpus.
    """
    narrowing = ratio(helped.width, unhelped.width) ** 2
    worth = 1 / (rated_share + (1 - rated_share) * narrowing)
    return np.where(helped.exact[:, None], np.nan, worth)


def _model_cells(value: float, is_comparable: bool) -> dict[str, Any]:
    cells: dict[str, Any] = {"method": "model", "estimate": value}
    if np.isnan(value):
        return cells | {"reason": "the model has no predictions here"}
    return cells if is_comparable else cells | {"note": OWN_SCALE}


def _cells(
    fit: FittedEstimates, cell: tuple[int, int], evidence: Evidence, rated: int
) -> dict[str, Any]:
    if np.isnan(fit.estimate[cell]):
        if not rated:
            return {"reason": "cannot tell: none of these items was rated"}
        return {"reason": f"cannot tell: {TOO_FEW}"}
    cells = {
        "estimate": fit.estimate[cell],
        "se": fit.interval.se[cell],
        "ci_low": fit.interval.low[cell],
        "ci_high": fit.interval.high[cell],
        "raters": "new" if evidence.new_raters else "these",
        "new_raters_low": fit.wider.low[cell],
        "new_raters_high": fit.wider.high[cell],
    }
    if np.isnan(cells["se"]):
        cells["reason"] = "no interval: the rated items are of too few authors or documents"
        if fit.exact[cell[0]]:
            cells["reason"] = "no interval: all of these items were rated"
    return cells
