"""The long ratings table, checked and turned into arrays.

Every label is numbered in sorted order, so that no result depends on the order of the rows.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from crowdval.analysis.inference import Flags, Floats, Integers, ratio, sums
from crowdval.analysis.items import CONTROL, REFERENCES, TARGETS, UNGROUPED, Items
from crowdval.analysis.labels import encode, one_each
from crowdval.analysis.options import LEANING, RELEVANCE, Scale
from crowdval.analysis.raters import Raters, read_raters
from crowdval.analysis.results import ALL
from crowdval.analysis.wording import count, listed
from crowdval.errors import CrowdvalError

MAX_ITEM_GROUPS = 50
MAX_THEMES = 500
MAX_PAIRS = 5_000
MAX_QUESTIONS = 100
NO_THEME = "no theme"
THEME_ALL = "all (theme)"
"""Stands for a theme that is called `all`, since that names the pooled rows."""

_ROUNDING = 0.01  # of the largest value in a column
_UNSURE = "unsure"
_SKIPPED = ("", "skipped")
_SPELLINGS = {name: name for name in (*TARGETS, CONTROL, *REFERENCES)} | {
    "neighbourhood": "neighborhood"
}


@dataclass(frozen=True, eq=False)
class Answers:
    """The answers to one question, sorted by item, with at most one for a rater and an item.

    `value` is rescaled, and NaN for "don't know".
    """

    rater: Integers
    item: Integers
    value: Floats

    def where(self, keep: Flags | Integers) -> "Answers":
        return Answers(self.rater[keep], self.item[keep], self.value[keep])


@dataclass(frozen=True, eq=False)
class Ratings:
    """A whole ratings table. `scales` and `answers` hold the main question first."""

    items: Items
    raters: Raters
    scales: dict[str, Scale]
    answers: dict[str, Answers]
    simulated: bool
    notes: tuple[str, ...]


def read_ratings(
    frame: pd.DataFrame,
    scales: Scale | Mapping[str, Scale],
    participants: pd.DataFrame | None,
    target: str | None,
) -> Ratings:
    """Check a ratings table against its scales, and number its raters and items."""
    for column in ("participant", "item", "value"):
        if column not in frame:
            raise CrowdvalError(
                f"The ratings have no column {column!r}; participant, item and value are needed."
            )
    values, answered = _read_values(frame["value"])
    if not np.isfinite(values).any():
        raise CrowdvalError("There is nothing to analyze: no row holds a rating.")
    notes = []
    if not answered.all():
        notes.append(f"Skipped answers ({int((~answered).sum()):,}) count in no statistic.")
        frame, values = frame[answered], values[answered]

    raters, rater = read_raters(frame, participants)
    items, item = _read_items(frame, target)
    question, settled = _read_questions(frame, scales)
    answers = {}
    for code, (name, scale) in enumerate(settled.items()):
        rows = question == code
        given = Answers(rater[rows], item[rows], _rescale(values[rows], name, scale))
        answers[name] = _merge_repeats(given, len(raters))
        if repeats := len(given.item) - len(answers[name].item):
            notes.append(
                f"On {name}, a participant answered the same item again {count(repeats, 'time')}. "
                "Such answers were averaged, and count once."
            )
    order = main_first(settled)
    return Ratings(
        items,
        raters,
        {name: settled[name] for name in order},
        {name: answers[name] for name in order},
        _is_simulated(frame),
        tuple(notes),
    )


def main_first(scales: Mapping[str, Scale]) -> list[str]:
    """Order questions: `leaning`, then other bipolar ones, then the rest, with `relevance` last."""

    def rank(name: str) -> tuple[bool, bool, bool, str]:
        folded = name.casefold()
        return folded != LEANING, not scales[name].bipolar, folded == RELEVANCE, name

    return sorted(scales, key=rank)


def find_target(groups: Iterable[str], named: str | None) -> str | None:
    """Name the item group that is claimed to be neutral."""
    known = {group.casefold(): group for group in groups}
    if named is None:
        return next((known[name] for name in TARGETS if name in known), None)
    wanted = named.strip().casefold()
    if (wanted := _SPELLINGS.get(wanted, wanted)) not in known:
        raise CrowdvalError(
            f"The target {named!r} is not an item group; choose from {listed(known.values())}."
        )
    return known[wanted]


def _read_values(column: "pd.Series[float]") -> tuple[Floats, Flags]:
    """Give each row's scale point (NaN if it has none), and whether it was answered at all."""
    codes, labels = encode(column.to_frame("value"), "value", fold=True)
    numbers = pd.to_numeric(pd.Series(labels), errors="coerce").to_numpy(np.float64)
    words = np.array([label.casefold() for label in labels])
    unknown = np.isnan(numbers) & ~np.isin(words, [_UNSURE, *_SKIPPED])
    if unknown.any():
        raise CrowdvalError(
            f"The ratings have the value {labels[unknown.argmax()]!r}; each must be a scale "
            f"point, {_UNSURE!r} or empty."
        )
    return numbers[codes], ~np.isin(words, _SKIPPED)[codes]


