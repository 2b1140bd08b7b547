"""Shares of right answers: of items, of topics, and of models with topics as the unit."""

from dataclasses import dataclass

import numpy as np
from scipy.special import betainc, expit, logit, ndtri

from crowdval.analysis.balance import Balanced
from crowdval.analysis.inference import (
    ALPHA,
    TINY,
    Estimate,
    Floats,
    Integers,
    TooLittleData,
    ratio,
    sums,
)


@dataclass(frozen=True, eq=False)
class SharesRight:
    """The share right of each unit, which is an item or a topic. It is NaN where `n` is 0.

    Attributes:
        chance: What guessing would give.
        effective_n: How many independent answers of equal weight would be as precise.
        rater, unit, residual: For each rater within each unit, the weighted sum of (right - mean).
    """

    n: Integers
    mean: Floats
    chance: Floats
    effective_n: Floats
    rater: Integers
    unit: Integers
    residual: Floats

    @property
    def se(self) -> Floats:
        return np.sqrt(self.mean * (1 - self.mean) / self.effective_n)

    def interval(self) -> tuple[Floats, Floats]:
        """Wilson's (1927): (p + z²/2n ± z √(p(1 - p)/n + z²/4n²)) / (1 + z²/n)."""
        z, n = float(ndtri(1 - ALPHA / 2)), self.effective_n
        center = self.mean + z**2 / (2 * n)
        reach = z * np.sqrt(self.se**2 + z**2 / (4 * n**2))
        low, high = (np.clip((center + sign * reach) / (1 + z**2 / n), 0, 1) for sign in (-1, 1))
        return np.minimum(low, self.mean), np.maximum(high, self.mean)

    def p_values(self) -> Floats:
        """Test against chance, one-sided, by the mid-p value P(X > k) + P(X = k) / 2.

        The binomial tail P(X >= k) is the incomplete beta function I(chance; k, n - k + 1), which
        also serves where weights leave k and n no whole numbers.
        """
        right = self.mean * self.effective_n
        wrong = self.effective_n - right
        at_least = np.where(right > 0, betainc(right, wrong + 1, self.chance), 1.0)
        more = np.where(wrong > 0, betainc(right + 1, wrong, self.chance), 0.0)
        return np.where(self.n > 0, (at_least + more) / 2, np.nan)


def shares_of(balanced: Balanced, unit_of_item: Integers, chance_of_item: Floats) -> SharesRight:
    """Average right (1) and wrong (0) within units, with each rater group at its weight."""
    answers, strata = balanced.ratings, len(balanced.weights)
    unit, size = unit_of_item[answers.item], int(unit_of_item.max()) + 1
    cell = unit * strata + balanced.stratum
    weight = balanced.weights[balanced.stratum] / np.bincount(cell)[cell]
    weight /= sums(unit, weight)[unit]
    n = np.bincount(unit, minlength=size)
    total = sums(unit, weight, size)
    mean = np.clip(ratio(sums(unit, weight * answers.value, size), total), 0, 1)
    chance = ratio(sums(unit, weight * chance_of_item[answers.item], size), total)

    # Kish's effective size is 1 / Σ weight². Where a rater answers a unit more than once, it is
    # divided by the design effect: Σ (a rater's summed residuals)² / Σ residuals².
    residual = weight * (answers.value - mean[unit])
    pairs, pair = np.unique(answers.rater * size + unit, return_inverse=True)
    summed, pair_unit = sums(pair, residual), pairs % size
    design_effect = ratio(sums(pair_unit, summed**2, size), sums(unit, residual**2, size))
    # If all the answers are the same, nothing shows that a rater's repeats are independent.
    if_same = ratio(sums(pair_unit, sums(pair, weight) ** 2, size), sums(unit, weight**2, size))
    varies = (mean > 1e-12) & (mean < 1 - 1e-12)
    design_effect = np.where(varies, np.maximum(design_effect, 1), if_same)
    effective_n = ratio(np.ones(size), sums(unit, weight**2, size) * design_effect)
    return SharesRight(n, mean, chance, effective_n, pairs // size, pair_unit, summed)


def over_topics(
    topics: SharesRight, added: Integers, subtracted: Integers | None = None
) -> Estimate:
    """Estimate the mean share of some topics, or its difference from that of some others.

        variance = Σ over the sets of s² / T  +  Σ over raters of [(Σ u)² - Σ u²]

    The first part is Welch's, for a set of T topics whose shares have the variance s². The second
    is the covariance between topics that share a rater, as in two-way clustering (Cameron, Gelbach
    and Miller 2011): u is a rater's residual in one topic, times that topic's coefficient.
    """
    coefficient, parts = np.zeros(len(topics.n)), []
    for sign, chosen in ((1, added), (-1, subtracted)):
        if chosen is None:
            continue
        if len(chosen) < 2:
            raise TooLittleData("a model needs two topics or more")
        coefficient[chosen] = sign / len(chosen)
        parts.append((float(topics.mean[chosen].var(ddof=1)) / len(chosen), len(chosen) - 1.0))
    if not sum(variance for variance, _ in parts) > TINY:
        raise TooLittleData("every topic has the same share")
    # A residual from a mean of n answers is too small by the factor (n - 1) / n.
    n = np.nan_to_num(topics.effective_n)
    widened = coefficient * np.sqrt(np.nan_to_num(ratio(n, n - 1), nan=1.0).clip(max=2))
    u = widened[topics.unit] * topics.residual
    by_rater = sums(topics.rater, u)
    shared = float(by_rater @ by_rater - u @ u)
    if shared > 0:
        parts.append((shared, max(np.count_nonzero(by_rater) - 1.0, 1.0)))
    return Estimate.from_parts(float(coefficient @ np.nan_to_num(topics.mean)), *parts)


def share_interval(estimate: Estimate) -> tuple[float, float]:
    """Make a model's interval in log odds, since topics' shares are skewed away from 0 and 1."""
    share = estimate.value
    low, high = Estimate(logit(share), estimate.se / (share * (1 - share)), estimate.df).interval()
    return float(expit(low)), float(expit(high))


def p_above(estimate: Estimate, chance: float) -> float:
    """Test, one-sided, whether a model's share is above chance."""
    excess = Estimate(estimate.value - chance, estimate.se, estimate.df)
    return excess.p_value / 2 if excess.value > 0 else 1 - excess.p_value / 2
