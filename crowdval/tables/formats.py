"""Turn each file format into rows of text, with the header found."""

import bz2
import csv
import gzip
import io
import json
import lzma
import warnings
import zipfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from datetime import date
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import IO, Any

from ftfy import guess_bytes

from crowdval.errors import CrowdvalError
from crowdval.tables.header import SAMPLE_ROWS, find_header, holds

MAX_LINE_CHARACTERS = 10_000_000
COMPRESSIONS: dict[str, Any] = {".gz": gzip, ".xz": lzma, ".bz2": bz2}

Rows = Iterator[tuple[int, list[str]]]
"""Numbered rows, the header first."""

_SAMPLE_BYTES = 4_000_000
_TOO_LONG = f"over the limit of {MAX_LINE_CHARACTERS:,} characters; split it"
_SEPARATORS = ",;\t|"
_NO_SEPARATOR = "\x1f"
_UNREAD = {".xls", ".ods", ".numbers", ".dta", ".sav", ".rds", ".rdata", ".docx", ".pdf", ".zst"}


def open_rows(path: Path, required: Sequence[str], stack: ExitStack) -> Rows:
    """Open a table by its ending. `stack` closes what was opened."""
    name, suffix = path.name, path.suffix.lower()
    opener: Callable[[], Any] = partial(path.open, "rb")
    if suffix in COMPRESSIONS:
        opener = partial(COMPRESSIONS[suffix].open, path, "rb")
        suffix = Path(path.stem).suffix.lower()
    elif suffix == ".zip":
        archive = stack.enter_context(zipfile.ZipFile(path))
        members = [m for m in archive.namelist() if not m.endswith("/") and "__MACOSX" not in m]
        if len(members) != 1:
            raise CrowdvalError(f"{name} holds {len(members)} files; unpack it and name one.")
        opener = partial(archive.open, members[0])
        suffix = Path(members[0]).suffix.lower()
    if suffix in _UNREAD:
        raise CrowdvalError(f"{name}: crowdval cannot read {suffix} files; save it as CSV or xlsx.")
    stream = stack.enter_context(opener())
    if suffix in {".xlsx", ".xlsm"}:
        return _sheet_rows(stream, name, required)
    if suffix in {".parquet", ".pq"}:
        return _parquet_rows(stream)
    if suffix in {".jsonl", ".ndjson", ".json"}:
        return _json_rows(_lines(stream, name, stack), name)
    return _delimited_rows(_lines(stream, name, stack), name, required)


def _lines(stream: IO[bytes], name: str, stack: ExitStack) -> Iterator[str]:
    sample = stream.read(_SAMPLE_BYTES)
    if len(sample) == _SAMPLE_BYTES and sample[:2] not in {b"\xff\xfe", b"\xfe\xff"}:
        sample = sample.rstrip(bytes(range(0x80, 0x100)))  # never end inside a character
    stream.seek(0)
    text = stack.enter_context(io.TextIOWrapper(stream, encoding=guess_bytes(sample)[1]))
    for number, line in enumerate(iter(partial(text.readline, MAX_LINE_CHARACTERS), ""), 1):
        if number == 1:
            line = line.removeprefix("\ufeff")
            if "\0" in line:
                raise CrowdvalError(f"{name} is not a text table; save it as CSV or xlsx.")
        if len(line) == MAX_LINE_CHARACTERS:
            raise CrowdvalError(f"{name} line {number}: the line is {_TOO_LONG}.")
        yield line


def _delimited_rows(lines: Iterator[str], name: str, required: Sequence[str]) -> Rows:
    csv.field_size_limit(MAX_LINE_CHARACTERS)
    sample, size = [], 0
    for line in islice(lines, 20 * SAMPLE_ROWS):
        sample.append(line)
        if (size := size + len(line)) > _SAMPLE_BYTES:
            break
    readers = (csv.reader(sample, delimiter=d, skipinitialspace=True) for d in _SEPARATORS)
    readings = [list(islice(reader, SAMPLE_ROWS)) for reader in readers]
    choice, start = find_header(readings, required)
    # With one column there is no separator, so a comma in a line is part of its text.
    one_column = bool(readings[choice]) and len(readings[choice][start]) == 1
    separator = _NO_SEPARATOR if one_column else _SEPARATORS[choice]
    source = chain(sample, lines)
    for _ in islice(csv.reader(source, delimiter=_SEPARATORS[choice]), start):
        pass
    number = start
    reader = csv.reader(source, delimiter=separator, skipinitialspace=True, strict=True)
    try:
        for number, row in enumerate(reader, start + 1):
            yield number, row
    except csv.Error as error:
        problem = (
            f"a cell is {_TOO_LONG}"
            if "limit" in str(error)
            else 'a cell opens with " but does not end with one; enclose the whole cell in '
            "quotation marks and double those inside it"
        )
        raise CrowdvalError(f"{name} row {number + 1}: {problem}.") from error


def _sheet_rows(stream: IO[bytes], name: str, required: Sequence[str]) -> Rows:
    from openpyxl import load_workbook

    with warnings.catch_warnings(action="ignore"):  # about styles, which we do not read
        book = load_workbook(stream, read_only=True, data_only=True)
    sheets = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
    sources = [_cells_of(sheet) for sheet in sheets]
    readings = [list(islice(source, SAMPLE_ROWS)) for source in sources]
    fitting = [
        repr(sheet.title)
        for sheet, rows in zip(sheets, readings, strict=True)
        if required and any(holds(row, required) for row in rows)
    ]
    if len(fitting) > 1:
        raise CrowdvalError(f"{name} has such a table on sheets {', '.join(fitting)}; keep one.")
    choice, start = find_header(readings, required)
    return enumerate(chain(readings[choice][start:], sources[choice]), start + 1)


def _cells_of(sheet: Any) -> Iterator[list[str]]:
    sheet.reset_dimensions()  # some programs record too small a size
    for row in sheet.iter_rows():
        # A format such as 00000 is how a spreadsheet shows an id's leading zeros.
        yield [
            str(cell.value).zfill(len(cell.number_format))
            if type(cell.value) is int and not cell.number_format.strip("0")
            else _as_text(cell.value)
            for cell in row
        ]


def _parquet_rows(stream: IO[bytes]) -> Rows:
    from pyarrow.parquet import ParquetFile

    file = ParquetFile(stream)
    yield 0, file.schema_arrow.names
    batches = (
        zip(*(map(_as_text, column.to_pylist()) for column in batch.columns), strict=True)
        for batch in file.iter_batches(batch_size=5_000)
    )
    yield from enumerate(map(list, chain.from_iterable(batches)), 1)


def _json_rows(lines: Iterator[str], name: str) -> Rows:
    """Yield a new header, numbered 0, whenever a record brings a key not seen before."""
    keys: dict[str, None] = {}
    for number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        try:
            record = json.loads(line)
        except (ValueError, RecursionError):
            record = None
        if not isinstance(record, dict):
            raise CrowdvalError(f"{name} row {number}: JSON Lines needs one whole object a line.")
        if not record.keys() <= keys.keys():
            keys.update(dict.fromkeys(record))
            yield 0, list(keys)
        yield number, [_as_text(record.get(key)) for key in keys]


def _as_text(value: object) -> str:
    match value:
        case str():
            return value
        case None:
            return ""
        case bool():
            return str(value).lower()
        case float():
            return "" if value != value else str(value).removesuffix(".0")
        case date():
            return value.isoformat().removesuffix("T00:00:00")
    return str(value)
