"""A figure as SVG, PNG and PDF."""

import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import matplotlib
from matplotlib.figure import Figure

_PNG_DPI = 200
_PNG_WIDEST = 2400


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
    with (
        matplotlib.rc_context(
            {"svg.fonttype": "none", "svg.hashsalt": "crowdval", "pdf.fonttype": 42}
        ),
        quiet_about_glyphs(),
    ):
        return Rendered(
            svg=save("svg", metadata=dict.fromkeys(("Date", "Creator", "Format", "Type"))),
            png=save("png", dpi=dpi, pil_kwargs={"compress_level": 2}),
            pdf=save("pdf", metadata={"CreationDate": None}),
        )
