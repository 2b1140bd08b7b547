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

_NARROWEST, _NEARLY_ALL, _WIDEST_FRACTIONS = 0.25, 0.75, 1.5  # times the scale's length
_HIGHEST_START = 1.5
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

    The test is tried on all the predictions, and then without the 1% at each end, which may be
    slips such as 99 for "no answer".
    """
    known = values[np.isfinite(values)]
    low, high = np.quantile(known, [0.01, 0.99], method="nearest")
    inner = known[(known >= low) & (known <= high)]
    # Models avoid the extremes, so a short range proves nothing. But one that starts at 0 or 1 may
    # be the whole of a shorter scale, such as 1 to 5 where raters had 1 to 7.
    narrowest = _NARROWEST if known.min() > _HIGHEST_START else _NEARLY_ALL
    return any(_fit(own, scale, narrowest) for own in (known, inner))


def _fit(values: Floats, scale: Scale, narrowest: float) -> bool:
    low, high = values.min(), values.max()
    span = round((high - low) / (scale.high - scale.low), 6)
    if _are_whole(values):
        return bool(narrowest <= span <= 1)
    if low >= 0 and high <= 1:  # probabilities
        return False
    if min(low, scale.low) < 0:  # log odds or z-scores, unless they stop at a scale's two ends
        return bool(span == 1) and _are_whole(np.array([low, high]))
    return bool(narrowest <= span <= _WIDEST_FRACTIONS)


def _are_whole(values: Floats) -> bool:
    return bool(np.allclose(values, np.rint(values), rtol=0, atol=1e-9))
