"""How far a measure would move with other authors, other items of theirs, and other raters.

A measure's error is close to a sum of small parts, one an item. Those of one author go together,
and so do those of one rater, so the variance is clustered in two ways (Cameron, Gelbach and Miller
2011), with a correction for few clusters and Satterthwaite's degrees of freedom.
"""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from crowdval.analysis.inference import ALPHA, TINY, Estimate, Floats, Integers, compact, sums
from crowdval.analysis.validation.matching import RatedSample

FEWEST_ITEMS = 10
"""Below this, no interval is given."""
_FEWEST_CLUSTERS = 2.5  # in effect: three authors or raters of about the same weight


@dataclass(frozen=True, eq=False)
class Influence:
    """A measure's value, and the part of its error that comes from each item and each answer."""

    value: float
    of_item: Floats
    of_answer: Floats

    def __sub__(self, other: "Influence") -> "Influence":
        return Influence(
            self.value - other.value,
            self.of_item - other.of_item,
            self.of_answer - other.of_answer,
        )


def effective_number(shares: Floats) -> float:
    """Kish's count of units that have these shares."""
    return float(shares.sum() ** 2 / (shares @ shares))


def pair_codes(first: Integers, second: Integers) -> Integers:
    """Number the pairs of two codes that occur."""
    return np.asarray(pd.factorize(first * (second.max() + 1) + second)[0])


@dataclass(frozen=True, eq=False)
class Clusters:
    """Which of a sample's items and answers go together."""

    sample: RatedSample

    @cached_property
    def weight(self) -> Floats:
        """Each item's share of the population."""
        weight = self.sample.weight
        return np.asarray(weight / weight.sum())

    @cached_property
    def of_items(self) -> tuple[Integers, str]:
        """Each item's cluster: its author or, with too few authors, its document or itself."""
        predictions, row = self.sample.predictions, self.sample.row
        alone = np.arange(len(row))
        document = _named_or(predictions.document, row, alone)
        author = _named_or(predictions.author, row, document)
        for codes, finer, kind in ((author, document, "authors"), (document, alone, "documents")):
            is_enough = effective_number(sums(codes, self.weight)) >= _FEWEST_CLUSTERS
            if is_enough and codes.max() < finer.max():
                return codes, kind
        return alone, "items"

    @cached_property
    def _rater(self) -> Integers:
        return compact(self.sample.crowd.rater)[0]

    @cached_property
    def _load(self) -> Floats:
        """Each answer's weight in the whole."""
        return np.asarray(self.weight[self.sample.crowd.item] * self.sample.crowd.share)

    @cached_property
    def n_raters(self) -> float:
        """How many raters of equal weight would say as much."""
        return effective_number(sums(self._rater, self._load))

    @property
    def allows_for_raters(self) -> bool:
        return self.n_raters >= _FEWEST_CLUSTERS

    @cached_property
    def _group(self) -> Integers:
        """Rater groups of fixed weight, whose differences no new raters would change."""
        crowd = self.sample.crowd
        group = compact(crowd.group)[0]
        if crowd.is_balanced and self.n_raters >= _FEWEST_CLUSTERS * (group.max() + 1):
            return group
        return np.zeros(len(group), np.intp)

    @cached_property
    def others_share(self) -> Floats:
        """For each answer, the share of its group's weight that is other raters'."""
        own = sums(self._rater, self._load)[self._rater]
        return np.asarray(np.maximum(1 - own / sums(self._group, self._load)[self._group], 0.25))

    @cached_property
    def _cell(self) -> Integers:
        return pair_codes(self._rater, self.of_items[0][self.sample.crowd.item])

    @property
    def size(self) -> float:
        """How many items of equal weight would say as much."""
        return effective_number(self.weight)

    def estimate(self, influence: Influence) -> Estimate:
        """Give a measure its standard error, which may be 0.

        With h a cluster's share of the weight, T_c the total of a cluster's items, T_r that of a
        rater's answers and T_rc that of their answers within a cluster:

            items:  sum_c T_c^2 / (1 - h_c)
            raters: sum_r (1 - h_r) (T_r^2 - sum_c T_rc^2 + h_r^2 sum_c (sum_r T_rc)^2)
                    / (1 - sum_c h_c^2), or 0 if that is negative

        The term in h_r^2 gives back what T_r^2 loses because the raters' totals add up to 0.
        """
        if len(self.weight) < FEWEST_ITEMS:
            return Estimate(influence.value, math.nan, math.nan)
        cluster = self.of_items[0]
        share = sums(cluster, self.weight)
        n_clusters = effective_number(share)
        of_items = float(np.sum(sums(cluster, influence.of_item) ** 2 / (1 - share)))
        parts = [(of_items, max(n_clusters - 1, 1))]
        if self.allows_for_raters:
            group, load = self._group, self._load
            of_group = sums(group, influence.of_answer) / sums(group, load)
            own = (influence.of_answer - load * of_group[group]) * np.sqrt(self.others_share)
            shared = np.sum(sums(self._rater, own) ** 2) - np.sum(sums(self._cell, own) ** 2)
            n_groups = group.max() + 1
            by_cluster = sums(cluster[self.sample.crowd.item] * n_groups + group, own)
            shared += np.sum(by_cluster**2) * n_groups / self.n_raters
            df = self.n_raters - n_groups
            parts.append((max(float(shared), 0) / (1 - 1 / n_clusters), df))
        return added_up(influence.value, parts)


