"""A dataset of comparisons as arrays, with the pages that count."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from crowdval.analysis.balance import group_weights
from crowdval.analysis.dataset import Dataset, listed_items
from crowdval.analysis.frames import ALL
from crowdval.analysis.inference import Floats, Integers
from crowdval.analysis.labels import encode
from crowdval.analysis.raters import Raters, encode_raters
from crowdval.analysis.ratings import MAX_ITEM_GROUPS
from crowdval.analysis.sample import count_raters
from crowdval.errors import CrowdvalError
from crowdval.reporting.wording import count, listed
from crowdval.study import Item
from crowdval.tasks.comparing.answers import Compared
from crowdval.tasks.comparing.pages import table_names
from crowdval.tasks.comparing.reading import ANONYMOUS, slot_columns
from crowdval.vocabulary import UNGROUPED, UNSTATED, Balance, settle_balance


@dataclass(frozen=True, eq=False)
class Encoded:
    """The answers that count, and what their codes stand for.

    Attributes:
        items: A row for each item code, with its `name` in the answers table.
        unrated: The items that are on no page that counts.
        shares: Each rater group's weight; None if every answer counts the same.
    """

    answers: Compared
    items: pd.DataFrame
    unrated: pd.DataFrame
    raters: Raters
    rater_names: list[str]
    balance: Balance
    shares: Floats | None
    sample: pd.DataFrame


def encode_comparisons(dataset: Dataset, picks: Sequence[str], balance: Balance) -> Encoded:
    """Number the items and raters. Comparisons that fall into islands are refused."""
    frame, slots = dataset.ratings, slot_columns(list(dataset.ratings.columns))
    items = _items(dataset, slots)
    names = pd.Index(items["name"])

    def codes(column: str) -> Integers:
        own, texts = encode(frame[column])
        found = names.get_indexer(pd.Index(texts))
        if (found < 0).any():
            raise CrowdvalError(f"{texts[found.argmin()][:60]!r} is not among the items; add it.")
        return np.asarray(found[own])

    shown = np.array([codes(slot) for slot in slots])
    picked = np.array([(shown == codes(pick)).argmax(axis=0) for pick in picks])
    raters, rater = encode_raters(dataset)
    group, counts = raters.group[rater], raters.used[rater]
    if not counts.any():
        raise CrowdvalError("There is nothing to analyze: every rater is left out by their status.")
    present = np.bincount(group[counts], minlength=len(raters.groups))
    stated = [g for g, n in zip(raters.groups, present, strict=True) if n and g != UNSTATED]
    # Dropping comparisons could cut the links between items, so weights stand in for it.
    balance = settle_balance("equal" if balance == "downsample" else balance, stated)
    shares = None if balance == "none" else group_weights(balance, raters.groups, present)
    if shares is not None:
        counts = counts & (shares[group] > 0)
    is_seen = np.bincount(shown[:, counts].ravel(), minlength=len(items)) > 0
    renumbered = (np.cumsum(is_seen) - 1)[shown]
    known = None if ANONYMOUS in frame else rater
    answers = Compared(renumbered, picked, known, group, int(is_seen.sum())).where(counts)
    seen = items[is_seen].reset_index(drop=True)
    _refuse_islands(answers, seen, dataset)
    sample = count_raters(raters, rater, balance)
    if known is None:
        sample["n_raters"] = pd.Series(pd.NA, index=sample.index, dtype="Int64")
    rater_names = encode(frame["participant"])[1]
    return Encoded(answers, seen, items[~is_seen], raters, rater_names, balance, shares, sample)


def _items(dataset: Dataset, slots: Sequence[str]) -> pd.DataFrame:
    items = dataset.items
    if items is None:
        texts = {text for slot in slots for text in dataset.ratings[slot].unique()}
        items = listed_items(Item("", text) for text in texts)
    items = items.sort_values(["theme", "item"], ignore_index=True)
    if items["item_group"].nunique() > MAX_ITEM_GROUPS:
        raise CrowdvalError(f"The items have over {MAX_ITEM_GROUPS} item groups; merge some.")
    return items.assign(
        name=table_names(list(zip(items["theme"], items["item"], strict=True))),
        theme=items["theme"].replace("", ALL),
        item_group=items["item_group"].replace("", UNGROUPED),
        display=items["display"].mask(items["display"] == "", items["item"]),
    )


def _refuse_islands(answers: Compared, items: pd.DataFrame, dataset: Dataset) -> None:
    island = answers.islands()
    if island.max() == 0:
        return
    mainland, apart = (items["name"][island == number] for number in (0, 1))
    remedy = "add comparisons between them, or analyze each island in a file of its own"
    if dataset.study:
        remedy = "collect more answers, as `crowdval status` advises"
    raise CrowdvalError(
        f"The comparisons fall into {count(int(island.max()) + 1, 'island')}, whose positions "
        f"cannot be put on one line: no chain of them joins {listed(map(repr, apart), 3)} to "
        f"{mainland.iloc[0][:60]!r}; {remedy}."
    )
