"""A column of the predictions, as numbers or as groups. Each distinct value is read once."""

import numpy as np
import pandas as pd

from crowdval.analysis.inference import Floats
from crowdval.analysis.validation.predictions import numbers_in
from crowdval.errors import CrowdvalError
from crowdval.reporting.wording import quoted
from crowdval.tables.cells import MISSING, parse_number

MOST_GROUPS = 1_000
_MOSTLY = 0.9


def as_numbers(name: str, column: pd.Categorical) -> Floats | None:
    """Read a column of numbers, with NaN for blanks. Gives None for a column of text."""
    numbers = numbers_in(column)
    unread = column.codes[np.isnan(numbers)]
    is_word = ~np.asarray(column.categories.str.casefold().isin(MISSING))
    words = unread[is_word[unread]]
    if not len(words):
        return numbers
    if np.isfinite(numbers).sum() * (1 - _MOSTLY) > len(words) * _MOSTLY:
        raise CrowdvalError(
            f"The column {quoted(name)} has numbers, but also "
            f"{quoted(column.categories[words[0]])}; blank those cells, or put C() around its name "
            "in --formula to take each value as a category."
        )
    return None


def as_groups(name: str, column: pd.Categorical) -> pd.Categorical:
    """Sort a column's values, with numbers by size. A blank belongs to no group."""
    n_groups = len(column.categories) - ("" in column.categories)
    if n_groups > MOST_GROUPS:
        raise CrowdvalError(
            f"The column {quoted(name)} makes {n_groups:,} groups, over the limit "
            f"of {MOST_GROUPS:,}; choose one with fewer values."
        )

    def order(text: str) -> tuple[bool, float, str]:
        number = parse_number(text)
        return number is None, number or 0, text

    used = column.remove_unused_categories().categories
    return column.set_categories(sorted(filter(None, used), key=order))
