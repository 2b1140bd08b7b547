"""Each model's topics as stacks of dots, with the model's mean and the level of chance."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from crowdval.analysis.inference import Floats
from crowdval.reporting import style
from crowdval.tasks.intrusion.finding import ABOVE
from crowdval.vocabulary import UNGROUPED

_MOST_MODELS = 12
_LEFT, _RIGHT, _AXIS, _ROW = 92.0, 96.0, 30.0, 74.0
_DOT = 5.0
_SHOWN = style.Look("#13868f", "o")
_NOT_SHOWN = style.Look("#d9650b", "o", hollow=True)


def topics_figure(
    models: pd.DataFrame, topics: pd.DataFrame, simulated: bool, narrow: bool = False
) -> Figure:
    """Draw a row for each model, the best first. If `narrow`, its name stands above it."""
    rows = models.sort_values("mean", ascending=False).head(_MOST_MODELS).to_dict("records")
    note = "A dot is a topic. The black mark and bar are the model's mean and its 95% interval."
    if narrow:
        note += " The dotted line is chance."
    if len(models) > _MOST_MODELS:
        note += f" Only the best {_MOST_MODELS} of {len(models)} models are drawn."
    width, left, right, row = style.PAGE_WIDTH, _LEFT, _RIGHT, _ROW
    if narrow:
        width, left, right, row = style.NARROW_WIDTH, 12.0, 14.0, _ROW + 14
    high, wide = row * len(rows) + 12, width - left - right
    key = {"Above chance": _SHOWN, "Not shown to be above chance": _NOT_SHOWN}
    title = "Intruders found" if narrow else "How often people found each topic's intruder"
    sheet = style.Sheet((width, high + _AXIS), title, key, note, simulated)
    axes = sheet.figure.add_axes(sheet.box(left, _AXIS, wide, high))
    # The vertical unit is a point, so that dots stack without a gap.
    axes.set(xlim=(-0.02, 1.02), ylim=(0, high), yticks=[])
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    axes.set_xlabel("Share of answers that chose the intruder", size=8)
    style.dress(axes, ["top", "left", "right"])
    for place, model in enumerate(reversed(rows)):
        base = row * place + 12
        own = topics[topics["item_group"] == model["item_group"]].dropna(subset="mean")
        own = own.sort_values("mean", kind="stable")
        levels = _levels(own["mean"].to_numpy(), _DOT / wide)
        step = min(_DOT, (_ROW - 26) / max(levels.max(), 1))
        for look, chosen in (
            (_SHOWN, own["verdict"] == ABOVE),
            (_NOT_SHOWN, own["verdict"] != ABOVE),
        ):
            heights = base + 9 + step * levels[chosen.to_numpy()]
            axes.plot(own.loc[chosen, "mean"], heights, linestyle="", **look.mark(_DOT))
        axes.plot(
            [model["chance"]] * 2, [base - 12, base + _ROW - 12], ":", color=style.MUTED, lw=1
        )
        axes.plot([model["ci_low"], model["ci_high"]], [base] * 2, color=style.INK, lw=1.6)
        axes.plot(model["mean"], base, "D", color=style.INK, markersize=4.5)
        name = "All topics" if model["item_group"] == UNGROUPED else model["item_group"]
        value = f"{model['mean']:.0%}"
        if not model["reason"]:
            value += f" [{model['ci_low']:.0%}, {model['ci_high']:.0%}]"
        if narrow:
            label = f"{style.shorten(name, 8.5, wide / 2)}: {value}"
            axes.text(-0.02, base + _ROW - 9, label, size=8.5, parse_math=False)
        else:
            label = "\n".join(style.wrap(name, 9, _LEFT - 14, 3))
            axes.text(-0.04, base - 3, label, size=9, ha="right", parse_math=False)
            axes.text(1.04, base - 3, value, size=8.5)
    if not narrow:
        axes.text(rows[0]["chance"], high - 9, "chance", size=7.5, color=style.MUTED, ha="center")
    return sheet.figure


def _levels(shares: Floats, width: float) -> Floats:
    """Number sorted dots from 0 within each stack, as in Wilkinson's (1999) dot plot."""
    levels, start = np.zeros(len(shares)), 0
    for index, share in enumerate(shares):
        if share - shares[start] >= width:
            start = index
        levels[index] = index - start
    return levels
