"""What is to be estimated: the corpus's mean, its groups' means, or regression coefficients.

Each is a contrast c of a least-squares fit over all N units of the corpus,

    target = c' (X'X)^-1 X' y,

where X is known for every unit and y, the crowd's answer, only for the rated ones.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations
from typing import Any, Literal

import numpy as np
from scipy import sparse

from crowdval.analysis.estimates.columns import as_groups
from crowdval.analysis.estimates.formula import Formula, design_matrix
from crowdval.analysis.inference import Flags, Floats, Integers
from crowdval.analysis.validation.predictions import Predictions
from crowdval.errors import CrowdvalError
from crowdval.reporting.wording import quoted

WHOLE = "all"
BLANK = "(blank)"
MOST_GROUPS_IN_PAIRS = 6

Kind = Literal["mean", "difference", "coefficient"]


@dataclass(frozen=True, eq=False)
class Targets:
    """Quantities that share one X.

    Attributes:
        matrix: X, sparse, with a row for each unit of the corpus.
        contrasts: A row c for each quantity.
        included: The units that count. The other rows of X are zero.
    """

    matrix: Any
    contrasts: Floats
    names: list[str]
    kinds: list[Kind]
    included: Flags

    @cached_property
    def _inverse(self) -> Floats:
        return _inverse(self.matrix)

    def fit(self, values: Any) -> Floats:
        """Regress columns that are known for every unit on X. Gives a column for each."""
        products = self.matrix.T @ values
        return np.asarray(self._inverse @ products)

    def within(self, keep: Flags) -> "Targets":
        """Count only some units."""
        if keep.all():
            return self
        matrix = sparse.diags_array(keep.astype(float)) @ self.matrix
        return replace(self, matrix=matrix.tocsr(), included=self.included & keep)

    def without_origin(self) -> "Targets":
        """Keep the quantities that stay the same if every answer is raised by 1."""
        moved = self.contrasts @ self.fit(np.ones(len(self.included)))
        keep = np.flatnonzero(np.abs(moved) < 1e-6)
        names, kinds = [self.names[k] for k in keep], [self.kinds[k] for k in keep]
        return replace(self, contrasts=self.contrasts[keep], names=names, kinds=kinds)

    def units(self, rows: Integers | None = None) -> Integers:
        """Count the units that each quantity is about, among `rows` or else in the corpus."""
        matrix = self.matrix if rows is None else self.matrix[rows]
        if "coefficient" in self.kinds:
            return np.full(
                len(self.names), self.included[slice(None) if rows is None else rows].sum()
            )
        return np.asarray(np.abs(self.contrasts) @ matrix.sum(axis=0), dtype=np.intp)

    def of_known(self, values: Any, known: Flags) -> Floats:
        """Give the quantities for the units that are `known`, and NaN where those cannot tell."""
        part = self.within(known)
        result: Floats = self.contrasts @ part.fit(values)
        kept = self.contrasts @ part.fit(part.matrix)
        result[~np.isclose(kept, self.contrasts, atol=1e-3).all(axis=1)] = np.nan
        return result


def _inverse(matrix: Any) -> Floats:
    """Invert X'X with its columns scaled alike, since years and dummies differ in size."""
    gram = (matrix.T @ matrix).toarray()
    size = np.sqrt(np.where(gram.diagonal() > 0, gram.diagonal(), 1))
    scale = np.outer(size, size)
    return np.asarray(np.linalg.pinv(gram / scale, rtol=1e-13, hermitian=True) / scale)


def whole_corpus(units: int) -> Targets:
    """Aim at the mean of all units."""
    ones = sparse.csr_array(np.ones((units, 1)))
    return Targets(ones, np.ones((1, 1)), [WHOLE], ["mean"], np.ones(units, bool))


def groups(corpus: Predictions, by: str, prefix: str = "") -> Targets:
    """Aim at each group's mean and at their differences.

    A few groups are compared in all pairs, and many with the largest.
    """
    values = as_groups(by, corpus.column(by))
    names = [str(name) for name in values.categories]
    codes = np.where(values.codes < 0, len(names), values.codes.astype(np.intp))
    sizes = np.bincount(codes)
    if len(names) <= MOST_GROUPS_IN_PAIRS:
        pairs = list(combinations(range(len(names)), 2))
    else:
        largest = int(sizes[: len(names)].argmax())
        pairs = [(other, largest) for other in range(len(names)) if other != largest]
    if WHOLE in names:
        prefix = prefix or f"{by}="
    names = [prefix + name for name in [*names, BLANK][: len(sizes)]]
    each = np.eye(len(names))
    kinds: list[Kind] = ["mean" for _ in names]
    kinds += ["difference" for _ in pairs]
    return Targets(
        sparse.eye_array(len(names), format="csr")[codes],
        np.array([*each, *(each[first] - each[second] for first, second in pairs)]),
        [*names, *(f"{names[first]} - {names[second]}" for first, second in pairs)],
        kinds,
        np.ones(len(corpus), bool),
    )


def coefficients(corpus: Predictions, formula: Formula) -> Targets:
    """Aim at the coefficients that the formula would have if every unit were rated."""
    matrix, names, complete = design_matrix(formula, corpus)
    kinds: list[Kind] = ["coefficient" for _ in names]
    targets = Targets(matrix, np.eye(len(names)), names, kinds, complete)
    recovered = targets.fit(matrix).diagonal()
    if not np.allclose(recovered, 1, atol=1e-3):
        last = names[np.flatnonzero(np.abs(recovered - 1) > 1e-3)[-1]]
        raise CrowdvalError(
            f"In --formula, {quoted(last)} is constant, or follows from the other terms; leave a "
            "term out."
        )
    return targets
