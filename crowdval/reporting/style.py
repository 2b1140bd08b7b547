"""What the figures have in common: colors, markers, text and the frame around them."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import cycle
from typing import Any, Literal

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties, findfont, get_font
from matplotlib.ft2font import LoadFlags
from matplotlib.lines import Line2D

PAGE_WIDTH = 504.0
"""Points: the width of two journal columns."""
NARROW_WIDTH = 266.0
"""Points: for one column, or a phone."""
INK, MUTED, FAINT = "#1d2329", "#56606a", "#c3c9cf"
MARGIN_FILL, MARGIN_BAND, MARGIN_EDGE = "#fff3bf", "#ffd43b", "#d9a400"
"""Yellow means the margin, and no group is drawn in it."""
SIMULATED = "SIMULATED RATINGS"

_Dashes = Literal["solid"] | tuple[float, tuple[float, ...]]


@dataclass(frozen=True)
class Look:
    """How a group is drawn. Marker and dashes tell groups apart without color."""

    color: str
    marker: str
    dashes: _Dashes = "solid"
    hollow: bool = False

    def mark(self, size: float) -> dict[str, Any]:
        """Return the properties of a line that is drawn with this group's marks."""
        return {
            "color": self.color,
            "marker": self.marker,
            "markersize": size * (0.85 if self.hollow else 1),
            "markerfacecolor": "white" if self.hollow else self.color,
            "markeredgecolor": self.color if self.hollow else "white",
            "markeredgewidth": size * (0.16 if self.hollow else 0.06),
        }


_KNOWN = {
    "neighborhood": Look("#00875f", "o"),
    "liberal": Look("#1f62b4", "<"),
    "conservative": Look("#c5321f", ">"),
    "control": Look("#6b6b6b", "s"),
    "centrist": Look("#6b6b6b", "s"),
}
_KNOWN |= dict.fromkeys(("democratic", "left"), _KNOWN["liberal"])
_KNOWN |= dict.fromkeys(("republican", "right"), _KNOWN["conservative"])
_KNOWN["center"] = _KNOWN["centrist"]
# Neither blue nor red, which readers would take for sides.
_COLORS = (
    "#7b4fa3",
    "#d9650b",
    "#13868f",
    "#3a3a3a",
    "#c2569b",
    "#7d8a1c",
    "#8a5a3a",
    "#4d9fd6",
    "#a9a1d9",
)
_DASHES: tuple[_Dashes, ...] = (
    "solid",
    (0, (4.0, 1.6)),
    (0, (1.0, 1.3)),
    (0, (5.0, 1.4, 1.0, 1.4)),
)
_MARKERS = ("D", "P", "^", "X", "p", "v", "h", "*")


def looks(groups: Iterable[str]) -> dict[str, Look]:
    """Give each group a look: the usual ones first, then the user's own by name."""
    names = set(groups)
    spare = map(Look, cycle(_COLORS), cycle(_MARKERS), cycle(_DASHES))
    known = {name: look for name, look in _KNOWN.items() if name in names}
    return known | dict(zip(sorted(names - set(known)), spare, strict=False))


def dress(axes: Axes, hidden: Sequence[str]) -> None:
    """Give axes thin lines and small numbers, and hide some of their sides."""
    axes.spines[list(hidden)].set_visible(False)
    axes.spines[:].set(linewidth=0.6, color=MUTED)
    axes.tick_params(labelsize=7, width=0.6, length=3, color=MUTED)


def interval(value: float, low: float, high: float, plus: bool = True) -> str:
    """Write a value with its interval, if it has one. `plus` puts a sign on positive numbers."""

    def write(number: float) -> str:
        text = f"{number:+z.2f}" if plus else f"{number:z.2f}"
        return "0.00" if text == "+0.00" else text.replace("-", "\u2212")

    return write(value) + ("" if math.isnan(low) else f" [{write(low)}, {write(high)}]")


@lru_cache(maxsize=4096)
def _advance(character: str) -> float:
    """Return a character's width at a size of 1. One that the font lacks is drawn as a wide box."""
    font = get_font(findfont(FontProperties()))
    font.set_size(100, 72)
    index = font.get_char_index(ord(character))
    return (
        font.load_glyph(index, LoadFlags.NO_HINTING).linearHoriAdvance / 65536e2 if index else 1.15
    )


