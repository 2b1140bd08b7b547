"""The report on categories: what it says, and in which order."""

from collections.abc import Sequence
from functools import partial

import pandas as pd

from crowdval.analysis.dataset import Dataset
from crowdval.analysis.frames import ALL
from crowdval.analysis.nominal import THESE_RATERS
from crowdval.analysis.report import methods, sample
from crowdval.analysis.report.document import ReportParts, folder_files
from crowdval.reporting.cells import Cell, Row, estimate, grid, number, p_value, percent
from crowdval.reporting.drawing import WantedFigure, draw_all
from crowdval.reporting.page import Block, Bullets, Grid, bullets, folded, introduced
from crowdval.reporting.wording import count, listed, quoted
from crowdval.tasks.category.figure import label_figure
from crowdval.tasks.category.trust import FEWEST_GOLD_TO_CALIBRATE
from crowdval.tasks.results import TableResults
from crowdval.vocabulary import UNSTATED

_MOST_FIGURES, _MOST_PAIRS = 20, 10
_CONFUSIONS = (
    "Common labels meet in many disagreements just because they are common. \u201cTimes "
    "expected\u201d allows for that: above 1, a pair is confused more than other pairs are."
)
_RATERS = (
    "How often each rater gives the label that another rater of the same item gives, and the label "
    "of the consensus without their own answer. A low figure may be carelessness, hard items or a "
    "minority's view, so it excludes nobody."
)
_GROUPS = (
    "Each item on which enough answers differ is tested for a difference between the rater "
    "groups. With few answers from each group, only stark differences can be shown."
)


def report_files(results: TableResults, dataset: Dataset) -> dict[str, bytes]:
    """Return every file of the report folder, by its path within it."""
    questions = results.agreement["question"].unique().tolist()
    figures = draw_all(
        [
            WantedFigure(
                f"labels_{place}" if place > 1 else "labels",
                f"The labels of {name}: their items, and what they are confused with.",
                partial(label_figure, results, name),
                partial(label_figure, results, name, narrow=True),
            )
            for place, name in enumerate(questions[:_MOST_FIGURES], 1)
        ]
    )
    asked: dict[str, Cell] = {"Question": "question"} if len(questions) > 1 else {}
    item = asked | {"Item": "display"}
    if results.item_labels["theme"].nunique() > 1:
        item["Theme"] = "theme"
    paragraph = methods_paragraph(results, dataset)
    has_measures = bool(dataset.ratings[["distance", "score"]].notna().any(axis=None))
    provenance = methods.provenance(dataset, results.options.seed, has_measures)
    tables = {
        "labels": _label_counts(results.label_counts, asked),
        "agreement": _agreement(results.agreement),
        "confusions": _confusions(results.confusions, asked),
        "sample": sample.raters(results.sample) + sample.demographics(dataset),
    }
    sections: dict[str, Sequence[Block]] = {
        "Labels": [*(drawn.picture for drawn in figures), *tables["labels"]],
        "Agreement": [*tables["agreement"], *introduced(_CONFUSIONS, *tables["confusions"])],
        "Rater groups": introduced(_GROUPS, *_contested(results.contested, item)),
        "Raters": introduced(_RATERS, *_raters(results.raters, asked)),
        "Sample and exclusions": tables["sample"],
        "How the data were handled": bullets([*dataset.notes, *results.notes]),
        "Methods": [paragraph, Bullets(provenance)],
        "Items": _items(results.item_labels, item),
    }
    parts = ReportParts(results.finding, sections, figures, results.frames, tables, paragraph)
    return folder_files(parts, dataset)


def methods_paragraph(results: TableResults, dataset: Dataset) -> str:
    """Describe what was done, in words that can go into a paper."""
    items = results.item_labels.drop_duplicates(["theme", "item"])
    used = results.sample[results.sample["used"]]
    groups = [name for name in used["rater_group"].unique() if name != UNSTATED]
    sentences = [
        methods.design(results.sample, items, sorted(set(items["item_group"])), bool(groups))
    ]
    if study := dataset.study:
        shown = count(min(study.items_per_participant, len(items)), "item")
        sentences.append(methods.procedure(dataset, f"{shown}, one to a page, in random order"))
    for name, rows in results.label_counts.groupby("question", sort=False):
        labels = listed(map(quoted, rows["label"].unique()), 20)
        sentences.append(f"On {name}, raters chose one of the unordered labels {labels}.")
    sentences += [
        methods.exclusions(results.sample, dataset),
        methods.balance(results.options, groups).replace(
            "item's mean ", "item's share of a label ", 1
        ),
    ]
    alphas = results.agreement[results.agreement["measure"] == "alpha_nominal"]
    if alphas["value"].notna().any():
        over = "items" if (alphas["scope"] == THESE_RATERS).any() else "items and raters"
        sentences.append(
            "Agreement is Krippendorff's nominal alpha, with a 95% jackknife interval over "
            f"{over}. Consensus labels come from a Dawid-Skene model with shrunken, leave-one-out "
            "confusion matrices, whose probabilities were tempered for errors that raters share."
        )
    if (results.item_labels["answer"] != "").sum() >= FEWEST_GOLD_TO_CALIBRATE:
        sentences.append("The probabilities were calibrated on the gold items, downward only.")
    if results.contested["p_value"].notna().any():
        sentences.append(
            "We compared rater groups by a permutation test of Pearson's chi-square, on each item "
            "whose totals allowed a significant result. We give mid-p values, and adjusted the "
            "exact ones by Benjamini and Hochberg's method."
        )
    return methods.paragraph(sentences, results.simulated)


