"""What a report on categories opens with."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from crowdval.analysis.dataset import Dataset
from crowdval.analysis.frames import Finding
from crowdval.analysis.nominal import THESE_RATERS
from crowdval.analysis.sample import unrated_caution
from crowdval.reporting.wording import count, figure, listed, quoted
from crowdval.tasks.category.question import LabeledQuestion
from crowdval.tasks.category.trust import FEWEST_GOLD_TO_CALIBRATE

SURE, LIKELY = 0.9, 0.7
"""The probabilities that divide items into sure, likely and doubtful ones."""

_NEARLY_ALL, _ENOUGH_TO_DOUBT = 0.8, 5  # a share of a gold item's answers, and their number
_TERMS = (
    (
        "Alpha",
        "Krippendorff's nominal alpha: how far raters agree beyond chance. 0 is chance and 1 is "
        "perfect. Krippendorff asks 0.8 of trained coders, or at least 0.67. Single answers from "
        "a crowd are usually lower, which is why several are pooled.",
    ),
    ("Majority", "The label that most raters gave an item. A tie gives none."),
    (
        "Consensus",
        "An item's likeliest label, once each rater is weighed by how well they agree with the "
        "others on each label. On a matter of opinion there is no one true label: use the shares.",
    ),
    (
        "Probability",
        "The chance that the consensus is right, as far as the raters' disagreement shows. A "
        "mistake that nearly all raters share looks like agreement; only gold items reveal it.",
    ),
)
_NO_GOLD = (
    "No gold item checks the probabilities. They are too high if most raters share a mistake."
)
_CONTESTED = (
    "Contested",
    "Rater groups label the item differently, beyond chance and allowing for the number of items, "
    "and no label is the first choice of them all.",
)


def state_finding(
    questions: Sequence[LabeledQuestion], frames: Mapping[str, pd.DataFrame], dataset: Dataset
) -> Finding:
    """Say how far raters agree on the first question, and what became of its items."""
    main = questions[0]
    own = {name: f[f["question"] == main.name] for name, f in frames.items() if "question" in f}
    measures = own["agreement"].set_index("measure").to_dict("index")
    alpha, labeled = measures["alpha_nominal"], own["item_labels"]
    if math.isnan(alpha["value"]):
        verdict, sentence = "descriptive", f"Agreement cannot be measured: {alpha['reason']}."
    else:
        verdict = "descriptive"
        sentence = (
            f"Two raters give an item the same label {measures['agreement_observed']['value']:.0%} "
            f"of the time, against {measures['agreement_chance']['value']:.0%} by chance "
            f"({_alpha(alpha)})."
        )
        if alpha["ci_low"] <= 0 or alpha["value"] <= 0:
            verdict = "undecided"
            sentence += " That does not show agreement beyond chance, so trust no item's label."
        elif alpha["ci_low"] > 0:
            verdict = "agreement"
            sure = int((labeled["probability"] >= SURE).sum())
            sentence += (
                f" The consensus is at least {SURE:.0%} sure of {sure:,} of the "
                f"{count(len(labeled), 'item')}"
            )
            is_checked = (labeled["answer"] != "").sum() >= FEWEST_GOLD_TO_CALIBRATE
            sentence += "." if is_checked else ", unless raters share their mistakes."
    details = [
        *_labels(labeled),
        *_confused(own["confusions"]),
        *_contested(own["contested"]),
        *_gold(labeled, main.consensus.is_lowered),
        *(_other_question(question.name, frames["agreement"]) for question in questions[1:]),
        *unrated_caution(frames["unrated_items"], None),
    ]
    if alpha["scope"] == THESE_RATERS:
        details.append("With under ten raters, the interval is about them, and not other people.")
    terms = (*_TERMS, _CONTESTED) if len(own["contested"]) else _TERMS
    tested = _tested(main, dataset)
    return Finding(verdict, sentence, tuple(details), main.name, None, tested=tested, terms=terms)


def _alpha(row: Mapping[Any, Any]) -> str:
    text = f"alpha {figure(row['value'])}"
    if row["reason"]:
        return f"{text}; {row['reason']}"
    return f"{text}, 95% interval {figure(row['ci_low'])} to {figure(row['ci_high'])}"


def _tested(main: LabeledQuestion, dataset: Dataset) -> str:
    raters = count(len(pd.unique(main.answers.rater)), "rater")
    asked = dataset.study.questions[main.name].prompt if dataset.study else ""
    wording = quoted(asked.replace("{theme}", "\u2026"), 120) if asked else main.name
    return (
        f"{raters} gave {count(len(main.answers), 'answer')} to the question {wording}, with "
        f"{count(len(main.labels), 'label')}: {listed(map(quoted, main.labels))}."
    )


def _labels(labeled: pd.DataFrame) -> list[str]:
    sizes = labeled["label"].value_counts()
    parts = listed((f"{quoted(str(label))} for {n:,}" for label, n in sizes.items()), 6)
    lines = [f"Of the items, the consensus is {parts}."]
    ties = int((labeled["majority"] == "").sum())
    overruled = int((labeled["majority"] != labeled["label"]).sum()) - ties
    if ties or overruled:
        lines[0] += f" It overrules the majority on {overruled:,}; on {ties:,} the votes are tied."
    return lines


def _gold(labeled: pd.DataFrame, is_lowered: bool) -> list[str]:
    gold = labeled[labeled["answer"] != ""]
    has_probabilities = labeled["probability"].notna().any()
    if gold.empty:
        return [_NO_GOLD] if has_probabilities else []
    right = {name: int((gold[name] == gold["answer"]).sum()) for name in ("label", "majority")}
    text = (
        f"On the {count(len(gold), 'gold item')}, the consensus is right for {right['label']:,} "
        f"and the majority for {right['majority']:,}."
    )
    if is_lowered:
        text += (
            " That is fewer than the raters' agreement suggests, so every probability is lowered."
        )
    elif has_probabilities:
        text += f" The probabilities would have it right for {gold['probability'].sum():,.0f}."
    is_overruled = (gold["majority"] != gold["answer"]) & (gold["majority_share"] >= _NEARLY_ALL)
    doubted = gold.loc[is_overruled & (gold["n"] >= _ENOUGH_TO_DOUBT), "display"]
    if len(doubted):
        text += (
            f" Check the answer of {listed(map(quoted, doubted), 3)}: at least {_NEARLY_ALL:.0%} "
            "of raters agree on another label."
        )
    return [text]


def _confused(pairs: pd.DataFrame) -> list[str]:
    unlike = pairs.dropna(subset="share_of_disagreements")
    if unlike["label"].nunique() < 3:
        return []
    most = unlike.nlargest(1, "share_of_disagreements").iloc[0]
    return [
        f"The labels most often confused are {quoted(most['label'])} and "
        f"{quoted(most['other_label'])}: {most['share_of_disagreements']:.0%} of all disagreements."
    ]


def _contested(compared: pd.DataFrame) -> list[str]:
    if compared.empty:
        return []
    found = compared.loc[compared["contested"], "display"]
    if len(found):
        return [
            f"Rater groups contest {count(len(found), 'item')}: {listed(map(quoted, found), 5)}."
        ]
    tested = int(compared["p_value"].notna().sum())
    if not tested:
        return ["Items have too few answers to tell whether rater groups contest any."]
    text = f"No item is shown to be contested between rater groups, of {tested:,} tested."
    if tested < len(compared):
        text += f" On {len(compared) - tested:,} more, too few answers differ to tell."
    return [text]


def _other_question(name: str, agreement: pd.DataFrame) -> str:
    row = agreement[agreement["question"] == name].to_dict("records")[0]
    if math.isnan(row["value"]):
        return f"On {name}, agreement cannot be measured: {row['reason']}."
    return f"On {name}: {_alpha(row)}."
