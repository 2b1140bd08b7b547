"""How items are chosen, shown with their labels, and stored."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from random import Random
from statistics import fmean
from typing import TYPE_CHECKING, NamedTuple

from crowdval.errors import CrowdvalError
from crowdval.study import Item, Study
from crowdval.study.language import translatable
from crowdval.study.pages import AnsweredPage, PlannedPage
from crowdval.tasks.assignment import add_checks, choose_items
from crowdval.tasks.category.settings import CategorySettings, questions_of
from crowdval.tasks.prompts import require_themes
from crowdval.tasks.rows import item_rows
from crowdval.tasks.task import Task, View
from crowdval.vocabulary import UNSURE

if TYPE_CHECKING:
    from crowdval.tasks.analyst import Analyst
    from crowdval.tasks.crowd import Crowd
    from crowdval.tasks.planner import Planner
    from crowdval.tasks.rater_model import RaterModel

CHECK_LETTERS = tuple("ABCDEF")
"""What an attention check offers. Among two or three labels, a guess would often pass."""

_ANSWERS_FROM_EACH_GROUP = 1_800  # 180 people in three equal groups, with 30 items each
_FEWEST_ANSWERS, _MOST_ANSWERS = 2, 10
_LONG_ITEM_CHARACTERS = 60
_SECONDS_PER_ANSWER, _SECONDS_PER_LABEL, _SECONDS_PER_WORD = 4.0, 0.4, 0.3


class LabelRow(NamedTuple):
    """A row of the answers table. ``answer`` is a gold item's label, on the first question."""

    participant: str
    rater_group: str
    theme: str
    item: str
    item_group: str
    question: str
    value: str
    answer: str
    distance: float | None
    score: float | None
    picked_by: str
    status: str
    simulated: bool
    order: int
    seconds: float
    revisions: int


class _Asked(NamedTuple):
    """A question as the form draws it. Each option is a label and its hint."""

    name: str
    prompt: str
    options: tuple[tuple[str, str], ...]
    dont_know: bool


class Category(Task):
    """A page shows one item. Each question is answered with a label, or "don't know"."""

    settings_model = CategorySettings
    example_labels = ("Liberal", "Neutral", "Conservative")

    def __init__(self, study: Study) -> None:
        super().__init__(study)
        self._questions = questions_of(study)
        self._first = self._questions[0]
        self._strata = [(item.item_group, item.theme) for item in study.items]
        self._choices = {
            q.name: (*q.labels, UNSURE) if q.dont_know else q.labels for q in self._questions
        }
        self._asked = tuple(
            _Asked(q.name, q.prompt, tuple((x, q.hints.get(x, "")) for x in q.labels), q.dont_know)
            for q in self._questions
        )
        self._check = (_Asked(self._first.name, "", tuple((x, "") for x in CHECK_LETTERS), False),)

    @classmethod
    def defaults_for(cls, items: Sequence[Item]) -> dict[str, object]:
        target = round(_ANSWERS_FROM_EACH_GROUP / len(items))
        return {"ratings_per_group": min(max(target, _FEWEST_ANSWERS), _MOST_ANSWERS)}

    @property
    def labels(self) -> tuple[str, ...]:
        return self._first.labels

    def check_items(self) -> None:
        require_themes({q.name: q.prompt for q in self._questions}, self.study.items)
        for item in self.study.items:
            if item.answer and not self._first.label_for(item.answer):
                raise CrowdvalError(
                    f"The answer of the item {item.item[:60]!r} is {item.answer[:60]!r}, which is "
                    f"not among the labels ({'|'.join(self.labels)[:200]}); spell it as they do."
                )

    def choose_pages(self, counts: Sequence[int], rng: Random) -> list[PlannedPage]:
        chosen = choose_items(counts, self._strata, self.study.items_each, rng)
        return add_checks([PlannedPage((index,)) for index in chosen], self.checks(rng), rng)

    @property
    def check_answers(self) -> tuple[str, ...]:
        return CHECK_LETTERS

    def view(self, page: PlannedPage) -> View:
        if page.expected is None:
            item = self.study.items[page.items[0]]
            text, theme, asked = item.shown, item.theme.replace("_", " "), self._asked
        else:
            text, theme, asked = "", "", self._check
        values = {"text": text, "theme": theme, "is_long": len(text) > _LONG_ITEM_CHARACTERS}
        form_values = {"theme": theme, "check": page.expected, "asked": asked}
        return View("item", values, "labels", form_values)

    def choices(self, page: PlannedPage) -> Mapping[str, Collection[str]]:
        if page.expected is None:
            return self._choices
        return {self._first.name: CHECK_LETTERS}

    def is_right(self, items: Sequence[Item], answers: Mapping[str, str]) -> bool | None:
        """A "don't know" is neither right nor wrong, as a skip is not."""
        given = answers[self._first.name]
        if not items[0].answer or given == UNSURE:
            return None
        return given == self._first.label_for(items[0].answer)

    def in_words(self, field: str, value: str) -> tuple[str, str] | None:
        for question in self._questions:
            if question.name == field and value in self._choices[field]:
                shown = translatable("Don't know") if value == UNSURE else value
                return question.prompt.replace("{theme}", "\u2026"), shown
        return None

    def seconds_per_page(self) -> float:
        words = fmean(item.words for item in self.study.items)
        choosing = sum(
            _SECONDS_PER_ANSWER + _SECONDS_PER_LABEL * len(q.labels) for q in self._questions
        )
        return choosing + words * _SECONDS_PER_WORD

    @property
    def answer_columns(self) -> Sequence[str]:
        return LabelRow._fields

    def answer_rows(self, pages: Iterable[AnsweredPage]) -> Iterator[LabelRow]:
        return item_rows(LabelRow, pages, self._cells)

    def _cells(self, page: AnsweredPage) -> Iterator[dict[str, object]]:
        gold = page.items[0].answer and self._first.label_for(page.items[0].answer)
        for question in self._questions:
            yield {
                "question": question.name,
                "value": page.answers[question.name],
                "answer": gold if gold and question is self._first else "",
            }

    @classmethod
    def analyst(cls) -> "Analyst":
        from crowdval.tasks.category.analyst import CategoryAnalyst

        return CategoryAnalyst()

    def crowd(self, seed: int, model: "RaterModel | None") -> "Crowd":
        from crowdval.tasks.category.crowd import CategoryCrowd

        return CategoryCrowd(self.study, seed)

    def planner(self, runs: int, seed: int) -> "Planner":
        from crowdval.tasks.category.planner import CategoryPlanner

        return CategoryPlanner(self.study, runs, seed)
