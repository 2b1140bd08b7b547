"""What a file says of its raters: their group, their status and whether they are simulated."""

import numpy as np
import pandas as pd

from crowdval.analysis.raters import COMPLETE, LEFT_OUT, SPECTRUM
from crowdval.analysis.sources.answers import strength
from crowdval.analysis.sources.columns import Columns, respell, where
from crowdval.tables import normalize_name
from crowdval.tables.cells import MISSING

TRUE = frozenset({"true", "1", "1.0", "yes", "t", "y"})

_FALSE = frozenset({"false", "0", "0.0", "no", "f", "n"})
_USABLE = {"", COMPLETE, "usable", "completed", "finished", "approved", "awaiting_review", "ok"}


def political_group(text: str) -> str:
    """Return liberal, centrist or conservative for an answer such as "Very liberal", else ""."""
    lean = strength(text)
    if lean is None or not (lean == 0 or text.casefold().endswith(("liberal", "conservative"))):
        return ""
    return SPECTRUM[int(np.sign(lean)) + 1]


def statuses(table: Columns) -> pd.Categorical:
    """Return `COMPLETE`, or the reason to leave the row out."""
    status = respell(table["status"], normalize_name)
    unknown = where(status, lambda name: name not in _USABLE | LEFT_OUT)
    if unknown.any():
        raise table.error(
            unknown,
            f"status is {table.first('status', unknown)[:40]!r}, so it is unclear whether "
            f"to use the row; write {COMPLETE!r} or 'excluded', or rename the column.",
        )
    reasoned = where(table["exclusion"], lambda text: text.casefold() not in _FALSE | MISSING)
    if (unclear := reasoned & (status == "")).any():
        raise table.error(
            unclear,
            "exclusion is filled in but status is not, so it is unclear whether to use the row; "
            f"give it the status {COMPLETE!r} or 'excluded', or rename the column.",
        )
    return respell(status, lambda name: COMPLETE if name in _USABLE else name)


def is_simulated(table: Columns) -> bool:
    """Say whether the ratings are simulated. A mixture is refused."""
    marks = respell(table["simulated"], str.casefold)
    unknown = where(marks, lambda mark: mark not in TRUE | _FALSE | MISSING)
    if unknown.any():
        raise table.error(unknown, "simulated is neither true nor false; correct it.")
    simulated = where(marks, TRUE.__contains__)
    if simulated.any() and not simulated.all():
        raise table.error(
            simulated != simulated[0],
            "simulated and real ratings are mixed from here on; keep them in separate files.",
        )
    return bool(simulated.any())
