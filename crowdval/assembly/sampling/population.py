"""Read a corpus once, and keep all that the study needs of its units. None of that is text."""

import re
import sys
import zlib
from array import array
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from crowdval.assembly.sampling.request import SampleRequest
from crowdval.errors import CrowdvalError
from crowdval.model.unit_scores import UnitScorer
from crowdval.study.items import MAX_ITEM_CHARACTERS
from crowdval.tables import MissingColumnError, Table, normalize_name, read_batches
from crowdval.tables.cells import MISSING
from crowdval.tables.folders import FILE
from crowdval.text.corpus import MAX_DOCUMENT_CHARACTERS
from crowdval.text.language import ENGLISH, language_of
from crowdval.text.tokens import Tokenizer
from crowdval.text.units import split_units
from crowdval.vocabulary import count_words

MAX_UNITS = 20_000_000

_BATCH_ROWS = 1_000
_OPENING = 1_000  # Characters of a document, by which its language and its words are judged.
_SHORT_CELL, _SHORT_CELL_WORDS = 100, 5  # The longest cell, and the mean, of a column that is kept.
_HEADINGS = ("title", "headline", "summary")
_ADDRESS = re.compile(r"://|www\.|\w@\w")


@dataclass
class CorpusUnits:
    """Every unit of a corpus. Each list has an entry for each document that has a text.

    Attributes:
        numbers: The row of a single table; with several, a number that keeps growing.
        rows: The row in its own file.
        checksums: Of the texts, to tell whether a second reading finds the same.
        counts: How many units each document has.
        predictions: The cells of each prediction column, under its header.
        others: The same of the other short columns.
        scores: A crowdval model's score of each unit, a batch an entry.
        words: About how many the corpus has.
        empty: How many rows have no text.
        too_long: How many documents are too long to show whole.
        language: An ISO 639-1 code.
    """

    numbers: "array[int]" = field(default_factory=lambda: array("q"))
    rows: "array[int]" = field(default_factory=lambda: array("q"))
    checksums: "array[int]" = field(default_factory=lambda: array("L"))
    counts: "array[int]" = field(default_factory=lambda: array("q"))
    authors: list[str] = field(default_factory=list)
    predictions: dict[str, list[str]] = field(default_factory=dict)
    others: dict[str, list[str]] = field(default_factory=dict)
    scores: list[NDArray[np.float64]] = field(default_factory=list)
    words: float = 0
    empty: int = 0
    too_long: int = 0
    language: str = ENGLISH

    @cached_property
    def documents(self) -> NDArray[np.intp]:
        """Each unit's document, as an index into the lists."""
        return np.repeat(np.arange(len(self.counts)), self.counts)

    @cached_property
    def parts(self) -> NDArray[np.intp]:
        """Each unit's place in its document, from 0."""
        firsts = np.cumsum(self.counts) - np.asarray(self.counts)
        return np.asarray(np.arange(len(self.documents)) - firsts[self.documents])

    def author_codes(self) -> NDArray[np.intp]:
        """Number each unit's author from 1; 0 is none."""
        codes = {"": 0}
        by_document = np.array([codes.setdefault(name, len(codes)) for name in self.authors])
        return np.asarray(by_document[self.documents])

    def place(self, document: int) -> str:
        """Say where a document is: "row 7", or "row 7 of 2019.csv"."""
        row = f"row {self.rows[document]}"
        return f"{row} of {self.others[FILE][document]}" if FILE in self.others else row

    def shareable_columns(self) -> dict[str, list[str]]:
        """Give the short columns that hold no headings or addresses, since archives are public."""
        columns = {
            name: cells
            for name, cells in self.others.items()
            if normalize_name(name) not in _HEADINGS and not any(map(_ADDRESS.search, set(cells)))
        }
        if self.rows != self.numbers:
            columns.setdefault("row", list(map(str, self.rows)))
        return columns

    def item_id(self, document: int, part: int, unit: str) -> str:
        """Name a unit: d17 is the document in row 17, and d17p2 its second passage."""
        name = f"d{self.numbers[document]}"
        return name if unit == "document" else f"{name}{unit[0]}{part + 1}"


def document_batches(request: SampleRequest, every_column: bool) -> Iterator[Table]:
    """Stream the corpus, with all of its columns or only those that are named."""
    options = {
        request.text_column: "text",
        request.author_column or "": "author",
        request.name_column or "": "name",
        **dict.fromkeys(request.prediction_columns, "prediction"),
    }
    required = [name for name in options if name]
    try:
        yield from read_batches(request.corpus, required, None if every_column else (), _BATCH_ROWS)
    except MissingColumnError as error:
        option = options.get(error.column, "text")
        raise CrowdvalError(f"{error} Or name yours with --{option}-column.") from error


