"""A corpus file, read once into tokens and columns."""

import hashlib
import sys
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from datetime import date
from functools import cache
from typing import Literal, TypeVar

import numpy as np
from numpy.typing import NDArray

from crowdval.errors import CrowdvalError
from crowdval.tables import (
    MissingColumnError,
    Table,
    TableSource,
    origin_of,
    parse_number,
    read_batches,
)
from crowdval.tables.cells import MISSING, parse_date
from crowdval.tables.folders import FILE
from crowdval.text.tokens import Tokenizer, Tokens

MAX_DOCUMENT_CHARACTERS = 10_000_000

Role = Literal["author", "label", "date", "theme", "score"]
ROLES: tuple[Role, ...] = ("author", "label", "date", "theme", "score")

_Item = TypeVar("_Item")
_LEFT = ("d", "dem", "democrat", "democrats", "democratic", "liberal", "left")
_RIGHT = ("r", "rep", "republican", "republicans", "gop", "conservative", "right")
_BATCH_ROWS = 5_000
_BATCH_CHARACTERS = 20_000_000


@dataclass(frozen=True)
class Columns:
    """Where a file keeps each field, and what its labels mean.

    A column that is named here must exist. One left as ``None`` is read under its usual name if
    the file has it. ``left`` and ``right`` list each side's label values. With ``ordinal`` they are
    steps in the order of a scale, so that ``left=("1", "2", "3"), right=("5", "6", "7")`` makes 1
    and 7 the extremes.
    """

    text: str = "text"
    author: str | None = None
    label: str | None = None
    date: str | None = None
    theme: str | None = None
    score: str | None = None
    left: Sequence[str] = ()
    right: Sequence[str] = ()
    ordinal: bool = False


@dataclass(frozen=True)
class Corpus:
    """Documents, with one entry each in every array.

    Attributes:
        source: The file's name.
        rows: Row numbers in the file.
        authors: Indexes into ``author_names``, or -1.
        labels: Below 0 is liberal, above 0 conservative and 0 unlabeled. The size is 1 unless
            the label is ordinal, where it grows toward the extremes.
        years: Dates as fractional years, or NaN.
        themes: Indexes into ``theme_names``, or -1.
        scores: The outside measure, or NaN.
        other_labels: The rows of each label that names neither side, which count as unlabeled.
        kept: Other columns that were asked for, as written.
        files: Each document's file, if the corpus is a folder or several files.
    """

    source: str
    tokens: Tokens
    rows: NDArray[np.int64]
    authors: NDArray[np.int32]
    author_names: list[str]
    labels: NDArray[np.int8]
    years: NDArray[np.float64]
    themes: NDArray[np.int32]
    theme_names: list[str]
    scores: NDArray[np.float64]
    other_labels: dict[str, int] = field(default_factory=dict)
    kept: dict[str, list[str]] = field(default_factory=dict)
    files: list[str] = field(default_factory=list)

    def __len__(self) -> int:
        return len(self.tokens)

    def select(self, documents: NDArray[np.integer]) -> "Corpus":
        """Return the documents at these positions. Word ids and author indexes stay as they are."""
        return replace(
            self,
            tokens=self.tokens.select(documents),
            rows=self.rows[documents],
            authors=self.authors[documents],
            labels=self.labels[documents],
            years=self.years[documents],
            themes=self.themes[documents],
            scores=self.scores[documents],
            kept={name: [cells[i] for i in documents] for name, cells in self.kept.items()},
            files=[self.files[i] for i in documents] if self.files else [],
        )

    def place(self, document: int) -> str:
        """Say where a document is: "row 7", or "row 7 of 2019.csv"."""
        row = f"row {self.rows[document]}"
        return f"{row} of {self.files[document]}" if self.files else row

    def fingerprint(self) -> str:
        """Digest all that training reads, whatever the file's format."""
        digest = hashlib.sha256("\n".join([*self.tokens.words, *self.theme_names]).encode())
        digest.update("\n".join(self.author_names).encode())  # They decide the folds.
        for values in (self.tokens.ids, self.authors, self.labels, self.years, self.themes):
            digest.update(values.data)
        return digest.hexdigest()

    def label_notes(self) -> list[str]:
        """Name the labels that were passed over, in case they are slips."""
        if not self.other_labels:
            return []
        shown = [f"{value[:30]!r} ({rows:,})" for value, rows in self.other_labels.items()][:8]
        more = " and others" if len(self.other_labels) > len(shown) else ""
        return [
            f"Documents labeled {', '.join(shown)}{more} count as unlabeled. "
            "To give them a side, use --left and --right."
        ]

    def require_both_sides(self) -> None:
        """Raise unless some documents are labeled liberal and some conservative."""
        sides = {"liberal": (self.labels < 0).any(), "conservative": (self.labels > 0).any()}
        if missing := [side for side, found in sides.items() if not found]:
            others = ", ".join(repr(value[:30]) for value in list(self.other_labels)[:5])
            remedy = (
                f"The label column has {others}: say which side each is with --left and --right."
                if others
                else "Label a few of each side, as D and R, in the label column (--label-column)."
            )
            raise CrowdvalError(
                f"{self.source}: no document is labeled {' or '.join(missing)}. {remedy}"
            )


