"""How well raters agree with each other.

Alpha and the ICC describe single ratings, unweighted. They are low in a task of opinion, and have
no pass mark. The reliability describes the balanced item means, which the conclusions rest on.
Each statistic is a function of totals over items, so leaving an item out is a subtraction, and
the intervals are jackknifes over items, on the scale of log F (Hughes 2022).
"""

import math
from collections.abc import Callable

import numpy as np

from crowdval.analysis.inference import (
    TINY,
    Estimate,
    Floats,
    Integers,
    TooLittleData,
    compact,
    ratio,
    sums,
)
from crowdval.analysis.question import Question
from crowdval.analysis.results import THEIR_KIND, Row


def reliability_rows(question: Question, chosen: Integers) -> list[Row]:
    """Give alpha, the ICC and the reliability of the means, for the chosen items."""
    inside = np.zeros(len(question.items), dtype=bool)
    inside[chosen] = True
    ratings = question.ratings.where(inside[question.ratings.item])
    paired = ratings.where(np.bincount(ratings.item)[ratings.item] > 1)
    means = question.means
    measures: dict[str, Callable[[], Row]] = {
        "alpha_interval": lambda: _jackknife(_alpha, _terms(paired.item, paired.value)),
        "alpha_ordinal": lambda: _jackknife(_alpha, _terms(paired.item, _midranks(paired.value))),
        "icc1": lambda: _jackknife(_icc, _terms(ratings.item, ratings.value)),
        "reliability": lambda: _reliability_of(means.mean[chosen], means.noise[chosen]),
    }
    rows = []
    for measure, compute in measures.items():
        row: Row = {"measure": measure, "scope": THEIR_KIND, "n_items": len(chosen)}
        try:
            if len(chosen) < 2 or not len(paired.item):
                raise TooLittleData(
                    "only one item" if len(chosen) < 2 else "no item has two ratings"
                )
            row |= compute()
        except TooLittleData as reason:
            row["reason"] = str(reason)
        rows.append(row)
    return rows


def _midranks(values: Floats) -> Floats:
    """Krippendorff's ordinal distance between two values is the difference of their midranks."""
    _, codes, counts = np.unique(values, return_inverse=True, return_counts=True)
    return np.asarray((np.cumsum(counts) - counts / 2)[codes] / len(values))


def _terms(item: Integers, values: Floats) -> Floats:
    """(7, items): 1, n, n², sum, sum of squares, squares within, and those times n / (n - 1)."""
    item, values = compact(item)[0], values - values.mean()
    n, total = np.bincount(item).astype(np.float64), sums(item, values)
    within = sums(item, (values - (total / n)[item]) ** 2)
    scaled = within * n / np.maximum(n - 1, 1)
    return np.array([np.ones(len(n)), n, n**2, total, sums(item, values**2), within, scaled])


def _alpha(totals: Floats) -> tuple[Floats, Floats]:
    """Krippendorff's (2011) alpha for interval data, and the ratings an item."""
    k, n, _, total, squares, _, scaled = totals
    spread = squares - total**2 / np.maximum(n, 1)
    return 1 - ratio(scaled * (n - 1), np.where(spread > 1e-12, n * spread, 0)), ratio(n, k)


def _icc(totals: Floats) -> tuple[Floats, Floats]:
    """ICC(1) from a one-way analysis of variance with unequal sizes (Donner 1986), and its n0."""
    k, n, n_squared, total, squares, within, _ = totals
    between, inside = ratio(squares - total**2 / n - within, k - 1), ratio(within, n - k)
    n0 = ratio(n - n_squared / n, k - 1)
    both = between + (n0 - 1) * inside
    return ratio(between - inside, np.where(both > 1e-12, both, 0)), n0


def _reliability(totals: Floats) -> tuple[Floats, Floats]:
    """The share of the item means' variance that is not noise."""
    k, total, squares, noise = totals
    spread = ratio(squares - total**2 / k, k - 1)
    return 1 - ratio(noise / k, np.where(spread > 1e-12, spread, 0)), np.ones(len(k))


def _reliability_of(means: Floats, noise: Floats) -> Row:
    row = _jackknife(_reliability, np.array([np.ones(len(means)), means, means**2, noise]))
    # Noise may exceed the whole spread by chance; a share of variance is still not negative.
    return {key: max(v, 0.0) if isinstance(v, float) else v for key, v in row.items()}


def _jackknife(statistic: Callable[[Floats], tuple[Floats, Floats]], terms: Floats) -> Row:
    k, totals = terms.shape[1], terms.sum(axis=1, keepdims=True)
    if k < 2:
        raise TooLittleData("only one item has two ratings")
    values, sizes = statistic(np.hstack([totals, totals - terms]))
    value, size = float(values[0]), float(sizes[0])
    if math.isnan(value):
        raise TooLittleData("the ratings do not vary")
    f = ratio(1 + (size - 1) * values, np.where(values < 1 - 1e-12, 1 - values, 0))
    if k < 4 or not (f > TINY).all():
        return {"value": value, "reason": "too few items, or too little variation, for an interval"}
    logs = np.log(f)
    try:
        estimate = Estimate.from_parts(logs[0], (float(logs[1:].var()) * (k - 1), k - 1))
    except TooLittleData as reason:
        return {"value": value, "reason": str(reason)}
    low, high = (math.expm1(z) / (math.exp(z) + size - 1) for z in estimate.interval(-50, 50))
    return {"value": value, "ci_low": low, "ci_high": high}