def added_up(value: float, parts: list[tuple[float, float]]) -> Estimate:
    """Add up the (variance, df) of the items and, if it is there, that of the raters.

    A few raters who happen to be alike give both too small a variance and too many degrees of
    freedom. So those are also worked out with the raters' variance tripled, and the fewer count.
    """
    if not sum(variance for variance, _ in parts) > TINY:
        return Estimate(value, 0.0, parts[0][1])
    estimate = Estimate.from_parts(value, *parts)
    tripled = Estimate.from_parts(value, parts[0], *((3 * own, df) for own, df in parts[1:]))
    return replace(estimate, df=min(estimate.df, tripled.df))


def _named_or(names: pd.Categorical, row: Integers, otherwise: Integers) -> Integers:
    """Number rows by their names, and those that have none by `otherwise`."""
    own = names[row]
    return pd.factorize(np.where(np.asarray(own == ""), -1 - otherwise, own.codes))[0]


def share_interval(estimate: Estimate, size: float) -> tuple[float, float]:
    """Wilson's interval for a share p, at the sample size p (1 - p) / se^2 that its error implies.

    A share with no error, such as 1, is taken to rest on `size` independent items.
    """
    p = min(max(estimate.value, 0), 1)
    if estimate.se and 1e-9 < p < 1 - 1e-9:
        size = p * (1 - p) / estimate.se**2
    pull = float(stdtrit(estimate.df, 1 - ALPHA / 2)) ** 2 / size
    middle = (p + pull / 2) / (1 + pull)
    reach = math.sqrt(pull * p * (1 - p) + pull**2 / 4) / (1 + pull)
    return min(max(middle - reach, 0), p), max(min(middle + reach, 1), p)


def correlation_interval(estimate: Estimate, size: float) -> tuple[float, float]:
    """The interval of a measure r from -1 to 1: that of the share (1 + r) / 2."""
    halved = Estimate((1 + estimate.value) / 2, estimate.se / 2, estimate.df)
    low, high = share_interval(halved, size)
    return 2 * low - 1, 2 * high - 1


def positive_interval(estimate: Estimate) -> tuple[float, float]:
    """The interval of a measure that cannot be negative, made on its logarithm."""
    if estimate.value <= 0:
        return 0.0, 0.0
    logged = Estimate(math.log(estimate.value), estimate.se / estimate.value, estimate.df)
    low, high = logged.interval()
    return math.exp(low), math.exp(high)
