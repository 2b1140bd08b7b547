"""The crowd's estimate, and the estimate that a model's predictions sharpen.

The rated items' mean answers y are regressed, with weights 1 / probability, on the targets' X
and on columns F made of the predictions:

    y = X b + F g + error,        estimate = c' (b + (X'X)^-1 X'F g),

where the last fit is over the whole corpus. For a mean, this is the rated items' weighted mean
plus g times how far the corpus's mean prediction lies from theirs: the regression estimator of
survey sampling, and prediction-powered inference with tuned trust (Angelopoulos, Duchi and Zrnic
2023). A useless model gets g near 0, a reversed one a negative g, and its scale does not matter.
Without F, it is the crowd's own estimate.
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import sparse
from scipy.linalg import qr
from scipy.special import ndtri, stdtrit
from statsmodels.regression.linear_model import WLS

from crowdval.analysis.estimates.draw import Draw
from crowdval.analysis.estimates.targets import Targets
from crowdval.analysis.estimates.variance import (
    RatedAnswers,
    Spread,
    effective_number,
    item_spread,
    with_new_raters,
)
from crowdval.analysis.inference import ALPHA, TINY, Flags, Floats, ratio

FEWEST_ITEMS = 5
"""No interval rests on fewer rated items, counting items of unequal weight as fewer."""


@dataclass(frozen=True, eq=False)
class Evidence:
    """The answers to one question, and how their items were drawn.

    Attributes:
        limits: The lowest and highest value that an answer can have.
        step: The smallest difference between two answers.
        new_raters: Whether the main interval allows for who happened to rate.
    """

    draw: Draw
    answers: RatedAnswers
    limits: tuple[float, float]
    step: float
    new_raters: bool


@dataclass(frozen=True, eq=False)
class Interval:
    """Standard errors and 95% intervals, with NaN where none can be given."""

    se: Floats
    low: Floats
    high: Floats


@dataclass(frozen=True, eq=False)
class RatedFit:
    """A weighted fit, with a row for each rated item.

    Attributes:
        weights: A column a for each quantity, whose estimate is a'y.
        leverage: How far each item's answer moves its own fitted value.
        residuals: A column for each column of the answers.
        estimable: The quantities that the rated items determine.
    """

    weights: Floats
    leverage: Floats
    residuals: Floats
    estimable: Flags


@dataclass(frozen=True, eq=False)
class FittedEstimates:
    """Estimates, with a row for each quantity and a column for each column of the answers.

    Attributes:
        interval: The main interval.
        wider: The interval for new raters, which may be the main one.
        exact: The quantities whose every unit was rated.
        uses_model: Whether the predictions entered.
    """

    estimate: Floats
    interval: Interval
    wider: Interval
    exact: Flags
    uses_model: bool
    regression: RatedFit

    @property
    def width(self) -> Floats:
        return self.interval.high - self.interval.low


def from_crowd(targets: Targets, evidence: Evidence) -> FittedEstimates:
    """Estimate from the ratings alone."""
    alone = _regress(targets, evidence, sparse.csr_array((len(targets.included), 0)))
    return _estimate(targets, evidence, alone, alone)


def corrected(
    targets: Targets, evidence: Evidence, columns: Any, crowd: FittedEstimates
) -> FittedEstimates:
    """Estimate with the model's help if that narrows the intervals, and else as the crowd does.

    The choice is one for all the targets and labels, so that shares add up to 1 and a difference
    is that of its groups.
    """
    if not columns.shape[1] or crowd.exact.all():
        return crowd
    helped = _estimate(targets, evidence, _regress(targets, evidence, columns), crowd.regression)
    told = np.isfinite(crowd.width).all(axis=1) & ~crowd.exact
    gains = ratio(helped.width[told].sum(axis=1), crowd.width[told].sum(axis=1))
    if not told.any() or np.isnan(gains).any() or np.mean(gains) >= 1:
        return crowd
    return helped


def _regress(targets: Targets, evidence: Evidence, columns: Any) -> RatedFit:
    draw, means = evidence.draw, evidence.answers.means
    predicted = columns[draw.rows].toarray() * targets.included[draw.rows, None]
    rated = np.hstack([targets.matrix[draw.rows].toarray(), predicted])
    wanted = np.hstack([targets.contrasts, targets.contrasts @ targets.fit(columns)])
    size = np.linalg.norm(rated, axis=0)
    size[size == 0] = 1
    rated, wanted = rated / size, wanted / size

    # A group without a rated item, for one, leaves a column that says nothing.
    triangle, order = qr(rated, mode="r", pivoting=True)
    rank = max(np.count_nonzero(np.abs(triangle.diagonal()) > 1e-9), 1)
    kept = order[:rank]
    model = WLS(means, rated[:, kept], weights=1 / draw.chance, hasconst=False)
    coefficients = model.fit().params.reshape(rank, -1)
    solver = model.pinv_wexog / np.sqrt(draw.chance)
    weights = (wanted[:, kept] @ solver).T
    missed = np.abs(weights.T @ rated - wanted).max(axis=1)
    weights[np.abs(weights) < 1e-9 * np.abs(weights).max(axis=0)] = 0
    return RatedFit(
        weights,
        np.einsum("ij,ji->i", rated[:, kept], solver),
        means - rated[:, kept] @ coefficients,
        missed <= 1e-6 * np.abs(wanted).max(axis=1),
    )


def _estimate(
    targets: Targets, evidence: Evidence, fit: RatedFit, alone: RatedFit
) -> FittedEstimates:
    """Give the estimates of `fit` their intervals. `alone` is the fit without the model."""
    draw, answers = evidence.draw, evidence.answers
    weights = fit.weights
    shares = (1 - draw.chance)[:, None] * weights**2
    exact = fit.estimable & ~shares.any(axis=0)
    own_pull = np.nan_to_num(ratio(fit.leverage @ shares, shares.sum(axis=0)))
    df = effective_number(shares) * (1 - own_pull)
    is_mean = np.array(targets.kinds) == "mean"
    # A difference rests on its smaller group, which only the squared weights show.
    n_items = effective_number(np.abs(alone.weights) ** np.where(is_mean, 1, 2))
    told = exact | (fit.estimable & (n_items >= FEWEST_ITEMS - 0.5) & (df >= 1))

    estimate = np.where(told[:, None], weights.T @ answers.means, np.nan)
    estimate[is_mean] = np.clip(estimate[is_mean], *evidence.limits)
    # A fit follows its own items, whose residuals so understate the error (MacKinnon and White
    # 1985). And the few items that the model gave a rare label may agree by chance, so each
    # column of the model's counts as two more items with the usual error.
    enlarged = fit.residuals / np.sqrt(np.maximum(1 - alone.leverage, 1e-6))[:, None]
    added_pull = 2 * (fit.leverage - alone.leverage) @ shares
    # Units so unlikely that the sample has none like them count as one more item, of their weight.
    added_pull += (targets.contrasts @ targets.fit(draw.rarer.astype(float))) ** 2
    unseen = _unseen(alone.weights, draw)
    these, new = [], []
    for column, errors in enumerate(enlarged.T):
        items = item_spread(draw, weights, errors, df)
        items = replace(items, variance=items.variance + added_pull * np.mean(errors**2))
        both = with_new_raters(items, draw, answers, weights, errors, column)
        slope = _variance_slope(weights * errors[:, None], draw)
        these.append(_ends(estimate[:, column], items, slope, unseen, is_mean, evidence))
        new.append(_ends(estimate[:, column], both, slope, unseen, is_mean, evidence))
    for_these, for_new = (Interval(*np.stack(ends, axis=-1)) for ends in (these, new))
    # Many raters on a few items lend degrees of freedom that those items cannot bear out.
    low, high = np.fmin(for_new.low, for_these.low), np.fmax(for_new.high, for_these.high)
    for_new = Interval(for_new.se, *np.where(np.isnan(for_new.se), np.nan, [low, high]))
    main = for_new if evidence.new_raters else for_these
    return FittedEstimates(estimate, main, for_new, exact, fit is not alone, fit)


def _variance_slope(parts: Floats, draw: Draw) -> Floats:
    """Give k, by which the variance grows with the estimate: the third moment over the second."""
    unrated = 1 - draw.chance
    return np.asarray(unrated**2 @ parts**3 / (unrated @ parts**2 + TINY))


def _unseen(weights: Floats, draw: Draw) -> Floats:
    """Give the share of the corpus that may be of a kind which the sample has missed.

    For n items of equal weight it is about 3.7 / n (Clopper and Pearson 1934). A kind that is
    seldom drawn is missed more easily, so the heaviest weights count.
    """
    size = np.abs(weights)
    number = np.maximum(effective_number(size), 1)
    heaviest = np.sort((1 - draw.chance)[:, None] * size, axis=0)[-3:].mean(axis=0)
    return np.asarray((1 - (ALPHA / 2) ** (1 / number)) * number * heaviest)


def _ends(
    estimate: Floats,
    spread: Spread,
    slope: Floats,
    unseen: Floats,
    is_mean: Flags,
    evidence: Evidence,
) -> Floats:
    """Give the standard error and both ends of the interval, as three rows.

    Errors are skewed where a label is rare, and a sample that has too few of it also finds too
    small a variance. As in Wilson's interval, the variance is taken at each end d: V + k d. So
    the ends solve d^2 = t^2 V + z^2 k d. Each also allows that the `unseen` items lie a step away.
    """
    t = stdtrit(np.where(spread.df > 0, spread.df, np.nan), 1 - ALPHA / 2)
    shift = ndtri(ALPHA / 2) ** 2 * slope / 2
    reach = np.sqrt(t**2 * spread.variance + shift**2)

    lowest = np.where(is_mean, evidence.limits[0], -np.inf)
    highest = np.where(is_mean, evidence.limits[1], np.inf)
    down = np.maximum(reach - shift, unseen * np.minimum(evidence.step, estimate - lowest))
    up = np.maximum(reach + shift, unseen * np.minimum(evidence.step, highest - estimate))

    low, high = np.maximum(estimate - down, lowest), np.minimum(estimate + up, highest)
    # Where the sample shows no error at all, the standard error is the one that the ends imply.
    se = np.where(spread.variance > TINY, np.sqrt(spread.variance), (high - low) / 2 / t)
    return np.where(high - low > 1e-9 * evidence.step, [se, low, high], np.nan)
