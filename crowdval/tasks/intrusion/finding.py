"""What an intrusion study found, in plain words."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from crowdval.analysis.frames import Finding
from crowdval.analysis.inference import ALPHA
from crowdval.reporting.wording import count, figure, listed, p_text, quoted
from crowdval.tasks.intrusion.task import CHOICE
from crowdval.vocabulary import UNGROUPED

ABOVE, NOT_SHOWN = "above chance", "not shown above chance"

_MOST_LISTED = 6
_FEW_RATERS = 10
_TERMS = (
    ("Intruder", "A word from another topic, shown among a topic's own top words."),
    (
        "Share right",
        "How often people chose the intruder. They can do so only if the topic's own words hang "
        "together. A model's share is the mean of its topics' shares.",
    ),
    ("Chance", "The share that guessing would give: one in the number of options."),
    (
        "95% interval",
        "For a model, it allows for other raters and other topics of the same kind. For a topic, "
        "it allows for other raters. Another training run of the same model may differ by more.",
    ),
)


def finding_of(frames: Mapping[str, pd.DataFrame], has_raters: bool) -> Finding:
    """Say whether people find the intruders, and whether the models differ."""
    models = frames["group_means"].sort_values("mean", ascending=False, kind="stable")
    rows, topics = models.to_dict("records"), frames["topic_scores"].dropna(subset="mean")
    if len(rows) == 1:
        verdict, sentence = _one_model(rows[0])
        details = []
    else:
        verdict, sentence = _several_models(rows, frames["tests"])
        details = [_model_in_brief(row) for row in rows[:_MOST_LISTED]]
        details += _differences(frames["tests"])
    details += [_topics(topics), *_agreement(frames["agreement"])]
    sample = frames["sample"]
    raters = int(sample.loc[sample["used"], "n_raters"].sum())
    if has_raters and raters < _FEW_RATERS:
        details.append(f"With only {count(raters, 'rater')}, the results say little about others.")
    who = f"{count(raters, 'rater')} gave" if has_raters else "The file has"
    tested = (
        f"{who} {count(int(topics['n'].sum()), 'answer')} on {count(len(topics), 'topic')}, each "
        "a choice of the word that does not belong. Models are judged with topics as the unit."
    )
    return Finding(verdict, sentence, tuple(details), CHOICE, None, tested=tested, terms=_TERMS)


def _one_model(row: Mapping[Any, Any]) -> tuple[str, str]:
    whose = "" if row["item_group"] == UNGROUPED else f" in the topics of {row['item_group']}"
    found = f"People found the intruder{whose} {row['mean']:.0%} of the time{_interval(row)}"
    chance = f"the {row['chance']:.0%} that guessing gives"
    if row["reason"]:
        return "descriptive", f"{found}, against {chance}. There is no test: {row['reason']}."
    if row["p_value"] < ALPHA:
        return ABOVE, f"{found}, which is above {chance} ({p_text(row['p_value'])})."
    return (
        "undecided",
        f"{found}, which is not shown to be above {chance} ({p_text(row['p_value'])}).",
    )


def _several_models(rows: list[dict[Any, Any]], tests: pd.DataFrame) -> tuple[str, str]:
    best, worst = rows[0], rows[-1]
    found = (
        f"People found the intruder most often in {best['item_group']} ({best['mean']:.0%}) and "
        f"least often in {worst['item_group']} ({worst['mean']:.0%}); guessing gives "
        f"{sum(row['chance'] for row in rows) / len(rows):.0%}."
    )
    if tests["p_adjusted"].isna().all():
        return "descriptive", f"{found} The models cannot be compared: {tests['reason'].iloc[0]}."
    clear = [_ordered(test) for test in tests[tests["p_adjusted"] < ALPHA].to_dict("records")]
    if not clear:
        return "undecided", f"{found} With topics as the unit, no model is shown to beat another."
    pairs = listed((f"{ahead} beats {behind}" for ahead, behind in clear), 3)
    rest = "; no other difference is shown" if len(clear) < len(tests) else ""
    return "different", f"{found} With topics as the unit, {pairs}{rest}."


def _model_in_brief(row: Mapping[Any, Any]) -> str:
    verdict = ABOVE if row["p_value"] < ALPHA else NOT_SHOWN
    if row["reason"]:
        verdict = f"with no test, as {row['reason']}"
    return (
        f"{row['item_group']}: {row['mean']:.0%} right{_interval(row)} on "
        f"{count(row['n_topics'], 'topic')}, {verdict}."
    )


def _differences(tests: pd.DataFrame) -> list[str]:
    lines = []
    for test in tests.dropna(subset="p_adjusted").nsmallest(3, "p_value").to_dict("records"):
        ahead, behind = _ordered(test)
        sign = 1 if test["difference"] > 0 else -1
        low, high = sorted(100 * sign * test[end] for end in ("ci_low", "ci_high"))
        lines.append(
            f"{ahead} minus {behind}: {figure(100 * abs(test['difference']), 1)} percentage points "
            f"(95% interval {figure(low, 1)} to {figure(high, 1)}; adjusted "
            f"{p_text(test['p_adjusted'])})."
        )
    return lines


def _topics(topics: pd.DataFrame) -> str:
    weak = topics[topics["verdict"] != ABOVE].sort_values("mean", kind="stable")
    text = f"Topics shown to be above chance: {len(topics) - len(weak):,} of {len(topics):,}."
    if weak.empty:
        return text
    names = listed(
        f"{quoted(r['topic'])} ({r['mean']:.0%})" for r in weak.head(3).to_dict("records")
    )
    return f"{text} The weakest of the others: {names}."


def _agreement(agreement: pd.DataFrame) -> list[str]:
    return [
        f"The topics' shares correlate {figure(row['value'])} with their own scores (Spearman; 95% "
        f"interval {figure(row['ci_low'])} to {figure(row['ci_high'])})."
        for row in agreement.head(1).dropna(subset="ci_low").to_dict("records")
    ]


def _ordered(test: Mapping[Any, Any]) -> tuple[str, str]:
    a, b = test["group_a"], test["group_b"]
    return (a, b) if test["difference"] > 0 else (b, a)


def _interval(row: Mapping[Any, Any]) -> str:
    return "" if row["reason"] else f" (95% interval {row['ci_low']:.0%} to {row['ci_high']:.0%})"
