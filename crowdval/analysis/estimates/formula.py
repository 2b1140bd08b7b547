"""A user's regression formula, which is parsed and never evaluated.

patsy would run each term as Python. Here it only splits the text into terms. Each term must then
be one of a few known forms, whose values this module computes and hands back by name.
"""

import ast
import math
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import patsy
from patsy.parse_formula import parse_formula
from scipy import sparse

from crowdval.analysis.estimates.columns import as_groups, as_numbers
from crowdval.analysis.inference import Flags, Floats
from crowdval.analysis.validation.predictions import Predictions
from crowdval.errors import CrowdvalError
from crowdval.reporting.wording import listed, quoted

LONGEST_FORMULA = 500
MOST_COEFFICIENTS = 100
_ROWS_AT_ONCE = 50_000
_FORMS = 'x, `a name`, C(x), C(x, Treatment("level")), log(x), center(x), scale(x) or I(x**2)'
_TRANSFORMS: dict[str, Callable[[Floats], Floats]] = {
    "log": np.log,
    "log1p": np.log1p,
    "sqrt": np.sqrt,
    "center": lambda x: x - np.nanmean(x),
    "scale": lambda x: (x - np.nanmean(x)) / np.nanstd(x),
    "standardize": lambda x: (x - np.nanmean(x)) / np.nanstd(x),
}


@dataclass(frozen=True)
class Factor:
    """A column, and what a formula does to it.

    Attributes:
        transform: `C`, a key of `_TRANSFORMS`, or empty.
        reference: The level that the others are compared with; by default the first.
    """

    column: str
    transform: str = ""
    power: int = 1
    reference: str | None = None


@dataclass(frozen=True)
class Formula:
    """A checked formula.

    Attributes:
        outcome: The question or label before the `~`; empty if there is none.
        terms: Each term's factors, as they are written. The intercept has none.
    """

    text: str
    outcome: str
    terms: tuple[tuple[str, ...], ...]
    factors: dict[str, Factor]


def formula_columns(text: str) -> list[str]:
    """Name the columns on the right of a formula."""
    return list(dict.fromkeys(factor.column for factor in read_formula(text).factors.values()))


def read_formula(text: str) -> Formula:
    """Parse a formula such as ``rating ~ party * C(year)``."""
    if len(text) > LONGEST_FORMULA:
        raise CrowdvalError(f"--formula is over {LONGEST_FORMULA} characters long; shorten it.")
    left, _, right = " ".join(text.split()).rpartition("~")
    right = re.sub(r"`([^`]*)`", lambda name: f"Q({name[1]!r})", right)
    try:
        if _most_terms(parse_formula(right)) > 10 * MOST_COEFFICIENTS:
            raise CrowdvalError("--formula has too many interactions; leave some out.")
        parsed = patsy.ModelDesc.from_formula(right).rhs_termlist
    # patsy checks brackets and quotes with assertions.
    except (patsy.PatsyError, AssertionError, SyntaxError, RecursionError, ValueError):
        parsed = []
    terms = tuple(tuple(factor.code for factor in term.factors) for term in parsed)
    if not any(terms) or "~" in left:
        raise CrowdvalError(
            f"Cannot read --formula {quoted(text)}; write it like 'rating ~ party + year'."
        )
    factors = {code: _read_factor(code) for term in terms for code in term}
    outcome = re.sub(r"""^(?:Q\()?(["'`])(.*)\1\)?$""", r"\2", left.strip())
    return Formula(text, outcome, terms, factors)


def _most_terms(node: Any) -> float:
    """Bound the number of terms before they are spelled out: ``a*b*c*…`` doubles with each name."""
    sizes = [_most_terms(part) for part in node.args]
    if node.type in ("*", ":", "/"):
        return sizes[0] * sizes[1] + (0 if node.type == ":" else sum(sizes))
    if node.type == "**":
        power = node.args[1].token.extra if node.args[1].type == "NUMBER" else "1"
        return float(min(sizes[0], 1e6) ** min(int(power), 10))
    return sum(sizes) or 1


