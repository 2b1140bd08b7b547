"""A validation's frames as the report's tables."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from crowdval.analysis.validation.statistics import CrowdValidation
from crowdval.analysis.validation.verdict import ModelStanding
from crowdval.reporting.cells import DASH, Cell, Row, Writer, estimate, grid, number, p_value
from crowdval.reporting.page import Grid
from crowdval.reporting.wording import figure

TITLES = {
    "accuracy": "Accuracy",
    "macro_f1": "Macro F1",
    "kappa": "Kappa",
    "spearman": "Spearman",
    "bias": "Bias",
    "mae": "Mean absolute\nerror",
    "model_mean": "Mean score",
    "crowd_mean": "Crowd's mean",
    "precision": "Precision",
    "recall": "Recall",
}
_ALT_TEST = {"winning_rate": "Winning rate", "advantage": "Advantage"}
_MOST_LABELS, _MOST_ITEMS, _MOST_AUTHORS = 15, 10, 200
_LONGEST_TEXT = 400


def _caption(validation: CrowdValidation, text: str, standing: ModelStanding) -> str:
    if len(validation.standings) == 1:
        return text
    return f"{text} ({standing.sample.crowd.question})"


def _on_two_lines(column: str, signed: bool) -> Writer:
    """Show a value above its interval."""
    return lambda row: estimate(column, signed=signed)(row).replace(" [", "\n[")


def _side_by_side(
    caption: str,
    rows: pd.DataFrame,
    labels: dict[str, str],
    titles: dict[str, str],
    note: str = "",
) -> list[Grid]:
    """Lay out rows of one measure each, with a column for each measure in `titles`."""
    keys = list(labels.values())
    wide: dict[tuple[object, ...], dict[str, object]] = {}
    for row in rows[rows["measure"].isin(titles) & rows["value"].notna()].to_dict("records"):
        own = wide.setdefault(tuple(row[key] for key in keys), {key: row[key] for key in keys})
        own.setdefault("n_items", row["n_items"])
        is_signed = row["measure"] == "bias" or row["measure"].endswith("_gap")
        own[row["measure"]] = _on_two_lines("value", is_signed)(row)
    frame = pd.DataFrame(wide.values()).reindex(columns=[*keys, "n_items", *titles])
    frame = frame.astype(object).mask(frame.isna(), DASH)
    values: dict[str, Cell] = {"Items": number("n_items", 0)}
    return grid(caption, frame, labels, values | {titles[name]: name for name in titles}, note)


def _of_models(
    validation: CrowdValidation, frame: str, standings: Sequence[ModelStanding]
) -> pd.DataFrame:
    return pd.concat([validation.rows(frame, own).assign(verdict=own.verdict) for own in standings])


def agreement(validation: CrowdValidation, standings: Sequence[ModelStanding]) -> list[Grid]:
    """Each model against all the raters."""
    crowd = standings[0].sample.crowd
    note = "Brackets hold 95% intervals."
    if crowd.preferences is not None:
        note += " Accuracy is the share of raters' choices that the scores match; a tie is half."
    elif any(own.has("bias") for own in standings):
        note += " Bias and error are in points of the scale, against each item's mean rating."
    caption = _caption(validation, "Each model against all the raters", standings[0])
    rows = _of_models(validation, "validation", standings)
    titles = {standings[0].main: TITLES[standings[0].main]} | TITLES
    return _side_by_side(caption, rows, {"Model": "model", "People": "verdict"}, titles, note)


def like_for_like(validation: CrowdValidation, standings: Sequence[ModelStanding]) -> list[Grid]:
    """Each model and a held-out rater, against the same other raters."""
    rows, grids = _of_models(validation, "validation", standings), []
    for name in dict.fromkeys([standings[0].compared, "accuracy", "mae"]):
        titles = {f"matched_{name}": "The model", f"held_out_{name}": "A held-out\nrater"}
        titles[f"{name}_gap"] = "Difference"
        caption = f"{' '.join(TITLES[name].split())} against the other raters"
        caption = _caption(validation, caption, standings[0])
        grids += _side_by_side(caption, rows, {"Model": "model"}, titles)
    return grids


def alt_test(validation: CrowdValidation, standings: Sequence[ModelStanding]) -> list[Grid]:
    """Each model's winning rate and advantage."""
    caption = f"The alt-test at epsilon {validation.options.allowance:g}"
    note = (
        "The winning rate is the share of raters whom the model may replace, and 0.5 passes. The "
        "advantage is how often the model is at least as close to the others as a rater is."
    )
    rows = _of_models(validation, "validation", standings)
    caption = _caption(validation, caption, standings[0])
    return _side_by_side(caption, rows, {"Model": "model"}, _ALT_TEST, note)


