"""How intrusion items are chosen, shown and stored."""

import math
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from random import Random
from statistics import fmean
from typing import TYPE_CHECKING, NamedTuple, cast

from crowdval.errors import CrowdvalError
from crowdval.study import Item, Study
from crowdval.study.folder import SETTINGS_FILE
from crowdval.study.language import translatable
from crowdval.study.pages import AnsweredPage, PlannedPage
from crowdval.tasks.assignment import add_checks, choose_items
from crowdval.tasks.intrusion.settings import IntrusionSettings
from crowdval.tasks.rows import item_rows
from crowdval.tasks.task import Task, View

if TYPE_CHECKING:
    from crowdval.tasks.analyst import Analyst
    from crowdval.tasks.crowd import Crowd
    from crowdval.tasks.planner import Planner
    from crowdval.tasks.rater_model import RaterModel

CHOICE = "choice"
CHECK_WORDS = (
    translatable("apple"),
    translatable("chair"),
    translatable("music"),
    translatable("pencil"),
    translatable("river"),
    translatable("winter"),
)

_ANSWERS_FROM_EACH_GROUP = 10  # for each topic, over all its intruders
_MOST_PAGES = 30
_FEWEST_OPTIONS, _MOST_OPTIONS = 3, 20
_LONG_TEXT_CHARACTERS = 60
_SECONDS_TO_DECIDE = 7.0
_SECONDS_PER_WORD = 0.6


class IntrusionRow(NamedTuple):
    """A row of the answers table. ``options`` are in the order that this rater saw them."""

    participant: str
    rater_group: str
    theme: str
    item: str
    item_group: str
    value: str
    answer: str
    options: str
    score: float | None
    status: str
    simulated: bool
    order: int
    seconds: float
    revisions: int