def _read_factor(code: str) -> Factor:
    try:
        node = ast.parse(re.sub(r"^np\.", "", code), mode="eval").body
    except (SyntaxError, ValueError, RecursionError):
        node = ast.Constant(None)
    factor = None
    match node:
        case ast.Call(ast.Name("C"), [inner, ast.Call(ast.Name("Treatment")) as coding], []):
            match [*coding.args, *(keyword.value for keyword in coding.keywords)]:
                case [ast.Constant(str() | int() as level)]:
                    factor = Factor(_name(inner), "C", reference=str(level))
        case ast.Call(ast.Name("I"), [ast.BinOp(inner, ast.Pow(), ast.Constant(2 | 3 as to))], []):
            factor = Factor(_name(inner), power=2 if to == 2 else 3)
        case ast.Call(ast.Name(function), [inner], []) if function in ("C", *_TRANSFORMS):
            factor = Factor(_name(inner), function)
        case _:
            factor = Factor(_name(node))
    if factor is None or not factor.column:
        remedy = f"a term may be {_FORMS}"
        if re.fullmatch(r"\w+( \w+)+", code):
            remedy = "put a name with spaces in backticks, as in --formula 'y ~ `a name`'"
        raise CrowdvalError(f"--formula cannot use {quoted(code)}; {remedy}.")
    return factor


def _name(node: ast.expr) -> str:
    """Give the column that a bare or quoted name means, or nothing for any other expression."""
    match node:
        case ast.Name(name) | ast.Call(ast.Name("Q"), [ast.Constant(str() as name)], []):
            return name
    return ""


def design_matrix(formula: Formula, corpus: Predictions) -> tuple[Any, list[str], Flags]:
    """Code the corpus's columns as statsmodels would.

    Returns:
        A sparse matrix with a row for each unit, the coefficients' names, and which units have
        every value. The rows of the other units are zero.
    """
    values = pd.DataFrame({code: _values(f, corpus) for code, f in formula.factors.items()})
    complete = values.notna().all(axis="columns").to_numpy()
    if not complete.any():
        raise CrowdvalError("No row of the predictions has a value for every term of --formula.")
    values = values[complete]
    levels = {}
    for code in values.select_dtypes("category"):
        values[code] = values[code].cat.remove_unused_categories()
        levels[str(code)] = len(values[code].cat.categories)
    for term in formula.terms:
        _check_size(math.prod(levels.get(code, 1) for code in term), term)

    terms = [patsy.Term([patsy.LookupFactor(code) for code in term]) for term in formula.terms]
    coding = patsy.dmatrix(patsy.ModelDesc([], terms), values.head(1), eval_env=0).design_info
    _check_size(len(coding.column_names), tuple(levels))
    parts = [
        sparse.csr_array(patsy.build_design_matrices([coding], values[at : at + _ROWS_AT_ONCE])[0])
        for at in range(0, len(values), _ROWS_AT_ONCE)
    ]
    places = sparse.eye_array(len(corpus), format="csc")[:, np.flatnonzero(complete)]
    return (places @ sparse.vstack(parts)).tocsr(), list(coding.column_names), complete


def _check_size(coefficients: float, codes: tuple[str, ...]) -> None:
    if coefficients > MOST_COEFFICIENTS:
        raise CrowdvalError(
            f"--formula has over {MOST_COEFFICIENTS} coefficients, because of the many values of "
            f"{listed(codes)}; use columns with fewer."
        )


def _values(factor: Factor, corpus: Predictions) -> Any:
    """Compute a factor: categories for text or `C`, and otherwise numbers."""
    column = corpus.column(factor.column)
    numbers = None if factor.transform == "C" else as_numbers(factor.column, column)
    if numbers is None and (factor.transform not in ("", "C") or factor.power > 1):
        raise CrowdvalError(f"--formula needs numbers in {quoted(factor.column)}, which has text.")
    if numbers is None:
        return _with_reference(as_groups(factor.column, column), factor)
    with np.errstate(all="ignore"):
        result = _TRANSFORMS.get(factor.transform, np.asarray)(numbers) ** factor.power
    if (np.isfinite(result) != np.isfinite(numbers)).any():
        raise CrowdvalError(
            f"--formula cannot take the {factor.transform or 'power'} of every value of "
            f"{quoted(factor.column)}; add a column that has the values you want."
        )
    return result


def _with_reference(values: pd.Categorical, factor: Factor) -> pd.Categorical:
    levels = list(values.categories)
    if factor.reference is None:
        return values
    if factor.reference not in levels:
        raise CrowdvalError(
            f"--formula compares with {quoted(factor.reference)}, but {quoted(factor.column)} has "
            f"{listed(levels)}."
        )
    return values.reorder_categories(sorted(levels, key=lambda level: level != factor.reference))
