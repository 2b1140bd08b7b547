"""Columns of names as integer codes."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from crowdval.analysis.inference import Integers
from crowdval.errors import CrowdvalError


def encode(
    frame: pd.DataFrame, column: str, fold: bool = False, spellings: Mapping[str, str] | None = None
) -> tuple[Integers, list[str]]:
    """Number a column's labels in sorted order. Missing cells, or a missing column, give "".

    With `fold`, labels that differ only in letter case are one label. `spellings` gives the
    spelling for some of them, by their case-folded form.
    """
    if column not in frame:
        return np.zeros(len(frame), dtype=np.intp), [""]
    codes, uniques = pd.factorize(frame[column])
    labels = [str(label).strip() for label in uniques.tolist()]
    if (codes < 0).any():
        labels.append("")  # The code -1 of a missing cell now finds this label.
    if fold:
        spelled = {label.casefold(): label for label in sorted(labels)} | dict(spellings or {})
        labels = [spelled[label.casefold()] for label in labels]
    position = {name: index for index, name in enumerate(sorted(set(labels)))}
    return np.array([position[label] for label in labels], dtype=np.intp)[codes], list(position)


def one_each(
    frame: pd.DataFrame,
    column: str,
    owner: Integers,
    owners: Sequence[str],
    noun: str,
    spellings: Mapping[str, str] | None = None,
) -> list[str]:
    """Give each owner (an item or a rater) the one label that its rows have in `column`.

    Empty cells take the label of the owner's other rows. Two different labels are an error.
    """
    codes, labels = encode(frame, column, fold=True, spellings=spellings)
    highest = np.zeros(len(owners), dtype=np.intp)
    np.maximum.at(highest, owner, codes)
    clash = (codes != highest[owner]) & (codes >= (labels[0] == ""))
    if clash.any():
        row = clash.argmax()
        raise CrowdvalError(
            f"The {noun} {owners[owner[row]][:60]!r} has the {column} {labels[codes[row]]!r} in "
            f"one row and {labels[highest[owner[row]]]!r} in another; give it one, or give "
            f"different {noun}s different names."
        )
    return [labels[code] for code in highest]
