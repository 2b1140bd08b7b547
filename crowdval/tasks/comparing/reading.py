"""Read and check a table of comparisons."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from crowdval.analysis.dataset import Dataset, listed_items
from crowdval.analysis.readers import people
from crowdval.analysis.readers.columns import TextColumns, constant, gather, respell, where
from crowdval.analysis.readers.layouts import rows_where, tool_sheet
from crowdval.analysis.readers.long import participant_column
from crowdval.analysis.readers.marks import settle_marks
from crowdval.analysis.readers.sheet import without
from crowdval.analysis.readers.stated import LONG, Stated
from crowdval.analysis.readers.texts import is_gap
from crowdval.errors import CrowdvalError
from crowdval.reporting.wording import listed
from crowdval.study.items import Item, read_items
from crowdval.tables import TableOrigin, read_batches
from crowdval.tasks.analyst import FileOptions
from crowdval.tasks.comparing.columns import (
    picked_columns,
    shown_columns,
    with_items_for_places,
    with_one_spelling,
    without_undecided,
)
from crowdval.tasks.comparing.pages import BEST, WORST, item_columns, table_names

ANONYMOUS = "anonymous"
"""A column that only the answers of unknown raters have."""


def slot_columns(names: Sequence[str]) -> list[str]:
    """Find ``item_1``, ``item_2`` and so on among a table's columns."""
    return item_columns(sum(bool(re.fullmatch(r"item_[1-9]\d*", name)) for name in set(names)))


def read_comparisons(
    source: TableOrigin, options: FileOptions, task: str, slots: int, picks: Sequence[str]
) -> Dataset:
    """Read a file from elsewhere. `picks` names the columns of the items that were picked."""
    options.refuse(task, "--scale", "--bipolar", "--labels")
    if options.layout not in (None, LONG):
        raise CrowdvalError(f"The task {task} needs a row for each page; leave out --layout.")
    stated = Stated(LONG, where=options.where, is_answer=bool, is_skip=is_gap)
    sheet = rows_where(tool_sheet(gather(read_batches(source)), stated), stated)
    shown = shown_columns(sheet, options, task, slots)
    picked = picked_columns(sheet, options, picks, shown)
    who = participant_column(sheet, replace(stated, participant_column=options.participant_column))
    free = without(sheet.columns, [who, *shown, *picked])
    raters = sheet[who] if who else constant("unknown", len(sheet.table))
    facts, _, notes = people.describe_raters(sheet, free, raters, options.rater_group)
    if who is None:
        notes.append(
            "No column names the raters, so careless ones cannot be found, and every answer is "
            "taken as independent. If one does, give it with --participant-column."
        )
        if "rater_group" in facts:
            facts["participant"] = respell(facts["rater_group"], lambda group: f"unknown {group}")
    names = [*item_columns(len(shown)), *picks]
    facts |= {name: sheet[column] for name, column in zip(names, [*shown, *picked], strict=True)}
    table = TextColumns(sheet.source, list(facts), list(facts.values()), sheet.table.rows)
    table, skips = without_undecided(table, item_columns(len(shown)), picks, options.unsure)
    table, places = with_items_for_places(table, item_columns(len(shown)), picks, shown)
    table = with_one_spelling(table, item_columns(len(shown)), picks, options.items is not None)
    table, marked = settle_marks(table)
    dataset = checked_comparisons(table, picks)
    ratings = dataset.ratings if who else dataset.ratings.assign(**{ANONYMOUS: True})
    items = _items_of(table, options)
    notes = [*sheet.notes, *notes, *skips, *places, *marked]
    dataset = replace(dataset, ratings=ratings, items=listed_items(items), notes=tuple(notes))
    if who:
        dataset = _with_gold(dataset, items, picks)
    return people.with_consent_taken_back(dataset)


def checked_comparisons(table: TextColumns, picks: Sequence[str]) -> Dataset:
    """Check a table that has the usual column names, row by row."""
    slots = slot_columns(table.names)
    for name in ("participant", *slots, *picks):
        if (empty := table[name] == "").any():
            raise table.error(empty, f"{name} is empty; fill it in or delete the row.")
    texts = pd.Index(list({text for name in (*slots, *picks) for text in table[name].categories}))
    codes = {n: texts.get_indexer(table[n].categories)[table[n].codes] for n in (*slots, *picks)}
    for place, name in enumerate(slots):
        for other in slots[:place]:
            if (same := codes[name] == codes[other]).any():
                raise table.error(
                    same,
                    f"{other} and {name} are both {table.first(name, same)[:60]!r}, and an item "
                    "cannot be compared with itself; correct one or delete the row.",
                )
    for name in picks:
        if (absent := ~np.any([codes[name] == codes[slot] for slot in slots], axis=0)).any():
            offered = listed(repr(table.first(slot, absent)[:40]) for slot in slots)
            raise table.error(
                absent,
                f"{name} is {table.first(name, absent)[:60]!r}, but the items offered were "
                f"{offered}; write the one that was picked or, if this means a tie, name it with "
                "--unsure.",
            )
    if WORST in picks and (same := codes[BEST] == codes[WORST]).any():
        raise table.error(
            same,
            f"best and worst are both {table.first(BEST, same)[:60]!r}; correct one or delete "
            "the row.",
        )
    kept = ("participant", "rater_group", *slots, *picks, "status")
    ratings = pd.DataFrame({name: table[name] for name in kept})
    ratings["simulated"] = people.is_simulated(table)
    return Dataset(table.source, ratings, {}, people.list_raters(table))


def _items_of(table: TextColumns, options: FileOptions) -> Sequence[Item]:
    slots = slot_columns(table.names)
    if options.items is None:
        texts = sorted({text for slot in slots for text in table[slot].categories})
        return [Item("", text) for text in texts]
    items = read_items(options.items)
    known = set(table_names([(item.theme, item.item) for item in items]))
    for slot in slots:
        if (unknown := where(table[slot], lambda text: text not in known)).any():
            raise table.error(
                unknown,
                f"{slot} is {table.first(slot, unknown)[:60]!r}, which --items does not list; "
                "add it there, or spell the two alike.",
            )
    return items


def _with_gold(dataset: Dataset, items: Sequence[Item], picks: Sequence[str]) -> Dataset:
    """Give each rater their accuracy on gold items, by the rule of `Comparing.is_right`."""
    ratings, names = dataset.ratings, table_names([(item.theme, item.item) for item in items])
    slots = slot_columns(list(ratings.columns))
    is_gold, is_right = np.zeros(len(ratings), bool), np.ones(len(ratings), bool)
    for end in (BEST, WORST):
        gold = [n for n, item in zip(names, items, strict=True) if item.answer.casefold() == end]
        counts = np.sum([ratings[slot].isin(gold) for slot in slots], axis=0) == 1
        if end in picks:
            at_its_end = ratings[end].isin(gold).to_numpy()
        else:  # Of two items, the worst is the one that was not picked.
            at_its_end = ratings[picks[0]].isin(gold).to_numpy() == (end == BEST)
        is_gold |= counts
        is_right &= at_its_end | ~counts
    if not is_gold.any():
        return dataset
    raters = ratings["participant"][is_gold].astype(str).to_numpy()
    counted = pd.Series(is_right[is_gold]).groupby(raters)
    accuracy = counted.agg(gold_pages="size", gold_accuracy="mean")
    return replace(dataset, participants=dataset.participants.join(accuracy, on="participant"))
