"""Read intrusion answers that were collected elsewhere."""

from dataclasses import asdict, replace
from functools import partial

import numpy as np
import pandas as pd

from crowdval.analysis.dataset import Dataset
from crowdval.analysis.inference import Flags
from crowdval.analysis.readers.columns import (
    TextColumns,
    check_one_each,
    chosen,
    combined,
    respell,
    spelled,
    where,
)
from crowdval.analysis.readers.stated import NO_PARTICIPANT, UnclearFileError
from crowdval.analysis.readers.texts import find_texts, is_gap, text_dataset
from crowdval.errors import CrowdvalError
from crowdval.study.items import read_items, split_choices
from crowdval.tables import TableOrigin, read_batches
from crowdval.tasks.analyst import FileOptions
from crowdval.tasks.intrusion.statistics import is_gold_row, is_right_row
from crowdval.tasks.intrusion.task import CHOICE

CARRIED = ("answer", "options")

_OWN_COLUMNS = (*CARRIED, "model", "topic")


def read_answers(source: TableOrigin, options: FileOptions) -> Dataset:
    """Read a table of ``item``, ``value`` and ``answer``. The last may come from ``--items``."""
    options.refuse("intrusion", "--scale", "--bipolar", "--labels")
    items = None if options.items is None else pd.DataFrame(map(asdict, read_items(options.items)))
    head = next(read_batches(source, size=1))
    if not options.value_column and CHOICE in head and "value" not in head:
        options = replace(options, value_column=[CHOICE])
    if not options.item_column and "topic" in head and "item" not in head:
        options = replace(options, item_column=["topic"])
    try:
        table, notes = _find(source, options, items)
    except UnclearFileError as error:
        # A file may name no raters. The user is asked only if some column may be of raters.
        if error.likeliest.get("participant_column") not in (NO_PARTICIPANT, *_OWN_COLUMNS):
            raise
        table, notes = _find(source, replace(options, participant_column=NO_PARTICIPANT), items)
    if len(questions := table["question"].categories) > 1:
        raise CrowdvalError(
            f"{table.source} has {len(questions):,} questions, and intrusion has one; name its "
            "column with --value-column, or its rows with --where question=NAME."
        )
    if items is not None:
        table = _with_listed_answers(table, items)
    if (skipped := _is_missing(table, "value")).all():
        raise CrowdvalError(f"{table.source} holds no answers; is it the right file?")
    if skipped.any():
        notes.append(f"Answers that are missing ({int(skipped.sum()):,}) count in no statistic.")
    table = checked_choices(_with_models_and_topics(table.take(~skipped)))
    return with_gold(text_dataset(table, notes, CARRIED, items))


def _find(
    source: TableOrigin, options: FileOptions, items: pd.DataFrame | None
) -> tuple[TextColumns, list[str]]:
    unsure = {text.casefold() for text in options.unsure}
    return find_texts(
        source,
        options,
        CHOICE,
        carried=_OWN_COLUMNS,
        items=items,
        is_skip=lambda text: not text or text.casefold() in unsure,
    )


def _is_missing(table: TextColumns, name: str) -> Flags:
    """Mark the gaps in a column. "nan" or "NA" is a word like any other where it was offered."""
    missing = where(table[name], is_gap)
    for text in set(table[name][missing]):
        was_offered = where(table["options"], partial(_offers, text))
        missing &= ~(was_offered & (table[name] == text))
    return missing


def _offers(word: str, options: str) -> bool:
    return word in split_choices(options)


def checked_choices(table: TextColumns) -> TextColumns:
    """Refuse a row with no intruder, or with a word that was not offered. Case does not matter."""
    if (unknown := _is_missing(table, "answer")).any():
        raise table.error(
            unknown,
            "the item has no answer; give its intruder in a column answer, here or in --items, and "
            "the word that was chosen in a column value.",
        )
    spellings: dict[str, str] = {}
    for name in ("answer", "value"):
        same = respell(table[name], lambda text: spellings.setdefault(_folded(text), text))
        table = table.with_columns(**{name: same})
    offered = [
        set(map(_folded, split_choices(text))) for text in table["options"].categories.tolist()
    ]
    for name in ("answer", "value"):
        words = [_folded(text) for text in table[name].categories.tolist()]
        pair, pairs = pd.factorize(
            table["options"].codes.astype(np.int64) * len(words) + table[name].codes
        )
        parts = (divmod(key, len(words)) for key in pairs.tolist())
        strays = np.array(
            [bool(offered[own]) and words[word] not in offered[own] for own, word in parts]
        )[pair]
        if strays.any():
            raise table.error(
                strays,
                f"{name} is {table.first(name, strays)[:60]!r}, which is not among the options "
                f"({table.first('options', strays)[:80]}); spell it as they do.",
            )
    check_one_each(table.take(table["options"] != ""), "answer", ["options", "theme", "item"])
    is_shared = not set(table["value"].categories).isdisjoint(table["answer"].categories)
    if not (is_shared or all(offered)):
        value, answer = (table[name].categories[0][:40] for name in ("value", "answer"))
        raise CrowdvalError(
            f"{table.source}: no value, such as {value!r}, is ever an answer, "
            f"such as {answer!r}; write both as words, or both as positions."
        )
    return table


def with_gold(dataset: Dataset) -> Dataset:
    """Give each rater their accuracy on the items of the group gold, if there are any."""
    gold = dataset.ratings[is_gold_row(dataset.ratings)]
    if gold.empty:
        return dataset
    right = pd.Series(is_right_row(gold)).groupby(gold["participant"].astype(str).to_numpy())
    counted = right.agg(gold_pages="size", gold_accuracy="mean")
    return replace(dataset, participants=dataset.participants.join(counted, on="participant"))


def _with_listed_answers(table: TextColumns, items: pd.DataFrame) -> TextColumns:
    """Fill in from a list of items the answers and options that the rows lack."""
    rows = pd.MultiIndex.from_arrays([table["theme"], table["item"]])
    places = pd.MultiIndex.from_frame(items[["theme", "item"]]).get_indexer(rows)
    for name in CARRIED:
        listed = spelled(places, [*items[name], ""])  # An item that is not listed has the place -1.
        table = table.with_columns(**{name: chosen(table[name] == "", listed, table[name])})
    return table


def _with_models_and_topics(table: TextColumns) -> TextColumns:
    """Take the columns model and topic, which ``--topics`` has too, for item_group and theme."""
    if "topic" in table and (table["theme"] == "").all():
        table = table.with_columns(theme=table["topic"])
    has_models = "model" in table and (table["item_group"] == "").all()
    if has_models:
        table = table.with_columns(item_group=table["model"])
    # Every model may have a topic 0.
    topic = chosen(table["theme"] == "", table["item"], table["theme"])
    rows = pd.DataFrame({name: table[name] for name in ("theme", "item", "item_group")})
    items = rows[rows["item_group"] != ""].drop_duplicates()
    if has_models or items.duplicated(["theme", "item"]).any():
        table = table.with_columns(theme=combined([table["item_group"], topic]))
    return table


def _folded(text: str) -> str:
    return " ".join(text.replace("_", " ").casefold().split())
