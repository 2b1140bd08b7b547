"""How Likert items are chosen, shown and stored."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from random import Random
from statistics import fmean, median
from typing import TYPE_CHECKING, NamedTuple

from crowdval.study import Item, Study
from crowdval.study.folder import SETTINGS_FILE
from crowdval.study.language import translatable
from crowdval.study.pages import AnsweredPage, PlannedPage
from crowdval.tasks.assignment import add_checks, choose_items
from crowdval.tasks.likert.gold import right_points
from crowdval.tasks.likert.scale import scale_of
from crowdval.tasks.likert.settings import LikertSettings, questions_of
from crowdval.tasks.prompts import require_themes
from crowdval.tasks.rows import item_rows
from crowdval.tasks.task import Task, View
from crowdval.vocabulary import UNSURE

if TYPE_CHECKING:
    from crowdval.tasks.analyst import Analyst
    from crowdval.tasks.crowd import Crowd
    from crowdval.tasks.planner import Planner
    from crowdval.tasks.rater_model import RaterModel

_RATINGS_FROM_EACH_GROUP = 2_700  # 270 people in three equal groups, with 30 items each
_FEWEST_RATINGS, _MOST_RATINGS = 3, 30
_MOST_WORDS_IN_A_PHRASE = 5
_LONG_ITEM_CHARACTERS = 60
_SECONDS_PER_ANSWER = 4.5
_SECONDS_PER_WORD = 0.3


class RatingRow(NamedTuple):
    """A row of the ratings table. ``order`` counts pages from 1; ``seconds`` is the page's."""

    participant: str
    rater_group: str
    theme: str
    item: str
    item_group: str
    question: str
    value: int | str
    distance: float | None
    score: float | None
    picked_by: str
    status: str
    simulated: bool
    order: int
    seconds: float
    revisions: int


class Likert(Task):
    """A page shows one item. Each question is answered with a scale point, or "don't know"."""

    settings_model = LikertSettings

    def __init__(self, study: Study) -> None:
        super().__init__(study)
        self._questions = questions_of(study)
        self._scales = tuple(map(scale_of, self._questions))
        self._strata = [(item.item_group, item.theme) for item in study.items]
        self._points = {q.name: range(1, q.points + 1) for q in self._questions}
        self._choices = {}
        for question in self._questions:
            points = [str(point) for point in range(1, question.points + 1)]
            self._choices[question.name] = [*points, UNSURE] if question.dont_know else points

    @classmethod
    def defaults_for(cls, items: Sequence[Item]) -> dict[str, object]:
        target = round(_RATINGS_FROM_EACH_GROUP / len(items))
        usual_words = median(len(item.shown.split()) for item in items)
        return {
            "ratings_per_group": min(max(target, _FEWEST_RATINGS), _MOST_RATINGS),
            "themed": all(item.theme for item in items),
            "sentences": usual_words > _MOST_WORDS_IN_A_PHRASE,
        }

    def check_items(self) -> None:
        for item in self.study.items:
            right_points(item, self._points)
        require_themes({q.name: q.prompt for q in self._questions}, self.study.items)

    def notes_on_items(self) -> list[str]:
        asks_of_themes = any("{theme}" in question.prompt for question in self._questions)
        if asks_of_themes or not all(item.theme for item in self.study.items):
            return []
        return [
            f"The items have themes, but no question in {SETTINGS_FILE} asks about them. To ask "
            "for relevance, move that file away and build again."
        ]

    def choose_pages(self, counts: Sequence[int], rng: Random) -> list[PlannedPage]:
        chosen = choose_items(counts, self._strata, self.study.items_each, rng)
        return add_checks([PlannedPage((index,)) for index in chosen], self.checks(rng), rng)

    @property
    def check_answers(self) -> list[str]:
        """The points of the shortest scale, but for its middle, which careless raters favor."""
        points = min(question.points for question in self._questions)
        return [str(point) for point in range(1, points + 1) if 2 * point != points + 1]

    def view(self, page: PlannedPage) -> View:
        if page.expected is None:
            item = self.study.items[page.items[0]]
            text, theme, check = item.shown, item.theme.replace("_", " "), None
        else:
            text, theme, check = "Attention check", "", int(page.expected)
        values = {"text": text, "theme": theme, "is_long": len(text) > _LONG_ITEM_CHARACTERS}
        form_values = {"theme": theme, "check": check, "scales": self._scales}
        return View("item", values, "questions", form_values)

    def choices(self, page: PlannedPage) -> Mapping[str, Collection[str]]:
        return self._choices

    def is_right(self, items: Sequence[Item], answers: Mapping[str, str]) -> bool | None:
        """A "don't know" is neither right nor wrong, as a skip is not."""
        right = right_points(items[0], self._points)
        verdicts = [answers[name] in right[name] for name in right if answers[name] != UNSURE]
        return all(verdicts) if verdicts else None

    def in_words(self, field: str, value: str) -> tuple[str, str] | None:
        for scale in self._scales:
            shown = {point.value: point.number + point.words for point in scale.points}
            shown[UNSURE] = translatable("Don't know")
            if scale.question.name == field and value in shown:
                return scale.question.prompt.replace("{theme}", "\u2026"), shown[value]
        return None

    def seconds_per_page(self) -> float:
        words = fmean(item.words for item in self.study.items)
        return len(self._questions) * _SECONDS_PER_ANSWER + words * _SECONDS_PER_WORD

    @property
    def answer_columns(self) -> Sequence[str]:
        return RatingRow._fields

    def answer_rows(self, pages: Iterable[AnsweredPage]) -> Iterator[RatingRow]:
        return item_rows(RatingRow, pages, self._cells)

    def _cells(self, page: AnsweredPage) -> Iterator[dict[str, object]]:
        for question in self._questions:
            answer = page.answers[question.name]
            yield {"question": question.name, "value": answer if answer == UNSURE else int(answer)}

    @classmethod
    def analyst(cls) -> "Analyst":
        from crowdval.tasks.likert.analyst import LikertAnalyst

        return LikertAnalyst()

    def crowd(self, seed: int, model: "RaterModel | None") -> "Crowd":
        from crowdval.tasks.likert.crowd import LikertCrowd

        return LikertCrowd(self.study, seed, model)

    def planner(self, runs: int, seed: int) -> "Planner":
        from crowdval.tasks.likert.power.planner import LikertPlanner

        return LikertPlanner(self.study, runs, seed)
