"""One figure a question: how many items each label has, and what it is confused with."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, StrMethodFormatter

from crowdval.analysis.frames import ALL
from crowdval.errors import CrowdvalError
from crowdval.reporting import style
from crowdval.reporting.wording import listed
from crowdval.tasks.category.finding import LIKELY, SURE
from crowdval.tasks.results import TableResults

_MOST_LABELS = 12
_DARK, _MIDDLE, _LIGHT = "#1d6558", "#6fb3a5", "#cbd3d1"
_BANDS = {
    f"Probability {SURE:.0%} or more": (SURE, _DARK),
    f"{LIKELY:.0%} to {SURE:.0%}": (LIKELY, _MIDDLE),
    f"Under {LIKELY:.0%}, or unknown": (0.0, _LIGHT),
}
_GRID_WIDTH, _GAP, _AXIS_ROOM = 210.0, 22.0, 30.0


def label_figure(
    results: TableResults, question: str | None = None, narrow: bool = False
) -> Figure:
    """Draw a row a label: its items by certainty, and a second rater's answers.

    The two stand side by side or, if `narrow`, above each other.
    """
    name = question or results.finding.question
    counts = results.label_counts
    if name not in set(counts["question"]):
        known = listed(counts["question"].unique())
        raise CrowdvalError(f"There is no question {name!r}; choose from {known}.")
    counts = counts[(counts["question"] == name) & (counts["item_group"] == ALL)]
    labels = counts.nlargest(_MOST_LABELS, "share").sort_index()["label"].tolist()
    pairs = results.confusions[results.confusions["question"] == name]

    note = "Bars: items by their consensus label."
    if len(pairs):
        note += (
            " Grid: where one rater gave the row's label, the percentage of the item's other "
            "raters who gave each label. The outlined cells are agreement."
        )
    if len(counts) > len(labels):
        note += f" The {len(labels)} commonest of {len(counts)} labels are shown."
    width, room = (style.NARROW_WIDTH, 62) if narrow else (style.PAGE_WIDTH, 110)
    names = [style.shorten(label, 8, room) for label in labels]
    left = max(style.width(name, 8) for name in names) + 14
    grid_width = width - left - 10 if narrow else _GRID_WIDTH
    is_slanted = max(style.width(label, 7) for label in labels) > grid_width / len(labels) - 2
    right = 36 if is_slanted else 10
    headroom = (min(left, 62) if is_slanted else 14) + 16
    high = len(labels) * (30 if len(labels) < 6 else 20)
    panel = high + headroom + _AXIS_ROOM
    key = {band: style.Look(color, "s") for band, (_, color) in _BANDS.items()}
    title = "Labels" if narrow else "Labels, and how sure they are"
    title += "" if name == "category" else f": {name}"
    if narrow and len(pairs):
        sheet = style.Sheet((width, panel + high + _AXIS_ROOM), title, key, note, results.simulated)
        of_bars = sheet.box(left, panel + _AXIS_ROOM, width - left - _GAP, high)
        of_grid = sheet.box(left, _AXIS_ROOM, width - left - right, high)
    else:
        sheet = style.Sheet((width, panel), title, key, note, results.simulated)
        grid_left = width - _GRID_WIDTH - right if len(pairs) else width
        of_bars = sheet.box(left, _AXIS_ROOM, grid_left - left - _GAP, high)
        of_grid = sheet.box(grid_left, _AXIS_ROOM, _GRID_WIDTH, high)

    bars = sheet.figure.add_axes(of_bars)
    _draw_bars(bars, results.item_labels[results.item_labels["question"] == name], labels)
    _name_rows(bars, names)
    if len(pairs):
        grid = sheet.figure.add_axes(of_grid)
        _draw_grid(grid, pairs, labels, is_slanted)
        if narrow:
            _name_rows(grid, names)
    return sheet.figure


def _name_rows(axes: Axes, names: list[str]) -> None:
    axes.set_yticks(np.arange(len(names)), names, size=8, color=style.INK, parse_math=False)
    axes.tick_params(axis="y", length=0)


def _draw_bars(axes: Axes, items: pd.DataFrame, labels: list[str]) -> None:
    rows, start = np.arange(len(labels)), np.zeros(len(labels), np.intp)
    for least, color in _BANDS.values():
        sure_enough = items.loc[items["probability"].fillna(0) >= least, "label"]
        end = np.array([(sure_enough == label).sum() for label in labels], np.intp)
        axes.barh(rows, end - start, 0.66, start, color=color)
        start = end
    for row, total in enumerate(start):
        place = total + 0.025 * start.max()
        axes.text(place, row, f"{total:,}", size=7, va="center", color=style.INK)
    style.dress(axes, ["top", "right"])
    axes.set(xlim=(0, 1.3 * max(start.max(), 1)), ylim=(len(labels) - 0.5, -0.5))
    axes.xaxis.set_major_locator(MaxNLocator(3, integer=True))
    axes.xaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
    axes.set_xlabel("Items", size=8, color=style.MUTED)


def _draw_grid(axes: Axes, pairs: pd.DataFrame, labels: list[str], is_slanted: bool) -> None:
    table = pairs.pivot_table("share", "label", "other_label").reindex(index=labels, columns=labels)
    shares, edges = table.to_numpy(), np.arange(len(labels) + 1) - 0.5
    colors = LinearSegmentedColormap.from_list("shares", ["white", _MIDDLE, _DARK])
    axes.pcolormesh(edges, edges, shares, cmap=colors, vmin=0, vmax=1)
    for row, column in np.argwhere(np.isfinite(shares)):
        share = shares[row, column]
        ink = "white" if share > 0.7 else style.INK
        axes.text(column, row, f"{100 * share:.0f}", size=7.5, ha="center", va="center", color=ink)
    places = np.arange(len(labels))
    axes.bar(
        places, 1, 1, places - 0.5, fill=False, edgecolor=style.INK, linewidth=0.8, clip_on=False
    )
    style.dress(axes, ["top", "right", "left", "bottom"])
    axes.set(xlim=(edges[0], edges[-1]), ylim=(edges[-1], edges[0]), yticks=[])
    axes.xaxis.tick_top()
    slant: dict[str, Any] = (
        {"rotation": 50, "ha": "left", "rotation_mode": "anchor"} if is_slanted else {}
    )
    names = [style.shorten(label, 7, 66 if is_slanted else _GRID_WIDTH) for label in labels]
    axes.set_xticks(places, names, size=7, color=style.INK, parse_math=False, **slant)
    axes.tick_params(length=0)
    axes.set_xlabel(
        "What other raters said of the same item (%)", size=8, color=style.MUTED, labelpad=17
    )
