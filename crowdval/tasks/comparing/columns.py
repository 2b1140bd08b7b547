"""Which columns of an outside file hold the items and the picks, and what a pick stands for."""

import re
from collections.abc import Sequence
from string import ascii_lowercase

import numpy as np
import pandas as pd

from crowdval.analysis.inference import Flags, Integers
from crowdval.analysis.readers import spelling
from crowdval.analysis.readers.answers import Wording
from crowdval.analysis.readers.columns import TextColumns, chosen, respell, spelled, stacked, where
from crowdval.analysis.readers.sheet import AnswerSheet, Column, without
from crowdval.analysis.readers.texts import is_gap
from crowdval.errors import CrowdvalError
from crowdval.reporting.wording import count, listed
from crowdval.tables import normalize_name
from crowdval.tasks.analyst import FileOptions
from crowdval.tasks.comparing.pages import BEST, WORST, item_columns

_MOST_SLOTS = 8
_USUAL_PAIRS = (("left", "right"), ("item_a", "item_b"), ("winner", "loser"))
_USUAL_PICKS = {
    "value": ("value", "choice", "winner", "chosen", "label"),
    BEST: (BEST, "bestitem", "best_item"),
    WORST: (WORST, "worstitem", "worst_item"),
}
_TIE = re.compile(r"(tie|tied|draw|equal|same|both|neither|no_preference|unsure)(_.*)?")


def shown_columns(sheet: AnswerSheet, options: FileOptions, task: str, slots: int) -> list[Column]:
    """Find the columns of the items on a page, in the order shown."""
    columns = [c for name in options.item_column for c in sheet.select(name, "--item-column")]
    if not options.item_column:
        while found := sheet.usual([f"item_{len(columns) + 1}", f"item{len(columns) + 1}"]):
            columns.append(found)
        for names in _USUAL_PAIRS:
            columns = columns or [column for name in names if (column := sheet.usual([name]))]
    if len(columns) not in ((2,) if slots == 2 else range(3, _MOST_SLOTS + 1)):
        raise CrowdvalError(
            f"{sheet.source} has {count(len(columns), 'column')} of items shown, but the task "
            f"{task} needs {listed(item_columns(slots))}; give --item-column for each "
            f"(among {listed((c.name for c in sheet.shown or sheet.columns), 12)}), or another "
            "--task."
        )
    return columns


def picked_columns(
    sheet: AnswerSheet, options: FileOptions, picks: Sequence[str], shown: Sequence[Column]
) -> list[Column]:
    """Find the column of each pick, the best first."""
    if options.value_column:
        named = dict(asked.split("=", 1) for asked in options.value_column if "=" in asked)
        asked = [named[p] for p in picks] if set(named) == set(picks) else options.value_column
        columns = [sheet.select_one(name, "--value-column") for name in asked]
    else:
        columns = [column for pick in picks for column in _usual_picks(sheet, pick)]
    if len(columns) != len(picks):
        among = (
            columns if len(columns) > len(picks) else without(sheet.answers or sheet.columns, shown)
        )
        raise CrowdvalError(
            f"{sheet.source} needs one column for each of {listed(map(repr, picks))}, with the "
            "item that was picked; give --value-column for each, in that order (among "
            f"{listed((column.name for column in among), 12)})."
        )
    return columns


def _usual_picks(sheet: AnswerSheet, pick: str) -> list[Column]:
    """Find the column with the pick's own name, or else all that have another usual one."""
    found = [column for name in _USUAL_PICKS[pick] if (column := sheet.usual([name]))]
    return found[:1] if sheet.usual([pick]) else found


def without_undecided(
    table: TextColumns, slots: Sequence[str], picks: Sequence[str], unsure: Sequence[str]
) -> tuple[TextColumns, list[str]]:
    """Drop skips and ties. An item may itself be called "NA" or "tie".

    In Davidson's (1970) model of ties, the other answers follow Bradley and Terry's as they are.
    """
    stated = {text.casefold() for text in unsure}

    def is_undecided(text: str) -> bool:
        is_tie = _TIE.fullmatch(normalize_name(text))
        return bool(is_tie or text.casefold() in stated or Wording().is_unsure(text))

    items = {text for slot in slots for text in table[slot].categories} - {""}
    gaps, undecided = np.ones(len(table), bool), np.zeros(len(table), bool)
    for pick in picks:
        gaps &= where(table[pick], lambda text: is_gap(text) and text not in items)
        undecided |= where(table[pick], lambda text: text not in items and is_undecided(text))
    dropped, notes = gaps | undecided, []
    if dropped.all():
        raise CrowdvalError(f"{table.source} holds no picks; is it the right file?")
    if gaps.any():
        notes.append(f"Skipped pages ({gaps.sum():,}) count in no statistic.")
    if ties := int((undecided & ~gaps).sum()):
        notes.append(f"Ties and unsure answers ({ties:,} of {len(table):,}) count in no statistic.")
    return (table.take(~dropped) if dropped.any() else table), notes


