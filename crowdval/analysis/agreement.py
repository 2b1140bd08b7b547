"""How well the raters agree with the model: Spearman correlations over items."""

import math

import numpy as np
import pandas as pd
from scipy.special import ndtr, ndtri
from scipy.stats import rankdata

from crowdval.analysis.frames import ALL, THEIR_KIND, Row, tidy
from crowdval.analysis.inference import ALPHA, TINY, Floats, Integers, TooLittleData, compact, sums
from crowdval.analysis.question import RatedQuestion
from crowdval.analysis.reliability import reliability_rows
from crowdval.vocabulary import EXTREME_SCORE, REFERENCES, RELEVANCE

PERMUTATIONS = 4_999
_FEWEST_ITEMS = 4
_CEILING_DRAWS = 20_000  # items, in all
_MOST_TO_SHUFFLE = 300  # items; with more, the permutation distribution is as good as normal


def agreement(question: RatedQuestion) -> pd.DataFrame:
    """Give every measure of agreement, pooled and by theme."""
    rows: list[Row] = []
    picked = _picked_by_score(question)
    for theme, chosen in question.items.by_theme(question.means.n > 0).items():
        own = _spearman_rows(question, chosen, picked, theme == ALL)
        own += reliability_rows(question, chosen) if len(chosen) else []
        common: Row = {"question": question.name, "theme": theme, "item_group": ALL}
        rows += [common | {"circular": False} | row for row in own]
    return tidy("agreement", rows)


def _spearman_rows(
    question: RatedQuestion, among: Integers, picked: Integers, pooled: bool
) -> list[Row]:
    rows, items = [], question.items
    for column in ("distance", "score"):
        if column == "score" and question.name.casefold() == RELEVANCE:
            continue  # The score says which way an item leans, and nothing of its relevance.
        measure, values = f"spearman_{column}", items.table[column].to_numpy(float)
        chosen = among[np.isfinite(values[among])]
        selected = picked if column == "score" else picked[:0]
        variants = [(measure, ALL, chosen)]
        if len(groups := items.by_group(chosen)) > 1:
            variants.append((f"{measure}_within", ALL, chosen))
            variants += [(f"{measure}_within", *group) for group in groups.items() if pooled]
        if 0 < len(rest := np.setdiff1d(chosen, selected)) < len(chosen):
            variants.append((f"{measure}_unpicked", ALL, rest))
        for name, group, subset in variants:
            row: Row = {"measure": name, "item_group": group, "n_items": len(subset)}
            row |= {"scope": THEIR_KIND, "circular": bool(np.isin(subset, selected).any())}
            try:
                if not len(subset):
                    raise TooLittleData(f"no item has a {column}")
                row |= spearman(question, subset, column, within=name.endswith("_within"))
            except TooLittleData as reason:
                row["reason"] = str(reason)
            rows.append(row)
    return rows


def _picked_by_score(question: RatedQuestion) -> Integers:
    """The items that were chosen for their extreme scores.

    Where the table does not say how items were picked, references count as such if in every
    theme they hold the lowest and the highest scores.
    """
    table = question.items.table
    if (table["picked_by"] != "").any():
        return np.flatnonzero(table["picked_by"] == EXTREME_SCORE)
    side = np.select([table["item_group"] == name for name in REFERENCES], [-1, 1], 0)
    scored = table.assign(side=side).dropna(subset="score").sort_values(["theme", "score"])
    in_order = scored.groupby("theme")["side"].is_monotonic_increasing.all()
    return np.flatnonzero((side != 0) & (in_order and scored["side"].nunique() == 3))


def spearman(question: RatedQuestion, chosen: Integers, column: str, within: bool) -> Row:
    """Correlate the ranks of a column and of the item means: absolute ones, against distance."""
    items, means = question.items, question.means
    block = compact(items.group[chosen])[0] if within else np.zeros(len(chosen), np.intp)
    freedom = len(chosen) - int(block.max())
    if freedom < _FEWEST_ITEMS:
        raise TooLittleData(f"fewer than {_FEWEST_ITEMS} items have a {column}")
    folded = column == "distance" and bool(question.scale.bipolar)
    rated = np.abs(means.mean[chosen]) if folded else means.mean[chosen]
    x = _unit_ranks(items.table[column].to_numpy(float)[chosen, None], block)[:, 0]
    y = _unit_ranks(rated.round(12)[:, None], block)[:, 0]  # Rounding keeps ties tied.
    if not (x.any() and y.any()):
        raise TooLittleData(
            "the item means do not vary" if x.any() else f"the {column} is constant"
        )
    rho, rng = float(np.clip(x @ y, -1, 1)), np.random.default_rng(question.options.seed)
    row: Row = {"value": rho}
    try:
        row |= _within_themes(x, y, items.theme[chosen] * (block.max() + 1) + block, rng)
    except TooLittleData as reason:
        row["reason"] = str(reason)
    row["ci_low"], row["ci_high"] = spearman_interval(rho, freedom)
    if math.isclose(abs(rho), 1):
        row["reason"] = "a perfect correlation has no interval"
    if not (means.df[chosen] > 0).any():
        return {"reason": "no ceiling: no item has two ratings"} | row
    if question.noise.in_doubt(chosen):
        return {"reason": "no ceiling: noise cannot be told from disagreement between groups"} | row
    # Too much noise would lower the ceiling, and so flatter the model.
    noise = question.noise.least[chosen]
    return row | {"ceiling": _ceiling(means.mean[chosen], noise, block, folded, rng)}