def width(text: str, size: float) -> float:
    """Return the room in points that a line takes, with some to spare for font hinting."""
    return 1.04 * size * sum(map(_advance, text))


def shorten(text: str, size: float, room: float) -> str:
    """Put text on one line no wider than `room` points, ending in an ellipsis if it is cut."""
    return wrap(text, size, room, 1)[0]


def wrap(text: str, size: float, room: float, most: int) -> list[str]:
    """Break text into at most `most` lines no wider than `room` points."""
    rest = " ".join("".join(c if c.isprintable() else " " for c in text[:600]).split())
    lines: list[str] = []
    while width(rest, size) > room:
        last = len(lines) == most - 1
        fits, used = 0, width("\u2026", size) * last
        while (used := used + width(rest[fits], size)) <= room:
            fits += 1
        if last:
            return [*lines, rest[:fits].rstrip() + "\u2026"]
        cut = max(rest.rfind(" ", 0, fits + 1), rest.rfind("-", 0, fits) + 1)
        lines.append(rest[: cut or fits].rstrip())
        rest = rest[cut or fits :].lstrip()
    return [*lines, rest]


class Sheet:
    """A figure measured in points, with a title above its content and a key and notes below.

    Attributes:
        figure: The matplotlib figure.
        bottom: Where the content starts, in points from the figure's lower edge.
    """

    def __init__(
        self,
        size: tuple[float, float],
        title: str,
        key: dict[str, Look],
        note: str,
        simulated: bool,
        figure: Figure | None = None,
    ) -> None:
        """Make room for content of `size` points, in a new figure or by resizing `figure`."""
        self._width = size[0]
        notes = wrap(note, 7, self._width - 12, 6) if note else []
        entries = _key_rows(key, 8, self._width - 12)
        self.bottom = 8 + 9.5 * len(notes) + 14 * len(entries)
        self._height = self.bottom + size[1] + 24
        self.figure = figure or Figure()
        self.figure.set_size_inches(self._width / 72, self._height / 72)
        top, room = self._height - 14, self._width - 12
        if simulated:
            box = {"facecolor": "white", "edgecolor": INK, "linewidth": 0.9, "pad": 2.5}
            self._text(self._width - 8, top, SIMULATED, 9, ha="right", bbox=box)
            room -= width(SIMULATED, 9) + 20
        self._text(6, top, shorten(title, 10.5, room), 10.5)
        for line, text in enumerate(reversed(notes)):
            self._text(6, 6 + 9.5 * line, text, 7, color=MUTED)
        for line, row in enumerate(entries):
            self._key(row, self.bottom - 14 * line - 10, 8)

    def box(
        self, left: float, up: float, wide: float, high: float
    ) -> tuple[float, float, float, float]:
        """Turn a rectangle in points, within the content, into `Figure.add_axes`'s fractions."""
        x, y = self._width, self._height
        return left / x, (self.bottom + up) / y, wide / x, high / y

    def _text(self, x: float, y: float, text: str, size: float, **options: Any) -> None:
        options.setdefault("color", INK)
        place = x / self._width, y / self._height
        self.figure.text(*place, text, size=size, parse_math=False, **options)

    def _key(self, row: Sequence[tuple[str, Look]], y: float, size: float) -> None:
        x = (self._width - sum(_entry_width(name, size) for name, _ in row)) / 2 + size
        for name, look in row:
            place = [(x + size) / self._width], [(y + 0.33 * size) / self._height]
            self.figure.add_artist(Line2D(*place, linestyle="", **look.mark(0.85 * size)))
            self._text(x + 1.9 * size, y, name, size)
            x += _entry_width(name, size)


def _entry_width(name: str, size: float) -> float:
    return width(name, size) + 3.5 * size


def _key_rows(key: dict[str, Look], size: float, room: float) -> list[list[tuple[str, Look]]]:
    rows: list[list[tuple[str, Look]]] = []
    used = room
    for group, look in key.items():
        name = shorten(group, size, 20 * size)
        if used + _entry_width(name, size) > room:
            rows.append([])
            used = 0
        rows[-1].append((name, look))
        used += _entry_width(name, size)
    return rows
