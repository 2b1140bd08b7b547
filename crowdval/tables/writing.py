"""Write tables that open safely in a spreadsheet and read back unchanged."""

import codecs
import csv
import io
import json
import numbers
import re
import secrets
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from os import fsync
from pathlib import Path

from crowdval.errors import CrowdvalError
from crowdval.tables.cells import escape
from crowdval.tables.formats import COMPRESSIONS
from crowdval.tables.guard import Inputs, check_table_output, is_database

_Cell = str | int | float | None
_SEPARATORS = {".csv": ",", ".txt": ",", ".tsv": "\t"}
_CHUNK_ROWS, _CHUNK_BYTES = 10_000, 8_000_000
_SHEET_ROWS = 1_048_575
_NOT_IN_XML = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f]")


def write_table(
    path: str | Path,
    columns: Sequence[str],
    rows: Iterable[Sequence[object]],
    *,
    marks: Sequence[str] | None = None,
    what: str = "a table of this kind",
    inputs: Inputs = (),
) -> None:
    """Write a table that the user asked for, if `check_table_output` allows it.

    Args:
        path: The file, whose ending names the format.
        columns: The header.
        rows: None and NaN become empty cells, and booleans ``true`` and ``false``.
        marks: The columns that a table must have for this one to replace it; by default, all of
            its own.
        what: The table's kind, in a sentence.
        inputs: What the command reads.
    """
    check_table_output(path, marks=columns if marks is None else marks, what=what, inputs=inputs)
    path = Path(path)
    if separator := _SEPARATORS.get(path.suffix.lower()):
        write_atomically(path, delimited_chunks(columns, rows, separator))
    else:
        write_atomically(path, file_bytes(path, columns, rows))


def file_bytes(path: Path, columns: Sequence[str], rows: Iterable[Sequence[object]]) -> bytes:
    """Return a table in the format that the path's ending names."""
    compression = COMPRESSIONS.get(path.suffix.lower())
    match Path(path.stem if compression else path).suffix.lower():
        case ".xlsx":
            data = _sheet_bytes(path, columns, rows)
        case ".parquet":
            data = _parquet_bytes(columns, rows)
        case ".jsonl" | ".ndjson":
            records = (dict(zip(columns, map(_cell, row), strict=True)) for row in rows)
            data = "".join(f"{json.dumps(record)}\n" for record in records).encode()
        case ending if ending in _SEPARATORS:
            data = table_bytes(columns, rows, _SEPARATORS[ending])
        case _:
            raise CrowdvalError(f"{path}: a table cannot have that ending; use .csv or .xlsx.")
    return bytes(compression.compress(data)) if compression else data


def table_bytes(
    columns: Sequence[str], rows: Iterable[Sequence[object]], separator: str = ","
) -> bytes:
    """Return a table as UTF-8 CSV."""
    return b"".join(delimited_chunks(columns, rows, separator))


def delimited_chunks(
    columns: Sequence[str], rows: Iterable[Sequence[object]], separator: str = ","
) -> Iterator[bytes]:
    """Yield a CSV file in pieces. The rows wait on disk until it is known how the file begins."""
    lines, only_ascii = chain([columns], rows), True
    with tempfile.SpooledTemporaryFile(_CHUNK_BYTES) as spool:
        while run := list(islice(lines, _CHUNK_ROWS)):
            buffer = io.StringIO()
            csv.writer(buffer, delimiter=separator).writerows(map(_cell, row) for row in run)
            text = buffer.getvalue()
            only_ascii = only_ascii and text.isascii()
            spool.write(text.encode())
        if not only_ascii:
            yield codecs.BOM_UTF8  # Excel needs it for accents; others trip over a needless one.
        spool.seek(0)
        while chunk := spool.read(_CHUNK_BYTES):
            yield chunk


def write_atomically(
    path: str | Path, data: bytes | Iterable[bytes], *, private: bool = False
) -> None:
    """Replace a file in one step, so that a failure leaves the old one whole.

    A name that the user chose must pass `check_output` first. Only its owner can read a
    `private` file, from its first byte on.
    """
    path = Path(path)
    if is_database(path):
        raise CrowdvalError(f"{path} is the name of a database; choose another output.")
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.{secrets.token_hex(4)}.partial")
    try:
        partial.touch(0o600 if private else 0o666, exist_ok=False)
        with partial.open("wb") as file:
            file.writelines([data] if isinstance(data, bytes) else data)
            file.flush()
            fsync(file.fileno())
        partial.replace(path)
    except OSError as error:
        raise CrowdvalError(f"{path} cannot be written: {error.strerror}.") from error
    finally:
        partial.unlink(missing_ok=True)


def _cell(value: object) -> _Cell:
    if isinstance(value, str):
        return escape(value)
    if value is None or type(value) is int:
        return value
    if isinstance(value, float):
        return None if value != value else float(value)
    text = str(value)
    if text in {"True", "False"}:  # Python's and NumPy's booleans alike
        return text.lower()
    if isinstance(value, numbers.Integral):
        return int(value)
    if isinstance(value, numbers.Real):
        return _cell(float(text))
    return None if text in {"<NA>", "NaT"} else escape(text)


def _sheet_bytes(path: Path, columns: Sequence[str], rows: Iterable[Sequence[object]]) -> bytes:
    from openpyxl import Workbook

    rows = list(rows)
    if len(rows) > _SHEET_ROWS:
        raise CrowdvalError(f"{path.name}: {len(rows):,} rows do not fit a sheet; use .csv.")
    book = Workbook(write_only=True)
    sheet = book.create_sheet()
    for row in [columns, *rows]:
        cells = map(_cell, row)
        sheet.append([_NOT_IN_XML.sub(" ", c) if isinstance(c, str) else c for c in cells])
    buffer = io.BytesIO()
    book.save(buffer)
    return buffer.getvalue()


def _parquet_bytes(columns: Sequence[str], rows: Iterable[Sequence[object]]) -> bytes:
    from pyarrow import parquet, table

    cells = [list(map(_cell, row)) for row in rows]
    arrays = []
    for index in range(len(columns)):
        column = [row[index] for row in cells]
        if any(isinstance(cell, str) for cell in column):  # a Parquet column has one type
            column = [None if cell is None else str(cell) for cell in column]
        arrays.append(column)
    buffer = io.BytesIO()
    parquet.write_table(table(arrays, names=list(columns)), buffer)
    return buffer.getvalue()
