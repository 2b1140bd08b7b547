"""Checks on the answers: their reliability, opposed raters, and a favored place on the page."""

import math

import numpy as np
import pandas as pd
from scipy.special import ndtr
from scipy.stats import rankdata

from crowdval.analysis.frames import Row
from crowdval.analysis.inference import (
    ALPHA,
    TINY,
    Estimate,
    Flags,
    Floats,
    TooLittleData,
    benjamini_hochberg,
    holm,
    ratio,
    sums,
)
from crowdval.tasks.comparing.answers import Compared
from crowdval.tasks.comparing.contrasts import effective_clusters
from crowdval.tasks.comparing.positions import Positions

ONE_SLOT = "every pick is in one slot, as if the file were sorted"

_FEWEST_PAGES = 10  # to make anything of that
_CAMP = 0.2  # of the answers, from raters who pick against the others
_FEW_ATTENTIVE = 0.6
_OPPOSED_TOGETHER = -3.0  # a z-score
_NO_AGREEMENT, _WEAK_AGREEMENT = 0.1, 1 / 3  # split-half correlations
_MOST_SPLITS, _FEWEST_SPLITS = 100, 5
_PAGES_TO_SPLIT = 2_000_000  # in all splits together
_FEWEST_ITEMS = 4
_SIDE_COLUMNS = "pick slot share expected difference ci_low ci_high p_value p_adjusted reason"


def correlation(x: Floats, y: Floats, ranked: bool = False) -> float:
    """Give Pearson's, or Spearman's, over the places where both are known; NaN if too few are."""
    known = np.isfinite(x) & np.isfinite(y)
    x, y = x[known], y[known]
    if len(x) < _FEWEST_ITEMS or min(x.var(), y.var()) < TINY:
        return math.nan
    return float(np.corrcoef(rankdata(x), rankdata(y))[0, 1] if ranked else np.corrcoef(x, y)[0, 1])


