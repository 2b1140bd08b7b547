"""Mean positions of item groups, and differences between them, with items as the unit."""

import math
from dataclasses import dataclass

import numpy as np

from crowdval.analysis.inference import Estimate, Floats, Integers, TooLittleData, sums
from crowdval.tasks.comparing.answers import Compared
from crowdval.tasks.comparing.positions import REACH, Positions

_LEAST_KEPT = 0.05
_MOST_STRETCH = 0.75  # Fieller's interval has no end once this reaches 1.


@dataclass(frozen=True)
class Distance(Estimate):
    """An estimate on a line whose unit is in doubt too. That doubt cannot change its sign.

    Attributes:
        scale_variance: The variance of the log of the unit. `se` leaves it out.
    """

    scale_variance: float = 0.0

    def interval(self, low: float = -math.inf, high: float = math.inf) -> tuple[float, float]:
        """Fieller's interval, which holds 0 just when the test does not reject.

        It has every x with (value - x)^2 <= t^2 se^2 + z^2 x^2 scale_variance.
        """
        reach = super().interval()[1] - self.value
        stretch = min(REACH**2 * self.scale_variance, _MOST_STRETCH)
        reach = math.sqrt(reach**2 * (1 - stretch) + stretch * self.value**2)
        ends = (self.value - reach) / (1 - stretch), (self.value + reach) / (1 - stretch)
        return max(ends[0], low), min(ends[1], high)


@dataclass(frozen=True, eq=False)
class GroupContrasts:
    """Contrasts between the item groups of one fit. `group` has a code for each item."""

    answers: Compared
    positions: Positions
    group: Integers

    def difference(self, one: int, other: int) -> Estimate:
        """Estimate one group's mean position less another's."""
        return self._estimate({one: 1.0, other: -1.0})

    def mean(self, one: int) -> Estimate:
        """Estimate a group's mean position, where 0 is the mean of all items."""
        shares = np.bincount(self.group) / len(self.group)
        return self._estimate({code: (code == one) - share for code, share in enumerate(shares)})

    def _estimate(self, weights: dict[int, float]) -> Estimate:
        """Estimate c'x, where c spreads each group's weight evenly over its items.

        The prior keeps only the share 1 - c' inverse(A) diag(prior) c / c'c of a true contrast,
        so the estimate is divided by that. Its variance is Welch's, from the spread within groups,
        plus what that misses: the covariance between items from shared raters and pages.
        """
        answers, positions, sizes = self.answers, self.positions, np.bincount(self.group)
        contrast, parts = np.zeros(answers.n_items), []
        for code, weight in weights.items():
            members = self.group == code
            contrast[members] = weight / sizes[code]
            if sizes[code] > 1:
                spread = positions.mean[members].var(ddof=1)
                parts.append((weight**2 * spread / sizes[code], sizes[code] - 1.0))
            elif abs(weight) > 0.5:
                raise TooLittleData("an item group needs two items")
        precision = positions.precision
        reach = precision.solve(contrast)
        kept = 1 - reach @ (precision.prior * contrast) / (contrast @ contrast)
        if kept < _LEAST_KEPT:
            raise TooLittleData("too few comparisons join these item groups")
        influence = positions.pull * reach[answers.shown]
        by_cluster = sums(answers.cluster, influence.sum(axis=0))
        clusters = effective_clusters(answers)
        if clusters > 2:
            shared = by_cluster @ by_cluster * clusters / (clusters - 1) - np.sum(influence**2)
            parts.append((max(float(shared), 0.0), clusters - 1))
        scaled = [(variance / kept**2, df) for variance, df in parts]
        plain = Estimate.from_parts(float(contrast @ positions.mean / kept), *scaled)
        return Distance(plain.value, plain.se, plain.df, positions.scale_variance)


def effective_clusters(answers: Compared) -> float:
    """Count the raters, or the pages of unknown ones, as if each had answered equally much."""
    pages: Floats = np.bincount(answers.cluster).astype(float)
    return float(pages.sum() ** 2 / (pages @ pages))