def with_items_for_places(
    table: TextColumns, slots: Sequence[str], picks: Sequence[str], shown: Sequence[Column]
) -> tuple[TextColumns, list[str]]:
    """Where every pick names a place, such as "left" or "B", put the item of that place."""
    if all(_is_offered(table, pick, slots).all() for pick in picks):
        return table, []
    words = {text: normalize_name(text) for pick in picks for text in table[pick].categories}
    used = set(words.values()) - {""}
    namings = [
        [normalize_name(column.name) for column in shown],
        [normalize_name(column.wording) for column in shown],
        list(ascii_lowercase[: len(slots)]),
        [str(place + 1) for place in range(len(slots))],
    ]
    if len(slots) == 2:
        namings += [["left", "right"], ["first", "second"]]
    has_sign = any(text.startswith("-") for text in words)
    names = next((names for names in namings if used <= set(names) and not has_sign), None)
    if names is None:
        if used <= {*map(str, range(len(slots) + 1)), "true", "false"}:
            raise CrowdvalError(
                f"{table.source} gives picks as the codes {listed(sorted(words))}, which may mean "
                "either item; write the picked item itself, or its place counted from 1. If a "
                "code means a tie, name it with --unsure."
            )
        return table, []
    if all(normalize_name(text) in names for slot in slots for text in table[slot].categories):
        return table, []  # The items themselves are called A and B, and a pick is written "a".
    for pick in picks:
        items = table[pick]
        for name, slot in zip(names, slots, strict=True):
            spellings = {text for text, word in words.items() if word == name}
            items = chosen(where(table[pick], spellings.__contains__), table[slot], items)
        table = table.with_columns(**{pick: items})
    meanings = listed(f"{name} is {c.name}" for name, c in zip(names, shown, strict=True))
    return table, [f"Picks were read as places on the page: {meanings}."]


def with_one_spelling(
    table: TextColumns, slots: Sequence[str], picks: Sequence[str], are_listed: bool
) -> TextColumns:
    """Join the spellings of an item as other tasks do, and match "WAR" to the "war" on its page."""
    names = [*slots, *picks]
    texts = list({text for name in names for text in table[name].categories})
    loose = dict(zip(texts, spelling.labels(pd.Categorical(texts)).codes, strict=True))
    if len(set(loose.values())) == len(texts):
        return table

    def loosely(name: str) -> Integers:
        return np.take([loose[text] for text in table[name].categories], table[name].codes)

    # A rater meets an item many times, so only a page with both shows that two spellings differ.
    pages = spelled(np.tile(np.arange(len(table)), len(slots)), list(map(str, range(len(table)))))
    cells = [pages, stacked([table[slot] for slot in slots])]
    long = TextColumns(
        table.source, ["participant", "item"], cells, np.tile(table.rows, len(slots))
    )
    joined, size = spelling.item_texts(long, are_listed), len(table)
    columns = {slot: joined[n * size : (n + 1) * size] for n, slot in enumerate(slots)}
    for pick in picks:
        alike = np.array([loosely(slot) == loosely(pick) for slot in slots])
        is_clear, items = (alike.sum(axis=0) == 1) & (table[pick] != ""), table[pick]
        for slot, is_alike in zip(slots, alike, strict=True):
            items = chosen(is_alike & is_clear, columns[slot], items)
        columns[pick] = items
    return table.with_columns(**{name: respell(own, str) for name, own in columns.items()})


def _is_offered(table: TextColumns, pick: str, slots: Sequence[str]) -> Flags:
    texts = pd.Index(table[pick].categories)
    codes = [texts.get_indexer(table[slot].categories)[table[slot].codes] for slot in slots]
    return np.asarray((np.array(codes) == table[pick].codes).any(axis=0))
