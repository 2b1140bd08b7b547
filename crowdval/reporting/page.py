"""One self-contained HTML page, built from plain text, tables and figures. All text is escaped."""

import base64
from collections.abc import Sequence
from dataclasses import dataclass, replace

import jinja2


@dataclass(frozen=True)
class Grid:
    """A table of formatted cells: `text_columns` on the left, then numbers.

    A table that is long or `folded` is hidden behind its caption until it is opened. A newline
    in a cell breaks the line.
    """

    caption: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    text_columns: int = 1
    note: str = ""
    folded: bool = False


@dataclass(frozen=True)
class Picture:
    """An SVG figure, and perhaps a `narrow` form of it for phones."""

    svg: bytes
    caption: str
    narrow: bytes = b""


@dataclass(frozen=True)
class Bullets:
    """A list of sentences."""

    lines: Sequence[str]


@dataclass(frozen=True)
class Headline:
    """The sentence that a reader should take away, set apart."""

    text: str


@dataclass(frozen=True)
class Glossary:
    """Terms, each with its meaning."""

    title: str
    terms: Sequence[tuple[str, str]]


Block = str | Grid | Picture | Bullets | Headline | Glossary


def bullets(lines: Sequence[str]) -> list[Block]:
    """Make a list, or nothing if there are no lines."""
    return [Bullets(lines)] if lines else []


def folded(grids: Sequence[Grid]) -> list[Grid]:
    """Fold tables of detail that most readers can skip."""
    return [replace(grid, folded=True) for grid in grids]


def introduced(text: str, *blocks: Block) -> list[Block]:
    """Put a paragraph before some blocks, or give nothing if there are none."""
    return [text, *blocks] if blocks else []


@dataclass(frozen=True)
class Chapter:
    """A heading and what follows it. A string is a paragraph."""

    title: str
    blocks: Sequence[Block]


def render_page(
    title: str, sections: Sequence[Chapter], *, subtitle: str = "", warning: str = ""
) -> bytes:
    """Return the page. `warning` is a banner above everything; empty sections are left out."""
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, "templates"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["kind"] = lambda block: type(block).__name__
    environment.filters["base64"] = lambda data: base64.b64encode(data).decode("ascii")
    page = environment.get_template("page.html").render(
        title=title,
        subtitle=subtitle,
        warning=warning,
        sections=[section for section in sections if section.blocks],
    )
    return page.encode("utf-8")