def split_half(answers: Compared, seed: int, most: int = _MOST_SPLITS) -> dict[str, float]:
    """Correlate the counting scores of two random halves (Kiritchenko and Mohammad 2017).

    Raters are split where they are known, and otherwise the answers to each set of items.
    """
    rng = np.random.default_rng(seed)
    if answers.rater is not None and effective_clusters(answers) > 1.5:
        # Neighbors in group and in amount go to different halves, which keeps the halves alike.
        unit, pages = answers.rater, np.bincount(answers.rater)
        group = np.zeros(len(pages))
        group[unit] = answers.group
        kind = group * (pages.max() + 1) + pages
    else:
        unit, sets = np.arange(len(answers)), pd.DataFrame(np.sort(answers.shown, axis=0).T)
        kind = sets.groupby(list(sets.columns)).ngroup().to_numpy(float)
    points, times, found = answers.by_item(answers.points), answers.times_shown, []
    for _ in range(int(np.clip(_PAGES_TO_SPLIT // len(answers), _FEWEST_SPLITS, most))):
        place = np.empty(len(kind), np.intp)
        place[np.argsort(kind + rng.random(len(kind)))] = np.arange(len(kind))
        in_half: Flags = (place % 2 == rng.integers(2, size=len(kind))[place // 2])[unit]
        own = answers.by_item(answers.points * in_half)
        shown = answers.by_item(np.broadcast_to(in_half, answers.shown.shape).astype(float))
        halves = ratio(own, shown), ratio(points - own, times - shown)
        found.append((correlation(*halves), correlation(*halves, ranked=True)))
    pearson, spearman = pd.DataFrame(found).mean()
    whole = 2 * pearson / (1 + pearson) if pearson > 0 else math.nan  # Spearman and Brown's
    return {"split_half": pearson, "split_half_spearman": spearman, "split_half_whole": whole}


def opposed_raters(answers: Compared, fit: Positions) -> Flags:
    """Find the raters who pick against the positions, at a false discovery rate of 5%."""
    return benjamini_hochberg(ndtr(_leads(answers, fit))) < ALPHA


def _leads(answers: Compared, fit: Positions) -> Floats:
    """Give each rater a z-score for following the positions, against guessing.

    A page's lead is the position of its best less that of its worst. Under guessing it has a mean
    of 0, and twice the variance of the page's positions.
    """
    if answers.rater is None:
        return np.zeros(0)
    places = fit.mean[answers.shown]
    lead = sums(answers.rater, (answers.points * places).sum(axis=0))
    return ratio(lead, np.sqrt(sums(answers.rater, 2 * places.var(axis=0, ddof=1))))


def reason_to_count_alike(
    answers: Compared, fit: Positions, opposed: Flags, between_halves: float
) -> str:
    """Say why weighing the raters would discard a real view, or make an order of a few of them.

    Counting alike has a price, since careless raters then draw the positions together. So it takes
    evidence of another view, or agreement that is within the reach of chance.
    """
    rater = answers.rater
    if rater is None:
        return ""
    if opposed[rater].mean() >= _CAMP:
        return (
            f"The raters fall into two camps: at least {opposed.sum():,} of "
            f"{len(np.unique(rater)):,} pick in the opposite order from the others. They may hold "
            "another view, or have misread the question. The positions average both camps, and "
            "take nobody for careless; raters.csv says who is opposed."
        )
    by_chance = 2 * math.sqrt(0.5 / answers.n_items)  # two SDs of guessers' mean split-half
    lacks_order = between_halves < min(by_chance, _NO_AGREEMENT)
    if fit.attentive[rater].mean() < _FEW_ATTENTIVE:
        # Raters with few pages cannot be shown to be opposed one by one, but can together.
        doubt = 1 - fit.attentive
        together = np.nansum(doubt * _leads(answers, fit)) / math.sqrt(doubt @ doubt)
        is_weak = between_halves < min(by_chance, _WEAK_AGREEMENT)
        lacks_order = is_weak or float(together) < _OPPOSED_TOGETHER
    if lacks_order:
        return (
            "The raters share too little of an order to tell who was careless, so all count alike. "
            "They may have guessed, or hold opposite views."
        )
    return ""


def sides(answers: Compared, positions: Positions, picks: list[str]) -> pd.DataFrame:
    """Test whether each slot is picked more often than its items' positions explain.

    The errors are clustered by rater. With two slots, the second says nothing more.
    """
    rows: list[Row] = []
    pages, clusters = np.bincount(answers.cluster), effective_clusters(answers)
    for stage, pick in enumerate(picks):
        for slot in range(len(answers.shown) if len(answers.shown) > 2 else 1):
            picked, expected = answers.is_picked[stage, slot], positions.chances[stage, slot]
            excess = float(np.mean(picked - expected))
            row: Row = {"pick": pick, "slot": slot + 1, "share": picked.mean(), "reason": ""}
            row |= {"expected": expected.mean(), "difference": excess}
            try:
                if np.ptp(answers.picked[stage]) == 0 and len(answers) >= _FEWEST_PAGES:
                    raise TooLittleData(ONE_SLOT)
                if clusters < 2:
                    raise TooLittleData("too few raters")
                if len(answers) < _FEWEST_PAGES:
                    raise TooLittleData("too few answers")
                errors = sums(answers.cluster, picked - expected) - excess * pages
                variance = errors @ errors / len(answers) ** 2 * clusters / (clusters - 1)
                estimate = Estimate.from_parts(excess, (variance, clusters - 1))
                row["ci_low"], row["ci_high"] = estimate.interval(-1, 1)
                row["p_value"] = estimate.p_value
            except TooLittleData as reason:
                row["reason"] = str(reason)
            rows.append(row)
    frame = pd.DataFrame(rows).reindex(columns=_SIDE_COLUMNS.split())
    return frame.assign(p_adjusted=holm(frame["p_value"].to_numpy(float)))
