"""What a report on comparisons opens with, in plain words."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd
from scipy.special import expit

from crowdval.analysis.dataset import Dataset
from crowdval.analysis.frames import Finding
from crowdval.analysis.inference import ALPHA
from crowdval.analysis.report.model_score import state_agreement
from crowdval.reporting.wording import count, figure, p_text, quoted
from crowdval.tasks.comparing.checks import ONE_SLOT
from crowdval.tasks.comparing.pages import WORST

_RELIABLE = 0.5
_FEW_RATERS = 10
_TERMS = (
    (
        "Position",
        "Where raters put an item, on a line whose 0 is the average item. An attentive rater "
        "picks an item over one that is 1 lower about 73 times in 100, and 2 lower, 88 times.",
    ),
    (
        "Split-half reliability",
        "The correlation between the scores from two random halves of the answers: 1 if they "
        "agree fully, and 0 if the answers are random.",
    ),
    (
        "Careless rater",
        "One whose answers fit random picking better than they fit the other raters' order. "
        "Their answers count for less, and their pay is not affected.",
    ),
)


def state_finding(
    frames: Mapping[str, pd.DataFrame], dataset: Dataset, cautions: Sequence[str]
) -> Finding:
    """Lead with the item groups, or else the model's score, or else the order itself."""
    measures = {row["measure"]: row for row in frames["agreement"].to_dict("records")}
    verdict, groups = _groups(frames["tests"])
    sentences = [
        *groups,
        *state_agreement(frames["agreement"].assign(ceiling=math.nan))[1],
        _order(frames["item_scores"], measures),
        *cautions,
        *_careless(frames["raters"]),
        *_side(frames["sides"]),
    ]
    tested = "Raters picked one of two items at a time"
    if WORST in dataset.ratings:
        tested = "Raters picked the best and the worst of a few items at a time"
    if dataset.study and (asked := next(iter(dataset.study.questions.values()), None)):
        tested += f" ({quoted(asked.prompt, 120)})"
    tested += ". An item's position rises the more often it wins, and the stronger its rivals are."
    return Finding(
        verdict, sentences[0], tuple(sentences[1:]), "position", None, None, tested, _TERMS
    )


def _groups(tests: pd.DataFrame) -> tuple[str, list[str]]:
    tests = tests.dropna(subset="p_value")
    if tests.empty:
        return "descriptive", []
    clear = tests[tests["p_adjusted"] < ALPHA]
    among = clear if len(clear) else tests
    row = among.iloc[int(among["difference"].abs().argmax())]
    high, low, gap = row["group_a"], row["group_b"], abs(row["difference"])
    ends = row["ci_low"], row["ci_high"]
    if row["difference"] < 0:
        high, low, ends = low, high, (-ends[1], -ends[0])
    size = (
        f"by {figure(gap)} (95% interval {figure(ends[0])} to {figure(ends[1])}; "
        f"{p_text(row['p_adjusted'])})"
    )
    if clear.empty:
        return "undecided", [
            "The data cannot decide whether the item groups differ: the "
            f"{high} items lie above the {low} ones {size}."
        ]
    sentences = [
        f"Raters put the {high} items above the {low} ones, {size}.",
        f"Of two items {figure(gap)} apart, an attentive rater picks the higher {expit(gap):.0%} "
        "of the time.",
    ]
    if len(tests) > 1:
        sentences.append(f"Pairs of item groups that clearly differ: {len(clear)} of {len(tests)}.")
    return "different", sentences


def _order(scores: pd.DataFrame, measures: Mapping[Any, Any]) -> str:
    items, half = count(len(scores), "item"), measures["split_half"]["value"]
    top, bottom = map(quoted, scores["display"].iloc[[0, -1]])
    ends = f"{top} highest and {bottom} lowest"
    # With a handful of items, their split-half correlation is erratic or does not exist.
    are_apart = scores["ci_low"].iloc[0] > scores["ci_high"].iloc[-1]
    if pd.isna(half):
        if are_apart:
            return f"Raters put {ends} of {items}; the two 95% intervals do not overlap."
        return f"These answers cannot tell the order of the {items}: all the intervals overlap."
    reliability = f"split-half reliability {figure(half)}"
    if not (are_apart and measures["split_half_whole"]["value"] >= _RELIABLE):
        return f"These answers do not give a reliable order of the {items} ({reliability})."
    return f"Raters put {ends} of {items} ({reliability})."


def _careless(raters: pd.DataFrame) -> list[str]:
    sentences = []
    if careless := int((raters["careless_probability"] > 0.5).sum()):
        text = (
            f"Raters who probably picked at random, or against the others: {careless:,} of "
            f"{len(raters):,}. Their answers count for less; raters.csv lists them."
        )
        if opposed := int(raters["opposed"].sum()):
            text += f" Too steadily against the others to be guessing: {opposed:,}."
        sentences.append(text)
    if 0 < len(raters) < _FEW_RATERS:
        sentences.append(
            f"With only {count(len(raters), 'rater')}, the results say little about other people."
        )
    return sentences


def _side(sides: pd.DataFrame) -> list[str]:
    if (sides["reason"] == ONE_SLOT).any():
        return [
            "The same place on the page was picked every time: either the file lists the picked "
            "item in one column, or raters clicked without reading."
        ]
    tested = sides.dropna(subset="p_value")
    if tested.empty:
        return []
    row = tested.iloc[int(tested["p_value"].argmin())]
    if row["p_adjusted"] >= ALPHA:
        return ["Raters showed no clear preference for a place on the page."]
    picked = "picked" if len(sides) == 1 else f"picked as {row['pick']}"
    return [
        f"The place on the page matters: item {row['slot']} was {picked} {row['share']:.1%} of the "
        f"time, where positions explain {row['expected']:.1%} ({p_text(row['p_adjusted'])}). That "
        "favors no item if places were drawn at random."
    ]
