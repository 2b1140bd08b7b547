"""How wide a sampled study's intervals will be, from what is assumed of its answers."""

import math
from dataclasses import dataclass

from scipy.special import stdtrit

from crowdval.analysis.inference import ALPHA, Estimate

AUTHOR_LIKENESS = 0.02
"""The assumed correlation between two items of one author, in how well the model does on them."""


@dataclass(frozen=True)
class Variation:
    """The parts of an answer's variance: in scale points, or of one label's share.

    Attributes:
        items: Between the items' true means.
        raters: Between the raters' offsets.
        noise: What is left.
        explained: The part of `items` that the predictions explain.
        agreement: The model's accuracy or Spearman correlation, as the report would give it.
    """

    items: float
    raters: float
    noise: float
    explained: float
    agreement: float


@dataclass(frozen=True)
class SampleShape:
    """What is drawn from what.

    Attributes:
        ratings: For each item.
        weighting: Kish's factor by which unequal probabilities raise a variance.
        authors: How many authors of equal weight the corpus amounts to; 0 if it names none.
    """

    units: int
    items: int
    ratings: float
    raters: int
    weighting: float = 1.0
    authors: float = 0.0


def estimate_half_width(shape: SampleShape, variation: Variation, with_model: bool = True) -> float:
    """Give half the width of the interval on the corpus's mean, or on a label's share.

    With n of N items, m ratings of each and R raters, the variance is

        weighting ((1 - n/N) (items - explained) + noise / m) / n  +  raters / R.
    """
    unexplained = variation.items - (variation.explained if with_model else 0)
    each = (1 - shape.items / shape.units) * unexplained + variation.noise / shape.ratings
    error = Estimate.from_parts(
        0,
        (shape.weighting * each / shape.items, max(shape.items - 2, 1)),
        (variation.raters / shape.raters, max(shape.raters - 1, 1)),
    )
    return error.interval()[1]


def agreement_half_width(shape: SampleShape, agreement: float, is_accuracy: bool) -> float:
    """Give half the width of the interval on an accuracy, or on Spearman's correlation r.

    One item's variance is p (1 - p), or (1 - r^2)^2 (1 + r^2 / 2) (Bonett and Wright 2000). The
    report's interval is about new authors too, so items of one author count as fewer.
    """
    each = agreement * (1 - agreement) * shape.weighting
    if not is_accuracy:
        # The draw favors extreme predictions, which makes up for the unequal weights.
        each = (1 - agreement**2) ** 2 * (1 + agreement**2 / 2)
    clusters, of_one_author = float(shape.items), 0.0
    if shape.authors >= 3:
        of_one_author = (shape.items - 1) / shape.authors
        clusters = shape.items / (1 + of_one_author)
    variance = each * (1 + AUTHOR_LIKENESS * of_one_author) / shape.items
    return float(stdtrit(max(clusters - 1, 1), 1 - ALPHA / 2)) * math.sqrt(variance)
