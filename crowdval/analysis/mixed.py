"""A linear mixed model with crossed random intercepts for raters and items, fitted by REML.

    value = mean[cell] + rater + item + noise

The factor with more levels is eliminated by a Schur complement. The cell means and the residual
variance are profiled out (Bates et al. 2015), which leaves two variance ratios to optimize.
Degrees of freedom are Satterthwaite's, as in R's lmerTest (Kuznetsova et al. 2017), against which
this is tested. As there, a variance that is estimated at zero is treated as known.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
from scipy import sparse
from scipy.linalg import lapack
from scipy.optimize import minimize
from scipy.special import fdtrc

from crowdval.analysis.inference import (
    TINY,
    Estimate,
    Floats,
    Integers,
    TooLittleData,
    compact,
    sums,
)

MAX_LEVELS = 2_500
"""Of the smaller factor and the cells together. Time grows with the cube of this."""

_ZERO = 1e-12  # Stands for a variance ratio of 0, by which the gradient cannot divide.
_HUGE = 1e7
_STEP = 1e-3


@dataclass(frozen=True, eq=False)
class MixedFit:
    """A fitted model.

    Attributes:
        means: The mean of each cell.
        covariance: Their covariance.
        find_shifts: Gives `shifts`. That takes as long as the fit, and only `contrast` needs it.
        variances: Of raters, items and noise.
        deviance: The REML criterion.
        rater_effects: For each rating, its rater's predicted effect.
    """

    means: Floats
    covariance: Floats
    find_shifts: Callable[[], Floats]
    residual_df: int
    variances: tuple[float, float, float]
    deviance: float
    rater_effects: Floats

    @cached_property
    def shifts(self) -> Floats:
        """The change in `covariance` along each independent standard error of the variance ratios.

        Its shape is (free ratios, cells, cells).
        """
        return self.find_shifts().reshape(-1, *self.covariance.shape)

    def contrast(self, weights: Floats) -> Estimate:
        """Estimate a weighted sum of the cell means."""
        variance = float(weights @ self.covariance @ weights)
        wobble = float(np.sum((self.shifts @ weights @ weights / variance) ** 2))
        df = 2 / (2 / self.residual_df + wobble)
        if df < 0.9:
            raise TooLittleData("too few raters or items to tell their effects from the groups'")
        return Estimate(float(weights @ self.means), variance**0.5, df)

    def f_test(self, contrasts: Floats) -> tuple[float, float, float]:
        """Test that all rows' contrasts are 0. Returns F, its denominator df, and p."""
        _, rotation = np.linalg.eigh(contrasts @ self.covariance @ contrasts.T)
        parts = [self.contrast(weights) for weights in rotation.T @ contrasts]
        f = sum(part.t**2 for part in parts) / len(parts)
        df = parts[0].df if len(parts) == 1 else 2.0
        if min(part.df for part in parts) > 2:  # Fai and Cornelius (1996)
            expected = sum(part.df / (part.df - 2) for part in parts)
            df = 2 * expected / (expected - len(parts))
        return f, df, float(fdtrc(len(parts), df, f))


@dataclass(frozen=True, eq=False)
class _Solution:
    deviance: float
    gradient: Floats
    effects: Floats  # The smaller factor's effects, then the cell means.
    covariance: Floats
    noise: float


