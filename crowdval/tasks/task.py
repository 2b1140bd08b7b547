"""What the survey and the commands need of a task. Nothing here loads pandas or matplotlib."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Hashable, Iterable, Iterator, Mapping, Sequence
from random import Random
from typing import TYPE_CHECKING, ClassVar, NamedTuple

from crowdval.errors import CrowdvalError
from crowdval.study import Item, Study
from crowdval.study.folder import ITEMS_FILE, SETTINGS_FILE
from crowdval.study.pages import AnsweredPage, PlannedPage
from crowdval.study.settings import TaskSettings
from crowdval.vocabulary import FEWEST_GOLD

if TYPE_CHECKING:
    from crowdval.tasks.analyst import Analyst
    from crowdval.tasks.crowd import Crowd
    from crowdval.tasks.planner import Planner
    from crowdval.tasks.rater_model import RaterModel


class View(NamedTuple):
    """How to draw a page from two of the survey's templates.

    Attributes:
        template: The page. It gets `values`, and the drawn form as ``questions``.
        form_template: The form's fields. It gets `form_values`. Pages with equal ones share one
            drawing, so leave out of them whatever can be left out.
    """

    template: str
    values: Mapping[str, object]
    form_template: str
    form_values: Mapping[str, Hashable]


class Task(ABC):
    """One study's task.

    The task's folder also holds ``study.toml.jinja``, ``protocol.md.jinja`` and
    ``codebook.md.jinja``, which extend the shared documents of the same names.
    """

    settings_model: ClassVar[type[TaskSettings]]
    takes_options: ClassVar[bool] = False
    example_labels: ClassVar[tuple[str, ...]] = ()
    """The demo's ``--labels``. Only a task that has some takes that option, and then needs it."""

    def __init__(self, study: Study) -> None:
        self.study = study

    @classmethod
    @abstractmethod
    def defaults_for(cls, items: Sequence[Item]) -> dict[str, object]:
        """Give the values that the task's ``study.toml.jinja`` needs for a new study.

        The shared part reads ``ratings_per_group``, and may be given ``items_per_participant``.
        The template also gets ``labels``.
        """

    @property
    def labels(self) -> tuple[str, ...]:
        """The labels of the study's first question, in a task that takes ``--labels``."""
        return ()

    @abstractmethod
    def check_items(self) -> None:
        """Raise `CrowdvalError` if the study's items cannot be served with its settings."""

    def check_gold(self) -> None:
        """Refuse answers that would be passed over, and a rule that could never apply."""
        study = self.study
        if not self.takes_options and any(item.options and item.answer for item in study.items):
            raise CrowdvalError(
                f"The items have options and an answer, but the task {study.settings.task} shows "
                "no options; build them with --task intrusion, or delete the column options."
            )
        if study.settings.analysis.min_gold_accuracy and study.gold_each < FEWEST_GOLD:
            how = "give more an answer"
            if any(item.options for item in study.items):
                how = "add easy ones with the item_group gold, since the others test the model"
            if "answer" not in study.settings.item_columns:
                how = "set format_version = 2, since version 1 does not read the column answer"
            if len(study.gold) >= FEWEST_GOLD:
                how = "raise items_per_participant"
            raise CrowdvalError(
                f"{SETTINGS_FILE}: analysis.min_gold_accuracy needs {FEWEST_GOLD} gold items for "
                f"each rater, among others, and {ITEMS_FILE} has {len(study.gold)}; {how}, or set "
                "it to 0."
            )

    def notes_on_items(self) -> list[str]:
        """Say what the settings leave unasked about new items, a sentence each."""
        return []

    @abstractmethod
    def choose_pages(self, counts: Sequence[int], rng: Random) -> list[PlannedPage]:
        """Choose one participant's pages, attention checks included.

        Args:
            counts: For each item, its answers and reservations from this participant's group.
            rng: The only source of randomness.
        """

    def pages_with_gold(self, counts: Sequence[int], rng: Random) -> list[PlannedPage]:
        """Choose pages so that they have the gold items that the study's rule needs."""
        if not self.study.gold_each:
            return self.choose_pages(counts, rng)
        gold = sorted(self.study.gold, key=lambda index: (counts[index], rng.random()))
        return self.choose_pages(_putting_first(gold[: self.study.gold_each], counts), rng)

    def choose_again(
        self, plan: Sequence[PlannedPage], seen: int, counts: Sequence[int], rng: Random
    ) -> list[PlannedPage]:
        """Choose the pages after the first `seen` anew, for a participant whose group changed.

        The attention checks stay where they are. So does everything else, if the task cannot
        fill the pages without the items that were seen.
        """
        unseen = list(plan[seen:])
        places = [place for place, page in enumerate(unseen) if page.expected is None]
        shown = {index for page in plan[:seen] for index in page.items}
        if self.study.gold_each:
            planned = {index for page in unseen for index in page.items}
            counts = _putting_first(planned.intersection(self.study.gold), counts)
        most = max(counts) + 1
        counts = [most if index in shown else count for index, count in enumerate(counts)]
        fresh = [
            page
            for page in self.choose_pages(counts, rng)
            if page.expected is None and shown.isdisjoint(page.items)
        ]
        if len(fresh) < len(places):
            return unseen
        fresh.sort(key=lambda page: sum(counts[index] for index in page.items))
        rng.shuffle(places)
        for place, page in zip(places, fresh, strict=False):
            unseen[place] = page
        return unseen

    @property
    @abstractmethod
    def check_answers(self) -> Collection[str]:
        """Every answer that an attention check may ask for."""

    def checks(self, rng: Random) -> list[PlannedPage]:
        """Draw a participant's attention checks. One repeated answer cannot pass them all."""
        answers = list(self.check_answers)
        rng.shuffle(answers)
        return [
            PlannedPage(expected=answers[number % len(answers)])
            for number in range(self.study.settings.attention_checks)
        ]

    @abstractmethod
    def view(self, page: PlannedPage) -> View:
        """Describe a page. It must not show an item's group, its scores or its right answer."""

    @abstractmethod
    def choices(self, page: PlannedPage) -> Mapping[str, Collection[str]]:
        """Give each of the form's fields with the values that it offers."""

    def faulty_fields(self, page: PlannedPage, form: Mapping[str, str]) -> list[str]:
        """Name the fields that must be answered again before the page can be stored."""
        offered = self.choices(page)
        return [name for name in offered if form.get(name) not in offered[name]]

    def passes(self, check: PlannedPage, answers: Mapping[str, str]) -> bool:
        """Say whether an attention check was answered as it asked."""
        return all(answer == check.expected for answer in answers.values())

    def is_right(self, items: Sequence[Item], answers: Mapping[str, str]) -> bool | None:
        """Judge the answers to a page of `items`, as shown; None if it has no gold to go by."""
        return None

    def in_words(self, field: str, value: str) -> tuple[str, str] | None:
        """Give the question and the answer that a field stands for, for the retry page to list.

        The answer is translated if it is a message of the catalogs.
        """
        return None

    @abstractmethod
    def seconds_per_page(self) -> float:
        """Guess a page's time, on the slow side, since too low an estimate underpays."""

    @property
    @abstractmethod
    def answer_columns(self) -> Sequence[str]:
        """The columns of the answers table. The first is ``participant``."""

    @abstractmethod
    def answer_rows(self, pages: Iterable[AnsweredPage]) -> Iterator[tuple[object, ...]]:
        """Lay stored pages out as the answers table, for the export and the statistics.

        Each row must carry its page's ``revisions``.
        """

    @classmethod
    @abstractmethod
    def analyst(cls) -> "Analyst":
        """Load the task's statistics and report. They also serve files, which have no study."""

    @abstractmethod
    def crowd(self, seed: int, model: "RaterModel | None") -> "Crowd":
        """Draw what simulated people think of the items."""

    @abstractmethod
    def planner(self, runs: int, seed: int) -> "Planner":
        """Load the task's forecasts, each from `runs` simulated studies."""


def _putting_first(indexes: Collection[int], counts: Sequence[int]) -> list[int]:
    """Make some items look less rated than any other."""
    changed = [count + 1 for count in counts]
    for index in indexes:
        changed[index] = 0
    return changed
