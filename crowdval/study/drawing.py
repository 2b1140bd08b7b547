"""Draw a sample of a corpus's units, each with a chance that is known exactly and above 0.

The units are divided into strata, and n_h of the N_h in stratum h are drawn without replacement.
So every unit of it has the probability n_h / N_h.
"""

import heapq
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

_Integers = NDArray[np.intp]
_Floats = NDArray[np.float64]

NO_PREDICTION = -1
"""The band of a unit that the model gave nothing."""

_BANDS = 5
_MOST_VALUES = 11  # So few different numbers are the points of a scale, and each is a band.
_MOST_LABELS = 20
_DRAWS_A_STRATUM = 5  # On average, at the least.
_FEWEST_DRAWS = 2  # With one, a stratum's variance could not be estimated.
_EVEN_PART = 1 / 3
_PROLIFIC = 4  # Times the mean author's units.


@dataclass(frozen=True)
class SamplingDesign:
    """The strata, and how many units to draw from each.

    Attributes:
        strata: Each unit's stratum, from 0.
        sizes: N_h.
        draws: n_h.
    """

    strata: _Integers
    sizes: _Integers
    draws: _Integers

    @property
    def probabilities(self) -> _Floats:
        """The chance of being drawn, by stratum."""
        return self.draws / self.sizes

    def draw(self, authors: _Integers, documents: _Integers, seed: int) -> _Integers:
        """Give the positions of the drawn units, in the corpus's order.

        Each stratum is shuffled with every author's units together, and within those every
        document's. Draw k is then at place floor((start + k N_h) / n_h), for one random start
        below N_h. Each place is hit by exactly n_h of the N_h starts, and the even steps give each
        author their share.
        """
        rng = np.random.default_rng(seed)
        keys = (
            rng.permutation(len(self.strata)),
            rng.permutation(documents.max() + 1)[documents],
            rng.permutation(authors.max() + 1)[authors],
            self.strata,
        )
        order = np.lexsort(keys)
        firsts = np.cumsum(self.sizes) - self.sizes
        places = [
            first + (rng.integers(size) + np.arange(draws) * size) // draws
            for first, size, draws in zip(firsts, self.sizes, self.draws, strict=True)
        ]
        return np.sort(order[np.concatenate(places)])


def bands_of_numbers(values: _Floats, size: int) -> _Integers:
    """Cut predictions into equal steps of their range, less its outer hundredths."""
    known = np.isfinite(values)
    bands = np.full(len(values), NO_PREDICTION)
    distinct, most = np.unique(values[known]), _most_strata(size)
    if len(distinct) <= min(_MOST_VALUES, most):
        bands[known] = np.searchsorted(distinct, values[known])
    else:
        low, high = np.quantile(values[known], [0.01, 0.99])
        edges = np.linspace(low, high, min(_BANDS, most) + 1)[1:-1]
        bands[known] = np.searchsorted(edges, values[known])
    return bands


def bands_of_labels(labels: Sequence[str], size: int) -> _Integers:
    """Give each label a band. The rarest share one, if there are too many for the sample."""
    codes: dict[str, int] = {"": 0}
    coded = np.array([codes.setdefault(label, len(codes)) for label in labels])
    counts = np.bincount(coded)[1:]
    ranks = np.argsort(np.argsort(-counts, kind="stable"))
    last = min(_MOST_LABELS, _most_strata(size)) - 1
    return np.asarray(np.append(NO_PREDICTION, np.minimum(ranks, last))[coded])


def plan_draw(bands: _Integers, authors: _Integers, size: int) -> SamplingDesign:
    """Share `size` draws out among the strata, or take every unit if there are no more.

    Two thirds go by the strata's sizes, so that no unit stands for much more than 1.5 times
    as many as in a simple random sample. The rest go evenly to the bands, so that rare predictions
    are tested too. Where a few authors wrote most of the corpus, the others get those.

    Args:
        bands: Each unit's band of predictions.
        authors: Each unit's author, from 1; 0 for none.
        size: How many to draw.
    """
    is_prolific = _by_prolific_authors(authors)
    if 2 * len(np.unique(bands)) > _most_strata(size):
        is_prolific[:] = False
    keys, strata, sizes = np.unique(
        2 * bands + is_prolific, return_inverse=True, return_counts=True
    )
    if _FEWEST_DRAWS * len(sizes) > size:
        keys, strata, sizes = keys[:1], np.zeros_like(strata), sizes.sum(keepdims=True)
    band, prolific = np.divmod(keys, 2)
    has_others = np.isin(band, band[prolific == 0])
    favored = (band != NO_PREDICTION) & ~((prolific == 1) & has_others)
    shares = (1 - _EVEN_PART) * sizes / sizes.sum() + _EVEN_PART * favored / max(favored.sum(), 1)
    return SamplingDesign(strata, sizes, _apportion(min(size, len(bands)), shares, sizes))


def _most_strata(size: int) -> int:
    return max(size // _DRAWS_A_STRATUM, 1)


def _by_prolific_authors(authors: _Integers) -> NDArray[np.bool_]:
    """Mark the units of those few who together wrote over half of them, if there are such."""
    counts = np.bincount(authors)
    counts[0] = 0
    mean = counts.sum() / max(np.count_nonzero(counts), 1)
    marked = (counts > _PROLIFIC * mean)[authors]
    return np.asarray(marked & (marked.mean() > 0.5))


def _apportion(total: int, shares: _Floats, sizes: _Integers) -> _Integers:
    """Give each further draw to the stratum that is furthest below its share, and not used up."""
    draws = np.minimum(sizes, min(_FEWEST_DRAWS, total))
    waiting = [(draws[h] / shares[h], h) for h in np.flatnonzero(draws < sizes)]
    heapq.heapify(waiting)
    for _ in range(total - draws.sum()):
        _, stratum = heapq.heappop(waiting)
        draws[stratum] += 1
        if draws[stratum] < sizes[stratum]:
            heapq.heappush(waiting, (draws[stratum] / shares[stratum], stratum))
    return draws
