"""A model's predictions, as columns on which the crowd's answers can be regressed.

Any columns are valid, so long as they are made in the same way for rated and unrated units.
"""

from typing import Any

import numpy as np
from scipy import sparse

from crowdval.analysis.inference import Floats, Integers

_FEWEST_WITH_LABEL = 2
_ITEMS_A_COLUMN = 10
_MOST_COLUMNS = 50


def predictor_columns(predictions: Floats, rows: Integers, are_labels: bool) -> Any:
    """Make a sparse matrix with a row for each unit. `rows` are the rated units.

    Predictions are scores or the codes of labels, with NaN for none.
    """
    if len(rows) < _ITEMS_A_COLUMN:
        return sparse.csr_array((len(predictions), 0))
    if are_labels:
        return _indicators(np.nan_to_num(predictions + 1).astype(np.intp), rows)
    known = np.isfinite(predictions)
    seen = predictions[rows][known[rows]]
    if len(seen) < _ITEMS_A_COLUMN or seen.min() == seen.max():
        return _indicators(known.astype(np.intp), rows)
    # The ratings cannot vouch for a prediction beyond theirs, such as 999 for "no answer".
    held = np.clip(predictions, seen.min(), seen.max())
    scores = np.where(known, (held - seen.mean()) / seen.std(), 0)
    blank = _indicators(known.astype(np.intp), rows)
    return sparse.hstack([sparse.csr_array(scores[:, None]), blank], format="csr")


def _indicators(codes: Integers, rows: Integers) -> Any:
    """Give a column to each label that enough rated units have, except the most common.

    The labels need not be the raters' own: the ratings show what each one means.
    """
    rated = np.bincount(codes[rows], minlength=codes.max() + 1)
    most = min(len(rows) // _ITEMS_A_COLUMN, _MOST_COLUMNS)
    common = np.argsort(-rated, kind="stable")[1 : most + 1]
    common = common[rated[common] >= _FEWEST_WITH_LABEL]
    place = np.full(len(rated), -1)
    place[common] = np.arange(len(common))
    units = np.flatnonzero(place[codes] >= 0)
    cells = np.ones(len(units)), (units, place[codes[units]])
    return sparse.csr_array(cells, shape=(len(codes), len(common)))
