"""A study as its folder describes it."""

import math
import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from crowdval.errors import CrowdvalError
from crowdval.study.items import Item
from crowdval.study.language import Language, load_language
from crowdval.study.settings import RecruiterSettings, Settings, TaskSettings
from crowdval.vocabulary import USUAL_GOLD

SETTINGS_FILE = "study.toml"
ITEMS_FILE = "items.csv"
PREDICTIONS_FILE = "predictions.csv"
"""In a study of a corpus sample: a row for every unit of the corpus, drawn or not."""


@dataclass(frozen=True)
class Study:
    """A study's folder, its items, and the three parts of its ``study.toml``."""

    folder: Path
    settings: Settings
    task_settings: TaskSettings
    recruiter_settings: RecruiterSettings
    items: tuple[Item, ...]

    @property
    def items_each(self) -> int:
        """How many items one participant is shown. One that comes on several pages counts each."""
        return self.pages_each * self.task_settings.items_per_page

    @property
    def pages_each(self) -> int:
        """How many pages of items they get: no more than there are different ones."""
        slots = self.task_settings.items_per_page
        wanted = math.ceil(self.settings.items_per_participant / slots)
        return min(wanted, max(math.comb(len(self.items), slots), 1))

    @cached_property
    def gold(self) -> tuple[int, ...]:
        """The positions of the gold items."""
        return tuple(index for index, item in enumerate(self.items) if item.is_gold)

    @property
    def gold_each(self) -> int:
        """How many gold items every participant is sure to get: none, unless they can exclude."""
        if not self.settings.analysis.min_gold_accuracy:
            return 0
        return min(USUAL_GOLD, len(self.gold), self.items_each - 1)

    @property
    def quota(self) -> int:
        """How many participants from each rater group bring every item to its target."""
        target, others = self.settings.ratings_per_group, len(self.items) - len(self.gold)
        return max(
            raters_needed(len(self.items) * target, self.items_each),
            raters_needed(others * target, self.items_each - self.gold_each),
        )

    @property
    def participants_needed(self) -> int:
        """The quotas of all rater groups together."""
        return self.quota * max(len(self.settings.rater_group.groups), 1)

    def language(self) -> Language:
        """Give the language that participants see."""
        return self._language

    @cached_property
    def _language(self) -> Language:
        # Read once, so that a server's workers get the catalogs as they were when it started.
        return load_language(self.settings.language, self.folder)

    def all_settings(self) -> dict[str, Any]:
        """Every top-level key of ``study.toml`` with its checked value, as templates see them."""
        return {**dict(self.settings), **dict(self.task_settings), **dict(self.recruiter_settings)}

    def placeholders(self) -> list[str]:
        """List the ``[[blanks]]`` that participants would see because nobody has filled them in."""
        settings = self.settings
        texts = [settings.title, settings.consent.text, settings.instructions, settings.debrief]
        texts += self.recruiter_settings.public_texts()
        return _blanks_in(texts) + self.unwritten_question()

    def unwritten_question(self) -> list[str]:
        """List the blanks in what is asked of the items, which the first answer would fix."""
        return _blanks_in(_texts_in(self.task_settings.model_dump()))

    def refuse_unwritten_question(self) -> None:
        """Raise if real people would be asked a question that nobody has written."""
        if blanks := self.unwritten_question():
            raise CrowdvalError(
                f"{SETTINGS_FILE}: the question still has placeholders ({', '.join(blanks)}); "
                "write what raters should judge, in the terms that your model was given."
            )


def _texts_in(value: object) -> list[str]:
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list | tuple):
        return [text for inner in value for text in _texts_in(inner)]
    return [value] if isinstance(value, str) else []


def _blanks_in(texts: list[str]) -> list[str]:
    return list(dict.fromkeys(re.findall(r"\[\[.*?\]\]", "\n".join(texts), re.DOTALL)))


def raters_needed(ratings: int, items_each: int) -> int:
    """Count the people who give this many ratings, if each rates `items_each` items."""
    return math.ceil(ratings / items_each)
