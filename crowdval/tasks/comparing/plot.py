"""The figure of positions."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from crowdval.reporting import style

_MOST_LABELED = 50
_MOST_DRAWN = 400
_ROW, _AXIS = 11.0, 32.0  # points


def positions_figure(scores: pd.DataFrame, simulated: bool, narrow: bool = False) -> Figure:
    """Draw the items from the highest down, each with its 95% interval."""
    total = len(scores)
    rows = np.unique(np.linspace(0, total - 1, min(total, _MOST_DRAWN)).round().astype(int))
    drawn = scores.iloc[rows].reset_index(drop=True)
    named = np.unique(np.linspace(0, len(drawn) - 1, min(total, _MOST_LABELED)).round().astype(int))
    note = "Each mark is an item, and its line is a 95% interval. 0 is the average item."
    if len(drawn) < total:
        note += f" {len(drawn):,} of the {total:,} items are drawn, at even steps of rank."
    elif len(named) < total:
        named = np.arange(0, total, -(-total // _MOST_LABELED))
    if len(named) < total:
        note += " The names are a sample; item_scores.csv has them all."
    width = style.NARROW_WIDTH if narrow else style.PAGE_WIDTH
    labels = [style.shorten(text, 7, 0.38 * width) for text in drawn["display"].iloc[named]]
    left, high = 14 + max(style.width(label, 7) for label in labels), _ROW * max(len(named), 5)
    looks = style.looks(drawn["item_group"])
    key = looks if len(looks) > 1 else {}
    title = "Positions" if narrow else "Where raters put each item"
    sheet = style.Sheet((width, high + _AXIS), title, key, note, simulated)
    axes = sheet.figure.add_axes(sheet.box(left, _AXIS, width - left - 10, high))
    is_dense = len(named) < len(drawn)
    axes.axvline(0, color=style.FAINT, linewidth=0.8)
    for group, look in looks.items():
        own = drawn[drawn["item_group"] == group]
        line = 0.5 if is_dense else 1.0
        axes.hlines(own.index, own["ci_low"], own["ci_high"], look.color, lw=line, alpha=0.55)
        axes.plot(own["mean"], own.index, linestyle="", **look.mark(3.5 if is_dense else 5.5))
    axes.set_yticks(named, labels, parse_math=False)
    room = len(drawn) / len(named) * 0.7
    axes.set_ylim(len(drawn) - 1 + room, -room)
    unit = "log odds" if narrow else "log odds of being picked over the average item"
    axes.set_xlabel(f"Position ({unit})", size=8)
    style.dress(axes, ["top", "right"])
    return sheet.figure