class _Likelihood:
    """The REML criterion as a function of the larger and the smaller factor's variance ratio.

    Its cross-products are those of the columns [smaller factor, cells, values].
    """

    def __init__(self, large: Integers, small: Integers, cell: Integers, values: Floats) -> None:
        self.levels = levels = int(small.max()) + 1
        self.size = size = levels + int(cell.max()) + 1
        self.df = len(values) - (size - levels)
        self.counts = np.bincount(large).astype(np.float64)
        cell = cell + levels
        pairs = np.bincount(small * (size + 1) + cell, minlength=(size + 1) ** 2)
        self.products = pairs.reshape(size + 1, size + 1).astype(np.float64)
        self.products[-1] = sums(small, values, size + 1) + sums(cell, values, size + 1)
        self.products += self.products.T.copy()
        diagonal = np.bincount(small, minlength=size + 1) + np.bincount(cell, minlength=size + 1)
        np.fill_diagonal(self.products, diagonal)
        self.products[-1, -1] = values @ values

        # The columns' totals within each level of the larger factor.
        level = np.concatenate([large, large, np.arange(len(self.counts))])
        column = np.concatenate([small, cell, np.full(len(self.counts), size)])
        amount = np.concatenate([np.ones(2 * len(values)), sums(large, values)])
        totals = sparse.coo_array((amount, (level, column)), (len(self.counts), size + 1))
        self.totals: Floats | sparse.csr_array = (
            totals.toarray() if len(self.counts) * size < 20 * len(values) else totals.tocsr()
        )

    def _weighted_products(self, weights: Floats) -> Floats:
        scaled = self.totals * np.sqrt(weights)[:, None]
        if isinstance(scaled, np.ndarray):
            return np.asarray(scaled.T @ scaled)
        return np.asarray((scaled.T.tocsr() @ scaled).toarray())

    def solve(self, ratios: Floats) -> _Solution:
        levels, size = self.levels, self.size
        large, small = ratios
        damping = 1 / (1 + large * self.counts)
        products = self.products - self._weighted_products(large * damping)
        system = products[:size, :size].copy().T  # It is symmetric, and LAPACK reads by column.
        system[range(levels), range(levels)] += 1 / small
        factor, failed = lapack.dpotrf(system, lower=True, overwrite_a=True)
        if failed:
            raise TooLittleData("raters and items leave no variation unexplained")
        log_determinant = 2 * np.log(factor.diagonal()).sum() + levels * np.log(small)
        effects = lapack.dpotrs(factor, products[:size, -1], lower=True)[0]
        inverse = lapack.dpotri(factor, lower=True, overwrite_c=True)[0].T  # the upper triangle
        residual = np.append(-effects, 1)
        squares = residual @ products @ residual + effects[:levels] @ effects[:levels] / small
        noise = max(float(squares) / self.df, TINY)

        slope = self._weighted_products(damping**2)
        gradient = [
            self.counts @ damping
            - _product_diagonal(inverse, slope[:size, :size]).sum()
            - residual @ slope @ residual / noise,
            _product_diagonal(inverse, products[:size, :size])[:levels].sum() / small
            - np.sum((effects[:levels] / small) ** 2) / noise,
        ]
        deviance = (
            log_determinant - np.log(damping).sum() + self.df * (1 + np.log(2 * np.pi * noise))
        )
        of_cells = inverse[levels:, levels:]
        covariance = noise * (of_cells + np.triu(of_cells, 1).T)
        return _Solution(float(deviance), np.array(gradient), effects, covariance, noise)

    def large_effects(self, ratio: float, solution: _Solution) -> Floats:
        totals = self.totals @ np.append(-solution.effects, 1)
        return np.asarray(ratio / (1 + ratio * self.counts) * totals)


def _product_diagonal(upper: Floats, symmetric: Floats) -> Floats:
    """The diagonal of a product of two symmetric matrices, of which one has its lower half 0."""
    across, down = np.einsum("ij,ij->i", upper, symmetric), np.einsum("ij,ij->j", upper, symmetric)
    return np.asarray(across + down - upper.diagonal() * symmetric.diagonal())


def fit_mixed(rater: Integers, item: Integers, cell: Integers, values: Floats) -> MixedFit:
    """Fit the model to one array entry a rating. Cells are numbered from 0 without gaps."""
    cell_means = sums(cell, values) / np.bincount(cell)
    centered = values - cell_means[cell]
    if centered @ centered < TINY * len(values):
        raise TooLittleData("the ratings do not vary")
    rater, item = compact(rater)[0], compact(item)[0]
    raters_larger = rater.max() >= item.max()
    large, small = (rater, item) if raters_larger else (item, rater)
    if small.max() + len(cell_means) >= MAX_LEVELS:
        raise TooLittleData(f"the mixed model is limited to {MAX_LEVELS:,} items or raters")

    likelihood = _Likelihood(large, small, cell, centered)
    search = _Search(likelihood, np.array([large.max() + 1, small.max() + 1]), len(values))
    position = search.optimum(np.array([_rough_ratio(codes, centered) for codes in (large, small)]))
    ratios = search.ratios(position)
    if ratios.max() > _HUGE / 2:
        raise TooLittleData("raters and items leave no variation unexplained")
    best = search.solve(position)[0]
    variances = np.where(position > 0, ratios * best.noise, 0.0)[:: 1 if raters_larger else -1]
    effects = likelihood.large_effects(ratios[0], best) if raters_larger else best.effects
    return MixedFit(
        means=cell_means + best.effects[likelihood.levels :],
        covariance=best.covariance,
        find_shifts=partial(search.shifts, position),
        residual_df=likelihood.df,
        variances=(float(variances[0]), float(variances[1]), best.noise),
        deviance=best.deviance,
        rater_effects=effects[rater],
    )


