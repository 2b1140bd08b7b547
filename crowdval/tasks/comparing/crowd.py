"""Simulated people who pick among the items on a page."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from crowdval.study import Item, Study
from crowdval.tasks.comparing.pages import BEST, WORST
from crowdval.tasks.comparing.task import CHECK_OPTIONS
from crowdval.tasks.comparing.truth import ChoiceModel, draw_picks
from crowdval.tasks.crowd import Answerer, Choices, Crowd, ShownPage
from crowdval.tasks.following import predicted_positions

_GOLD_POSITIONS = {BEST: 5.0, WORST: -5.0}
_LOG_ODDS_TO_AN_END = 3.0
_LETTER = re.compile(rf"\b[{CHECK_OPTIONS}]\b")


class ComparingCrowd(Crowd):
    """`truths` has each item's true position, under `position`."""

    def __init__(self, study: Study, fields: Sequence[str], seed: int) -> None:
        self._items, self._fields = study.items, fields
        self._slots = study.task_settings.items_per_page
        self._model = replace(ChoiceModel(), careless=0)  # A rehearsal sends its own.
        rng = np.random.default_rng(seed)
        positions = self._model.draw_positions(study.items, rng)
        if sampled := predicted_positions(study.items, None, rng):
            positions = _LOG_ODDS_TO_AN_END * np.array(sampled)
        for index, item in enumerate(study.items):
            positions[index] = _GOLD_POSITIONS.get(item.answer.casefold(), positions[index])
        self.truths = {"position": positions - positions.mean()}
        self._indexes = {
            (" ".join(item.theme.replace("_", " ").split()), " ".join(item.shown.split())): index
            for index, item in enumerate(study.items)
        }

    def recognize(self, page: ShownPage) -> tuple[Item, ...]:
        return tuple(self._items[index] for index in self._shown(page))

    def draw_person(self, rater_group: str, rng: np.random.Generator) -> Answerer:
        (sharpness,) = self._model.draw_sharpness(1, rng)

        def answer(page: ShownPage, choices: Choices) -> dict[str, str]:
            utility = sharpness * self.truths["position"][self._shown(page), None]
            picked = draw_picks(utility, len(self._fields), rng)[:, 0]
            return {field: str(slot + 1) for field, slot in zip(self._fields, picked, strict=True)}

        return answer

    def obey_check(self, page: ShownPage, choices: Choices) -> dict[str, str] | None:
        # In whatever language, the instruction's last lone capital is the option to select.
        letters = {field: _LETTER.findall(page.text(f"check-{field}")) for field in self._fields}
        if not all(letters.values()):
            return None
        return {field: str(CHECK_OPTIONS.index(own[-1]) + 1) for field, own in letters.items()}

    def answer_at_random(self, choices: Choices, rng: np.random.Generator) -> dict[str, str]:
        slots = rng.permutation(self._slots) + 1
        return {field: str(slot) for field, slot in zip(self._fields, slots, strict=False)}

    def _shown(self, page: ShownPage) -> list[int]:
        slots = range(1, self._slots + 1)
        keys = [(page.text(f"theme-{slot}"), page.text(f"item-{slot}")) for slot in slots]
        if page.text(f"check-{self._fields[0]}") or not all(key in self._indexes for key in keys):
            return []
        return [self._indexes[key] for key in keys]
