"""The finding in plain words."""

from typing import Any

import pandas as pd

from crowdval.analysis.inference import ALPHA, holm
from crowdval.analysis.items import CONTROL, REFERENCES
from crowdval.analysis.neutrality import (
    LEANING,
    LESS_NEUTRAL,
    MORE_NEUTRAL,
    NEUTRAL,
    UNDECIDED,
    main_verdict,
)
from crowdval.analysis.question import Question
from crowdval.analysis.results import ALL, Finding
from crowdval.analysis.wording import count, listed, p_text

Record = dict[Any, Any]

_CANNOT_TELL = "The data cannot decide whether the item groups differ"


def state_finding(question: Question, frames: dict[str, pd.DataFrame]) -> Finding:
    """Word the finding on the main question, from the frames of `Results`."""
    own = {
        name: frames[name][frames[name]["question"] == question.name]
        for name in ("neutrality", "lean_comparisons", "tests", "sensitivity")
    }
    target = question.items.target if question.scale.bipolar else None
    if target is None:
        verdict, sentence, details = _differences(question, own["tests"])
    else:
        verdict = main_verdict(question)
        row = _by_name(own["neutrality"], "item_group").get(target)
        sentence = _neutrality_sentence(target, row, verdict)
        details = _comparisons(own["lean_comparisons"]) + _qualifications(row, verdict)
    changed = own["sensitivity"][own["sensitivity"]["changed"].astype(bool)]
    if len(changed):
        variants = listed(dict.fromkeys(changed["variant"]))
        details.append(f"Some conclusions change when the analysis does ({variants}).")
    return Finding(verdict, sentence, tuple(details), question.name, target)


def _by_name(frame: pd.DataFrame, column: str) -> dict[str, Record]:
    return {row[column]: row for row in frame[frame["theme"] == ALL].to_dict("records")}


def _neutrality_sentence(target: str, row: Record | None, verdict: str) -> str:
    if row is None or pd.isna(row["rms_lean"]):
        reason = row["reason"] if row else "none has a usable rating"
        return f"The data cannot decide whether the {target} items are neutral: {reason}."
    subject = f"the {count(row['n_items'], f'{target} item')}"
    lean = (
        f"typical lean {row['rms_lean']:.2f} on a scale from 0 to 1, 95% interval "
        f"{row['ci_low']:.2f} to {row['ci_high']:.2f}"
    )
    margin = f"the margin of {row['margin']:g}"
    if verdict == NEUTRAL:
        found = (
            f"Raters found {subject} neutral: within {margin} ({lean}; {p_text(row['p_value'])})"
        )
        if row["n_contested"] > 0:
            found += (
                f", though rater groups put {row['n_contested']:,.0f} of them on opposite sides"
            )
        return f"{found}."
    if verdict == LEANING:
        return f"Raters did not find {subject} neutral: beyond {margin} ({lean})."
    opening = f"The data cannot decide whether raters find {subject} neutral"
    if row["verdict"] == NEUTRAL:
        return (
            f"{opening}: they stay within {margin} ({lean}), but the reference items did not "
            "lean clearly more, so these raters may not have seen lean where there is some."
        )
    return f"{opening}: the lean may lie on either side of {margin} ({lean})."


def _comparisons(frame: pd.DataFrame) -> list[str]:
    sentences: list[str] = []
    for other, row in _by_name(frame, "group_b").items():
        if other not in (CONTROL, *REFERENCES) or pd.isna(row["p_adjusted"]):
            continue
        figures = (
            f"({row['rms_a']:.2f} against {row['rms_b']:.2f}; adjusted {p_text(row['p_adjusted'])})"
        )
        if other == CONTROL:
            opening = {
                MORE_NEUTRAL: "Filtering made words more neutral than the unfiltered controls",
                LESS_NEUTRAL: "Filtering made words less neutral than the unfiltered controls",
                UNDECIDED: "The data cannot decide whether filtering makes words more neutral "
                "than the unfiltered controls",
            }[row["verdict"]]
        else:
            opening = {
                MORE_NEUTRAL: "They lean less",
                LESS_NEUTRAL: "They lean more",
                UNDECIDED: "The data cannot decide whether words of their kind lean less",
            }[row["verdict"]] + f" than the {other} references"
        sentences.append(f"{opening} {figures}.")
    return sentences[::-1]


def _qualifications(row: Record | None, verdict: str) -> list[str]:
    if row is None or pd.isna(row["rms_lean"]):
        return []
    sentences = []
    if verdict != UNDECIDED:
        holds = "also holds" if row["kind_verdict"] == verdict else "is not established"
        sentences.append(
            f"The verdict is about these very items. It {holds} for others of their kind."
        )
    sentences.append(
        f"One by one, {row['n_neutral']:,} can be called neutral, {row['n_leaning']:,} leaning "
        f"and {row['n_undecided']:,} undecided."
    )
    if row["n_contested"] > 0 and verdict != NEUTRAL:
        sentences.append(f"Rater groups put {row['n_contested']:,.0f} of them on opposite sides.")
    if pd.notna(row["relevance"]):
        sentences.append(f"Their mean relevance to the theme is {row['relevance']:.2f} out of 1.")
    return sentences


def _differences(question: Question, tests: pd.DataFrame) -> tuple[str, str, list[str]]:
    pooled = tests[tests["theme"] == ALL]
    main = pooled[pooled["method"] == "items"]
    if main.empty:
        rated = count(int((question.means.n > 0).sum()), "item")
        return (
            "descriptive",
            f"Raters scored {rated} on {question.name}, with no groups to compare.",
            [],
        )
    clustered = holm(main["p_clustered"].to_numpy(float))
    tested = main.assign(holds=(main["p_adjusted"] < ALPHA) & (clustered < ALPHA))
    tested = tested.dropna(subset="p_value")
    tested = tested.sort_values(["holds", "p_value"], ascending=[False, True])
    if tested.empty:
        reason = main["reason"].iloc[0]
        return UNDECIDED, f"{_CANNOT_TELL}: {reason}.", []
    best = tested.iloc[0]
    sign = 1 if best["difference"] > 0 else -1
    higher, lower = (best["group_a"], best["group_b"])[::sign]
    low, high = sorted([sign * best["ci_low"], sign * best["ci_high"]])
    gap = (
        f"{higher} items {abs(best['difference']):.2f} higher than {lower} items on "
        f"{question.name} (scale from {question.scale.floor:g} to 1; 95% interval {low:.2f} "
        f"to {high:.2f}; adjusted {p_text(best['p_adjusted'])})"
    )
    if best["p_adjusted"] >= ALPHA:
        return UNDECIDED, f"{_CANNOT_TELL}: at their clearest, raters put {gap}.", []
    if not best["holds"]:
        doubt = "but not once shared raters and forms of one word are allowed for"
        return UNDECIDED, f"{_CANNOT_TELL}: raters put {gap}, {doubt}.", []
    details = []
    if len(tested) > 1:
        differing = int(tested["holds"].sum())
        details.append(
            f"That is the clearest difference; {differing} of {len(tested)} pairs differ."
        )
    pair = pooled[(pooled["group_a"] == best["group_a"]) & (pooled["group_b"] == best["group_b"])]
    for method, name in (("mixed", "The mixed model"), ("blocked", "The test within themes")):
        for row in pair[pair["method"] == method].dropna(subset="p_value").to_dict("records"):
            agrees = row["p_adjusted"] < ALPHA and row["difference"] * sign > 0
            does = "confirms it" if agrees else "does not confirm it"
            details.append(f"{name} {does} (adjusted {p_text(row['p_adjusted'])}).")
    return "different", f"Raters put {gap}.", details