def read_corpus(
    path: TableSource,
    columns: Columns | None = None,
    roles: Sequence[Role] = ROLES,
    keep: Sequence[str] = (),
    *,
    labeled: bool = False,
) -> Corpus:
    """Read a whole corpus into tokens.

    Args:
        roles: The fields to read. The others stay empty.
        keep: Columns that are only carried along, as written.
        labeled: Refuse a corpus that lacks labels of either side.
    """
    columns, source = columns or Columns(), origin_of(path).name
    sides = _sides(columns)
    names = {role: getattr(columns, role) or role for role in roles}
    tokenizer = Tokenizer()
    cells: dict[str, list[str]] = {name: [] for name in (*names.values(), *keep, FILE)}
    rows: list[int] = []
    has_labels = False
    for table in _batches(path, columns, roles, keep):
        has_labels |= names.get("label", "label") in table
        if labeled and not has_labels and FILE not in table:  # One of several files may have none.
            raise CrowdvalError(
                f"{table.source} has no column 'label'. Add one, with D or R for some documents, "
                "or name yours with --label-column."
            )
        for texts in _texts(table, columns.text):
            tokenizer.add(texts)
        rows += table.rows
        for name, column in cells.items():
            column += map(sys.intern, table.text(name))

    # Parsed whole, because any row may be the one that tells days from months.
    fields = Table(source, list(names), [cells[name] for name in names.values()], rows)
    author_codes, theme_codes, label_codes = _Codes(), _Codes(), _Codes(missing=())
    labels = label_codes.of(fields.text("label"))
    label_names = label_codes.names
    side_of = np.array([*(sides.get(_label_key(name), 0) for name in label_names), 0], np.int8)
    others = Counter(labels[(side_of[labels] == 0) & (labels >= 0)].tolist())
    corpus = Corpus(
        source=source,
        tokens=tokenizer.finish(),
        rows=np.array(rows, np.int64),
        authors=author_codes.of(fields.text("author")),
        author_names=author_codes.names,
        labels=side_of[labels],
        years=np.array([day and _year(day) for day in fields.dates("date")], float),
        themes=theme_codes.of(fields.text("theme")),
        theme_names=theme_codes.names,
        scores=np.array(fields.numbers("score"), float),
        other_labels={label_names[code]: count for code, count in others.most_common()},
        kept={name: cells[name] for name in keep},
        files=cells[FILE] if any(cells[FILE]) else [],
    )
    if labeled:
        corpus.require_both_sides()
    return corpus


def read_texts(path: TableSource, columns: Columns) -> Iterator[str]:
    """Read the documents' text again, in the order of ``read_corpus``, which keeps none of it."""
    for table in _batches(path, columns, (), ()):
        yield from table.text(columns.text)


def stream_corpus(path: TableSource, columns: Columns, keep: Sequence[str]) -> Iterator[Corpus]:
    """Yield a corpus in parts of bounded size, with its authors and whole years but no labels.

    Authors keep their numbers from part to part. Words do not.
    """
    tokenizer, authors = Tokenizer(casings=False), _Codes()
    for table in _batches(path, columns, ["author", "date"], keep):
        years = _whole_years(table, columns.date or "date")
        codes = authors.of(table.text(columns.author or "author"))
        start = 0
        for texts in _texts(table, columns.text):
            tokenizer.add(texts)
            part, count = slice(start, start + len(texts)), len(texts)
            yield Corpus(
                source=table.source,
                tokens=tokenizer.take(),
                rows=np.array(table.rows[part], np.int64),
                authors=codes[part],
                author_names=authors.names,
                labels=np.zeros(count, np.int8),
                years=years[part],
                themes=np.full(count, -1, np.int32),
                theme_names=[],
                scores=np.full(count, np.nan),
                kept={name: table.text(name)[part] for name in keep},
                files=table.text(FILE)[part] if FILE in table else [],
            )
            start = part.stop


