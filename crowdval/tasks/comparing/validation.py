"""Comparisons, as the validation of a model takes them."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from crowdval.analysis.inference import Floats, Integers, compact
from crowdval.analysis.validation.crowd import CrowdAnswers, Preferences, balanced_weights
from crowdval.tasks.analyst import TaskReport
from crowdval.tasks.comparing.answers import Compared
from crowdval.tasks.comparing.encoding import Encoded, encode_comparisons
from crowdval.tasks.comparing.positions import fit_positions

_FOLDS = 5


def compared_crowd(report: TaskReport, picks: Sequence[str]) -> CrowdAnswers:
    """Give the positions of the report, and the choices behind them."""
    encoded = encode_comparisons(report.dataset, picks, report.results.options.balance)
    answers, keys = encoded.answers, ["theme", "item"]
    scores = report.results.frames["item_scores"][[*keys, "mean"]]
    items = encoded.items.merge(scores, how="left", on=keys)
    fit = fit_positions(answers, encoded.shares)
    item, slots = answers.shown.ravel(), len(answers.shown)
    rater, group = compact(answers.cluster)[0], np.tile(answers.group, slots)
    weight = np.ones(len(item))
    if encoded.shares is not None:
        weight = balanced_weights(item, group, encoded.shares)
    crowd = CrowdAnswers(
        question="position",
        items=pd.DataFrame(
            {"item": items["name"], "display": items["display"], "position": items["mean"]}
        ),
        groups=encoded.raters.groups,
        item=item,
        rater=np.tile(rater, slots),
        group=group,
        value=answers.points.ravel(),
        share=weight,
        is_balanced=encoded.shares is not None,
        names_raters=answers.rater is not None,
        pull=(fit.pull * fit.precision.rough_variances()[answers.shown]).ravel(),
        preferences=_preferences(encoded, rater, report.results.options.seed),
    )
    return crowd.where(np.ones(len(item), bool))  # which makes each item's shares add up to 1


def _preferences(encoded: Encoded, rater: Integers, seed: int) -> Preferences:
    """List the pairs that each page put in order: one in pairs, and five in best-worst."""
    answers = encoded.answers
    winner, loser, page = np.nonzero(answers.points[:, None] > answers.points[None])
    others = _positions_by_others(answers, encoded.shares, rater, seed)
    lead = others[winner, page] - others[loser, page]
    return Preferences(
        winner=answers.shown[winner, page],
        loser=answers.shown[loser, page],
        rater=rater[page],
        group=answers.group[page],
        others=np.where(np.abs(lead) > 1e-9, lead > 0, np.nan),
    )


def _positions_by_others(
    answers: Compared, shares: Floats | None, rater: Integers, seed: int
) -> Floats:
    """Place each page's items without the fifth of the raters to which its own belongs."""
    fold = (np.random.default_rng(seed).permutation(rater.max() + 1) % _FOLDS)[rater]
    positions = np.full(answers.shown.shape, np.nan)
    for number in np.unique(fold) if rater.max() else ():
        rest = answers.where(fold != number)
        means = np.where(rest.times_shown > 0, fit_positions(rest, shares).mean, np.nan)
        positions[:, fold == number] = means[answers.shown[:, fold == number]]
    return positions