class _Search:
    """The two variance ratios in coordinates where the criterion curves about equally everywhere.

    A coordinate is sqrt(levels) * log(1 + ratio * ratings per level): 0 where the ratio is 0.
    """

    def __init__(self, likelihood: _Likelihood, levels: Integers, ratings: int) -> None:
        self.likelihood = likelihood
        self.stretch = np.sqrt(levels)
        self.per_level = ratings / levels
        # A factor with one level, or with one rating a level, has no variance of its own to find.
        self.highest = self._position(np.where((levels > 1) & (levels < ratings), _HUGE, 0.0))
        # The criterion's rounding error grows with the ratings. A search for a smaller gradient
        # would try dozens of steps whose gain it cannot see.
        self.tolerance = 1e-6 * ratings**0.5
        self._solved: dict[bytes, _Solution] = {}

    def _position(self, ratios: Floats) -> Floats:
        return np.asarray(self.stretch * np.log1p(ratios * self.per_level))

    def ratios(self, position: Floats) -> Floats:
        return np.maximum(np.expm1(position / self.stretch) / self.per_level, _ZERO)

    def solve(self, position: Floats) -> tuple[_Solution, Floats]:
        """Give the solution, and its gradient in these coordinates."""
        ratios = self.ratios(position)
        if ratios.tobytes() not in self._solved:  # The optimum is asked for twice.
            self._solved = {ratios.tobytes(): self.likelihood.solve(ratios)}
        solution = self._solved[ratios.tobytes()]
        return solution, solution.gradient * (ratios + 1 / self.per_level) / self.stretch

    def optimum(self, start: Floats) -> Floats:
        def criterion(position: Floats) -> tuple[float, Floats]:
            solution, gradient = self.solve(position)
            return solution.deviance, gradient

        found = minimize(
            criterion,
            np.minimum(self._position(start), self.highest),
            jac=True,
            method="L-BFGS-B",
            bounds=[(0.0, float(highest)) for highest in self.highest],
            options={"ftol": 1e-14, "gtol": self.tolerance},
        )
        return np.where(found.x > self.tolerance, found.x, 0.0)

    def shifts(self, position: Floats) -> Floats:
        """Differentiate the gradient and the covariance around the optimum."""
        free = np.flatnonzero(position > 0)
        curvature, slopes = np.zeros((len(free), len(free))), []
        for row, axis in enumerate(free):
            step = np.eye(2)[axis] * min(_STEP, position[axis])
            (above, up), (below, down) = self.solve(position + step), self.solve(position - step)
            curvature[row] = (up - down)[free] / (2 * step[axis])
            slopes.append((above.covariance - below.covariance).ravel() / (2 * step[axis]))
        if not slopes:
            return np.zeros(0)
        sizes, axes = np.linalg.eigh((curvature + curvature.T) / 2)
        # Where the criterion is flat the error is all but infinite, and the df go to zero.
        return np.asarray((axes * np.sqrt(2 / np.maximum(sizes, 1e-7))).T @ np.array(slopes))


def _rough_ratio(codes: Integers, centered: Floats) -> float:
    """A one-way estimate of a factor's variance ratio, to start from."""
    counts = np.bincount(codes)
    between = float(np.sum(sums(codes, centered) ** 2 / counts))
    within = (float(centered @ centered) - between) / max(len(codes) - len(counts), 1)
    f = between / len(counts) / max(within, TINY)
    return min(max(f - 1, 0.1) * len(counts) / len(codes), 100.0)
