"""The items that raters judge, and their file."""

from collections.abc import Iterable, Sequence
from dataclasses import astuple, dataclass, fields
from pathlib import Path

from crowdval.errors import CrowdvalError
from crowdval.tables import TableSource, read_batches, read_table, table_bytes, write_atomically
from crowdval.vocabulary import (
    CONTROL,
    GOLD,
    ITEM_GROUP_SPELLINGS,
    NEIGHBORHOOD,
    REFERENCES,
    count_words,
)

MAX_ITEMS = 20_000
MAX_ITEM_CHARACTERS = 5_000


@dataclass(frozen=True)
class Item:
    """A word, phrase or sentence under a theme. The two together identify it.

    Attributes:
        theme: The topic that it is rated against; may be empty.
        item: Its text.
        item_group: The set that it is compared in; may be empty.
        distance: Cosine distance from the theme's context vector.
        score: The model's lean; above 0 is conservative.
        display: What raters see, if not `item`.
        picked_by: The rule that chose it, if `build-items` did. `EXTREME_SCORE` makes any
            agreement with `score` circular.
        options: Its own answers to choose from, as ``a|b|c``, in a task that has such.
        answer: The right answer, if it is known.
        author: Who wrote it, if it was drawn from a corpus. Raters never see this.
        probability: The chance that it had of being drawn from that corpus.
    """

    theme: str
    item: str
    item_group: str = ""
    distance: float | None = None
    score: float | None = None
    display: str = ""
    picked_by: str = ""
    options: str = ""
    answer: str = ""
    author: str = ""
    probability: float | None = None

    @property
    def shown(self) -> str:
        """The text that raters see."""
        return self.display or self.item

    @property
    def words(self) -> int:
        """How much there is to read."""
        return count_words(self.shown)

    @property
    def offered(self) -> tuple[str, ...]:
        """Each of its `options`."""
        return split_choices(self.options)

    @property
    def is_gold(self) -> bool:
        """Whether it tests the rater.

        Any item with an answer does, unless it has options. Whether people find the answer among
        those is what such a study measures, so there only the item group ``gold`` does.
        """
        return bool(self.answer) and (not self.options or self.item_group.casefold() == GOLD)


def split_choices(text: str) -> tuple[str, ...]:
    """Read ``a | b | c``."""
    return tuple(part.strip() for part in text.split("|") if part.strip())


COLUMNS = tuple(field.name for field in fields(Item))
VERSION_1_COLUMNS = ("theme", "item", "item_group", "distance", "score", "display", "picked_by")
"""In a study of format version 1, a column of any other name is the researcher's own."""


def read_items(
    path: TableSource, as_references: bool = False, columns: Sequence[str] = COLUMNS
) -> tuple[Item, ...]:
    """Read a table with an ``item`` column and any of the other fields of `Item`.

    Themes, and groups, that differ only in letter case take their first spelling. With
    `as_references`, every row needs a theme and one of crowdval's own groups. Whatever is not
    among `columns` is passed over.
    """
    required = ["item", "theme", "item_group"] if as_references else ["item"]
    table = read_table(path, required, optional=columns)
    if not table:
        raise CrowdvalError(f"{table.source} has no items; add one a row below the header.")
    if len(table) > MAX_ITEMS:
        raise CrowdvalError(
            f"{table.source} has {len(table):,} items, over the limit of {MAX_ITEMS:,}; "
            "split them over several studies."
        )
    items = tuple(
        map(
            Item,
            _one_spelling(table.text("theme"), {}),
            table.text("item"),
            _one_spelling(table.text("item_group"), dict(ITEM_GROUP_SPELLINGS)),
            table.numbers("distance"),
            table.numbers("score"),
            table.text("display"),
            table.text("picked_by"),
            table.text("options"),
            table.text("answer"),
            table.text("author"),
            table.numbers("probability"),
        )
    )
    first_rows: dict[tuple[str, str], int] = {}
    for index, item in enumerate(items):
        if not item.item:
            raise table.error(index, "item is empty; fill it in or delete the row.")
        if as_references and not item.theme:
            raise table.error(index, "theme is empty; fill it in on every row.")
        if as_references and item.item_group not in (NEIGHBORHOOD, CONTROL, *REFERENCES):
            raise table.error(
                index, f"item_group is {item.item_group!r}; write liberal or conservative."
            )
        if max(len(item.item), len(item.display), len(item.options)) > MAX_ITEM_CHARACTERS:
            raise table.error(
                index, f"the item is over {MAX_ITEM_CHARACTERS:,} characters; shorten it."
            )
        if item.probability is not None and not 0 < item.probability <= 1:
            raise table.error(
                index,
                f"probability is {item.probability:g}, but the chance of being drawn is above 0 "
                "and at most 1; correct it, or rename a column that means something else.",
            )
        if fault := _fault_in_options(item):
            raise table.error(index, fault)
        first = first_rows.setdefault((item.theme, item.item), table.rows[index])
        if first != table.rows[index]:
            raise table.error(index, f"{item.item[:60]!r} repeats row {first}; delete one.")
    return items


def _fault_in_options(item: Item) -> str | None:
    offered = item.offered
    if len({option.casefold() for option in offered}) < len(offered):
        return f"options has the same one twice ({item.options[:80]!r}); replace one of them."
    if offered and item.answer and item.answer not in offered:
        return (
            f"answer is {item.answer[:60]!r}, which is not among the options "
            f"({item.options[:80]}); spell it as they do, with | between the options."
        )
    return None


def notes_on_unread_columns(path: TableSource) -> list[str]:
    """Name the columns of a table that `read_items` passes over, if there are any."""
    table = next(read_batches(path, ["item"], size=1))
    headers = zip(table.headers, table.names, strict=True)
    unread = [repr(header[:30]) for header, name in headers if header and name not in COLUMNS]
    if not unread:
        return []
    return [
        f"Columns that were not read: {', '.join(unread[:12])}. "
        f"To use one, give it one of the names {', '.join(COLUMNS)}, and build again."
    ]


def write_items(path: str | Path, items: Iterable[Item]) -> None:
    """Write ``items.csv``."""
    write_atomically(path, table_bytes(COLUMNS, map(astuple, items)))


def _one_spelling(cells: list[str], spellings: dict[str, str]) -> list[str]:
    return [spellings.setdefault(cell.casefold(), cell) for cell in cells]
