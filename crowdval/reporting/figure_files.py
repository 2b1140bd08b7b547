"""A figure as SVG, PNG and PDF."""

import io
import warnings
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import matplotlib
from fontTools import subset
from matplotlib.figure import Figure
from matplotlib.font_manager import findfont
from matplotlib.text import Text

from crowdval.tables import write_atomically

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
    [*map(chr, range(0x20, 0x7F)), *"\u00a0\u00b1\u03c1\u2019\u201c\u201d\u2026\u2190\u2192\u2212"]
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


def render(figure: Figure) -> Rendered:
    """Draw a figure in each format, its text still text, in fonts that journals accept."""
    svg, dpi = as_svg(figure), min(_PNG_DPI, _PNG_WIDEST / figure.get_figwidth())
    with _small_fonts(figure):
        png = _save(figure, "png", dpi=dpi, pil_kwargs={"compress_level": 1})
        return Rendered(svg, png, _save(figure, "pdf", metadata={"CreationDate": None}))


def as_svg(figure: Figure) -> bytes:
    """Draw a figure as SVG alone."""
    return _save(figure, "svg", metadata=dict.fromkeys(("Date", "Creator", "Format", "Type")))


def _save(figure: Figure, kind: str, **options: Any) -> bytes:
    buffer = io.BytesIO()
    with matplotlib.rc_context(_SETTINGS), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from font")  # else one a character
        figure.savefig(buffer, format=kind, **options)
    return buffer.getvalue()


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
        small.set_file(_cut_down(findfont(font)))
        text.set_fontproperties(small)
    try:
        yield
    finally:
        for text, font in fonts.items():
            text.set_fontproperties(font)


@cache
def _cut_down(path: str) -> Path:
    """Return a font's common characters as a file of their own, kept in matplotlib's cache."""
    characters = "".join(sorted(_COMMON))
    digest = zlib.crc32(Path(path).read_bytes() + characters.encode())
    small = Path(matplotlib.get_cachedir(), f"crowdval-{digest:08x}.ttf")
    if not small.exists():
        options = subset.Options(legacy_kern=True, hinting=False, font_number=0, name_IDs=["*"])
        options.drop_tables += ["FFTM", "GDEF", "GPOS", "GSUB", "MATH"]
        cutter, buffer = subset.Subsetter(options), io.BytesIO()
        cutter.populate(text=characters)
        with subset.load_font(path, options, dontLoadGlyphNames=True) as font:
            cutter.subset(font)
            font.save(buffer)
        write_atomically(small, buffer.getvalue())
    return small
