"""Simulated people who label items."""

import html
import re

import numpy as np

from crowdval.analysis.inference import Floats
from crowdval.study import Item, Study
from crowdval.tasks.category.settings import LabelQuestion, questions_of
from crowdval.tasks.crowd import GOLD_ACCURACY, Answerer, Choices, Crowd, ShownPage, lost
from crowdval.tasks.following import predicted_labels
from crowdval.vocabulary import UNSURE

_LEGEND = re.compile(r"<legend[^>]*>([^<]*)")
_CONTESTED = 0.08  # of the items
_UNSURE_RATE = 0.02
_MOST_SLIPS = 0.2


class CategoryCrowd(Crowd):
    """`truths` has, for each question, the true shares by rater group, item and label."""

    def __init__(self, study: Study, seed: int = 0) -> None:
        self._items = study.items
        self._groups = list(study.settings.rater_group.groups)
        self._questions = questions_of(study)
        rng = np.random.default_rng(seed)
        self._predicted = predicted_labels(study, rng)
        self.truths = {q.name: self._draw_shares(q, rng) for q in self._questions}
        self._indexes = {
            (" ".join(item.theme.replace("_", " ").split()), " ".join(item.shown.split())): index
            for index, item in enumerate(study.items)
        }

    def _draw_shares(self, question: LabelQuestion, rng: np.random.Generator) -> Floats:
        """Give each item a usual label: the predicted one, or that of its group's name, if any."""
        labels, n_items = question.labels, len(self._items)
        named = [question.label_for(item.item_group) for item in self._items]
        others = [label for label in labels if label not in named] or list(labels)
        usual = [labels.index(label or others[rng.integers(len(others))]) for label in named]
        for index, item in enumerate(self._items):
            if predicted := question.label_for(self._predicted.get(item.item, "")):
                usual[index] = labels.index(predicted)
        is_usual = np.eye(len(labels))[usual]
        shares = rng.gamma(3 * is_usual + 1 / len(labels))
        shares /= shares.sum(axis=1, keepdims=True)
        by_group = np.repeat(shares[None], max(len(self._groups), 1), axis=0)
        if len(self._groups) > 1:  # On a few items, the last group prefers another label.
            contested = rng.random(n_items) < _CONTESTED
            by_group[-1, contested] = np.roll(shares[contested], 1, axis=1)
        for index, item in enumerate(self._items if question is self._questions[0] else ()):
            if gold := question.label_for(item.answer):
                by_group[:, index] = (1 - GOLD_ACCURACY) / len(labels)
                by_group[:, index, labels.index(gold)] += GOLD_ACCURACY
        return by_group

    def recognize(self, page: ShownPage) -> tuple[Item, ...]:
        index = self._indexes.get((page.text("theme"), page.text("item")))
        return () if index is None else (self._items[index],)

    def draw_person(self, rater_group: str, rng: np.random.Generator) -> Answerer:
        # Someone with no group thinks as the members of any one do.
        group = int(rng.integers(max(len(self._groups), 1)))
        if rater_group in self._groups:
            group = self._groups.index(rater_group)
        slips = rng.uniform(0, _MOST_SLIPS)

        def answer(page: ShownPage, choices: Choices) -> dict[str, str]:
            if missing := self.truths.keys() - choices.keys():
                raise lost(f"found no answers to choose from for {min(missing)}")
            index = self._indexes[page.text("theme"), page.text("item")]
            answers = {}
            for question in self._questions:
                shares = self.truths[question.name][group, index]
                chances = (1 - slips) * shares + slips / len(shares)
                answers[question.name] = question.labels[rng.choice(len(shares), p=chances)]
                if question.dont_know and rng.random() < _UNSURE_RATE:
                    answers[question.name] = UNSURE
            return answers

        return answer

    def obey_check(self, page: ShownPage, choices: Choices) -> dict[str, str] | None:
        first = self._questions[0]
        legend = _LEGEND.search(page.source)
        instruction = html.unescape(legend[1]) if legend else ""
        # In whatever language, a check has the label to select in quotation marks.
        named = [
            label for label in choices.get(first.name, ()) if f"\u201c{label}\u201d" in instruction
        ]
        if self.recognize(page) or not named:
            return None
        return {first.name: max(named, key=len)}
