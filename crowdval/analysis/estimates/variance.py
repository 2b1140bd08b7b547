"""The variance of weighted sums of the rated items' mean answers, sum_i a_i y_i.

Two things could have come out otherwise: which items were drawn, and who rated them. Arrays
with a column for each quantity are handled at once.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from crowdval.analysis.estimates.draw import Bunches, Draw
from crowdval.analysis.inference import TINY, Floats, Integers, ratio, sums


@dataclass(frozen=True, eq=False)
class Spread:
    """A variance for each quantity, and its degrees of freedom."""

    variance: Floats
    df: Floats

    def __add__(self, other: "Spread") -> "Spread":
        """Add independent parts, with Satterthwaite's (1946) degrees of freedom."""
        total = self.variance + other.variance
        doubt = sum(np.nan_to_num(ratio(part.variance**2, part.df)) for part in (self, other))
        return Spread(
            total, np.fmax(ratio(total**2, np.asarray(doubt)), np.fmin(self.df, other.df))
        )


@dataclass(frozen=True, eq=False)
class RatedAnswers:
    """The answers to one question. Every array has a row for each answer.

    Attributes:
        item: The place of its item among the draw's rows.
        rater: A code from 0.
        group: The rater's group, as a code from 0. Groups are filled by quota, so that their
            differences are not chance.
        weight: Its share of its item's mean.
        values: One column for a scale. For labels a column each, with 1 for the label given.
    """

    item: Integers
    rater: Integers
    group: Integers
    weight: Floats
    values: Floats

    @cached_property
    def means(self) -> Floats:
        """Each item's mean answer: y."""
        return np.asarray(_adder(self.item) @ (self.weight[:, None] * self.values))

    @cached_property
    def raters(self) -> int:
        return int(self.rater.max()) + 1

    @property
    def are_several(self) -> bool:
        """Whether there are enough raters to see how raters of one group differ."""
        return self.raters > int(self.group.max()) + 1

    @cached_property
    def others(self) -> Floats:
        """For each answer, how many other answers its item has."""
        return sums(self.item, np.ones(len(self.item)))[self.item] - 1

    @cached_property
    def deviations(self) -> Floats:
        """Each answer less the mean of its item's other answers; 0 if there are none."""
        rest = (_adder(self.item) @ self.values)[self.item] - self.values
        shared = (self.others > 0)[:, None]
        own = shared * (self.values - rest / np.maximum(self.others, 1)[:, None])
        in_group = _adder(self.group)
        usual = (in_group @ own) / np.maximum(in_group @ shared.astype(float), 1)
        return np.asarray(own - shared * usual[self.group])

    @cached_property
    def overlap(self) -> float:
        """How far the product of two deviations of one rater overstates that rater's variance.

        A deviation also holds the offsets of the item's other raters, and two items may share
        those.
        """
        part = np.nan_to_num(ratio(np.ones(len(self.item)), self.others))
        rated = self.by_rater(np.ones(len(self.item)))
        together = self.by_rater(part) @ rated.T
        both = float((together.power(2)).sum() - np.sum(together.diagonal() ** 2))
        same_item = float(part.sum())
        each = np.bincount(self.rater).astype(float)
        pairs = np.sum(each * (each - 1))
        if not pairs:
            return 1.0
        return float(1 + (both - same_item) / pairs)

    @cached_property
    def _rater_rows(self) -> tuple[Integers, Integers]:
        """The answers in the order of their raters, and where each rater's begin."""
        return np.argsort(self.rater), np.concatenate([[0], np.cumsum(np.bincount(self.rater))])

    def by_rater(self, values: Floats) -> Any:
        """Lay a value for each answer out as a sparse table of raters by items."""
        order, starts = self._rater_rows
        return sparse.csr_array(
            (values[order], self.item[order], starts), (self.raters, len(self.means))
        )


def _adder(codes: Integers) -> Any:
    """Make the sparse matrix that adds up the rows that share a code."""
    size = len(codes)
    return sparse.csc_array((np.ones(size), codes, np.arange(size + 1)))


def effective_number(shares: Floats) -> Floats:
    """Give the number of equal parts that is as good as each column's unequal ones (Kish 1965)."""
    return np.nan_to_num(ratio(shares.sum(axis=0) ** 2, (shares**2).sum(axis=0)))


