"""The model's figure, the crowd's and the corrected one, side by side."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from crowdval.analysis.estimates.targets import WHOLE
from crowdval.reporting import style

MOST_ROWS = 20
_ROW = 26.0
_BELOW = 32.0
_MODEL = style.Look("#d9650b", "D", hollow=True)
_CROWD = style.Look("#7d868f", "s")
_CORRECTED = style.Look("#7b4fa3", "o")


def draw_estimates(
    rows: pd.DataFrame,
    title: str,
    axis: str,
    note: str,
    are_shares: bool,
    simulated: bool,
    narrow: bool = False,
) -> Figure:
    """Draw rows of `report.side_by_side`, each with its corrected estimate in words as `text`.

    The `narrow` form, for a phone or one column, leaves out those words.
    """
    width, left, right = (style.NARROW_WIDTH, 84, 12) if narrow else (style.PAGE_WIDTH, 130, 112)
    key = {"Crowd alone": _CROWD, "Corrected": _CORRECTED}
    on_scale = bool(rows["on_scale"].all())
    if on_scale:
        key = {"Model alone": _MODEL} | key
    high, wide = len(rows) * _ROW + 8, width - left - right
    sheet = style.Sheet((width, high + _BELOW), title, key, note, simulated)
    axes = sheet.figure.add_axes(sheet.box(left, _BELOW, wide, high))
    style.dress(axes, hidden=("top", "right", "left"))
    axes.set(ylim=(len(rows) - 0.35, -0.65), yticks=[])
    axes.set_xlabel(style.shorten(axis, 8, wide), size=8, color=style.INK, parse_math=False)
    axes.locator_params("x", nbins=4 if narrow else 7)
    if are_shares:
        axes.xaxis.set_major_formatter(PercentFormatter(1))
    if (rows["kind"] == "difference").any():
        axes.axvline(0, color=style.FAINT, linewidth=0.8)

    y = np.arange(len(rows))
    if on_scale:
        axes.plot(rows["own"], y - 0.26, ls="", clip_on=False, **_MODEL.mark(5))
    axes.hlines(y, rows["crowd_low"], rows["crowd_high"], color=_CROWD.color, linewidth=0.9)
    axes.plot(rows["crowd"], y, ls="", **_CROWD.mark(4.4))
    axes.hlines(y + 0.26, rows["ci_low"], rows["ci_high"], color=_CORRECTED.color, linewidth=1.8)
    axes.plot(rows["estimate"], y + 0.26, ls="", **_CORRECTED.mark(6))
    for between in y[1:] - 0.5:
        axes.axhline(between, color=style.FAINT, linewidth=0.4)

    def write(points: float, at: float, text: str, color: str, ha: str) -> None:
        place, x = axes.get_yaxis_transform(), (points - left) / wide
        axes.text(
            x, at, text, size=7, color=color, ha=ha, va="center", transform=place, parse_math=False
        )

    has_groups = (rows["group"] != WHOLE).any()
    for at, row in enumerate(rows.to_dict("records")):
        name = "Whole corpus" if row["group"] == WHOLE else row["group"]
        if are_shares:
            name = f"{name}: {row['quantity']}" if has_groups else row["quantity"]
        write(6, at, "\n".join(style.wrap(name, 7, left - 14, 2)), style.INK, "left")
        if not narrow:
            write(width - 6, at + 0.26, row["text"], _CORRECTED.color, "right")
    return sheet.figure
