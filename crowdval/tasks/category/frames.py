"""The tables of one question. docs/categories.md says what each column means."""

from dataclasses import asdict

import numpy as np
import pandas as pd

from crowdval.analysis.balance import apply_balance
from crowdval.analysis.frames import ALL, THEIR_KIND, tidy
from crowdval.analysis.inference import ALPHA, TooLittleData, benjamini_hochberg, ratio, sums
from crowdval.analysis.nominal import nominal_alpha
from crowdval.analysis.options import Options
from crowdval.analysis.ratings import Answers
from crowdval.tasks.category.contested import compare_groups
from crowdval.tasks.category.question import LabeledQuestion
from crowdval.tasks.category.shares import Shares, balanced_shares, wilson

MOST_SHARES = 500_000
"""With more pairs of an item and a label, `item_shares` lists only those that somebody chose."""

_UNTESTABLE = "however these answers fell among the groups, chance could explain it"
_ITEM = ["theme", "item", "item_group"]


def question_frames(question: LabeledQuestion, plan: Options) -> dict[str, pd.DataFrame]:
    """Compute every table of one question."""
    answers, raters = question.answers, question.raters
    coded = Answers(answers.rater, answers.item, answers.label.astype(float))
    balanced = apply_balance(coded, raters.group, raters.groups, plan.balance, plan.seed)
    shares = balanced_shares(balanced, len(question.items), answers.n_labels)
    labeled = item_labels(question)
    frames = {
        "item_labels": labeled,
        "item_shares": item_shares(question, shares),
        "label_counts": label_counts(question, labeled, shares),
        "agreement": agreement(question),
        "confusions": confusions(question),
        "raters": rater_agreement(question),
        "contested": contested(question, plan.seed),
    }
    for frame in frames.values():
        if "question" not in frame:
            frame.insert(0, "question", question.name)
    return frames


def item_labels(question: LabeledQuestion) -> pd.DataFrame:
    """Give each item's majority and its consensus."""
    counts, probabilities = question.answers.counts, question.consensus.probabilities
    n, most = counts.sum(axis=1), counts.max(axis=1)
    has_majority = (counts == most[:, None]).sum(axis=1) == 1
    probability = probabilities.max(axis=1)
    is_fitted = np.isfinite(probability)
    label = np.where(is_fitted, probabilities.argmax(axis=1), counts.argmax(axis=1))
    why_not = (
        "only one label was used" if question.answers.others.any() else "no item has two answers"
    )
    items = question.items.reset_index(drop=True)
    return items[_ITEM].assign(
        n=n,
        majority=question.named(counts.argmax(axis=1), has_majority),
        majority_share=most / n,
        label=question.named(label),
        probability=probability,
        n_unsure=items["n_unsure"],
        answer=items["answer"],
        display=items["display"],
        reason="" if is_fitted.all() else f"no probability, since {why_not}",
    )


def item_shares(question: LabeledQuestion, shares: Shares) -> pd.DataFrame:
    """Give each item's share of each label: in all, and in each rater group."""
    answers = question.answers
    item, label = np.nonzero((answers.counts > 0) | (answers.counts.size <= MOST_SHARES))
    share = shares.share[item, label]
    low, high = wilson(share, shares.size[item])
    frame = question.items[_ITEM].iloc[item].reset_index(drop=True)
    frame = frame.assign(
        label=question.named(label),
        n=answers.counts[item, label],
        share=share,
        ci_low=low,
        ci_high=high,
        probability=question.consensus.probabilities[item, label],
    )
    row = np.searchsorted(
        item * answers.n_labels + label, answers.item * answers.n_labels + answers.label
    )
    group = question.raters.group[answers.rater]
    present = np.unique(group)
    for code in present if len(present) > 1 else ():
        own = group == code
        sizes = np.bincount(answers.item[own], minlength=len(question.items))
        chosen = np.bincount(row[own], minlength=len(item))
        frame[f"share_{question.raters.groups[code]}"] = ratio(chosen, sizes[item])
    return frame


def label_counts(question: LabeledQuestion, labeled: pd.DataFrame, shares: Shares) -> pd.DataFrame:
    """Count each label's items, in all and by item group, with the mean of the items' shares."""
    groups = labeled.groupby(labeled["item_group"].replace(ALL, f"{ALL} (group)")).indices
    chosen = {ALL: np.arange(len(labeled))} | (groups if len(groups) > 1 else {})
    parts = []
    for name, rows in chosen.items():
        sizes = labeled["label"].iloc[rows].value_counts()
        counted = {
            "item_group": name,
            "label": question.labels,
            "n_items": [sizes.get(label, 0) for label in question.labels],
            "share": pd.DataFrame(shares.share[rows]).mean(),
        }
        parts.append(pd.DataFrame(counted))
    return pd.concat(parts, ignore_index=True)


