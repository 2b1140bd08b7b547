"""How pages of several items are chosen, shown and stored."""

from abc import abstractmethod
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from itertools import permutations
from random import Random
from statistics import fmean
from typing import TYPE_CHECKING, ClassVar

from crowdval.errors import CrowdvalError
from crowdval.study import Item, Study
from crowdval.study.folder import ITEMS_FILE, SETTINGS_FILE
from crowdval.study.pages import AnsweredPage, PlannedPage
from crowdval.tasks.assignment import add_checks
from crowdval.tasks.comparing.pages import BEST, WORST, deal_pages, item_columns, table_names
from crowdval.tasks.task import Task, View

if TYPE_CHECKING:
    from crowdval.tasks.analyst import Analyst
    from crowdval.tasks.crowd import Crowd
    from crowdval.tasks.planner import Planner
    from crowdval.tasks.rater_model import RaterModel

CHECK_OPTIONS = "ABCD"
_SECONDS_PER_PICK = 4.0
_SECONDS_PER_ITEM = 0.5
_SECONDS_PER_WORD = 0.3


class Comparing(Task):
    """A page shows several items. Each field of its form picks one of them, by its slot from 1.

    Attributes:
        name: The task's name in ``study.toml``.
        heading: The page's heading, as a message of the catalogs.
        columns: The answers table's column for each field: the best first, then any worst.
    """

    name: ClassVar[str]
    heading: ClassVar[str]
    columns: ClassVar[Mapping[str, str]]

    def __init__(self, study: Study) -> None:
        super().__init__(study)
        self.slots = study.task_settings.items_per_page
        self._strata = [(item.item_group, item.theme) for item in study.items]
        self._options = [(item.shown, item.theme.replace("_", " ")) for item in study.items]
        self._values = [str(slot + 1) for slot in range(self.slots)]
        self._choices = dict.fromkeys(self.columns, self._values)

    @property
    @abstractmethod
    def prompts(self) -> dict[str, str]:
        """The question of each field."""

    def check_items(self) -> None:
        study = self.study
        if len(study.items) < self.slots:
            raise CrowdvalError(
                f"The task {self.name} shows {self.slots} items on a page, but {ITEMS_FILE} has "
                f"{len(study.items)}; add more."
            )
        if study.participants_needed * study.pages_each * (self.slots - 1) < len(study.items) - 1:
            raise CrowdvalError(
                f"{SETTINGS_FILE}: ratings_per_group is {study.settings.ratings_per_group}, too "
                "few for the comparisons to connect all items; raise it to 5 or more."
            )
        for item in study.items:
            if item.answer.casefold() not in ("", BEST, WORST):
                raise CrowdvalError(
                    f"{ITEMS_FILE}: {item.item[:60]!r} has the answer {item.answer[:40]!r}; write "
                    f"{BEST} if it should beat every other item, or {WORST} if it should lose."
                )

    def choose_pages(self, counts: Sequence[int], rng: Random) -> list[PlannedPage]:
        dealt = deal_pages(counts, self._strata, self.study.pages_each, self.slots, rng)
        # Successive checks ask for different slots, so that one repeated answer cannot pass all.
        answers = self.check_answers
        rng.shuffle(answers)
        checks = [
            PlannedPage(expected=answers[number % len(answers)])
            for number in range(self.study.settings.attention_checks)
        ]
        return add_checks([PlannedPage(items) for items in dealt], checks, rng)

    @property
    def check_answers(self) -> list[str]:
        """A slot for each field, such as "1" or "3,2"."""
        return [",".join(slots) for slots in permutations(self._values, len(self.columns))]

    def passes(self, check: PlannedPage, answers: Mapping[str, str]) -> bool:
        return ",".join(answers[field] for field in self.columns) == check.expected

    def view(self, page: PlannedPage) -> View:
        if page.expected is None:
            options = tuple(self._options[index] for index in page.items)
            asked = [""] * len(self.columns)
        else:
            options = tuple((letter, "") for letter in CHECK_OPTIONS[: self.slots])
            asked = [CHECK_OPTIONS[int(slot) - 1] for slot in page.expected.split(",")]
        fields = tuple(zip(self.columns, self.prompts.values(), asked, strict=True))
        heading = self.study.language().gettext(self.heading)
        values = {"text": heading, "theme": "", "is_long": False}
        return View("item", values, "comparison", {"fields": fields, "options": options})

    def choices(self, page: PlannedPage) -> Mapping[str, Collection[str]]:
        return self._choices

    def faulty_fields(self, page: PlannedPage, form: Mapping[str, str]) -> list[str]:
        if missing := super().faulty_fields(page, form):
            return missing
        return [WORST] if WORST in self.columns and form[BEST] == form[WORST] else []

    def is_right(self, items: Sequence[Item], answers: Mapping[str, str]) -> bool | None:
        """A gold item must be picked as it says, unless the page has two with the same answer."""
        gold = [item.answer.casefold() for item in items]
        picked = [int(answers[field]) - 1 for field in self.columns]
        if len(picked) == 1:
            picked.append(1 - picked[0])
        verdicts = [
            gold[slot] == end
            for end, slot in zip((BEST, WORST), picked, strict=True)
            if gold.count(end) == 1
        ]
        return all(verdicts) if verdicts else None

    def in_words(self, field: str, value: str) -> tuple[str, str] | None:
        if field not in self.columns or value not in self._values:
            return None
        return self.prompts[field], self.study.language().gettext("Option {number}", number=value)

    def seconds_per_page(self) -> float:
        words = fmean(item.words for item in self.study.items)
        reading = self.slots * (_SECONDS_PER_ITEM + words * _SECONDS_PER_WORD)
        return reading + len(self.columns) * _SECONDS_PER_PICK

    @property
    def answer_columns(self) -> Sequence[str]:
        answers = [*item_columns(self.slots), *self.columns.values()]
        about = ["status", "simulated", "order", "seconds", "revisions"]
        return ["participant", "rater_group", *answers, *about]

    def answer_rows(self, pages: Iterable[AnsweredPage]) -> Iterator[tuple[object, ...]]:
        keys = [(item.theme, item.item) for item in self.study.items]
        names = dict(zip(keys, table_names(keys), strict=True))
        for page in pages:
            shown = [names[item.theme, item.item] for item in page.items]
            picked = [shown[int(page.answers[field]) - 1] for field in self.columns]
            about = page.status, page.simulated, page.order, page.seconds, page.revisions
            yield page.participant, page.rater_group, *shown, *picked, *about

    @classmethod
    def analyst(cls) -> "Analyst":
        from crowdval.tasks.comparing.analyst import ComparingAnalyst

        return ComparingAnalyst(cls)

    def crowd(self, seed: int, model: "RaterModel | None") -> "Crowd":
        from crowdval.tasks.comparing.crowd import ComparingCrowd

        return ComparingCrowd(self.study, list(self.columns), seed)

    def planner(self, runs: int, seed: int) -> "Planner":
        from crowdval.tasks.comparing.planner import ComparingPlanner

        return ComparingPlanner(self.study, list(self.columns.values()), runs, seed)