class Intrusion(Task):
    """A page shows an item's options in random order, and the rater picks the odd one out."""

    settings_model = IntrusionSettings
    takes_options = True

    def __init__(self, study: Study) -> None:
        super().__init__(study)
        self._prompt = cast(IntrusionSettings, study.task_settings).prompt
        self._sets = variants(study.items)
        self._strata = [(study.items[indexes[0]].item_group, "") for indexes in self._sets]

    @classmethod
    def defaults_for(cls, items: Sequence[Item]) -> dict[str, object]:
        sets = len(variants(items))
        return {
            "items_per_participant": min(sets, _MOST_PAGES),
            "ratings_per_group": math.ceil(_ANSWERS_FROM_EACH_GROUP * sets / len(items)),
        }

    def check_items(self) -> None:
        for item in self.study.items:
            if fault := _fault_in(item):
                raise CrowdvalError(f"The item {item.item[:60]!r} {fault}.")
        if all(item.is_gold for item in self.study.items):
            raise CrowdvalError("Every item is in the group gold; add those that test the model.")
        if self.study.items_each > len(self._sets):
            raise CrowdvalError(
                f"{SETTINGS_FILE}: items_per_participant is over the number of topics, and a rater "
                f"who saw a topic twice could tell its intruders; set it to {len(self._sets)}."
            )

    def choose_pages(self, counts: Sequence[int], rng: Random) -> list[PlannedPage]:
        # The least-answered topics are chosen first, and then each one's least-answered intruder.
        loads = [round(1000 * fmean([counts[i] for i in indexes])) for indexes in self._sets]
        pages = []
        for chosen in choose_items(loads, self._strata, self.study.items_each, rng):
            index = min(self._sets[chosen], key=lambda index: (counts[index], rng.random()))
            size = len(self.study.items[index].offered)
            pages.append(PlannedPage((index,), layout=_shuffled(size, rng)))
        checks = [
            check._replace(layout=_shuffled(len(CHECK_WORDS), rng)) for check in self.checks(rng)
        ]
        return add_checks(pages, checks, rng)

    def choose_again(
        self, plan: Sequence[PlannedPage], seen: int, counts: Sequence[int], rng: Random
    ) -> list[PlannedPage]:
        """Keep the pages, since new ones might repeat a topic that was seen."""
        return list(plan[seen:])

    @property
    def check_answers(self) -> Collection[str]:
        return CHECK_WORDS

    def view(self, page: PlannedPage) -> View:
        # An item's name and theme would give the intruder away, so only its `display` is shown.
        gettext = self.study.language().gettext
        if page.expected is None:
            item = self.study.items[page.items[0]]
            text, check = item.display or gettext("Find the odd one out"), None
            options = [(word, word) for word in _in_order(item.offered, page.layout)]
        else:
            text, check = "", gettext(page.expected)
            options = [(word, gettext(word)) for word in _in_order(CHECK_WORDS, page.layout)]
        values = {"text": text, "theme": "", "is_long": len(text) > _LONG_TEXT_CHARACTERS}
        form_values = {"prompt": self._prompt, "check": check, "options": tuple(options)}
        return View("item", values, "intruders", form_values)

    def choices(self, page: PlannedPage) -> Mapping[str, Collection[str]]:
        return {CHOICE: self.study.items[page.items[0]].offered if page.items else CHECK_WORDS}

    def is_right(self, items: Sequence[Item], answers: Mapping[str, str]) -> bool | None:
        return answers[CHOICE] == items[0].answer if items[0].is_gold else None

    def in_words(self, field: str, value: str) -> tuple[str, str] | None:
        return (self._prompt, value) if field == CHOICE else None

    def seconds_per_page(self) -> float:
        texts = (" ".join([item.display, *item.offered]) for item in self.study.items)
        return _SECONDS_TO_DECIDE + _SECONDS_PER_WORD * fmean(len(text.split()) for text in texts)

    @property
    def answer_columns(self) -> Sequence[str]:
        return IntrusionRow._fields

    def answer_rows(self, pages: Iterable[AnsweredPage]) -> Iterator[IntrusionRow]:
        return item_rows(IntrusionRow, pages, _cells)

    @classmethod
    def analyst(cls) -> "Analyst":
        from crowdval.tasks.intrusion.analyst import IntrusionAnalyst

        return IntrusionAnalyst()

    def crowd(self, seed: int, model: "RaterModel | None") -> "Crowd":
        from crowdval.tasks.intrusion.crowd import IntrusionCrowd

        return IntrusionCrowd(self.study, seed)

    def planner(self, runs: int, seed: int) -> "Planner":
        from crowdval.tasks.intrusion.planner import IntrusionPlanner

        return IntrusionPlanner(self.study, runs, seed)


def variants(items: Sequence[Item]) -> list[list[int]]:
    """Group the positions of items that differ only in their intruder. A rater gets one of each."""
    sets = defaultdict(list)
    for index, item in enumerate(items):
        sets[item.display, frozenset(item.offered) - {item.answer}].append(index)
    return list(sets.values())


def _fault_in(item: Item) -> str | None:
    if not _FEWEST_OPTIONS <= len(item.offered) <= _MOST_OPTIONS:
        return (
            f"has {len(item.offered)} options; list {_FEWEST_OPTIONS} to {_MOST_OPTIONS} in the "
            "column options, as in cat|dog|horse|table, or build the items with --topics"
        )
    if not item.answer:
        return "has no answer; put the option that does not belong in the column answer"
    if any(len(option.splitlines()) > 1 for option in item.offered):
        return "has a line break in an option; keep each on one line, with | between them"
    return None


def _cells(page: AnsweredPage) -> list[dict[str, object]]:
    as_shown = _in_order(page.items[0].offered, page.layout)
    return [{"value": page.answers[CHOICE], "options": "|".join(as_shown)}]


def _shuffled(size: int, rng: Random) -> str:
    return ",".join(map(str, rng.sample(range(size), size)))


def _in_order(options: Sequence[str], layout: str) -> list[str]:
    return [options[int(place)] for place in layout.split(",")]
