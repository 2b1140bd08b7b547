"""Every statistic of a pairs or best-worst study, as frames."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import combinations

import numpy as np
import pandas as pd

from crowdval.analysis.agreement import spearman_interval, spearman_within_themes
from crowdval.analysis.dataset import Dataset
from crowdval.analysis.frames import ALL, THEIR_KIND, THESE_ITEMS, Row, adjusted, tidy
from crowdval.analysis.inference import Estimate, Flags, TooLittleData, one_thread
from crowdval.analysis.labels import encode
from crowdval.analysis.options import Options
from crowdval.analysis.sample import unrated_caution
from crowdval.tasks.comparing.answers import Compared
from crowdval.tasks.comparing.checks import (
    correlation,
    opposed_raters,
    reason_to_count_alike,
    sides,
    split_half,
)
from crowdval.tasks.comparing.contrasts import GroupContrasts
from crowdval.tasks.comparing.encoding import Encoded, encode_comparisons
from crowdval.tasks.comparing.finding import state_finding
from crowdval.tasks.comparing.positions import REACH, Positions, fit_positions, standard_errors
from crowdval.tasks.results import TableResults
from crowdval.vocabulary import EXTREME_SCORE, UNSTATED, Balance

_DISSENT = 0.25  # of a rater group, who seem careless only beside the other groups

_GroupFits = dict[int, tuple[Compared, Positions]]


@one_thread()
def analyze_comparisons(dataset: Dataset, picks: Sequence[str], options: Options) -> TableResults:
    """Place the items, compare their groups, and check the raters."""
    encoded = encode_comparisons(dataset, picks, options.balance)
    answers, own_fits = encoded.answers, _fit_rater_groups(encoded)
    positions = fit_positions(answers, encoded.shares)
    cautions, halves = unrated_caution(encoded.unrated, None), split_half(answers, options.seed)
    opposed = opposed_raters(answers, positions)
    reason = _dissenting_group(encoded, positions, own_fits)
    if reason := reason or reason_to_count_alike(answers, positions, opposed, halves["split_half"]):
        positions = fit_positions(answers, encoded.shares, weigh_raters=False)
        cautions.append(reason)
    group_means, tests = _compare_item_groups(encoded, positions)
    frames = {
        "item_scores": _scores(encoded.items, answers, positions),
        "group_means": group_means,
        "tests": tests,
        "agreement": _agreement(encoded, positions, own_fits, halves, options.seed),
        "sides": sides(answers, positions, list(picks)),
        "rater_group_positions": _rater_group_positions(encoded, own_fits),
        "raters": _raters(encoded, positions, opposed),
        "unrated_items": tidy("unrated_items", encoded.unrated),
        "sample": encoded.sample,
    }
    finding = state_finding(frames, dataset, cautions)
    applied = replace(options, balance=encoded.balance)
    notes = tuple(_notes(encoded, options.balance))
    return TableResults(finding, notes, applied, dataset.simulated, frames)


def _notes(encoded: Encoded, asked: Balance) -> list[str]:
    """Say which answers do not count, and which balance was used instead of the one asked for."""
    notes, sample = [], encoded.sample
    if by_status := int(sample.loc[~sample["used"], "n_answers"].sum()):
        notes.append(f"Answers left out by their raters' status: {by_status:,}.")
    if weightless := int(sample.loc[sample["used"], "n_answers"].sum()) - len(encoded.answers):
        notes.append(
            f"Answers from raters in no weighted group ({weightless:,}) do not count; --balance "
            "none counts them."
        )
    if encoded.shares is None:
        if asked != "none" and set(encoded.raters.groups) != {UNSTATED}:
            notes.append("The raters are not in several groups, so the balance is none.")
    elif asked == "downsample":
        notes.append("Dropping comparisons could part the items, so the balance is equal instead.")
    return notes


def _fit_rater_groups(encoded: Encoded) -> _GroupFits:
    answers, names = encoded.answers, encoded.raters.groups
    codes = [int(code) for code in np.unique(answers.group) if names[code] != UNSTATED]
    parts = {code: answers.where(answers.group == code) for code in codes if len(codes) > 1}
    return {code: (part, fit_positions(part)) for code, part in parts.items()}


def _dissenting_group(encoded: Encoded, pooled: Positions, own_fits: _GroupFits) -> str:
    """Tell of a rater group whose shared view would be mistaken for carelessness."""
    for code, (part, own) in own_fits.items():
        if part.rater is not None:
            lost = own.attentive[part.rater].mean() - pooled.attentive[part.rater].mean()
            if lost > _DISSENT and own.item_sd > pooled.item_sd / 3:
                return (
                    f"The {encoded.raters.groups[code]} raters agree among themselves but not with "
                    "the others, so no rater was taken for careless. One line may not suit these "
                    "items: see rater_group_positions.csv."
                )
    return ""


def _scores(items: pd.DataFrame, answers: Compared, positions: Positions) -> pd.DataFrame:
    se = standard_errors(answers, positions)
    scores = items[["theme", "item", "item_group"]].assign(
        n=answers.times_shown,
        mean=positions.mean,
        se=se,
        ci_low=positions.mean - REACH * se,
        ci_high=positions.mean + REACH * se,
        scope=THESE_ITEMS,
        counting=answers.counting(),
        score=items["score"].astype(float),
        display=items["display"],
    )
    return scores[scores["n"] > 0].sort_values("mean", ascending=False, ignore_index=True)


def _rater_group_positions(encoded: Encoded, own_fits: _GroupFits) -> pd.DataFrame:
    columns = ["rater_group", "theme", "item", "item_group", "n", "mean", "se", "ci_low", "ci_high"]
    parts = [
        _scores(encoded.items, *fit).assign(rater_group=encoded.raters.groups[code])[columns]
        for code, fit in own_fits.items()
    ]
    return pd.concat(parts, ignore_index=True) if parts else pd.DataFrame(columns=columns)


def _estimated(estimate: Estimate) -> Row:
    low, high = estimate.interval()
    return {"se": estimate.se, "df": estimate.df, "ci_low": low, "ci_high": high}


def _compare_item_groups(encoded: Encoded, fit: Positions) -> tuple[pd.DataFrame, pd.DataFrame]:
    group, names = encode(encoded.items["item_group"])
    contrasts, sizes = GroupContrasts(encoded.answers, fit, group), np.bincount(group)
    common: Row = {"question": "position", "theme": ALL, "scope": THEIR_KIND}
    means, tests = [], []
    for code, name in enumerate(names if len(names) > 1 else ()):
        row = common | {"item_group": name, "n_items": sizes[code]}
        try:
            estimate = contrasts.mean(code)
            means.append(row | _estimated(estimate) | {"mean": estimate.value})
        except TooLittleData as reason:
            means.append(row | {"mean": fit.mean[group == code].mean(), "reason": str(reason)})
    for a, b in combinations(range(len(names)), 2):
        row = common | {"group_a": names[a], "group_b": names[b], "method": "items"}
        row |= {"n_a": sizes[a], "n_b": sizes[b]}
        try:
            estimate = contrasts.difference(a, b)
            row |= {"difference": estimate.value, "t": estimate.t, "p_value": estimate.p_value}
            tests.append(row | _estimated(estimate))
        except TooLittleData as reason:
            tests.append(row | {"reason": str(reason)})
    of_means = ["theme", "item_group", "n_items", "mean", "se", "df", "ci_low", "ci_high"]
    tested = adjusted(tidy("tests", tests)) if tests else tidy("tests", [])
    unused = ["question", "effect_size", "effect_ci_low", "effect_ci_high", "p_clustered", "note"]
    return tidy("group_means", means)[[*of_means, "scope", "reason"]], tested.drop(columns=unused)


def _agreement(
    encoded: Encoded, fit: Positions, own_fits: _GroupFits, halves: Mapping[str, float], seed: int
) -> pd.DataFrame:
    items = encoded.items
    reason = "too few items are in both halves" if np.isnan(halves["split_half"]) else ""
    rows: list[Row] = [{"measure": m, "value": v, "reason": reason} for m, v in halves.items()]
    score = items["score"].to_numpy(float)
    picked = (items["picked_by"] == EXTREME_SCORE).to_numpy()
    variants = {"spearman_score": score}
    if picked.any():
        variants["spearman_score_unpicked"] = np.where(picked, np.nan, score)
    for measure, values in variants.items():
        rho, known = correlation(values, fit.mean, ranked=True), np.isfinite(values)
        row: Row = {"measure": measure, "value": rho, "n_items": known.sum(), "scope": THEIR_KIND}
        row["circular"] = bool(picked[known].any())
        if np.isnan(rho):
            row["reason"] = "fewer than 4 items have scores that differ"
        else:
            row["ci_low"], row["ci_high"] = spearman_interval(rho, int(known.sum()))
            try:
                theme = encode(items["theme"])[0][known]
                row |= spearman_within_themes(values[known], fit.mean[known], theme, seed)
            except TooLittleData as reason:
                row["reason"] = str(reason)
        rows.append(row)
    for a, b in combinations(own_fits, 2):
        one, other = (
            np.where(own_fits[c][0].times_shown, own_fits[c][1].mean, np.nan) for c in (a, b)
        )
        between = f"{encoded.raters.groups[a]} and {encoded.raters.groups[b]}"
        rho = correlation(one, other, ranked=True)
        rows.append({"measure": "spearman_rater_groups", "value": rho, "between": between})
    common: Row = {"theme": ALL, "item_group": ALL, "n_items": len(items), "circular": False}
    common |= {
        **dict.fromkeys(("ci_low", "ci_high", "within_themes", "within_themes_p_value"), np.nan),
        "scope": THESE_ITEMS,
        "between": "",
        "reason": "",
    }
    return pd.DataFrame([{"measure": "", "value": np.nan} | common | row for row in rows])


def _raters(encoded: Encoded, fit: Positions, opposed: Flags) -> pd.DataFrame:
    answers = encoded.answers
    rater = np.zeros(0, np.intp) if answers.rater is None else answers.rater
    codes, pages = np.unique(rater, return_counts=True)
    first = np.bincount(rater, answers.is_picked[0, 0, : len(rater)])
    return pd.DataFrame(
        {
            "participant": np.array(encoded.rater_names, dtype=object)[codes],
            "rater_group": encoded.raters.table["rater_group"].to_numpy()[codes],
            "n": pages,
            "careless_probability": 1 - fit.attentive[codes],
            "opposed": opposed[codes],
            "sharpness": fit.sharpness[codes],
            "share_first": first[codes] / pages,
        }
    )
