"""Read any user's table, whole or in batches."""

import csv
import lzma
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from difflib import get_close_matches
from pathlib import Path

from crowdval.errors import CrowdvalError
from crowdval.tables.cells import clean, normalize_name
from crowdval.tables.formats import Rows, open_rows
from crowdval.tables.table import Table

MAX_STREAMED_BYTES, MAX_STREAMED_ROWS = 8_000_000_000, 20_000_000
MAX_WHOLE_BYTES, MAX_WHOLE_ROWS = 200_000_000, 1_100_000  # a whole sheet of a spreadsheet fits

# What the format libraries raise on a file that is cut short or is not what its ending says.
_DAMAGE = (EOFError, KeyError, OSError, SyntaxError, ValueError)
_BAD_PACKING = (csv.Error, lzma.LZMAError, zipfile.BadZipFile, zlib.error)


class MissingColumnError(CrowdvalError):
    """A table lacks `column`, for callers that know another way to supply it."""

    def __init__(self, message: str, column: str = "") -> None:
        super().__init__(message)
        self.column = column


def read_table(
    path: str | Path, required: Sequence[str] = (), optional: Sequence[str] | None = None
) -> Table:
    """Read a table of at most `MAX_WHOLE_BYTES`. See `read_batches` for the arguments."""
    batches = list(
        _batches(Path(path), required, optional, 20_000, MAX_WHOLE_BYTES, MAX_WHOLE_ROWS)
    )
    last = batches[-1]
    cells: list[list[str]] = [[] for _ in last.headers]
    for batch in batches:
        for index, column in enumerate(cells):
            column.extend(batch.cells[index] if index < len(batch.cells) else [""] * len(batch))
    return Table(last.source, last.headers, cells, [row for b in batches for row in b.rows])


def read_batches(
    path: str | Path,
    required: Sequence[str] = (),
    optional: Sequence[str] | None = None,
    size: int = 20_000,
) -> Iterator[Table]:
    """Stream a CSV, TSV, JSON Lines, Parquet or xlsx table, compressed or not.

    Titles above the header, empty rows and repeats of the header are passed over. There is always
    a first batch, even if it has no rows. In JSON Lines, later batches may have more columns.

    Args:
        path: The file.
        required: Columns that it must have, in any case or spacing.
        optional: Other columns to keep. None keeps them all.
        size: Rows in a batch.
    """
    return _batches(Path(path), required, optional, size, MAX_STREAMED_BYTES, MAX_STREAMED_ROWS)


def _batches(
    path: Path,
    required: Sequence[str],
    optional: Sequence[str] | None,
    size: int,
    limit: int,
    most_rows: int,
) -> Iterator[Table]:
    if not path.is_file():
        found = "is a folder" if path.is_dir() else "does not exist"
        raise CrowdvalError(f"{path} {found}; name a table such as a CSV file.")
    too_large = CrowdvalError(f"{path.name} is over the limit of {limit // 10**6:,} MB; split it.")
    if path.stat().st_size > limit:
        raise too_large
    kept = None if optional is None else set(map(normalize_name, [*required, *optional]))
    unpacked = 0
    try:
        with ExitStack() as stack:
            rows = open_rows(path, required, stack)
            for header, numbers, block, length in _blocks(
                rows, path.name, size, limit // 8, most_rows
            ):
                _require(path.name, header, required)
                if (unpacked := unpacked + length) > limit:
                    raise too_large
                columns = zip(*block, strict=True) if block else ([] for _ in header)
                chosen = [
                    (title, clean(column))
                    for title, column in zip(clean(header), columns, strict=True)
                    if kept is None or normalize_name(title) in kept
                ]
                yield Table(path.name, [c[0] for c in chosen], [c[1] for c in chosen], numbers)
    except UnicodeError as error:
        raise CrowdvalError(f"{path.name} mixes text encodings; save it as UTF-8.") from error
    except PermissionError as error:
        raise CrowdvalError(f"{path} cannot be opened; close it in other programs.") from error
    except _DAMAGE + _BAD_PACKING as error:
        raise CrowdvalError(
            f"{path.name} is damaged, or is not the kind of file that its ending says; "
            "save or download it again."
        ) from error


def _blocks(
    rows: Rows, source: str, size: int, most_characters: int, most_rows: int
) -> Iterator[tuple[list[str], list[int], list[list[str]], int]]:
    """Yield the header, then row numbers, rows as wide as the header, and their characters."""
    _, header = next(rows, (0, []))
    if not "".join(header).strip():
        raise CrowdvalError(f"{source} is empty; it needs a header row and data.")
    numbers: list[int] = []
    block: list[list[str]] = []
    width, length = len(header), 0
    for number, row in rows:
        if number > most_rows:
            raise CrowdvalError(f"{source} is over the limit of {most_rows:,} rows; split it.")
        if block and (len(block) == size or length > most_characters or not number):
            yield header, numbers, block, length
            numbers, block, length = [], [], 0
        if not number:
            header, width = row, len(row)
            continue
        text = "".join(row)
        length += len(text) + width
        if not text or text.isspace() or (row == header and width > 1):
            continue
        if len(row) != width:
            if "".join(row[width:]).strip():
                raise CrowdvalError(
                    f"{source} row {number}: {len(row)} cells, but the header has {width}; put "
                    "quotation marks around a cell that holds the separator, or add a header."
                )
            row = row[:width] + [""] * (width - len(row))
        numbers.append(number)
        block.append(row)
    yield header, numbers, block, length


def _require(source: str, header: list[str], required: Sequence[str]) -> None:
    names = {normalize_name(title): title.strip() for title in header if title.strip()}
    for name in required:
        if normalize_name(name) not in names:
            near = get_close_matches(normalize_name(name), names, n=1, cutoff=0.75)
            shown = ", ".join(repr(title[:30]) for title in list(names.values())[:12])
            remedy = f"rename {names[near[0]]!r}" if near else "add it, or rename one of these"
            message = f"{source} has no column {name!r} (it has {shown}); {remedy}."
            raise MissingColumnError(message, name)