def _label_counts(counts: pd.DataFrame, asked: dict[str, Cell]) -> list[Grid]:
    groups: dict[str, Cell] = (
        {"Item group": "item_group"} if set(counts["item_group"]) != {ALL} else {}
    )
    return grid(
        "Items and answers by label",
        counts,
        asked | groups | {"Label": "label"},
        {"Items with this consensus": number("n_items", 0), "Mean share": percent("share")},
    )


def _agreement(rows: pd.DataFrame) -> list[Grid]:
    alphas = rows[rows["measure"] == "alpha_nominal"]
    for name in ("agreement_observed", "agreement_chance"):
        values = rows[rows["measure"] == name].set_index("question")["value"]
        alphas = alphas.assign(**{name: alphas["question"].map(values)})
    return grid(
        "Agreement among raters",
        alphas,
        {"Question": "question", "Interval is about": "scope"},
        {
            "Items": number("n_items", 0),
            "Same label": percent("agreement_observed"),
            "By chance": percent("agreement_chance"),
            "Alpha [95% interval]": estimate("value", signed=False),
        },
    )


def _confusions(pairs: pd.DataFrame, asked: dict[str, Cell]) -> list[Grid]:
    once = pairs[(pairs["label"] < pairs["other_label"]) & (pairs["share_of_disagreements"] > 0)]
    once = once[once.groupby("question")["label"].transform("size") > 1]
    commonest = once.sort_values(["question", "share_of_disagreements"], ascending=[True, False])
    return grid(
        "The labels most often confused",
        commonest.groupby("question").head(_MOST_PAIRS),
        asked | {"One label": "label", "The other": "other_label"},
        {
            "Of all disagreements": percent("share_of_disagreements"),
            "Times expected": number("times_expected", 1),
        },
    )


def _contested(tested: pd.DataFrame, item: dict[str, Cell]) -> list[Grid]:
    def first_choices(row: Row) -> str:
        return str(row["first_choices"]).replace("); ", ")\n")

    labels = item | {"Each group's first choice": first_choices}
    values = {"p": p_value("p_value"), "Adjusted p": p_value("p_adjusted")}
    is_contested = tested["contested"].astype(bool)
    others = tested[~is_contested & tested["p_value"].notna()]
    return grid("Contested items", tested[is_contested], labels, values) + folded(
        grid("Items not shown to be contested", others, labels, values)
    )


def _raters(raters: pd.DataFrame, asked: dict[str, Cell]) -> list[Grid]:
    def group(row: Row) -> str:
        return "" if row["rater_group"] == UNSTATED else str(row["rater_group"])

    return grid(
        "Each rater's agreement, the lowest first",
        raters,
        asked | {"Rater": "participant", "Rater group": group},
        {
            "Answers": number("n", 0),
            "With another rater": percent("agreement"),
            "With the consensus": percent("consensus_agreement"),
            "Share of their commonest label": percent("favorite_share"),
        },
    )


def _items(labeled: pd.DataFrame, item: dict[str, Cell]) -> list[Grid]:
    def majority(row: Row) -> str:
        return f"{row['majority'] or 'tie'} ({row['majority_share']:.0%})"

    def probability(row: Row) -> str:
        return ">99%" if row["probability"] > 0.99 else percent("probability")(row)

    return grid(
        "Each item's label, the least sure first",
        labeled.sort_values("probability", kind="stable"),
        item | {"Majority": majority, "Consensus": "label", "Gold answer": "answer"},
        {"Probability": probability, "Answers": number("n", 0)},
        note="item_shares.csv has each item's share of every label, by rater group too.",
    )
