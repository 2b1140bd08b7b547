"""The tables and the figure of corrected estimates."""

import math
from functools import partial

import pandas as pd

from crowdval.analysis.estimates.evidence import is_comparison
from crowdval.analysis.estimates.plot import MOST_ROWS, draw_estimates
from crowdval.analysis.estimates.sentences import QuestionEstimates
from crowdval.analysis.estimates.table import OWN_SCALE, made_the_strata
from crowdval.reporting import cells
from crowdval.reporting.drawing import WantedFigure
from crowdval.reporting.page import Grid, folded


def side_by_side(frame: pd.DataFrame) -> pd.DataFrame:
    """Give a row for each quantity: the corrected row, with the model's and the crowd's figures."""
    own, crowd, best = (
        frame[frame["method"] == method].reset_index(drop=True)
        for method in ("model", "crowd", "corrected")
    )
    return best.assign(
        own=own["estimate"],
        on_scale=own["note"] != OWN_SCALE,
        crowd=crowd["estimate"],
        crowd_low=crowd["ci_low"],
        crowd_high=crowd["ci_high"],
    )


def grids(result: QuestionEstimates, formula: str | None) -> list[Grid]:
    """Give a table for each kind of quantity. Those of any further models are folded."""
    rows, crowd = side_by_side(result.frame), result.sample.crowd
    points = ", in percentage points" if crowd.labels else ""
    what = "net wins a showing" if is_comparison(crowd) else crowd.question
    captions = {
        "mean": f"{'Shares' if crowd.labels else 'Mean'} of {what} in the whole corpus",
        "difference": f"Differences in {what} between groups{points}",
        "coefficient": f"Least-squares coefficients of {formula}",
    }
    is_first = rows["model"] == result.model
    shown, further = [], []
    for kind, caption in captions.items():
        is_kind = rows["kind"] == kind
        shown += _grid(result, f"{caption}, with {result.model}", rows[is_kind & is_first])
        further += _grid(result, f"{caption}, with other models", rows[is_kind & ~is_first])
    return [*shown, *folded(further)]


def _grid(result: QuestionEstimates, caption: str, rows: pd.DataFrame) -> list[Grid]:
    def value(column: str, interval: str = "") -> cells.Writer:
        def write(row: cells.Row) -> str:
            if math.isnan(row[column]):
                return cells.DASH
            text = result.write(row[column], row["kind"])
            if not interval or math.isnan(row[f"{interval}_low"]):
                return text
            return f"{text}\n{result.ends(dict(row), interval)}"

        return write

    def for_others(row: cells.Row) -> str:
        if row["raters"] != "these" or math.isnan(row["new_raters_low"]):
            return ""
        return result.ends(dict(row), "new_raters")

    def own(row: cells.Row) -> str:
        return value("own")(row) + ("" if row["on_scale"] else "*")

    names: dict[str, cells.Cell] = {}
    if (rows["model"] != result.model).any():
        names["Model"] = "model"
    if (rows["kind"] == "coefficient").any():
        names["Term"] = "quantity"
    else:
        names["Group"] = "group"
        if result.sample.crowd.labels:
            names["Label"] = "quantity"
    note = "Under each estimate is its 95% interval. Worth is how many times as many ratings the "
    note += "crowd alone would need for as narrow a one"
    is_guided = made_the_strata(result.sample, result.model) and "Model" not in names
    note += ", in a simple random sample." if is_guided else "."
    if not rows["on_scale"].all():
        note += f" * {cells.sentence(OWN_SCALE)}"
    values: dict[str, cells.Cell] = {
        "Corrected": value("estimate", "ci"),
        "For other raters": for_others,
        "Crowd alone": value("crowd", "crowd"),
        "Model alone": own,
        "Rated": lambda row: f"{row['n_rated']:,} of {row['n_units']:,}",
        "Worth": cells.number("worth", 1),
    }
    return cells.grid(caption, rows, names, values, note)


def figures(result: QuestionEstimates, simulated: bool) -> list[WantedFigure]:
    """Draw the first model's means or shares or, where there are none, its differences."""
    rows = side_by_side(result.frame)
    rows = rows[(rows["model"] == result.model) & rows["estimate"].notna()]
    rows = rows[rows["kind"] != "coefficient"]
    if rows.empty:
        return []
    kind, crowd = rows["kind"].iloc[0], result.sample.crowd
    rows = rows[rows["kind"] == kind]
    note = "Lines are 95% intervals."
    if len(rows) > MOST_ROWS:
        note += f" The first {MOST_ROWS} of {len(rows):,} rows are shown."
    axis = "Share of raters" if crowd.labels else f"Mean {crowd.question}"
    if kind == "difference":
        axis = "Difference in net wins a showing"
    rows = rows.head(MOST_ROWS)
    rows = rows.assign(text=[result.stated(row, level="") for row in rows.to_dict("records")])
    title = f"What raters would say of all {result.corpus}"
    draw = partial(draw_estimates, rows, title, axis, note, bool(crowd.labels), simulated)
    caption = f"The predictions of {result.model} corrected by the crowd, beside the crowd alone."
    narrow = partial(draw, narrow=True)
    return [
        WantedFigure("estimates", caption, draw),
        WantedFigure("estimates_narrow", caption, narrow),
    ]
