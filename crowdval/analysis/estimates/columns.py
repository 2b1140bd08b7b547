"""A column of the corpus, as numbers or as groups. Each distinct value is read once."""

from typing import Any

import numpy as np
import pandas as pd

from crowdval.analysis.inference import Floats
from crowdval.errors import CrowdvalError
from crowdval.reporting.wording import listed, quoted
from crowdval.tables.cells import MISSING, as_text, normalize_name, parse_number

_MOSTLY = 0.9


def column_of(corpus: pd.DataFrame, name: str, option: str) -> "pd.Series[Any]":
    """Find the column that an option names, in any case or spacing."""
    for column in corpus.columns:
        if normalize_name(column) == normalize_name(name):
            return corpus[column]
    raise CrowdvalError(
        f"{option} names {quoted(name)}, but the predictions have no such column; they have "
        f"{listed(corpus.columns, 12) or 'no other columns'}."
    )


def as_numbers(column: "pd.Series[Any]") -> Floats | None:
    """Read a column of numbers, with NaN for blanks. Gives None for a column of text."""
    if column.dtype.kind in "iuf":
        return column.to_numpy(float, na_value=np.nan)
    codes, values = pd.factorize(column)
    texts = [as_text(value).strip() for value in values]
    numbers = [parse_number(text) for text in texts]
    is_word = [
        n is None and t.casefold() not in MISSING for t, n in zip(texts, numbers, strict=True)
    ]
    if not any(is_word):
        return np.array([*numbers, None], dtype=float)[codes]
    is_number = np.array([*(number is not None for number in numbers), False])[codes]
    if is_number.sum() > _MOSTLY * (is_number.sum() + np.array([*is_word, False])[codes].sum()):
        raise CrowdvalError(
            f"The column {quoted(str(column.name))} has numbers, but also "
            f"{quoted(texts[is_word.index(True)])}; blank those cells, or put C() around its name "
            "in --formula to take each value as a category."
        )
    return None


def as_categories(column: "pd.Series[Any]") -> pd.Categorical:
    """Read a column as groups, sorted with numbers by size. A blank belongs to none."""
    codes, values = pd.factorize(column)
    texts = [as_text(value).strip() for value in values.tolist()]

    def order(text: str) -> tuple[bool, float, str]:
        number = parse_number(text)
        return number is None, number or 0, text

    levels = pd.Index(sorted(set(texts) - {""}, key=order), dtype=object)
    places = levels.get_indexer(pd.Index([*texts, ""], dtype=object))
    return pd.Categorical.from_codes(places[codes], levels)
