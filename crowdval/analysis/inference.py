"""From an estimate and its error to an interval and a p-value."""

import gc
import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import stdtr, stdtrit
from threadpoolctl import threadpool_limits

Floats = NDArray[np.float64]
Integers = NDArray[np.intp]
Flags = NDArray[np.bool_]

ALPHA = 0.05
TINY = 1e-18
"""A variance below this, on a scale of length 1 or 2, is rounding error."""


class TooLittleData(Exception):
    """A statistic cannot be given. The message becomes the `reason` of its row."""


@dataclass(frozen=True)
class Estimate:
    """A value whose error, in units of `se`, follows Student's t with `df` degrees of freedom."""

    value: float
    se: float
    df: float

    @classmethod
    def from_parts(cls, value: float, *parts: tuple[float, float]) -> "Estimate":
        """Add up independent (variance, df) parts, with Satterthwaite's (1946) df."""
        variance = sum(part for part, _ in parts)
        if not variance > TINY:
            raise TooLittleData("the ratings do not vary")
        df = variance**2 / sum(part**2 / df for part, df in parts if part > 0)
        return cls(float(value), math.sqrt(variance), float(df))

    @property
    def t(self) -> float:
        return self.value / self.se

    @property
    def p_value(self) -> float:
        """Two-sided, against a true value of 0."""
        return float(2 * stdtr(self.df, -abs(self.t)))

    def interval(self, low: float = -math.inf, high: float = math.inf) -> tuple[float, float]:
        """The 95% interval, cut to the values that are possible."""
        reach = self.se * float(stdtrit(self.df, 1 - ALPHA / 2))
        return max(self.value - reach, low), min(self.value + reach, high)


@contextmanager
def one_thread() -> Iterator[None]:
    """Keep BLAS to one thread: on our small matrices, its threads mostly wait for each other."""
    with threadpool_limits(1, user_api="blas"):
        yield


def holm(p_values: Floats) -> Floats:
    """Adjust one family of p-values by Holm's (1979) method. NaNs stay, and do not count."""
    from statsmodels.stats.multitest import multipletests  # Slow, and `protocol` needs only ALPHA.

    # statsmodels collects garbage after each family. With all that is loaded, that would take
    # longer than the whole analysis, so what exists already is hidden from it.
    gc.freeze()
    try:
        return _adjust(p_values, lambda known: multipletests(known, method="holm")[1])
    finally:
        gc.unfreeze()


def benjamini_hochberg(p_values: Floats) -> Floats:
    """Adjust p-values for the false discovery rate (Benjamini and Hochberg 1995)."""
    from statsmodels.stats.multitest import fdrcorrection

    return _adjust(p_values, lambda known: fdrcorrection(known)[1])


def _adjust(p_values: Floats, rule: Callable[[Floats], Floats]) -> Floats:
    adjusted, known = np.full(len(p_values), np.nan), np.isfinite(p_values)
    if known.any():
        adjusted[known] = rule(p_values[known])
    return adjusted


def ratio(top: Floats | Integers, bottom: Floats | Integers) -> Floats:
    """Divide, with NaN wherever `bottom` is not positive."""
    result: Floats = np.divide(top, bottom, out=np.full(np.shape(top), np.nan), where=bottom > 0)
    return result


def sums(codes: Integers, values: Floats, size: int = 0) -> Floats:
    """Add up the values that share each code."""
    return np.bincount(codes, values, size).astype(np.float64, copy=False)


def compact(codes: Integers) -> tuple[Integers, Integers]:
    """Renumber codes from 0 without gaps. Returns the new codes and the old code of each."""
    present = np.bincount(codes) > 0
    return (np.cumsum(present) - 1)[codes], np.flatnonzero(present)