def checksum(text: str) -> int:
    """Digest a document."""
    return zlib.crc32(text.encode())


def read_population(request: SampleRequest, scorer: UnitScorer | None) -> CorpusUnits:
    """Cut each document into units, and have the `scorer` score them."""
    population, units = CorpusUnits(), 0
    others = _ShortColumns(request)
    for table in document_batches(request, every_column=True):
        texts = table.text(request.text_column)
        kept = [index for index, text in enumerate(texts) if text]
        if kept and not population.counts:
            population.language = _language(texts)
        population.empty += len(texts) - len(kept)
        _add_columns(population, table, kept, request)
        others.add(table, kept)
        authors = population.authors[len(population.authors) - len(kept) :]
        unit_texts, unit_authors = [], []
        for index, author in zip(kept, authors, strict=True):
            text = texts[index]
            if len(text) > MAX_DOCUMENT_CHARACTERS:
                limit = f"{MAX_DOCUMENT_CHARACTERS:,} characters"
                raise table.error(index, f"the text is over {limit}; split it into several rows.")
            spans = split_units(text, request.unit, population.language)
            population.counts.append(len(spans))
            population.checksums.append(checksum(text))
            population.words += count_words(text[:_OPENING]) * max(len(text) / _OPENING, 1)
            population.too_long += request.unit == "document" and len(text) > MAX_ITEM_CHARACTERS
            units += len(spans)
            if scorer:
                unit_texts += [text[start:stop] for start, stop in spans]
                unit_authors += [author] * len(spans)
        if units > MAX_UNITS:
            raise CrowdvalError(
                f"{request.corpus.name} has over {MAX_UNITS:,} {request.unit}s, which is the "
                "limit; sample a part of it, or choose a longer --unit."
            )
        if scorer:
            population.scores.append(scorer.score(unit_texts, unit_authors))
    if units == 0:
        raise CrowdvalError(f"{request.corpus.name} has no texts. Put one in each row.")
    population.others = others.columns()
    return population


def _add_columns(
    population: CorpusUnits, table: Table, kept: list[int], request: SampleRequest
) -> None:
    authors = table.text(request.author_column or "author")
    for index in kept:
        row, last = table.rows[index], population.numbers[-1] if population.numbers else 0
        population.numbers.append(max(row, last + 1))
        population.rows.append(row)
        is_named = authors[index].casefold() not in MISSING
        population.authors.append(sys.intern(authors[index]) if is_named else "")
    for name in request.prediction_columns:
        cells = table.text(name)
        population.predictions.setdefault(name, []).extend(sys.intern(cells[i]) for i in kept)


def _language(texts: list[str]) -> str:
    tokenizer = Tokenizer(casings=False)
    tokenizer.add([text[:_OPENING] for text in texts])
    return language_of(tokenizer.take())


class _ShortColumns:
    """Collects the columns that could group or explain: a party, a year, an id. Prose is let go."""

    def __init__(self, request: SampleRequest) -> None:
        author = request.author_column or "author"
        taken = [request.text_column, author, *request.prediction_columns]
        self._passed_over = {"", *map(normalize_name, taken)}
        self._headers: dict[str, str] = {}
        self._cells: dict[str, list[str]] = {}
        self._documents = 0

    def add(self, table: Table, kept: list[int]) -> None:
        # Of two columns with one name, the last is kept.
        by_name = dict(zip(table.names, zip(table.headers, table.cells, strict=True), strict=True))
        for name, (header, cells) in by_name.items():
            if name != FILE and max(map(len, cells), default=0) > _SHORT_CELL:
                self._passed_over.add(name)
                self._cells.pop(name, None)
            if name not in self._passed_over:
                self._headers.setdefault(name, header)
                if name not in self._cells:
                    self._cells[name] = [""] * self._documents
                self._cells[name] += (sys.intern(cells[index]) for index in kept)
        self._documents += len(kept)
        for column in self._cells.values():
            column += [""] * (self._documents - len(column))

    def columns(self) -> dict[str, list[str]]:
        return {
            self._headers[name]: cells
            for name, cells in self._cells.items()
            if any(cells)
            and sum(cell.count(" ") for cell in cells) < _SHORT_CELL_WORDS * len(cells)
        }
