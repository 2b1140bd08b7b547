"""How well the positions are known: their precision matrix, and what follows from it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.linalg import inv
from scipy.sparse import coo_array, diags_array
from scipy.sparse.linalg import LinearOperator, cg

from crowdval.analysis.inference import Floats, sums

_MOST_TO_INVERT = 1_500  # items
_DRAWS = 24


@dataclass(frozen=True, eq=False)
class Precision:
    """The matrix A = diag(row sums of W) - W + diag(prior), where W = links + links'.

    Attributes:
        links: For two items on a page, what it tells of their difference.
        prior: What the prior tells of each position.
    """

    links: coo_array
    prior: Floats

    @cached_property
    def diagonal(self) -> Floats:
        return self._by_item(self.links.data, self.links.data) + self.prior

    def solve(self, vector: Floats, tolerance: float = 1e-5) -> Floats:
        """Give inverse(A) times a vector, by conjugate gradients."""
        links, mirrored, diagonal = self.links, self._mirrored, self.diagonal
        matrix = LinearOperator(
            links.shape, lambda x: diagonal * x - links @ x - mirrored @ x, dtype=np.float64
        )
        return np.asarray(cg(matrix, vector, rtol=tolerance, M=diags_array(1 / diagonal))[0])

    def rough_variances(self) -> Floats:
        """Give 1 / (A_ii - sum of W_ij^2 / A_jj), which allows for doubt about each rival."""
        links, diagonal = self.links, self.diagonal
        squares = links.data**2
        lost = self._by_item(squares / diagonal[links.col], squares / diagonal[links.row])
        return 1 / (diagonal - lost)

    def variances(self) -> Floats:
        """Give the variance of each position less the mean of all positions."""
        size = len(self.diagonal)
        if size > _MOST_TO_INVERT:
            return self._sampled_variances()
        links = self.links.toarray()
        covariance = inv(np.diag(self.diagonal) - links - links.T)
        return np.asarray(np.diag(covariance) - 2 * covariance.mean(axis=0) + covariance.mean())

    def _by_item(self, at_rows: Floats, at_columns: Floats) -> Floats:
        """Add up, for each item, values that stand at either end of the links."""
        rows, columns = (np.asarray(ends, np.intp) for ends in self.links.coords)
        size = self.links.shape[0]
        return np.add(sums(rows, at_rows, size), sums(columns, at_columns, size))

    @cached_property
    def _mirrored(self) -> coo_array:
        return self.links.T

    def _sampled_variances(self) -> Floats:
        """Add a sampled part to the exact variance of each position given the others.

        With z ~ Normal(0, A), x = inverse(A) z is a draw of the errors, and

            var(x_i) = 1 / A_ii + var(x_i - z_i / A_ii).

        The second term is small unless comparisons are few, so a few draws are enough.
        """
        links, size, rng = self.links, len(self.diagonal), np.random.default_rng(0)
        spread, squares = np.sqrt(links.data), np.zeros(size)
        for _ in range(_DRAWS):
            noise = spread * rng.standard_normal(len(spread), dtype=np.float32)
            z = self._by_item(noise, -noise)
            z += rng.standard_normal(size) * np.sqrt(self.prior)
            z -= z.mean()
            squares += (self.solve(z, 1e-2) - z / self.diagonal) ** 2
        return 1 / self.diagonal + squares / _DRAWS
