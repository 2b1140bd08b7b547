"""Forecasts for pairs and best-worst, with the survey's own pages and the report's own model."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from random import Random

import numpy as np

from crowdval.analysis.dataset import Dataset
from crowdval.analysis.inference import ALPHA, Integers, TooLittleData
from crowdval.analysis.options import Options
from crowdval.study import Study
from crowdval.tasks.comparing.answers import Compared
from crowdval.tasks.comparing.contrasts import GroupContrasts
from crowdval.tasks.comparing.pages import deal_pages
from crowdval.tasks.comparing.positions import REACH, fit_positions, standard_errors
from crowdval.tasks.comparing.statistics import analyze_comparisons
from crowdval.tasks.comparing.truth import ChoiceModel, draw_picks
from crowdval.tasks.trial_planner import StudyTrial, TrialPlanner
from crowdval.vocabulary import CONSERVATIVE, LIBERAL

_DEFAULT_EFFECT = 0.5
_NEGLIGIBLE_NOISE = 0.03  # of the variance between items
_REFERENCES = CONSERVATIVE, LIBERAL


class ComparingPlanner(TrialPlanner):
    """Plans for the items' positions, and for the gap between two item groups.

    They are the conservative and liberal references if there are any, and else the two largest.
    """

    question = "the items' positions"
    largest_effect = 10.0
    most_answers = 800_000

    def __init__(self, study: Study, picks: Sequence[str], runs: int, seed: int) -> None:
        super().__init__(study, runs, seed)
        sizes = Counter(item.item_group for item in study.items)
        groups = [name for name, size in sizes.most_common() if name and size > 1]
        self._groups = list(_REFERENCES) if set(_REFERENCES) <= set(groups) else groups[:2]
        self._codes = np.array([list(sizes).index(item.item_group) for item in study.items])
        self._compared = [list(sizes).index(name) for name in self._groups]
        self._picks = picks
        self._designs: dict[int, Integers] = {}
        self.claims = {}
        if len(self._groups) == 2:
            self.claims["difference"] = f"{self._groups[0]} and {self._groups[1]} items differ"
        self.assume(None, None)

    def assume(self, effect: float | None, pilot: tuple[Study, Dataset] | None) -> None:
        model, gap = ChoiceModel(), _DEFAULT_EFFECT
        if pilot:
            results = analyze_comparisons(pilot[1], self._picks, Options("none"))
            scores = results.item_scores
            within = scores["mean"] - scores.groupby("item_group")["mean"].transform("mean")
            item_sd = math.sqrt((within**2 + scores["se"] ** 2).mean())
            careless = float(results.raters["careless_probability"].mean())
            model = replace(model, item_sd=item_sd, careless=careless)
            means = results.group_means.set_index("item_group")["mean"]
            if self.claims and set(self._groups) <= set(means.index):
                gap = abs(means[self._groups[0]] - means[self._groups[1]])
        self._gap = effect or gap
        centers = dict(zip(self._groups, (self._gap / 2, -self._gap / 2), strict=False))
        self._choice = replace(model, centers=centers, score_correlation=0)

    def assumptions(self) -> str:
        text = (
            f"in log odds: SD {self._choice.item_sd:.2f} for items; {self._choice.careless:.0%} of "
            "usable raters pick at random"
        )
        return f"{text}; the item groups are {self._gap:.2f} apart" if self.claims else text

    def useful_participants(self) -> float:
        # Items are the unit of the test, and a position's squared error falls as 1 / participants.
        current = self.current()
        noise = (current.item_rmse / self._choice.item_sd) ** 2
        return current.participants * noise / _NEGLIGIBLE_NOISE

    def trial(self, study: Study, rng: np.random.Generator) -> StudyTrial:
        if study.quota not in self._designs:
            self._designs[study.quota] = _deal_study(study, Random(int(rng.integers(2**31))))
        # One design serves every trial: the items take its places anew.
        shown = rng.permutation(len(study.items))[self._designs[study.quota]]
        rater = np.repeat(np.arange(study.participants_needed), study.pages_each)
        truth = self._choice.draw_positions(study.items, rng)
        sharpness = self._choice.draw_sharpness(study.participants_needed, rng)
        picked = draw_picks(truth[shown] * sharpness[rater], len(self._picks), rng)
        answers = Compared(shown, picked, rater, np.zeros_like(rater), len(truth))
        fit, claims = fit_positions(answers), dict.fromkeys(self.claims, False)
        if self.claims and answers.islands().max() == 0:
            try:
                gap = GroupContrasts(answers, fit, self._codes).difference(*self._compared)
                claims["difference"] = gap.p_value < ALPHA and gap.value > 0
            except TooLittleData:
                pass  # The report would show no difference either.
        half_width = REACH * float(standard_errors(answers, fit).mean())
        return StudyTrial(float(np.mean((fit.mean - truth) ** 2)), half_width, claims)


def _deal_study(study: Study, rng: Random) -> Integers:
    """Deal every participant's pages, as the survey would; shape (slots, pages)."""
    strata, slots = [("", "")] * len(study.items), study.task_settings.items_per_page
    pages = []
    for number in range(study.participants_needed):
        if number % study.quota == 0:  # the next rater group
            counts = [0] * len(study.items)
        for page in deal_pages(counts, strata, study.pages_each, slots, rng):
            pages.append(page)
            for index in page:
                counts[index] += 1
    return np.array(pages).T
