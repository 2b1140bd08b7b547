"""An evaluation as tables, a plot and a page."""

import math
from itertools import cycle
from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from crowdval.model.evaluation.metrics import MIN_DOCUMENTS
from crowdval.model.evaluation.names import MASKINGS, METHODS
from crowdval.reporting.figure_files import render
from crowdval.reporting.folder import frame_bytes
from crowdval.reporting.page import Bullets, Chapter, Grid, Picture, render_page
from crowdval.reporting.style import FAINT, INK, PAGE_WIDTH, dress, looks

_TITLES = {
    "author_accuracy": "Accuracy by author, %",
    "author_balanced_accuracy": "Balanced accuracy by author, %",
    "document_accuracy": "Accuracy by document, %",
    "document_balanced_accuracy": "Balanced accuracy by document, %",
    "r2": "R\u00b2 with the outside score",
    "r2_liberal": "R\u00b2 among liberals",
    "r2_conservative": "R\u00b2 among conservatives",
    "rank_deviation": "Rank deviation",
    "self_trained": "Share of runs that kept self-training",
}
_HOW = (
    "Labels were hidden from most documents, each method was trained on the rest, and its scores "
    f"were compared with the hidden labels. An author with at least {MIN_DOCUMENTS} hidden "
    "documents is scored by their mean. The default model never scores an author from a fit that "
    "knew that author's label. Whatever gets no score counts as wrong. Columns give the share of "
    "labels that were visible; cells give the mean and standard deviation over seeds. Rank "
    "deviation is 0 at the median of the scores and 1 at either end, so it should be lower for "
    "moderates than for extremes."
)


def headline(summary: pd.DataFrame) -> str:
    """Name the measure to show first: accuracy by author, where there are authors to score."""
    by_author = (summary["measure"] == "author_accuracy").any()
    return "author_accuracy" if by_author else "document_accuracy"


def table(summary: pd.DataFrame, masking: str, measure: str, group: str = "all") -> Grid:
    """Lay out one measure with a row for each method and a column for each level."""
    part = _select(summary, masking, measure, group)
    scale, digits = (100, 1) if measure.endswith("accuracy") else (1, 2)
    cells = {
        (method, level): f"{scale * mean:.{digits}f}"
        + ("" if math.isnan(sd) else f" \u00b1 {scale * sd:.{digits}f}")
        for method, level, mean, sd in part[["method", "supervision", "mean", "sd"]].to_numpy()
    }
    levels = sorted(set(part["supervision"]))
    return Grid(
        _TITLES[measure] + ("" if group == "all" else f" ({group})"),
        [masking, *(f"{level:g}%" for level in levels)],
        [
            [method, *(cells.get((method, level), "") for level in levels)]
            for method in part["method"].unique()
        ],
    )


def plot(summary: pd.DataFrame) -> Figure:
    """Draw accuracy against supervision, a panel for each masking, with its range over seeds."""
    measure = headline(summary)
    maskings, methods = summary["masking"].unique(), summary["method"].unique()
    styles = looks(set(methods) - {"default"})
    across = min(len(maskings), 3)
    down = math.ceil(len(maskings) / across)
    height = 2.7 * down + 0.2 * math.ceil(len(methods) / 4) + 0.2
    figure = Figure((PAGE_WIDTH / 72, height), layout="constrained")
    panels = figure.subplots(down, across, sharey=True, squeeze=False).ravel()
    lines = {}
    for axes, masking in zip(panels, cycle(maskings)):
        part = _select(summary, masking, measure, "all").sort_values("supervision")
        for method in methods:
            points = part[part["method"] == method]
            mean, low, high = (100 * points[name] for name in ("mean", "low", "high"))
            look = styles.get(method)
            lines[method] = axes.errorbar(
                points["supervision"],
                mean,
                ((mean - low).clip(lower=0), (high - mean).clip(lower=0)),
                color=look.color if look else INK,
                marker=look.marker if look else "o",
                linestyle=look.dashes if look else "solid",
                linewidth=1 if look else 2,
                elinewidth=0.6,
                markersize=3.5,
            )[0]
        levels = sorted(set(part["supervision"]))
        axes.set_xticks(levels, [f"{level:g}" for level in levels])
        axes.set_title(f"{masking.capitalize()} masking", size=9)
        axes.set_xlabel("Labels visible, %", size=8)
        axes.grid(axis="y", color=FAINT, linewidth=0.4)
        dress(axes, ("top", "right"))
    for axes in panels[len(maskings) :]:
        axes.remove()
    for axes in panels[::across]:
        axes.set_ylabel(_TITLES[measure], size=8)
    figure.legend(
        lines.values(), lines, loc="outside lower center", ncols=4, fontsize=8, frameon=False
    )
    return figure


def report_files(source: str, runs: pd.DataFrame, summary: pd.DataFrame) -> dict[str, bytes]:
    """Return the files of an evaluation's folder."""
    drawn = render(plot(summary))
    methods = Bullets([_describe(run) for _, run in runs.drop_duplicates("method").iterrows()])
    caption = "Means over seeds. Bars run from the lowest seed to the highest."
    sections = [Chapter("Overview", [Picture(drawn.svg, caption), _HOW, methods])]
    shown = [(measure, "all") for measure in _TITLES if measure != "rank_deviation"] + [
        (measure, group)
        for measure in (headline(summary), "rank_deviation")
        for group in ("moderates", "extremes")
    ]
    for masking in summary["masking"].unique():
        tables = (table(summary, masking, measure, group) for measure, group in shown)
        blocks: list[str | Grid] = [f"Visible labels: {MASKINGS[masking]}."]
        blocks += [grid for grid in tables if grid.rows]
        sections.append(Chapter(f"{masking.capitalize()} masking", blocks))
    return {
        "report.html": render_page("Accuracy with few labels", sections, subtitle=source),
        "runs.csv": frame_bytes(runs),
        "summary.csv": frame_bytes(summary),
        **drawn.files("accuracy"),
    }


def _describe(run: "pd.Series[Any]") -> str:
    """Say what a run's method is, and what it read."""
    text = f"{run['method']}: {METHODS[run['method']]}."
    if pd.notna(run["encoder"]):
        text += f" The encoder is {run['encoder']}."
    if pd.notna(run["max_tokens"]):
        text += f" It reads the first {run['max_tokens']} tokens of each document."
    return text


def _select(summary: pd.DataFrame, masking: str, measure: str, group: str) -> pd.DataFrame:
    return summary[
        (summary[["masking", "measure", "group"]] == [masking, measure, group]).all(axis=1)
    ]
