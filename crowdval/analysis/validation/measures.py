"""Measures of agreement between two columns, x and y, whose rows have weights that add up to 1.

Each gives its value and each row's influence: how fast the value moves as weight is shifted to
that row (Hampel 1974). A row of weight 0 changes nothing, but still has an influence. Labels are
numbered from 0, `x` is the model's or the held-out rater's answer, and `y` is the crowd's.
"""

from collections.abc import Callable

import numpy as np

from crowdval.analysis.inference import TINY, Floats, TooLittleData, ratio, sums

Measured = tuple[float, Floats]
Measure = Callable[[Floats, Floats, Floats], Measured]


def bias(x: Floats, y: Floats, weight: Floats) -> Measured:
    """The mean of x - y."""
    return _mean(x - y, weight)


def mae(x: Floats, y: Floats, weight: Floats) -> Measured:
    """The mean of |x - y|."""
    return _mean(np.abs(x - y), weight)


def accuracy(x: Floats, y: Floats, weight: Floats) -> Measured:
    """The share of rows with the same label."""
    return _mean((x == y).astype(float), weight)


def kappa(x: Floats, y: Floats, weight: Floats) -> Measured:
    """Cohen's (1960) kappa: (observed - chance) / (1 - chance), with chance = sum_k p_k q_k."""
    own, other = x.astype(np.intp), y.astype(np.intp)
    size = max(own.max(), other.max()) + 1
    p, q = sums(own, weight, size), sums(other, weight, size)
    if q.max() > 1 - 1e-12:
        raise TooLittleData("the crowd gives every item the same label")
    observed, of_observed = accuracy(x, y, weight)
    chance = float(p @ q)
    of_chance = q[own] + p[other] - 2 * chance
    value = (observed - chance) / (1 - chance)
    return value, (of_observed - (1 - value) * of_chance) / (1 - chance)


def macro_f1(x: Floats, y: Floats, weight: Floats) -> Measured:
    """The mean of F1_k = 2 hits_k / (p_k + q_k), over the labels that the crowd gave."""
    own, other = x.astype(np.intp), y.astype(np.intp)
    size = max(own.max(), other.max()) + 1
    p, q = sums(own, weight, size), sums(other, weight, size)
    per_total = np.nan_to_num(ratio((q > 0) / np.count_nonzero(q), p + q))
    parts = 2 * sums(other, weight * (own == other), size) * per_total
    falls = np.nan_to_num(ratio(parts, p + q))
    return float(parts.sum()), 2 * (own == other) * per_total[other] - falls[own] - falls[other]


def precision(label: int, x: Floats, y: Floats, weight: Floats) -> Measured:
    """Of the rows where x is this label, the share where y is too."""
    given = float(weight @ (x == label))
    if not given:
        raise TooLittleData("no item has this label")
    value = float(weight @ ((x == label) & (y == label))) / given
    return value, (x == label) * ((y == label) - value) / given


def recall(label: int, x: Floats, y: Floats, weight: Floats) -> Measured:
    """Of the rows where y is this label, the share where x is too."""
    return precision(label, y, x, weight)


def spearman(x: Floats, y: Floats, weight: Floats) -> Measured:
    """The correlation rho of the weighted mid-ranks u and v.

    With a and b the ranks standardized, a row's influence is that on a plain correlation,

        a b - rho (a^2 + b^2) / 2,

    plus what it does by raising the ranks of the rows above it, where row j's rank u_j moves rho
    by weight_j (b_j - rho a_j) / sd(u), and likewise for v.
    """
    u, v = mid_ranks(x, weight) - 0.5, mid_ranks(y, weight) - 0.5
    for ranks, fault in ((v, "the crowd rates every item alike"), (u, "the scores do not vary")):
        if weight @ ranks**2 < TINY:
            raise TooLittleData(fault)
    sd_u, sd_v = np.sqrt(weight @ u**2), np.sqrt(weight @ v**2)
    a, b = u / sd_u, v / sd_v
    rho = float(np.clip(weight @ (a * b), -1, 1))
    influence = a * b - rho * (a**2 + b**2) / 2
    influence += mid_ranks(-x, weight * (b - rho * a)) / sd_u
    influence += mid_ranks(-y, weight * (a - rho * b)) / sd_v
    return rho, influence - weight @ influence


def mid_ranks(values: Floats, weight: Floats) -> Floats:
    """Give each row the weight of the rows below it, and half that of its own value."""
    codes = np.unique(values, return_inverse=True)[1]
    totals = sums(codes, weight)
    return np.asarray((np.cumsum(totals) - totals / 2)[codes])


def _mean(values: Floats, weight: Floats) -> Measured:
    value = float(weight @ values)
    return value, values - value
