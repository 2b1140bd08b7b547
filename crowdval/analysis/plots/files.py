"""A figure as SVG, PNG and PDF."""

import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import matplotlib
from fontTools import subset
from matplotlib.figure import Figure
from matplotlib.font_manager import findfont
from matplotlib.text import Text

_PNG_DPI = 200
_PNG_WIDEST = 2400
_SETTINGS: dict[Any, Any] = {
    "svg.fonttype": "none",
    "svg.hashsalt": "crowdval",
    "pdf.fonttype": 42,
    "text.hinting": "no_hinting",
    "savefig.bbox": "standard",
}
_COMMON = frozenset(
    [*map(chr, range(0x20, 0x7F)), *"\u00a0\u00b1\u03c1\u2019\u2026\u2190\u2191\u2192\u2212"]
)


@dataclass(frozen=True)
class Rendered:
    """One figure in three formats. The same figure always gives the same bytes."""

    svg: bytes
    png: bytes
    pdf: bytes

    def files(self, name: str) -> dict[str, bytes]:
        """Return each format under its path in a report folder."""
        stem = f"figures/{name}"
        return {f"{stem}.svg": self.svg, f"{stem}.png": self.png, f"{stem}.pdf": self.pdf}


@contextmanager
def quiet_about_glyphs() -> Iterator[None]:
    """Silence matplotlib's warning for each character that its font lacks."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        yield


def render(figure: Figure) -> Rendered:
    """Draw a figure in each format, its text still text, in fonts that journals accept."""

    def save(kind: str, **options: Any) -> bytes:
        buffer = io.BytesIO()
        figure.savefig(buffer, format=kind, **options)
        return buffer.getvalue()

    dpi = min(_PNG_DPI, _PNG_WIDEST / figure.get_figwidth())
    with matplotlib.rc_context(_SETTINGS), quiet_about_glyphs():
        svg = save("svg", metadata=dict.fromkeys(("Date", "Creator", "Format", "Type")))
        with _small_fonts(figure):
            png = save("png", dpi=dpi, pil_kwargs={"compress_level": 1})
            return Rendered(svg, png, save("pdf", metadata={"CreationDate": None}))


@contextmanager
def _small_fonts(figure: Figure) -> Iterator[None]:
    """Set plain text in a cut-down copy of its font.

    To embed a font, matplotlib parses the whole of it for each PDF, which takes longer than
    drawing the figure in all three formats.
    """
    fonts = {
        text: text.get_fontproperties()
        for text in figure.findobj(Text)
        if text.get_text() and _COMMON.issuperset(text.get_text())
    }
    for text, font in fonts.items():
        small = font.copy()
        small.set_file(Path(_cut_down(findfont(font)).name, "font.ttf"))
        text.set_fontproperties(small)
    try:
        yield
    finally:
        for text, font in fonts.items():
            text.set_fontproperties(font)


@cache
def _cut_down(path: str) -> TemporaryDirectory[str]:
    """Return a folder, removed at exit, with the common characters of a font as ``font.ttf``."""
    options = subset.Options(layout_features=[], legacy_kern=True, hinting=False, font_number=0)
    options.drop_tables += ["FFTM", "GDEF", "GPOS", "GSUB", "MATH"]
    options.name_IDs = ["*"]
    folder = TemporaryDirectory(ignore_cleanup_errors=True)
    with subset.load_font(path, options, dontLoadGlyphNames=True) as font:
        cutter = subset.Subsetter(options)
        cutter.populate(text="".join(_COMMON))
        cutter.subset(font)
        font.save(Path(folder.name, "font.ttf"))
    return folder