def agreement(question: LabeledQuestion) -> pd.DataFrame:
    """Give nominal alpha, and the two shares that it is made of."""
    common = {"question": question.name, "theme": ALL, "scope": THEIR_KIND}
    try:
        alpha = nominal_alpha(question.for_agreement)
    except TooLittleData as reason:
        return tidy("agreement", [common | {"measure": "alpha_nominal", "reason": str(reason)}])
    rows = [common | asdict(alpha) | {"measure": "alpha_nominal"}]
    for measure, value in {"observed": alpha.observed, "chance": alpha.chance}.items():
        own = {"measure": f"agreement_{measure}", "value": value, "n_items": alpha.n_items}
        rows.append(common | own | {"scope": ""})
    return tidy("agreement", rows)


def confusions(question: LabeledQuestion) -> pd.DataFrame:
    """Say how often a second rater gives `other_label` where a first gave `label`."""
    pairs = question.for_agreement.coincidences()
    totals = pairs.sum(axis=1)
    first, second = np.nonzero(np.outer(totals, totals))
    is_unlike = first != second
    unlike = pairs[first, second] * is_unlike
    by_chance = totals[first] * totals[second] * is_unlike
    of_disagreements = ratio(2 * unlike, np.full(len(first), unlike.sum()))
    return pd.DataFrame(
        {
            "label": question.named(first),
            "other_label": question.named(second),
            "share": pairs[first, second] / totals[first],
            "share_of_disagreements": np.where(is_unlike, of_disagreements, np.nan),
            "times_expected": ratio(of_disagreements * by_chance.sum(), 2 * by_chance),
        }
    )


def rater_agreement(question: LabeledQuestion) -> pd.DataFrame:
    """Say how often each rater agrees with the others, the lowest first."""
    answers, raters = question.answers, question.raters
    shared = answers.others > 0
    rater, size = answers.rater[shared], len(question.rater_names)
    n, n_shared = np.bincount(answers.rater, minlength=size), np.bincount(rater, minlength=size)
    agreeing = answers.agreeing[shared] / answers.others[shared]
    with_consensus = (question.consensus.of_others == answers.label)[shared]
    uses, times = np.unique(answers.rater * answers.n_labels + answers.label, return_counts=True)
    favorite = np.zeros(size)
    np.maximum.at(favorite, uses // answers.n_labels, times)
    frame = pd.DataFrame(
        {
            "participant": question.rater_names,
            "rater_group": raters.table["rater_group"].iloc[:size],
            "n": n,
            "n_shared": n_shared,
            "agreement": ratio(sums(rater, agreeing, size), n_shared),
            "consensus_agreement": ratio(sums(rater, with_consensus.astype(float), size), n_shared),
            "favorite_share": ratio(favorite, n),
        }
    )
    return frame[n > 0].sort_values("agreement", kind="stable", ignore_index=True)


def contested(question: LabeledQuestion, seed: int) -> pd.DataFrame:
    """Test each item that two rater groups answered, and not all alike. The clearest come first."""
    names, answers = question.raters.groups[:-1], question.answers
    stated = answers.where(question.raters.group[answers.rater] < len(names))
    group = question.raters.group[stated.rater]
    starts = np.searchsorted(stated.item, np.arange(len(question.items) + 1))
    mixed = pd.DataFrame({"group": group, "label": stated.label}).groupby(stated.item).nunique()
    tested = mixed.index[(mixed > 1).all(axis=1)].to_numpy(np.intp)
    tables, views, is_split = [], [], []
    for item in tested:
        rows = slice(starts[item], starts[item + 1])
        cells = group[rows] * stated.n_labels + stated.label[rows]
        table = np.bincount(cells, minlength=len(names) * stated.n_labels).reshape(len(names), -1)
        present = np.flatnonzero(table.any(axis=1))
        table = table[present]
        tables.append(table[:, table.any(axis=0)])
        # Groups are split if no label is a first choice of them all.
        is_split.append(not (table == table.max(axis=1, keepdims=True)).all(axis=0).any())
        views.append(
            "; ".join(
                f"{names[code]}: {question.labels[own.index(max(own))]} ({max(own)} of {sum(own)})"
                for code, own in zip(present, table.tolist(), strict=True)
            )
        )
    tests = compare_groups(tables, np.random.default_rng(seed))
    adjusted = benjamini_hochberg(tests.exact_p)
    frame = question.items.iloc[tested]
    frame = frame[_ITEM].assign(
        n=np.diff(starts)[tested],
        first_choices=pd.array(views, dtype="str"),
        p_value=tests.mid_p,
        p_adjusted=adjusted,
        contested=(adjusted < ALPHA) & np.array(is_split, dtype=bool),
        display=frame["display"],
        reason=np.where(np.isnan(tests.mid_p), _UNTESTABLE, ""),
    )
    return frame.sort_values(["contested", "p_value"], ascending=[False, True], ignore_index=True)