def _batches(
    path: TableSource, columns: Columns, roles: Sequence[Role], keep: Sequence[str]
) -> Iterator[Table]:
    """Unpack and parse each batch while the caller works on the one before."""
    named = [getattr(columns, role) for role in roles if getattr(columns, role)]
    optional = [FILE, *(role for role in roles if not getattr(columns, role))]
    count = 0
    try:
        for table in ahead(
            read_batches(path, [columns.text, *keep, *named], optional, _BATCH_ROWS)
        ):
            count += len(table)
            yield table
    except MissingColumnError as error:
        if error.column not in ("text", *ROLES):
            raise
        raise CrowdvalError(f"{error} Or name yours with --{error.column}-column.") from error
    if not count:
        raise CrowdvalError(f"{origin_of(path).name} has no documents. Put one in each row.")


def ahead(items: Iterator[_Item]) -> Iterator[_Item]:
    """Make the next item in another thread while the caller works on this one."""
    with ThreadPoolExecutor(1) as pool:
        coming = pool.submit(lambda: next(items, None))
        while (item := coming.result()) is not None:
            coming = pool.submit(lambda: next(items, None))
            yield item


def _whole_years(table: Table, name: str) -> NDArray[np.float64]:
    """Read only the year, which is the same whether the day or the month comes first."""
    cells = table.text(name)
    years = dict.fromkeys(cells, np.nan)
    for cell in years:
        if cell.casefold() not in MISSING:
            day = parse_date(cell, True) or parse_date(cell, False)
            if day is None:
                problem = f"date is {cell[:60]!r}, not a date; write it as 2020-12-31."
                raise table.error(cells.index(cell), problem)
            years[cell] = day.year
    return np.array([years[cell] for cell in cells], float)


def _texts(table: Table, name: str) -> Iterator[list[str]]:
    """Yield the documents in runs of bounded size, however long each one is."""
    run: list[str] = []
    size = 0
    for index, text in enumerate(table.text(name)):
        if len(text) > MAX_DOCUMENT_CHARACTERS:
            raise table.error(
                index,
                f"the text has {len(text):,} characters and the limit is "
                f"{MAX_DOCUMENT_CHARACTERS:,}. Split it into several rows.",
            )
        run.append(text)
        size += len(text)
        if size > _BATCH_CHARACTERS:
            yield run
            run, size = [], 0
    if run:
        yield run


class _Codes:
    """Numbers values in order of appearance. An empty cell, or one of ``missing``, is -1."""

    def __init__(self, missing: Collection[str] = MISSING) -> None:
        self._missing = {"", *missing}
        self._codes: dict[str, int] = {}

    @property
    def names(self) -> list[str]:
        return list(self._codes)

    def of(self, cells: list[str]) -> NDArray[np.int32]:
        codes = dict.fromkeys(cells, -1)
        for cell in codes:
            if cell.casefold() not in self._missing:
                codes[cell] = self._codes.setdefault(cell, len(self._codes))
        return np.array([codes[cell] for cell in cells], np.int32)


@cache
def _year(day: date) -> float:
    return day.year + (day.timetuple().tm_yday - 1) / 366


def _label_key(value: str) -> str | float:
    """Make "1" the same label as "1.0", and "D" the same as "d"."""
    number = parse_number(value)
    return " ".join(value.casefold().split()) if number is None else number


def _sides(columns: Columns) -> dict[str | float, int]:
    if not columns.left and not columns.right:
        if columns.ordinal:
            raise CrowdvalError("--ordinal needs the steps, such as --left 1,2,3 --right 5,6,7.")
        return {**dict.fromkeys(_LEFT, -1), **dict.fromkeys(_RIGHT, 1)}
    if not columns.left or not columns.right:
        raise CrowdvalError("Give --left and --right together, each with its label values.")
    left = {_label_key(value): -step for step, value in enumerate(columns.left[::-1], 1)}
    right = {_label_key(value): step for step, value in enumerate(columns.right, 1)}
    if left.keys() & right.keys():
        raise CrowdvalError("--left and --right share a value. Give each value to one side.")
    if not columns.ordinal:
        return {**dict.fromkeys(left, -1), **dict.fromkeys(right, 1)}
    return left | right
