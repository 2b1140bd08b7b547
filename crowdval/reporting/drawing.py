"""Draw a report's figures, side by side where that is safe."""

import multiprocessing
import os
import sys
import threading
import warnings
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass

from matplotlib.figure import Figure

from crowdval.reporting.figure_files import as_svg, render
from crowdval.reporting.page import Picture

_MOST_WORKERS = 4


@dataclass(frozen=True)
class WantedFigure:
    """A figure's file name, its caption, and a function that draws it and can be pickled.

    `for_phones` draws a narrow form, which is for the page alone.
    """

    name: str
    caption: str
    draw: Callable[[], Figure]
    for_phones: Callable[[], Figure] | None = None


@dataclass(frozen=True)
class Drawn:
    """A figure for the page, and its files by path."""

    name: str
    picture: Picture
    files: dict[str, bytes]


def draw_all(wanted: Sequence[WantedFigure]) -> list[Drawn]:
    """Draw each figure in each format: in forked processes if that is safe, else one by one."""
    if sys.platform != "linux" or threading.active_count() > 1 or multiprocessing.parent_process():
        return list(map(_draw, wanted))
    workers = max(min(len(os.sched_getaffinity(0)), len(wanted), _MOST_WORKERS), 1)
    with (
        # Python warns of NumPy's and Arrow's idle threads, which both restart after a fork.
        warnings.catch_warnings(action="ignore", category=DeprecationWarning),
        ProcessPoolExecutor(workers, multiprocessing.get_context("fork")) as pool,
    ):
        return list(pool.map(_draw, wanted))


def _draw(wanted: WantedFigure) -> Drawn:
    rendered = render(wanted.draw())
    narrow = as_svg(wanted.for_phones()) if wanted.for_phones else b""
    picture = Picture(rendered.svg, wanted.caption, narrow)
    return Drawn(wanted.name, picture, rendered.files(wanted.name))
