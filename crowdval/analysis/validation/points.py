"""Whether a model's numbers are points of the raters' scale. Only then have they a bias."""

import re
from collections.abc import Sequence

import numpy as np

from crowdval.analysis.inference import Floats
from crowdval.analysis.options import Scale
from crowdval.errors import CrowdvalError
from crowdval.reporting.wording import listed
from crowdval.tables import normalize_name

Ends = tuple[float, float]
"""The predictions that stand for the lowest and the highest answer."""

_NARROWEST, _WIDEST_FRACTIONS = 0.75, 1.5  # times the scale's length
_STATED = re.compile(r"(?:(.+)=)?\s*(?:none|([-+]?\d*\.?\d+)\s*:\s*([-+]?\d*\.?\d+))", re.I)


def stated_scales(texts: Sequence[str], models: Sequence[str]) -> dict[str, Ends | None]:
    """Read ``--prediction-scale [MODEL=]LOW:HIGH``. None is a model that is on no such scale."""
    every: dict[str, Ends | None] = {}
    own: dict[str, Ends | None] = {}
    for text in texts:
        found = _STATED.fullmatch(text.strip())
        ends = (float(found[2]), float(found[3])) if found and found[2] else None
        if found is None or (ends and ends[0] == ends[1]):
            raise CrowdvalError(
                f"--prediction-scale {text[:60]!r} is not understood; give the predictions that "
                "stand for the lowest and the highest answer, as in 0:100 or gpt=1:5, or none."
            )
        if found[1] is None:
            every = dict.fromkeys(models, ends)
            continue
        named = [name for name in models if normalize_name(name) == normalize_name(found[1])]
        if not named:
            raise CrowdvalError(
                f"--prediction-scale names {found[1][:60]!r}, but the models are {listed(models)}."
            )
        own[named[0]] = ends
    return every | own


def as_points(values: Floats, ends: Ends, scale: Scale) -> Floats:
    """Move predictions from their own scale to the raters'."""
    return scale.low + (values - ends[0]) * ((scale.high - scale.low) / (ends[1] - ends[0]))


def are_points(values: Floats, scale: Scale) -> bool:
    """Say whether predictions have the raters' unit, wherever they lie. No rating is looked at.

    Whole numbers have it if they span from three quarters of the scale's length to all of it.
    Fractions may span up to one and a half times its length, but must not be what a probability
    or a centered score could be: all within 0 to 1, or in part negative. Negative ones do pass if
    they stop at two whole numbers, just the scale's length apart. The test is tried on all the
    predictions, and then without the 1% at each end, which may be slips.
    """
    known = values[np.isfinite(values)]
    length = scale.high - scale.low
    for trimmed in (0, 0.01):
        low, high = np.quantile(known, [trimmed, 1 - trimmed], method="nearest")
        inner = known[(known >= low) & (known <= high)]
        span = round((high - low) / length, 6)
        if _are_whole(inner):
            fits = _NARROWEST <= span <= 1
        elif low >= 0 and high <= 1:
            fits = False
        elif min(low, scale.low) < 0:
            fits = span == 1 and _are_whole(np.array([low, high]))
        else:
            fits = _NARROWEST <= span <= _WIDEST_FRACTIONS
        if fits:
            return True
    return False


def _are_whole(values: Floats) -> bool:
    return bool(np.allclose(values, np.rint(values), rtol=0, atol=1e-9))