def _read_items(frame: pd.DataFrame, target: str | None) -> tuple[Items, Integers]:
    text, texts = encode(frame, "item")
    if "" in texts:
        raise CrowdvalError("A rating has an empty item; fill it in or delete the row.")
    theme, themes = encode(frame, "theme", fold=True, spellings={ALL: ALL})
    renamed = {"": NO_THEME, ALL: THEME_ALL} if len(themes) > 1 else {"": ALL}
    themes = [renamed.get(name, name) for name in themes]
    codes, keys = pd.factorize(theme * len(texts) + text, sort=True)
    names = [texts[key] for key in keys % len(texts)]
    table = pd.DataFrame({"theme": [themes[key] for key in keys // len(texts)], "item": names})
    groups = one_each(frame, "item_group", codes, names, "item", _SPELLINGS)
    table["item_group"] = [group or UNGROUPED for group in groups]
    _check_size(table)
    for column in ("distance", "score"):
        table[column] = _measure(frame, column, codes, names) if column in frame else np.nan
    table["picked_by"] = one_each(frame, "picked_by", codes, names, "item")
    return Items(table, find_target(table["item_group"], target)), codes


def _measure(frame: pd.DataFrame, column: str, item: Integers, names: list[str]) -> Floats:
    """Give each item the one number that its rows have in `column`, rounding aside."""
    numbers = pd.to_numeric(frame[column], errors="coerce").to_numpy(float, na_value=np.nan)
    ends = pd.Series(np.where(np.isfinite(numbers), numbers, np.nan)).groupby(item)
    low, high = ends.min().to_numpy(), ends.max().to_numpy()
    differs = high - low > _ROUNDING * np.nan_to_num(np.abs([low, high])).max()
    if differs.any():
        at = differs.argmax()
        raise CrowdvalError(
            f"The item {names[at][:60]!r} has the {column} {low[at]:g} in one row and {high[at]:g} "
            f"in another; give it one, or rename the column if it is not a model's {column}."
        )
    return np.asarray((low + high) / 2)


def _check_size(items: pd.DataFrame) -> None:
    """Every pair of item groups is tested in every theme, so their numbers are limited."""
    groups = items.groupby("theme")["item_group"].nunique()
    limits = {
        "item groups": (items["item_group"].nunique(), MAX_ITEM_GROUPS),
        "themes": (len(groups), MAX_THEMES),
        "pairs of item groups within themes": ((groups * (groups - 1) // 2).sum(), MAX_PAIRS),
    }
    for what, (found, limit) in limits.items():
        if found > limit:
            raise CrowdvalError(
                f"The ratings have {found:,} {what}, over the limit of {limit:,}; merge some, or "
                f"leave out the column {'item_group' if what == 'item groups' else 'theme'}."
            )


def _read_questions(
    frame: pd.DataFrame, scales: Scale | Mapping[str, Scale]
) -> tuple[Integers, dict[str, Scale]]:
    named = {} if isinstance(scales, Scale) else dict(scales)
    spellings = {LEANING: LEANING} | {name.casefold(): name for name in named}
    codes, names = encode(frame, "question", fold=True, spellings=spellings)
    if names == [""]:
        names = list(named) if len(named) == 1 else [LEANING]
    elif "" in names:
        raise CrowdvalError("Some ratings name a question and others none; fill in every row.")
    if len(names) > MAX_QUESTIONS:
        raise CrowdvalError(
            f"The ratings have {len(names):,} questions, over the limit of {MAX_QUESTIONS}; what "
            "is rated belongs in the column item, and only what is asked of it in question."
        )
    settled = {}
    for name in names:
        scale = scales if isinstance(scales, Scale) else named.get(name)
        if scale is None:
            raise CrowdvalError(
                f"The question {name!r} has no scale; give one, such as {name}=1:7."
            )
        bipolar = name.casefold() == LEANING if scale.bipolar is None else scale.bipolar
        settled[name] = replace(scale, bipolar=bipolar)
    return codes, settled


def _rescale(points: Floats, question: str, scale: Scale) -> Floats:
    off = points[(points < scale.low) | (points > scale.high)]
    if len(off):
        raise CrowdvalError(
            f"A rating of {question} is {off[0]:g}, but the scale is {scale.low:g}:{scale.high:g}; "
            "correct the rating or the scale."
        )
    return scale.rescale(points)


def _merge_repeats(answers: Answers, n_raters: int) -> Answers:
    keys, codes = np.unique(answers.item * n_raters + answers.rater, return_inverse=True)
    rated = np.isfinite(answers.value)
    totals = sums(codes[rated], answers.value[rated], len(keys))
    means = ratio(totals, np.bincount(codes[rated], minlength=len(keys)))
    return Answers(keys % n_raters, keys // n_raters, means)


def _is_simulated(frame: pd.DataFrame) -> bool:
    _, labels = encode(frame, "simulated")
    kinds = {label.casefold() in ("true", "yes", "1", "1.0") for label in labels}
    if len(kinds) > 1:
        raise CrowdvalError("The ratings mix simulated raters with real ones; analyze them apart.")
    return kinds.pop()
