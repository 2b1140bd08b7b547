"""How the rated units came out of the corpus, and whether the stated probabilities can be true."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from crowdval.analysis.inference import Flags, Floats, Integers, TooLittleData, compact, ratio, sums

BEYOND_CHANCE = 4.0
"""Standard deviations. A true claim about the draw is doubted once in 15,000 studies."""
_BUNCHED = 3.0
_LEAST_RATED = 0.5
_MOST_LEFT_OUT = 0.2
_NOT_CONFIDENCE = (
    "If the column is a model's confidence, rename it, as it weights the agreement too"
)


@dataclass(frozen=True, eq=False)
class Bunches:
    """Rated units that were drawn together, such as all the sentences of some documents.

    Attributes:
        codes: Each rated unit's bunch.
        share: The estimated chance that a bunch was drawn at all.
    """

    name: str
    codes: Integers
    share: float


@dataclass(frozen=True, eq=False)
class Draw:
    """The rated units. Every array but `covered` and `rarer` has an entry for each.

    Attributes:
        rows: Their rows in the corpus.
        chance: The probability of being both drawn and rated.
        error_weight: What a unit's squared error counts in the variance: 1 - chance.
        strata: Codes from 0; all 0 without strata.
        covered: For every unit of the corpus, whether any rated unit can stand for it.
        rarer: For every unit, whether it was less likely to be drawn than any rated one.
        expected: How many units the probabilities say were drawn.
    """

    rows: Integers
    chance: Floats
    error_weight: Floats
    strata: Integers
    bunches: tuple[Bunches, ...]
    covered: Flags
    rarer: Flags
    expected: float

    def as_if_simple(self) -> "Draw":
        """Make the variance that of a simple random sample of the same size."""
        share = len(self.rows) / np.sum(1 / self.chance)
        return replace(self, error_weight=(1 - share) * self.chance / share, strata=0 * self.strata)


def describe_draw(
    rows: Integers,
    probability: Floats,
    strata: Integers,
    families: Mapping[str, Integers],
    own_draw: bool,
) -> Draw:
    """Check the probabilities against what was rated, and allow for drawn units left unrated.

    Args:
        rows: The rated units.
        probability: Of every unit of the corpus; above 0 for rated ones, and else maybe NaN.
        strata: Every unit's stratum, as a code from 0.
        families: Every unit's author or document, as a code; -1 if it has none.
        own_draw: The study drew single units itself, so that any shortfall is unrated units.

    Raises:
        TooLittleData: The probabilities cannot be those of this sample.
    """
    if len(rows) == len(probability) and (probability < 1).any():
        raise TooLittleData(
            "every row of the predictions was rated, though their probabilities are under 1. "
            f"Add the unrated rows of the corpus. {_NOT_CONFIDENCE}"
        )
    if np.isnan(probability).any():
        chance, expected = _from_rated_alone(rows, probability)
    else:
        chance, expected = _from_all(rows, probability, strata, own_draw)
    found = [
        _bunches(name, codes, rows, chance) for name, codes in families.items() if not own_draw
    ]
    codes = compact(strata[rows])[0]
    own = chance[rows]
    rarer = probability < 0.999 * probability[rows].min()
    return Draw(rows, own, 1 - own, codes, tuple(filter(None, found)), chance > 0, rarer, expected)


def _from_all(
    rows: Integers, probability: Floats, strata: Integers, own_draw: bool
) -> tuple[Floats, float]:
    """Scale the probabilities so that, in each stratum, they add up to the number rated."""
    expected, rated = float(probability.sum()), len(rows)
    slack = BEYOND_CHANCE * np.sqrt(np.sum(probability * (1 - probability))) + 0.5
    too_few = rated < min(expected - slack, _LEAST_RATED * expected) and not own_draw
    if rated > expected + slack or too_few:
        raise TooLittleData(
            f"the probabilities add up to {expected:,.1f}, the number of items that they would "
            f"draw, but {rated:,} were rated. Give every row of the corpus, rated or not, "
            f"its chance of being in the sample. {_NOT_CONFIDENCE}"
        )
    drawn = sums(strata, probability)
    response = ratio(np.bincount(strata[rows], minlength=len(drawn)), drawn)
    if np.mean(response[strata] == 0) > _MOST_LEFT_OUT:
        raise TooLittleData("much of the corpus lies in strata of which no item was rated")
    # A unit that was certain to be drawn stays so when chance made the sample a little small.
    if abs(rated - expected) <= slack and len(drawn) == 1 and not own_draw:
        return np.where(probability < 1, np.minimum(probability * response[0], 1), 1), expected
    return np.minimum(probability * np.nan_to_num(response)[strata], 1), expected


def _from_rated_alone(rows: Integers, probability: Floats) -> tuple[Floats, float]:
    """Scale the probabilities so that the rated units stand for as many units as there are."""
    own, units = probability[rows], np.count_nonzero(probability != 0)
    implied = float(np.sum(1 / own))
    slack = BEYOND_CHANCE * np.sqrt(np.sum((1 - own) / own**2)) + 0.5
    too_few = implied < min(units - slack, _LEAST_RATED * units)
    if implied > min(units + slack, 2 * units) or too_few:
        raise TooLittleData(
            f"by their probabilities, the rated items stand for {implied:,.0f} items, but the "
            f"predictions have {units:,} rows. Give the whole corpus, and each row its chance of "
            "being in the sample"
        )
    chance = np.where(probability == 0, 0, len(rows) / units)
    chance[rows] = np.minimum(own * implied / units, 1)
    return chance, len(rows) * units / implied


def _bunches(name: str, codes: Integers, rows: Integers, chance: Floats) -> Bunches | None:
    """Find out whether units of one author or document were drawn together.

    If units are drawn one by one, the likeness of an author's units adds no error to an estimate
    for this corpus (Abadie, Athey, Imbens and Wooldridge 2023). If a share q of the authors is
    drawn first, two units of one author are both rated 1/q times as often. Over all such pairs,

        excess = sum (rated_i - p_i)(rated_j - p_j)   has the mean   (1/q - 1) sum p_i p_j.
    """
    codes = np.where(codes < 0, codes.max() + 1 + np.arange(len(codes)), codes)

    def over_pairs(values: Floats) -> float:
        return float(np.sum(sums(codes, values) ** 2) - np.sum(values**2))

    surprise = -chance
    surprise[rows] += 1
    excess, pairs = over_pairs(surprise), over_pairs(chance)
    spread = np.sqrt(2 * max(over_pairs(chance * (1 - chance)), 0))
    if excess <= _BUNCHED * spread + 1:
        return None
    return Bunches(name, np.unique(codes[rows], return_inverse=True)[1], pairs / (pairs + excess))


def imbalance(draw: Draw, values: Floats) -> float:
    """Say by how many standard errors the weighted sample misses a mean that is known."""
    known = np.isfinite(values)
    if not known.any():
        return 0.0
    centered = np.where(known, values - values[known].mean(), 0)
    weights = 1 / draw.chance / np.sum(1 / draw.chance)
    spread = np.maximum(centered[draw.rows] ** 2, centered.var())
    variance = np.sum((1 - draw.chance) * weights**2 * spread)
    return float(abs(weights @ centered[draw.rows]) / np.sqrt(variance)) if variance > 0 else 0.0
