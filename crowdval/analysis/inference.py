"""From an estimate and its error to an interval and a p-value."""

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
    """Adjust one family of p-values by Holm's (1979) method."""
    return _adjust(p_values, lambda p: np.maximum.accumulate(p * np.arange(len(p), 0, -1)))


def benjamini_hochberg(p_values: Floats) -> Floats:
    """Adjust p-values for the false discovery rate (Benjamini and Hochberg 1995)."""
    return _adjust(
        p_values, lambda p: np.minimum.accumulate(p[::-1] * len(p) / np.arange(len(p), 0, -1))[::-1]
    )


def _adjust(p_values: Floats, rule: Callable[[Floats], Floats]) -> Floats:
    """Apply a rule for ascending p-values. NaNs stay, and do not count.

    statsmodels has both rules, and the tests compare with it. Importing it, and the garbage
    collection that it runs for each family, would take longer than all the statistics together.
    """
    order = np.argsort(p_values)[: np.isfinite(p_values).sum()]
    adjusted = np.full(len(p_values), np.nan)
    adjusted[order] = rule(p_values[order])
    return adjusted.clip(max=1)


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
