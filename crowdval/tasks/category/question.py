"""A dataset of labels, turned into arrays, a question at a time."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from crowdval.analysis.dataset import Dataset
from crowdval.analysis.inference import Flags, Integers
from crowdval.analysis.labels import encode, label_of_each
from crowdval.analysis.nominal import Labelings
from crowdval.analysis.raters import Raters
from crowdval.tables import parse_number
from crowdval.tasks.category.consensus import Consensus, fit_consensus
from crowdval.vocabulary import UNSURE


@dataclass(frozen=True, eq=False)
class LabeledQuestion:
    """One question's usable answers.

    Attributes:
        labels: As the study lists them; in a file, the commonest first, or by number.
        items: A row for each item that has a label, in the order of the codes in `answers`.
            It has `n_unsure`, and `answer` for a gold item.
        rater_names: By the codes in `answers`.
        n_unsure: The answers of "don't know".
        n_repeats: The answers that gave way to the same rater's later one.
        screens_raters: Whether the study's gold items decide who is analyzed.
    """

    name: str
    labels: tuple[str, ...]
    answers: Labelings
    items: pd.DataFrame
    raters: Raters
    rater_names: list[str]
    n_unsure: int
    n_repeats: int
    screens_raters: bool

    @cached_property
    def for_agreement(self) -> Labelings:
        """The answers, but for gold items that screen raters.

        Those are easy, are given out more often, and leave only the raters who agree on them.
        """
        is_gold = (self.items["answer"] != "").to_numpy()[self.answers.item]
        if not self.screens_raters or is_gold.all():
            return self.answers
        return self.answers.where(~is_gold)

    @cached_property
    def consensus(self) -> Consensus:
        gold = pd.Index(self.labels).get_indexer(pd.Index(self.items["answer"]))
        # A right label that nobody gave has no code of its own, and the consensus missed it.
        gold[(gold < 0) & (self.items["answer"] != "").to_numpy()] = len(self.labels)
        return fit_consensus(self.answers, gold)

    def named(self, codes: Integers, known: Flags | bool = True) -> NDArray[np.object_]:
        """Spell label codes, with "" where no label is `known`."""
        return np.array(["", *self.labels], dtype=object)[np.where(known, codes + 1, 0)]


def encode_questions(
    dataset: Dataset, raters: Raters, rater: Integers, items: pd.DataFrame, item: Integers
) -> list[LabeledQuestion]:
    """Split a dataset by question. `rater` and `item` have the codes of each of its rows."""
    frame = dataset.ratings
    value, texts = encode(frame["value"])
    question, names = encode(frame["question"])
    is_label = np.array([text != UNSURE for text in texts])[value]
    rater_names = encode(frame["participant"])[1]
    asked = dataset.study.questions if dataset.study else {}
    screens = bool(dataset.study and dataset.study.min_gold_accuracy)
    questions = []
    for name in [name for name in asked if name in names] or names:
        given = np.flatnonzero((question == names.index(name)) & raters.used[rater])[::-1]
        _, last = np.unique(item[given] * len(raters) + rater[given], return_index=True)
        kept = given[last]
        rows = kept[is_label[kept]]
        if not len(rows):
            continue
        labels = asked[name].labels if asked else _in_order(texts, value[rows])
        label = pd.Index(labels).get_indexer(pd.Index(texts))[value[rows]]
        labeled, own_item = np.unique(item[rows], return_inverse=True)
        unsure = np.bincount(item[kept[~is_label[kept]]], minlength=len(items))
        own_items = items.iloc[labeled].assign(
            n_unsure=unsure[labeled], answer=label_of_each(frame["answer"].iloc[rows], own_item)
        )
        answers = Labelings(own_item, rater[rows], label, len(labels))
        counts = len(kept) - len(rows), len(given) - len(kept)
        questions.append(
            LabeledQuestion(name, labels, answers, own_items, raters, rater_names, *counts, screens)
        )
    return questions


def _in_order(texts: list[str], given: Integers) -> tuple[str, ...]:
    counts = np.bincount(given)
    labels = [texts[code] for code in np.argsort(-counts, kind="stable") if counts[code]]
    if all(parse_number(label) is not None for label in labels):
        labels.sort(key=lambda label: parse_number(label) or 0)
    return tuple(labels)
