"""A planner for tasks whose designs differ only in how often each item is answered."""

import math
from abc import abstractmethod
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from statistics import fmean

import numpy as np

from crowdval.study import Study
from crowdval.tasks.planner import Planner, Prospect
from crowdval.vocabulary import UNGROUPED

_FEWEST_RUNS = 20
_FEWEST_RATINGS = 2
_WORTHWHILE_POWER = 0.1  # A smaller gain may be the simulation's own noise.


@dataclass(frozen=True)
class StudyTrial:
    """What one simulated study gave.

    Attributes:
        squared_error: The mean over items of (estimate - truth) squared.
        half_width: Half the width of an item's 95% interval, on average.
        shown: For each of the planner's claims, whether the study showed it.
    """

    squared_error: float
    half_width: float
    shown: Mapping[str, bool] = field(default_factory=dict)


class TrialPlanner(Planner):
    """Repeats `trial`, and searches over `ratings_per_group`.

    A subclass sets `question` and `claims`, and writes `assume`, `assumptions` and `trial`.

    Attributes:
        most_answers: How many answers one forecast may simulate. Large studies get fewer runs.
        too_few_items: What to say if `useful_participants` do not reach the power.
    """

    most_answers = 2_000_000
    too_few_items = (
        "The number of items limits the power, and more raters add little. For more, add items to "
        "the groups that are compared."
    )

    def __init__(self, study: Study, runs: int, seed: int) -> None:
        self.study = study
        self._runs, self._seed = runs, seed
        self._prospects: dict[int, Prospect] = {}

    @abstractmethod
    def trial(self, study: Study, rng: np.random.Generator) -> StudyTrial:
        """Simulate and analyze `study` once, with `study.quota` raters from each group."""

    def useful_participants(self) -> float:
        """Give the number beyond which more raters add little power, as the items limit it."""
        return math.inf

    def current(self) -> Prospect:
        return self._prospect(self.study.settings.ratings_per_group)

    def quick_power(self) -> float:
        return self.current().power[next(iter(self.claims))]

    def solve(self, claim: str | None, power: float | None, most: int) -> Prospect | None:
        if not (claim and power):
            return self._search(claim, power, most)
        useful = max(self.useful_participants(), self.study.participants_needed)
        best = self._search(claim, power, math.ceil(min(most, useful)))
        if best and best.power[claim] < power and useful < most:
            self.cautions += (self.too_few_items,)
            if best.power[claim] < self.current().power[claim] + _WORTHWHILE_POWER:
                return self.current()
        return best

    def _search(self, claim: str | None, power: float | None, most: int) -> Prospect | None:
        groups = max(len(self.study.settings.rater_group.groups), 1)
        affordable = most // groups * self.study.items_each // len(self.study.items)
        if affordable * groups < _FEWEST_RATINGS:
            return None
        if not (claim and power):
            return self._prospect(affordable)
        # Double the ratings until they are enough, then halve the gap to those that were not.
        too_few = math.ceil(_FEWEST_RATINGS / groups) - 1
        best = self._prospect(min(self.study.settings.ratings_per_group, affordable))
        while best.power[claim] < power:
            if best.ratings_per_group == affordable:
                return best
            too_few = best.ratings_per_group
            best = self._prospect(min(2 * too_few, affordable))
        while best.ratings_per_group - too_few > max(1, too_few // 20):
            middle = self._prospect((too_few + best.ratings_per_group) // 2)
            if middle.power[claim] >= power:
                best = middle
            else:
                too_few = middle.ratings_per_group
        return best

    def _prospect(self, ratings_per_group: int) -> Prospect:
        if ratings_per_group not in self._prospects:
            self._prospects[ratings_per_group] = self._simulate(ratings_per_group)
        return self._prospects[ratings_per_group]

    def _simulate(self, ratings_per_group: int) -> Prospect:
        settings = self.study.settings.model_copy(update={"ratings_per_group": ratings_per_group})
        study = replace(self.study, settings=settings)
        answers = study.participants_needed * study.items_each
        runs = min(self._runs, max(self.most_answers // answers, _FEWEST_RUNS))
        trials = [self.trial(study, np.random.default_rng([self._seed, n])) for n in range(runs)]
        return Prospect(
            item_rmse=math.sqrt(fmean(trial.squared_error for trial in trials)),
            shrunk_rmse=math.nan,
            half_width=fmean(trial.half_width for trial in trials),
            power={claim: fmean(trial.shown[claim] for trial in trials) for claim in self.claims},
            runs=runs,
            items=dict(Counter(item.item_group or UNGROUPED for item in study.items)),
            ratings_per_group=ratings_per_group,
            per_group=dict.fromkeys(settings.rater_group.groups or ["all"], study.quota),
            participants=study.participants_needed,
        )
