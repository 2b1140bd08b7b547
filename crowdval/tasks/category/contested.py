"""Whether rater groups label an item differently: a permutation test of Pearson's chi-square.

An item has too few answers for the chi-square distribution. So its table of rater groups by labels
is set against random tables with the same totals, which many items share. The test is coarse, so:

- An item is not tested if even the most uneven table with its totals is not significant (Tarone
  1990). Its p-value would look like evidence that the groups agree, and would dilute the others.
- The mid-p counts tables that tie with the item's by half, and rejects close to 5% of true nulls.
- The exact p counts them in full. Only it is sure to keep an adjustment's false discovery rate.
"""

from collections import defaultdict
from typing import Literal, NamedTuple

import numpy as np
from scipy.stats import chi2, random_table

from crowdval.analysis.inference import ALPHA, Floats, Integers

_FIRST_DRAWS = 250
_ENOUGH_BEYOND = 50  # random tables as extreme as the item's, for a p-value good to about 15%
_CELLS_A_ROUND = 30_000_000  # to be drawn over all items, after the first round
_CELLS_AT_ONCE = 5_000_000
_WELL_FILLED = 5  # the expected count in every cell at which the chi-square distribution serves
_TIE = 1e-9

_Sampler = Literal["boyett", "patefield"]


class GroupTests(NamedTuple):
    """Each table's p-values. Both are NaN if no table with its totals would be significant."""

    mid_p: Floats
    exact_p: Floats


def compare_groups(
    tables: list[Integers], rng: np.random.Generator, most_draws: int = 250_000
) -> GroupTests:
    """Test each table of groups by labels. Every row and column must have an answer."""
    alike = defaultdict(list)
    statistics = np.zeros(len(tables))
    for index, table in enumerate(tables):
        groups, labels = table.sum(axis=1), table.sum(axis=0)
        statistics[index] = _chi_square(table, np.outer(groups, labels) / groups.sum())
        alike[tuple(sorted(groups.tolist())), tuple(sorted(labels.tolist()))].append(index)
    mid_p, exact_p, least_p = np.zeros((3, len(tables)))
    unsettled = []
    for (rows, columns), indexes in alike.items():
        n = sum(rows)
        if rows[0] * columns[0] / n >= _WELL_FILLED:
            df = (len(rows) - 1) * (len(columns) - 1)
            mid_p[indexes] = exact_p[indexes] = chi2.sf(statistics[indexes] * (n - 1) / n, df)
        else:
            unsettled.append((rows, columns))

    def needs_more(indexes: list[int], draws: int) -> bool:
        """Only small p-values need many draws, and totals that may or may not allow one."""
        is_close = abs(least_p[indexes[0]] - ALPHA) < 4 * np.sqrt(ALPHA / draws)
        return bool(is_close or mid_p[indexes].min() * draws < _ENOUGH_BEYOND)

    # Each round draws ten times more, for fewer tables.
    draws = _FIRST_DRAWS
    while unsettled and draws <= most_draws:
        for totals in unsettled:
            indexes = alike[totals]
            null = _null_statistics(*totals, draws, rng)
            at_least = draws - np.searchsorted(null, statistics[indexes] - _TIE)
            beyond = draws - np.searchsorted(null, statistics[indexes] + _TIE)
            mid_p[indexes] = ((at_least + beyond) / 2 + 0.5) / (draws + 1)
            exact_p[indexes] = (at_least + 1) / (draws + 1)
            least_p[indexes] = np.mean(null > null[-1] - _TIE)
        unsettled = [totals for totals in unsettled if needs_more(alike[totals], draws)]
        unsettled.sort(key=lambda totals: mid_p[alike[totals]].min())
        draws *= 10
        cells = np.cumsum([draws * len(rows) * len(columns) for rows, columns in unsettled])
        unsettled = unsettled[: np.searchsorted(cells, _CELLS_A_ROUND)]
    is_testable = least_p < ALPHA
    return GroupTests(np.where(is_testable, mid_p, np.nan), np.where(is_testable, exact_p, np.nan))


def _chi_square(tables: Integers | Floats, expected: Floats) -> Floats:
    return np.asarray(((tables - expected) ** 2 / expected).sum(axis=(-2, -1)))


def _null_statistics(
    rows: tuple[int, ...], columns: tuple[int, ...], draws: int, rng: np.random.Generator
) -> Floats:
    """Give the chi-squares of random tables with these totals, in order."""
    expected = np.outer(rows, columns) / sum(rows)
    step = max(_CELLS_AT_ONCE // expected.size, 1)
    # Patefield's algorithm is the quicker only where there are many answers to a cell.
    method: _Sampler = "boyett" if sum(rows) < 20 * expected.size else "patefield"
    parts = [
        random_table.rvs(rows, columns, size=min(step, draws - at), method=method, random_state=rng)
        for at in range(0, draws, step)
    ]
    return np.sort(np.concatenate([_chi_square(part, expected) for part in parts]))
