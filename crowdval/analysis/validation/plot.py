"""A validation's figure: each model beside a held-out rater, and one model item by item."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle
from matplotlib.ticker import MaxNLocator

from crowdval.analysis.validation.rule import FLOOR
from crowdval.analysis.validation.statistics import CrowdValidation
from crowdval.analysis.validation.verdict import ModelStanding
from crowdval.reporting import style
from crowdval.reporting.wording import figure

_COLOR, _RATER_COLOR = "#1d6558", "#b4560a"
_WHOLE = style.Look(_COLOR, "o")
_MATCHED = style.Look(_COLOR, "D", hollow=True)
_RATER = style.Look(_RATER_COLOR, "D", hollow=True)
_MOST_MODELS, _MOST_LABELS, _MOST_DOTS = 10, 8, 1_500
_SIDE, _AXIS_ROOM, _HEAD_ROOM = 180.0, 40.0, 20.0


def agreement_figure(
    validation: CrowdValidation, standing: ModelStanding, simulated: bool, narrow: bool = False
) -> Figure:
    """Draw all the models of a question, and then the model of `standing` in detail.

    The two stand side by side or, if `narrow`, above each other: for a phone, or one column.
    """
    standings = next(own for own in validation.standings if standing in own)[:_MOST_MODELS]
    is_choices = standing.compared != standing.main
    key = {"Model against all raters": _WHOLE}
    if any(own.has(f"matched_{own.compared}") for own in standings):
        key |= {"Model against the other raters": _MATCHED, "Held-out rater against them": _RATER}
    note = "Lines are 95% intervals."
    if not is_choices:
        note += f" For people to agree, a filled dot's interval must clear the dashes at {FLOOR:g}."
    if standing.sample.crowd.labels:
        note += " The grid has percentages of each row."
    else:
        note += " A small dot is an item, and the black line joins the crowd's averages."
    names = [style.shorten(own.model.name, 8, 80) for own in standings]
    left = max(style.width(name, 8) for name in [*names, "Held-out rater"]) + 14
    width, height = style.PAGE_WIDTH, _SIDE + _AXIS_ROOM + _HEAD_ROOM
    if narrow:
        width, rows = style.NARROW_WIDTH, 22.0 * (len(standings) + 2)
        sheet = style.Sheet((width, height + _AXIS_ROOM + rows), "Agreement", key, note, simulated)
        of_models = sheet.box(left, height + _AXIS_ROOM, width - left - 10, rows)
    else:
        title = "How far people agree with the model"
        sheet = style.Sheet((width, height), title, key, note, simulated)
        gap = 92 if standing.sample.crowd.labels else 62
        of_models = sheet.box(left, _AXIS_ROOM, width - _SIDE - gap - left, _SIDE)
    _draw_models(sheet.figure.add_axes(of_models), standings, names, standing)
    axes = sheet.figure.add_axes(sheet.box(width - _SIDE - 10, _AXIS_ROOM, _SIDE, _SIDE))
    _label(axes.set_title, style.shorten(standing.model.name, 9, _SIDE), size=9)
    if not standing.n_items:
        axes.set_axis_off()
    elif standing.sample.crowd.labels:
        _draw_confusions(axes, validation, standing)
    else:
        _draw_items(axes, validation, standing)
    return sheet.figure


def _label(setter: Any, text: str, size: float = 8) -> None:
    setter(text, size=size, color=style.INK, parse_math=False)


def _draw_models(
    axes: Axes, standings: list[ModelStanding], names: list[str], lead: ModelStanding
) -> None:
    measure, lowest = lead.compared, 0.5 if lead.compared == "accuracy" else 0.0

    def dot(own: ModelStanding, name: str, y: float, look: style.Look) -> None:
        nonlocal lowest
        value, low, high = (own.get(name, field) for field in ("value", "ci_low", "ci_high"))
        lowest = float(np.nanmin([lowest, value, low]))
        axes.plot([low, high], [y, y], color=look.color, linewidth=1.1)
        axes.plot([value], [y], linestyle="", clip_on=False, **look.mark(6))

    names = list(names)
    has_rater = lead.has(f"held_out_{measure}")
    rows = len(standings) + has_rater
    apart = min(0.17, 0.04 * rows) if has_rater else 0
    for y, own in enumerate(standings):
        dot(own, measure, y - apart, _WHOLE)
        dot(own, f"matched_{measure}", y + apart, _MATCHED)
    if has_rater:
        names.append("Held-out rater")
        dot(lead, f"held_out_{measure}", len(standings), _RATER)
        axes.axvline(lead.get(f"held_out_{measure}"), color=_RATER_COLOR, linewidth=0.5, zorder=0)
    if measure != "accuracy":
        axes.axvline(FLOOR, color=style.MUTED, linewidth=0.6, dashes=(4, 3), zorder=0)
    axes.set(xlim=(lowest - 0.02, 1), ylim=(rows - 0.5, -0.5))
    for y, own in enumerate(standings):
        if own.is_biased:  # which a correlation cannot show
            names[y] += f"\nbias {figure(own.get('bias'))}"
    axes.set_yticks(range(rows), names, parse_math=False)
    axes.xaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5]))
    style.dress(axes, ["top", "right", "left"])
    axes.tick_params("y", length=0, labelsize=8)
    titles = {"kappa": "Kappa", "spearman": "Spearman correlation"}
    _label(axes.set_xlabel, titles.get(measure, "Share of pairs in the same order"))


def _draw_items(axes: Axes, validation: CrowdValidation, standing: ModelStanding) -> None:
    items = validation.rows("disagreements", standing).sort_values("item")
    x, y, weight = (items[name].to_numpy(float) for name in ("prediction", "crowd", "weight"))
    scale, rng = standing.sample.crowd.scale, np.random.default_rng(0)
    shown = rng.permutation(len(x))[:_MOST_DOTS]

    def spread(values: Any) -> Any:
        """Move dots a little where few values would hide them behind each other."""
        levels = np.unique(values)
        step = np.median(np.diff(levels)) if 1 < len(levels) < 40 else 0
        return values[shown] + step * rng.uniform(-0.22, 0.22, len(shown))

    opacity = float(np.clip(8 / np.sqrt(len(shown)), 0.2, 0.7))
    axes.plot(
        spread(x), spread(y), "o", markersize=2.6, markeredgewidth=0, color=_COLOR, alpha=opacity
    )
    level = np.unique(x, return_inverse=True)[1]
    if level.max() >= 12:
        cuts = np.quantile(x, np.linspace(0, 1, int(np.clip(len(x) // 20, 2, 10)) + 1)[1:-1])
        level = np.unique(np.digitize(x, cuts), return_inverse=True)[1]
    means = [np.bincount(level, weight * own) / np.bincount(level, weight) for own in (x, y)]
    axes.plot(*means, color=style.INK, linewidth=1.1, marker="o", markersize=3)
    if scale and standing.model.on_scale:
        ends = [scale.low, scale.high]
        axes.plot(ends, ends, color=style.MUTED, linewidth=0.7, dashes=(1, 2), zorder=0)
        text = f"Bias {figure(standing.get('bias'))}\nDotted line: no bias"
        axes.text(0.03, 0.97, text, size=7, color=style.MUTED, va="top", transform=axes.transAxes)
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_locator(MaxNLocator(7, steps=[1, 2, 5], integer=True, min_n_ticks=3))
    style.dress(axes, ["top", "right"])
    _label(axes.set_xlabel, "The model's score")
    _label(axes.set_ylabel, "Mean rating" if scale else "Position")


def _draw_confusions(axes: Axes, validation: CrowdValidation, standing: ModelStanding) -> None:
    cells = validation.rows("confusion_matrix", standing)
    table = cells.pivot_table("share", "crowd_label", "model_label", "sum", sort=False)
    given = table.sum(axis=1)
    rows = given[given > 0].nlargest(_MOST_LABELS).index
    rows = table.index[table.index.isin(rows)]
    table = table.loc[rows].div(given[rows], axis=0)
    rest = table.drop(columns=rows).sum()
    shown = table[rows].copy()
    if (rest := rest[rest > 0]).size:
        name = rest.index[0] if len(rest) == 1 else "(others)"
        shown.insert(len(rows), name, table[rest.index].sum(axis=1), allow_duplicates=True)
    colors = LinearSegmentedColormap.from_list("share", ["white", _COLOR])
    axes.pcolormesh(shown.to_numpy(), cmap=colors, vmin=0, vmax=1)
    for (y, x), share in np.ndenumerate(shown.to_numpy()):
        ink = "white" if share > 0.6 else style.INK
        axes.text(
            x + 0.5, y + 0.5, f"{100 * share:.0f}", size=8, color=ink, ha="center", va="center"
        )
    for place in range(len(rows)):
        axes.add_patch(Rectangle((place, place), 1, 1, fill=False, linewidth=0.8, clip_on=False))
    room = _SIDE / shown.shape[1] - 2
    across = ["\n".join(style.wrap(label, 7, room, 2)) for label in shown.columns]
    down = ["\n".join(style.wrap(label, 7, 50, 2)) for label in rows]
    axes.set_xticks(np.arange(len(across)) + 0.5, across, parse_math=False)
    axes.set_yticks(np.arange(len(down)) + 0.5, down, parse_math=False)
    axes.invert_yaxis()
    style.dress(axes, ["top", "right", "left", "bottom"])
    axes.tick_params(length=0)
    _label(axes.set_xlabel, "The model's label")
    _label(axes.set_ylabel, "The raters' majority")
