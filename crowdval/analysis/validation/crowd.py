"""What the crowd said, in one form for every task."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from crowdval.analysis.balance import apply_balance
from crowdval.analysis.dataset import Dataset
from crowdval.analysis.inference import Flags, Floats, Integers, compact, ratio, sums
from crowdval.analysis.labels import encode
from crowdval.analysis.options import Options, Scale
from crowdval.analysis.raters import encode_raters
from crowdval.analysis.ratings import Answers
from crowdval.vocabulary import UNSURE


@dataclass(frozen=True, eq=False)
class Preferences:
    """Every pair of items that a rater put in order, by choosing on a page.

    Attributes:
        winner: The item that was put above the `loser`.
        others: 1 if the other raters' positions have the same order, 0 if they have the
            opposite one, and NaN if they have none.
    """

    winner: Integers
    loser: Integers
    rater: Integers
    group: Integers
    others: Floats

    def where(self, keep: Flags) -> "Preferences":
        return Preferences(*(values[keep] for values in vars(self).values()))


@dataclass(frozen=True, eq=False)
class CrowdAnswers:
    """The usable answers to one question, without "don't know". Arrays have one entry an answer.

    In pairs and best-worst, each item that a page showed is an answer, so a rater may have
    several for one item. In the other tasks they have one at most.

    Attributes:
        items: A row for each item code: `item`, `display` and, in comparisons, `position`.
        rater: A code. Where a file names no raters, each answer or page has its own.
        group: The place of the rater's group in `groups`, whose last is `unstated`.
        value: Points of the `scale` as given, or a place in `labels`. In comparisons: 1 for
            chosen or best, -1 for passed over or worst, and 0 for neither.
        share: The answer's weight in its item's mean, under the balance of rater groups. An
            item's shares add up to 1; a rater in no weighted group has 0.
        is_balanced: Whether each rater group has a fixed weight.
        names_raters: Whether it is known who gave each answer.
        wording: The points of the `scale` by their labels, where those are known.
        pull: In comparisons: how far the answer moved its item's position.
    """

    question: str
    items: pd.DataFrame
    groups: tuple[str, ...]
    item: Integers
    rater: Integers
    group: Integers
    value: Floats
    share: Floats
    scale: Scale | None = None
    labels: tuple[str, ...] = ()
    is_balanced: bool = False
    names_raters: bool = True
    wording: Mapping[str, float] = field(default_factory=dict)
    pull: Floats | None = None
    preferences: Preferences | None = None

    @cached_property
    def means(self) -> Floats:
        """Each item's balanced mean or, in comparisons, its position."""
        if "position" in self.items:
            return self.items["position"].to_numpy(float)
        return sums(self.item, self.share * self.value, len(self.items))

    def unbalanced(self) -> "CrowdAnswers":
        """Give each of an item's answers the same weight."""
        return replace(self, share=1 / np.bincount(self.item)[self.item], is_balanced=False)

    def where(self, keep: Flags) -> "CrowdAnswers":
        """Keep some answers. Items that are left with no weight go, and the rest are renumbered."""
        totals = sums(self.item[keep], self.share[keep], len(self.items))
        stays = totals > 0
        keep, code = keep & stays[self.item], np.cumsum(stays) - 1
        pairs = self.preferences
        if pairs is not None:
            pairs = pairs.where(stays[pairs.winner] & stays[pairs.loser])
            pairs = replace(pairs, winner=code[pairs.winner], loser=code[pairs.loser])
        return replace(
            self,
            items=self.items[stays].reset_index(drop=True),
            item=code[self.item[keep]],
            rater=self.rater[keep],
            group=self.group[keep],
            value=self.value[keep],
            share=self.share[keep] / totals[self.item[keep]],
            pull=None if self.pull is None else self.pull[keep],
            preferences=pairs,
        )


def balanced_weights(item: Integers, group: Integers, weights: Floats) -> Floats:
    """Divide each rater group's weight among its answers to an item."""
    cell = item * len(weights) + group
    return np.asarray(weights[group] / np.bincount(cell)[cell])


def with_themes(item: "pd.Series[Any]", theme: "pd.Series[Any]") -> "pd.Series[str]":
    """Name an item that stands under several themes as ``item (theme)``."""
    item, theme = item.astype(str), theme.astype(str)
    if theme.nunique() < 2:
        return item
    has_several = (theme.groupby(item).transform("nunique") > 1) & (theme != "")
    return item.mask(has_several, item + " (" + theme + ")")


def answers_to(
    dataset: Dataset, question: str, options: Options, labels: Sequence[str] = ()
) -> CrowdAnswers:
    """Gather one question's answers from a table with a row an answer.

    They are points of its scale unless it has `labels`. `options` has the balance as applied.
    A rater who answered an item again counts once: by their mean, or their last label.
    """
    raters, rater = encode_raters(dataset)
    frame = dataset.ratings
    is_usable = (frame["question"] == question).to_numpy() & raters.used[rater]
    code, texts = encode(frame["value"][is_usable])
    read = list(labels).index if labels else float
    known = [np.nan if text == UNSURE else read(text) for text in texts]
    item, names = encode(with_themes(frame["item"], frame["theme"])[is_usable])
    rows = pd.DataFrame({"item": item, "rater": rater[is_usable], "value": np.array(known)[code]})
    if labels:
        rows = rows.drop_duplicates(["item", "rater"], keep="last")
    rows = rows.dropna().groupby(["item", "rater"], as_index=False).mean()
    item, rater = rows["item"].to_numpy(np.intp), rows["rater"].to_numpy(np.intp)

    # The places stand in for the values, to learn which answers the balance keeps.
    places = Answers(rater, item, np.arange(len(rows), dtype=float))
    kept = apply_balance(places, raters.group, raters.groups, options.balance, options.seed)
    weight = np.zeros(len(rows))
    weight[kept.ratings.value.astype(np.intp)] = balanced_weights(
        kept.ratings.item, kept.stratum, kept.weights
    )
    asked = dataset.study.questions.get(question) if dataset.study else None
    words = asked.labels if asked and not labels else ()
    answers = CrowdAnswers(
        question=question,
        items=_described(names, dataset),
        groups=raters.groups,
        item=item,
        rater=compact(rater)[0],
        group=raters.group[rater],
        value=rows["value"].to_numpy(float),
        share=np.nan_to_num(ratio(weight, sums(item, weight)[item])),
        scale=None if labels else dataset.scales[question],
        labels=tuple(labels),
        is_balanced=options.balance != "none",
        names_raters=dataset.study is not None or len(np.unique(rater)) < len(rater),
        wording={word: point for point, word in enumerate(words, 1) if word},
    )
    return answers.where(np.ones(len(rows), bool))


def _described(names: list[str], dataset: Dataset) -> pd.DataFrame:
    shown = {}
    if (items := dataset.items) is not None:
        shown = dict(zip(with_themes(items["item"], items["theme"]), items["display"], strict=True))
    return pd.DataFrame({"item": names, "display": [shown.get(name) or name for name in names]})
