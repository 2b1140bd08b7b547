"""Which item groups differ, in plain words, the best-supported difference first."""

from typing import Any

import pandas as pd

from crowdval.analysis.frames import ALL
from crowdval.analysis.inference import ALPHA, holm
from crowdval.analysis.question import RatedQuestion
from crowdval.reporting.wording import count, figure, listed, p_text

DIFFERENT, UNDECIDED, DESCRIPTIVE = "different", "undecided", "descriptive"

_CANNOT_TELL = "The data cannot decide whether the item groups differ"
_MOST_FURTHER = 2

_Pair = dict[Any, Any]


def state_differences(question: RatedQuestion, tests: pd.DataFrame) -> tuple[str, str, list[str]]:
    """Give the verdict, its sentence and further sentences, from one question's `tests`."""
    pooled = tests[tests["theme"] == ALL]
    main = pooled[pooled["method"] == "items"]
    if main.empty:
        rated = count(int((question.means.n > 0).sum()), "item")
        sentence = f"Raters scored {rated} on {question.name}, with no item groups to compare."
        return DESCRIPTIVE, sentence, []
    pairs = _by_support(pooled)
    if not pairs:
        return UNDECIDED, f"{_CANNOT_TELL}: {main['reason'].iloc[0]}.", []

    best, *others = pairs
    if not best["holds"]:
        if best["p_adjusted"] < ALPHA:
            return UNDECIDED, f"{_CANNOT_TELL}: raters put {_doubted(question, best)}.", []
        sentence = f"{_CANNOT_TELL}: at their clearest, raters put {_gap(question, best)}."
        return UNDECIDED, sentence, _only_within_themes(question, pooled)

    details = _checks(best)
    if others:
        holding = sum(pair["holds"] for pair in pairs)
        details.append(
            f"It is the best-supported one. Of {len(pairs)} pairs of item groups, {holding} "
            f"{'differs' if holding == 1 else 'differ'} by both the main test and its checks."
        )
    for pair in [pair for pair in others if pair["p_adjusted"] < ALPHA][:_MOST_FURTHER]:
        if pair["holds"]:
            details.append(f"Raters also put {_gap(question, pair)}.")
        else:
            details.append(f"Less certain: raters put {_doubted(question, pair)}.")
    if others:
        details.append(_ranking(question))
    scale = f"on a scale from {figure(question.scale.floor, 0)} to 1"
    return DIFFERENT, f"Raters put {_gap(question, best)}, {scale}.", details


def _ranking(question: RatedQuestion) -> str:
    groups = question.themes[ALL]
    means = {name: float(question.means.mean[chosen].mean()) for name, chosen in groups.items()}
    order = sorted(means, key=lambda name: -means[name])
    ranked = listed((f"{name} ({figure(means[name])})" for name in order), most=10)
    return f"From the highest mean rating to the lowest, the item groups are {ranked}."


def _by_support(pooled: pd.DataFrame) -> list[_Pair]:
    """List the main test's rows with the other tests' adjusted p, the strongest pair first.

    A pair is as strong as its weakest test. It `holds` if the main test finds it, with and without
    clustered errors, and the mixed model, where there is one, confirms it.
    """
    by_pair = pooled.set_index(["group_a", "group_b"])
    pairs = by_pair[by_pair["method"] == "items"]
    pairs = pairs.assign(clustered=holm(pairs["p_clustered"].to_numpy(float)))
    for method in ("mixed", "blocked"):
        own = by_pair[by_pair["method"] == method].reindex(pairs.index)
        pairs[method] = own["p_adjusted"].mask(own["difference"] * pairs["difference"] < 0, 1.0)
    found = pairs["p_adjusted"] < ALPHA
    pairs = pairs.assign(
        holds=found & (pairs["clustered"] < ALPHA) & ~(pairs["mixed"] >= ALPHA),
        found=found,
        weakest=pairs[["p_adjusted", "clustered", "mixed", "blocked"]].max(axis=1),
    ).dropna(subset="p_value")
    order = ["holds", "found", "weakest", "p_value"]
    pairs = pairs.sort_values(order, ascending=[False, False, True, True])
    return pairs.reset_index().to_dict("records")


def _gap(question: RatedQuestion, row: _Pair) -> str:
    sign = 1 if row["difference"] > 0 else -1
    higher, lower = (row["group_a"], row["group_b"])[::sign]
    low, high = sorted([sign * row["ci_low"], sign * row["ci_high"]])
    return (
        f"{higher} items {abs(row['difference']):.2f} higher than {lower} items on "
        f"{question.name} (95% interval {figure(low)} to {figure(high)}; adjusted "
        f"{p_text(row['p_adjusted'])})"
    )


def _doubted(question: RatedQuestion, pair: _Pair) -> str:
    if pair["clustered"] < ALPHA:
        doubt = f"the mixed model does not confirm it (adjusted {p_text(pair['mixed'])})"
    else:
        doubt = "not once shared raters and related items are allowed for"
    return f"{_gap(question, pair)}, but {doubt}"


def _checks(pair: _Pair) -> list[str]:
    sentences: list[str] = []
    for method, name in (("mixed", "The mixed model"), ("blocked", "The test within themes")):
        if pd.notna(pair[method]):
            does = "confirms" if pair[method] < ALPHA else "does not confirm"
            sentences.append(f"{name} {does} that difference (adjusted {p_text(pair[method])}).")
    return sentences


def _only_within_themes(question: RatedQuestion, pooled: pd.DataFrame) -> list[str]:
    """The main test counts the themes' differences as noise, so it can miss what blocked finds."""
    found = pooled[(pooled["method"] == "blocked") & (pooled["p_adjusted"] < ALPHA)]
    return [
        f"The test within themes does find a difference: {_gap(question, row)}."
        for row in found.nsmallest(1, "p_adjusted").to_dict("records")
    ]
