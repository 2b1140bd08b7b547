"""Simulated people who rate items on scales."""

import html
import re
from dataclasses import replace

import numpy as np

from crowdval.study import Item, Study
from crowdval.tasks.crowd import GOLD_ACCURACY, Answerer, Choices, Crowd, ShownPage, lost
from crowdval.tasks.following import predicted_positions
from crowdval.tasks.likert.gold import right_points
from crowdval.tasks.likert.scale import scale_of
from crowdval.tasks.likert.settings import questions_of
from crowdval.tasks.likert.truth import AVERAGE_GROUP, draw_truth
from crowdval.tasks.rater_model import RaterModel
from crowdval.vocabulary import UNSURE

_LEGEND = re.compile(r"<legend[^>]*>([^<]*)")


class LikertCrowd(Crowd):
    """`truths` has a `Truth` for each question."""

    def __init__(self, study: Study, seed: int = 0, model: RaterModel | None = None) -> None:
        self._items = study.items
        self._groups = list(study.settings.rater_group.groups)
        self._first_points = scale_of(questions_of(study)[0]).points
        self._points = {q.name: range(1, q.points + 1) for q in questions_of(study)}
        rng = np.random.default_rng(seed)
        self.truths = {
            question.name: draw_truth(
                study.items,
                groups=len(self._groups),
                points=question.points,
                bipolar=question.bipolar,
                model=model or RaterModel(),
                rng=rng,
            )
            for question in questions_of(study)
        }
        if sampled := predicted_positions(study.items, len(self._first_points), rng):
            name, rater_model = questions_of(study)[0].name, model or RaterModel(noise_sd=0.3)
            self.truths[name] = replace(self.truths[name].centered_on(sampled), model=rater_model)
        self._indexes = {
            (" ".join(item.theme.replace("_", " ").split()), " ".join(item.shown.split())): index
            for index, item in enumerate(study.items)
        }

    def recognize(self, page: ShownPage) -> tuple[Item, ...]:
        index = self._indexes.get((page.text("theme"), page.text("item")))
        return () if index is None else (self._items[index],)

    def draw_person(self, rater_group: str, rng: np.random.Generator) -> Answerer:
        group = self._groups.index(rater_group) if rater_group in self._groups else AVERAGE_GROUP
        habits = {name: truth.draw_raters(1, rng) for name, truth in self.truths.items()}

        def answer(page: ShownPage, choices: Choices) -> dict[str, str]:
            if missing := self.truths.keys() - choices.keys():
                raise lost(f"found no answers to choose from for {min(missing)}")
            index = self._indexes[page.text("theme"), page.text("item")]
            answers = {}
            for name, truth in self.truths.items():
                (point,) = truth.answer(np.array([group]), np.array([index]), habits[name], rng)
                is_unsure = rng.random() < truth.model.unsure_rate
                answers[name] = UNSURE if is_unsure and UNSURE in choices[name] else str(point)
            right = right_points(self._items[index], self._points)
            if right and rng.random() < GOLD_ACCURACY:
                answers |= {name: str(rng.choice(points)) for name, points in right.items()}
            return answers

        return answer

    def obey_check(self, page: ShownPage, choices: Choices) -> dict[str, str] | None:
        # In whatever language, a check's first question names the point to select.
        legend = _LEGEND.search(page.source)
        instruction = html.unescape(legend[1]) if legend else ""
        named = [
            point
            for point in self._first_points
            if re.search(rf"(?<![0-9]){re.escape(point.name)}(?![0-9])", instruction)
        ]
        if not named:
            return None
        asked = max(named, key=lambda point: len(point.name))  # "-2" has "2" in it.
        return dict.fromkeys(self.truths, asked.value)