def paired_tests(validation: CrowdValidation, lead: ModelStanding) -> list[Grid]:
    """Each two models, with a table for each measure and the main one first."""
    tests, grids = validation.frames["model_tests"], []
    tests = tests[tests["question"] == lead.sample.crowd.question]
    for name in dict.fromkeys([lead.main, *tests["measure"]]):
        caption = f"{' '.join(TITLES[name].split())}: the first model less the second"
        grids += grid(
            _caption(validation, caption, lead),
            tests[tests["measure"] == name],
            {"First": "model_a", "Second": "model_b"},
            {"Difference": _on_two_lines("difference", True), "p (Holm)": p_value("p_adjusted")},
        )
    return grids


def confusion_matrix(validation: CrowdValidation, standing: ModelStanding) -> list[Grid]:
    """Items by the raters' majority and the model's label, if the labels are few enough."""
    cells = validation.rows("confusion_matrix", standing)
    if cells.empty or cells["model_label"].nunique() > _MOST_LABELS:
        return []
    table = cells.pivot_table("n", "crowd_label", "model_label", "sum", sort=False)
    rows = [
        [str(label), *(figure(n, 1).removesuffix(".0") for n in counts)]
        for label, counts in zip(table.index, table.to_numpy(), strict=True)
    ]
    caption = f"Confusion matrix of {standing.model.name}"
    note = (
        "Rated items, unweighted, by the raters' majority (rows) and the model's label (columns). "
        "An item whose majority is tied counts in equal parts."
    )
    header = ["Majority", *map(str, table.columns)]
    return [Grid(_caption(validation, caption, standing), header, rows, note=note)]


def breakdown(validation: CrowdValidation, frame: str, standing: ModelStanding) -> list[Grid]:
    """One model's results `by_label`, `by_author` or `by_rater_group`."""
    column = frame.removeprefix("by_")
    title, rows, note = column.replace("_", " "), validation.rows(frame, standing), ""
    if column == "author" and rows["author"].nunique() > _MOST_AUTHORS:
        rows = rows[rows["author"].isin(rows["author"].unique()[:_MOST_AUTHORS])]
        note = f"The {_MOST_AUTHORS} authors with the most items; by_author.csv has them all."
    if column == "label":  # Recall comes first, so that a row counts the items of that majority.
        rows = rows.sort_values("measure", ascending=False, kind="stable")
        rows = rows.assign(n_items=rows["n_items"].where(rows["measure"] == "recall", 0))
    caption = _caption(validation, f"{standing.model.name} by {title}", standing)
    return _side_by_side(caption, rows, {title.capitalize(): column}, TITLES, note)


def disagreements(validation: CrowdValidation, standing: ModelStanding) -> list[Grid]:
    """The items on which a model and the crowd differ most."""
    rows = validation.rows("disagreements", standing)
    rows = rows[np.abs(rows["difference"].to_numpy(float)) > 1e-9].head(_MOST_ITEMS)

    def text(row: Row) -> str:
        words = " ".join(row["display"].split())
        if len(words) > _LONGEST_TEXT:
            words = words[: _LONGEST_TEXT - 1] + "\u2026"
        name = row["item"] if row["item"] != row["display"] else ""
        source = ", ".join(filter(None, [name, row["author"]]))
        return f"{words} ({source})" if source else words

    values: dict[str, Cell] = {"Model": "prediction", "Crowd": "crowd"}
    note = ""
    if not standing.sample.crowd.labels:
        values = {"Model": number("prediction"), "Crowd": number("crowd")}
        note = "" if standing.model.on_scale else "The scales differ, so ranks are compared."
    values["Answers"] = number("n", 0)
    caption = _caption(validation, f"Where {standing.model.name} differs most", standing)
    return grid(caption, rows, {"Item": text}, values, note)