def item_spread(draw: Draw, weights: Floats, residuals: Floats, df: Floats) -> Spread:
    """Give the variance from drawing these items, and not others, of a finite corpus.

    With u_i = a_i e_i centered in its stratum, and p_i the chance of being rated,

        V = sum_i (1 - p_i) u_i^2        (Hajek 1964; exact for stratified random samples).
    """
    parts = weights * residuals[:, None]
    sizes = np.bincount(draw.strata)
    if len(sizes) > 1:
        in_stratum, has_two = _adder(draw.strata), (sizes > 1)[draw.strata, None]
        centers = ((in_stratum @ parts) / sizes[:, None])[draw.strata]
        # The residuals are already enlarged for the fit, which takes out one mean.
        lost = sizes / np.maximum(sizes - 1, 1) * (1 - 1 / len(parts))
        parts = np.where(has_two, (parts - centers) * np.sqrt(lost)[draw.strata, None], parts)
        df = df * (1 - (np.count_nonzero(sizes > 1) - 1) / len(parts))
    spread = Spread(draw.error_weight @ parts**2, df)
    for index, bunches in enumerate(draw.bunches):
        bunched = _bunched_spread(draw, bunches, weights, parts, df)
        wider = (bunched.variance > spread.variance) | (index == 0)
        spread = Spread(
            np.where(wider, bunched.variance, spread.variance),
            np.where(wider, bunched.df, spread.df),
        )
    return spread


def _bunched_spread(
    draw: Draw, bunches: Bunches, weights: Floats, parts: Floats, df: Floats
) -> Spread:
    """Give the variance when a share q of the bunches was drawn, and then items within them.

        V = sum_i (q - p_i) u_i^2 + (1 - q) sum_bunches (sum_i u_i)^2 / (1 - h),

    where h, the bunch's share of the squared weights, makes up for its pull on the fit.
    """
    in_bunch = _adder(bunches.codes)
    squares = in_bunch @ weights**2
    pull = squares / np.maximum(squares.sum(axis=0), TINY)
    totals = (in_bunch @ parts) ** 2 / np.maximum(1 - pull, 0.1)
    within = np.maximum(bunches.share - draw.chance, 0) @ parts**2
    between_df = np.maximum(effective_number(squares) - 1, 0)
    total = Spread(within, df) + Spread((1 - bunches.share) * totals.sum(axis=0), between_df)
    return Spread(total.variance, np.where(between_df < 1, 0, total.df))


def with_new_raters(
    items: Spread,
    draw: Draw,
    answers: RatedAnswers,
    weights: Floats,
    residuals: Floats,
    column: int,
) -> Spread:
    """Add the variance from having these raters, and not others like them.

    With d a rater's deviation on an item and c the answer's weight in the sum,

        raters = sum (c d)^2 (m - 1) / m  +  sum_raters sum_{i != j} c_i d_i c_j d_j / overlap.

    The first part is each answer's own noise, for an item with m answers; `items` has already
    counted the share 1 - p of it. The second is what one rater's answers have in common. An item
    with one answer has its residual for d, so that all of its error counts as the rater's.
    """
    if not answers.are_several:
        return Spread(np.nan * items.variance, items.df)
    lone = answers.others == 0
    # Residuals lack what the raters have in common: the share of one rater among them all.
    lacking = 1 / float(effective_number(np.bincount(answers.rater).astype(float)))
    enlarged = residuals / np.sqrt(1 - lacking)
    deviation = np.where(lone, enlarged[answers.item], answers.deviations[:, column])
    part = answers.weight * deviation
    own_noise = np.where(lone, 1, answers.others / (answers.others + 1))
    noise = sums(answers.item, part**2 * own_noise)
    squared = weights**2
    totals = answers.by_rater(part) @ weights
    in_common = np.sum(totals**2, axis=0) - sums(answers.item, part**2) @ squared
    raters = np.maximum(noise @ squared + in_common / answers.overlap, 0)

    shares = (answers.by_rater(answers.weight) @ np.abs(weights)) ** 2
    df = effective_number(shares) * (1 - (answers.group.max() + 1) / answers.raters)
    counted = ((1 - draw.chance) * noise) @ squared
    rest = Spread(np.maximum(items.variance - counted, 0), items.df)
    both = rest + Spread(raters, np.maximum(df, 1))
    # Offsets cancel within a rater who sees both sides of a difference, but few raters show that
    # too roughly to narrow an interval by it.
    return Spread(np.maximum(both.variance, items.variance), both.df)