def spearman_within_themes(scores: Floats, means: Floats, theme: Integers, seed: int) -> Row:
    """Give the columns ``within_themes...`` of a Spearman row, for items' means of any kind."""
    block = np.zeros(len(theme), np.intp)
    x, y = _unit_ranks(np.column_stack([scores, means]), block).T
    return _within_themes(x, y, theme, np.random.default_rng(seed))


def spearman_interval(rho: float, freedom: int) -> tuple[float, float]:
    """Bonett and Wright's (2000). `freedom` is the items less one for each block past the first."""
    if math.isclose(abs(rho), 1):
        return math.nan, math.nan
    reach = float(ndtri(1 - ALPHA / 2)) * math.sqrt((1 + rho**2 / 2) / (freedom - 3))
    return math.tanh(math.atanh(rho) - reach), math.tanh(math.atanh(rho) + reach)


def _unit_ranks(columns: Floats, block: Integers) -> Floats:
    """Rank each column within blocks, center it there, and scale it to length 1."""
    ranks = np.zeros(columns.shape)
    for code in range(block.max() + 1):
        own = rankdata(columns[block == code], axis=0)
        ranks[block == code] = (own - (len(own) + 1) / 2) / len(own)
    return np.asarray(ranks / np.sqrt(np.maximum((ranks**2).sum(axis=0), TINY)))


def _within_themes(x: Floats, y: Floats, stratum: Integers, rng: np.random.Generator) -> Row:
    """Correlate the ranks less their strata's means, and test that by shuffling within strata.

    What differs between themes is no evidence about words, so only this correlation has a p-value.
    """
    stratum = compact(stratum)[0]
    sizes = np.bincount(stratum)
    x, y = (ranks - (sums(stratum, ranks) / sizes)[stratum] for ranks in (x, y))
    variance = float(sums(stratum, x**2) @ (sums(stratum, y**2) / np.maximum(sizes - 1, 1)))
    freedom, product = len(x) - len(sizes) + 1, float(x @ y)
    if variance < TINY or freedom < _FEWEST_ITEMS:
        raise TooLittleData("no p-value: too little varies within a theme")
    if np.sum(sizes[sizes > 1]) > _MOST_TO_SHUFFLE:
        p_value = max(2 * float(ndtr(-abs(product) / math.sqrt(variance))), 1 / (1 + PERMUTATIONS))
    else:
        shuffled = np.zeros(PERMUTATIONS)
        for code in np.flatnonzero(sizes > 1):
            own_x, own_y = x[stratum == code], y[stratum == code]
            shuffled += rng.permuted(np.tile(own_y, (PERMUTATIONS, 1)), axis=1) @ own_x
        p_value = (1 + int(np.sum(np.abs(shuffled) >= abs(product) - 1e-12))) / (1 + PERMUTATIONS)
    rho = float(np.clip(product / math.sqrt((x @ x) * (y @ y)), -1, 1))
    low, high = spearman_interval(rho, freedom)
    return {
        "within_themes": rho,
        "within_themes_ci_low": low,
        "within_themes_ci_high": high,
        "within_themes_p_value": p_value,
    }


def _ceiling(
    means: Floats, noise: Floats, block: Integers, folded: bool, rng: np.random.Generator
) -> float:
    """The mean Spearman between plausible true values and ratings of them as noisy as these."""
    sizes = np.bincount(block)
    centers = (sums(block, means) / sizes)[block]
    spread = sums(block, (means - centers) ** 2) / np.maximum(sizes - 1, 1)
    signal = np.maximum(1 - sums(block, noise) / sizes / np.maximum(spread, TINY), 0)[block]
    draws = (len(means), max(_CEILING_DRAWS // len(means), 5))
    errors = np.sqrt(noise)[:, None] * rng.standard_normal((2, *draws))
    true = (centers + signal * (means - centers))[:, None] + np.sqrt(signal)[:, None] * errors[0]
    pair = np.abs([true, true + errors[1]]) if folded else np.array([true, true + errors[1]])
    products = _unit_ranks(pair[0], block) * _unit_ranks(pair[1], block)
    return max(float(products.sum(axis=0).mean()), 0.0)
