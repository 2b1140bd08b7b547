"""A table of predictions: a row for every unit of a corpus, rated or not."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from crowdval.analysis.inference import Floats
from crowdval.analysis.readers.columns import TextColumns, constant
from crowdval.analysis.validation.crowd import with_themes
from crowdval.errors import CrowdvalError
from crowdval.reporting.wording import count, listed
from crowdval.study.origin import SampleRecord
from crowdval.tables import (
    MissingColumnError,
    TableOrigin,
    normalize_name,
    parse_number,
    read_batches,
)
from crowdval.tables.cells import MISSING

DESIGN = ("item", "author", "probability", "document", "stratum")
"""The columns that describe the units and their draw."""
MAX_MODELS = 50

_NEVER_MODELS = (*DESIGN, "theme", "question", "text", "display", "file", "")
_ID_HEADER = re.compile(r"(\w+_)?(id|uid|idx)|index|row(_number)?")
_MOST_CODES = 50


@dataclass(frozen=True, eq=False)
class Predictions:
    """Every array has one entry a unit. Text is categorical, and "" where a cell is empty.

    Attributes:
        name: The file's name.
        probability: The chance of being drawn, from 0 to 1 or NaN; None if the file has none.
        models: Each model's cells as written, by its header.
        columns: Every column but `item`, by its header, for ``--by`` and ``--formula``.
        random_sample: Whether the user says that all had the same chance of being drawn.
        record: How the units were drawn, if a study drew them.
    """

    name: str
    item: "pd.Index[str]"
    author: pd.Categorical
    document: pd.Categorical
    stratum: pd.Categorical
    probability: Floats | None
    models: dict[str, pd.Categorical]
    columns: dict[str, pd.Categorical]
    random_sample: bool = False
    record: SampleRecord | None = None
    notes: tuple[str, ...] = ()

    def __len__(self) -> int:
        return len(self.item)

    @property
    def unit(self) -> str:
        """What a row is, in a sentence."""
        return self.record.unit if self.record else "item"

    def column(self, name: str) -> pd.Categorical:
        """Find a column by its header, in any case or spacing."""
        if name in self.columns:
            return self.columns[name]
        for header, cells in self.columns.items():
            if normalize_name(header) == normalize_name(name):
                return cells
        raise CrowdvalError(
            f"{self.name} has no column {name[:60]!r}; choose from {listed(self.columns, 12)}."
        )


def numbers_in(column: pd.Categorical) -> Floats:
    """Read a column as numbers, with NaN wherever a cell is empty or is no number."""
    texts = column.categories
    values = np.array(pd.to_numeric(pd.Series(texts), errors="coerce"), dtype=float)
    unread = np.flatnonzero(~np.isfinite(values))  # such as "2,5"
    values[unread] = np.array([parse_number(text) for text in texts[unread]], dtype=float)
    return np.asarray(values[column.codes])


def read_predictions(
    source: TableOrigin,
    not_models: Sequence[str] = (),
    record: SampleRecord | None = None,
    item_header: str | None = None,
) -> Predictions:
    """Read a user's table, or a study's own with its `record`.

    In a user's table, every column is a model's but for those of the design and `not_models`.
    Without a column ``item``, it may head its items as the ratings do, with `item_header`.
    """
    try:
        table = _read_columns(source, "item")
    except MissingColumnError as error:
        if not item_header:
            raise
        try:
            table = _read_columns(source, item_header)
        except MissingColumnError:
            raise error from None
    if not len(table):
        raise CrowdvalError(f"{table.source} has no predictions; add one row for each item.")
    if "question" in table and len(table["question"].categories) > 1:
        raise CrowdvalError(
            f"{table.source} has a column question; give each question a column of its own "
            "instead, headed MODEL:QUESTION, with one row for each item."
        )
    if "theme" in table:
        names = with_themes(pd.Series(table["item"]), pd.Series(table["theme"]))
        table = table.with_columns(item=_categorical(names))
    table, notes = _one_row_an_item(table)
    named = {*_NEVER_MODELS, *map(normalize_name, not_models)}
    columns = {
        header: cells
        for header, name, cells in zip(table.headers, table.names, table.cells, strict=True)
        if header and name != "item"
    }
    if record:
        models = list(record.models)
    else:
        models = [header for header in columns if not _is_no_model(header, named)]
        for header in [header for header in models if _holds_ids(header, columns[header])]:
            models.remove(header)
            notes.append(f"The column {header} is no model's, since it holds ids.")
    predictions = Predictions(
        name=table.source,
        item=table["item"].categories[table["item"].codes],
        author=table["author"],
        document=table["document"],
        stratum=table["stratum"],
        probability=_probabilities(table),
        models={},
        columns=columns,
        record=record,
        notes=tuple(notes),
    )
    if len(models) > MAX_MODELS:
        raise CrowdvalError(
            f"{table.source} has {len(models):,} columns of predictions, over the limit of "
            f"{MAX_MODELS}; delete those that are no model's."
        )
    return replace(predictions, models={name: predictions.column(name) for name in models})


def _is_no_model(header: str, named: set[str]) -> bool:
    """pandas heads its row numbers "Unnamed: 0" when it reads and saves a table again."""
    return normalize_name(header) in named or header.startswith("Unnamed: ")


def _holds_ids(header: str, cells: pd.Categorical) -> bool:
    """``doc_id`` names rows, but a ``label_id`` with few different values is a prediction."""
    is_varied = len(cells.categories) > min(_MOST_CODES, len(cells) / 2)
    return is_varied and _ID_HEADER.fullmatch(normalize_name(header)) is not None


def _read_columns(source: TableOrigin, item_header: str) -> TextColumns:
    """Hold the text in pandas, as a million different numbers are too many Python strings."""
    headers: dict[tuple[str, int], str] = {}
    parts, rows = [], []
    for batch in read_batches(source, [item_header]):
        own = dict(zip(batch.keys, batch.cells, strict=True))
        headers |= dict(zip(own, batch.headers, strict=True))
        place = list(headers).index
        parts.append(pd.DataFrame({place(key): cells for key, cells in own.items()}, dtype="str"))
        rows.append(np.array(batch.rows, np.int64))
    for (_, earlier), header in headers.items():
        if earlier and header:
            raise CrowdvalError(f"{source.name} has two columns named {header!r}; rename one.")
    frame = pd.concat(parts, ignore_index=True).fillna("")
    key = next(key for key in headers if normalize_name(key[0]) == normalize_name(item_header))
    if item_header != "item":
        headers[key] = "item"
    for at, name in enumerate(headers):
        if name != key:  # A name that was pasted from a web page is the same author or group.
            frame[at] = frame[at].str.replace("\xa0", " ")
    cells = [_categorical(frame[place]) for place in range(len(headers))]
    return TextColumns(source.name, list(headers.values()), cells, np.concatenate(rows))


def _categorical(cells: "pd.Series[str]") -> pd.Categorical:
    codes, texts = pd.factorize(cells)
    return pd.Categorical.from_codes(codes, texts)


def _one_row_an_item(table: TextColumns) -> tuple[TextColumns, list[str]]:
    """Drop rows that are exact repeats, and refuse an item that has two different ones."""
    items = table["item"]
    if (unnamed := np.asarray(items == "")).any():
        raise table.error(unnamed, "item is empty; fill it in or delete the row.")
    if len(items.categories) == len(table):
        return table, []
    codes = {
        place: column.codes
        for place, (name, column) in enumerate(zip(table.names, table.cells, strict=True))
        if name not in {"", "file"}
    }
    is_copy = pd.DataFrame(codes).duplicated().to_numpy()
    differs = pd.Series(items.codes).duplicated().to_numpy() & ~is_copy
    if differs.any():
        item = table.first("item", differs)
        raise table.error(
            differs,
            f"the item {item[:60]!r} is also in row {table.rows[np.argmax(items == item)]}, with "
            "other values; keep one row for each item, and one column for each model and question.",
        )
    note = f"{table.source} repeats {count(int(is_copy.sum()), 'row')}. Each item counts once."
    return table.take(~is_copy), [note]


def _probabilities(table: TextColumns) -> Floats | None:
    cells = table["probability"] if "probability" in table else constant("", 0)
    values = numbers_in(cells)
    unread = np.unique(cells.codes[np.isnan(values)])
    words = [code for code in unread if cells.categories[code].casefold() not in MISSING]
    if (wrong := np.isin(cells.codes, words) | (values < 0) | (values > 1)).any():
        raise table.error(
            wrong,
            f"probability is {table.first('probability', wrong)[:60]!r}, but the chance of being "
            "drawn is above 0 and at most 1; correct it, or rename a column that means something "
            "else.",
        )
    return values if np.isfinite(values).any() else None
