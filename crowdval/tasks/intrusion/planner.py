"""Forecasts of an intrusion study, with the survey's own assignment and the report's statistics."""

import math
from dataclasses import replace
from random import Random
from statistics import fmean

import numpy as np
from scipy.optimize import brentq

from crowdval.analysis.balance import apply_balance
from crowdval.analysis.dataset import Dataset
from crowdval.analysis.inference import ALPHA, TINY, Integers, TooLittleData, sums
from crowdval.analysis.options import Options
from crowdval.analysis.ratings import Answers
from crowdval.study import Study
from crowdval.tasks.intrusion.shares import SharesRight, over_topics, p_above, shares_of
from crowdval.tasks.intrusion.statistics import analyze_answers
from crowdval.tasks.intrusion.task import Intrusion
from crowdval.tasks.intrusion.truth import (
    Difficulty,
    draw_ease,
    share_right,
    topic_codes,
    true_shares,
)
from crowdval.tasks.trial_planner import StudyTrial, TrialPlanner
from crowdval.vocabulary import UNGROUPED, parse_balance, settle_balance

_USUAL_DIFFERENCE = 0.1  # between the best and the worst model of Hoyle et al. (2021)
_FARTHEST = 30.0  # log odds
_FEWEST_TOPICS = 10
_NEGLIGIBLE_NOISE = 0.1  # of the variance between topics


class IntrusionPlanner(TrialPlanner):
    """`effect` is the difference between the first two models, or a lone model's from chance."""

    question = "the share right, where an item is a topic with all its intruders"
    largest_effect = 0.5
    too_few_items = (
        "The number of topics limits the power, and more raters add little. For more, test more "
        "topics of each model."
    )

    def __init__(self, study: Study, runs: int, seed: int) -> None:
        super().__init__(study, runs, seed)
        Intrusion(study).check_items()
        self._tested = np.array([not item.is_gold for item in study.items])
        items = [item for item in study.items if not item.is_gold]
        self._models = list(dict.fromkeys(item.item_group or UNGROUPED for item in items))
        self._model = np.array([self._models.index(item.item_group or UNGROUPED) for item in items])
        self._topic = topic_codes(items)
        self._topics = [np.unique(self._topic[self._model == m]) for m in range(len(self._models))]
        self._chance = np.array([1 / len(item.offered) for item in items])
        self._pages: dict[int, tuple[Integers, Integers]] = {}
        self._difficulty = Difficulty()
        self.claims = {}
        if len(self._models) > 1:
            self.claims["difference"] = f"{self._models[0]} and {self._models[1]} differ"
        self.claims["chance"] = "people find the intruders more often than chance"
        self.assume(None, None)

    def assume(self, effect: float | None, pilot: tuple[Study, Dataset] | None) -> None:
        share, difference = self._share(self._difficulty), _USUAL_DIFFERENCE
        if pilot:
            share, difference = self._learn(pilot[1])
        self._shares = [share] * len(self._models)
        if len(self._models) > 1:
            half = (difference if effect is None else effect) / 2
            self._shares[:2] = share + half, share - half
        elif effect is not None:
            self._shares = [float(self._chance.mean()) + effect]
        centers = [self._center(share, self._difficulty) for share in self._shares]
        self._centers = np.array(centers)
        self._shares = [self._share(replace(self._difficulty, center=c)) for c in centers]

    def assumptions(self) -> str:
        shares = " and ".join(f"{share:.0%}" for share in self._shares[:2])
        whose = f" in {self._models[0]} and {self._models[1]}" if len(self._models) > 1 else ""
        model = self._difficulty
        return (
            f"{shares} right{whose}; in log odds, SD {model.topic_sd:.2f} between topics, "
            f"{model.intruder_sd:.2f} between intruders and {model.rater_sd:.2f} between raters"
        )

    def useful_participants(self) -> float:
        # Topics are the unit, so answers stop helping once their noise is small beside the
        # differences between topics.
        share = fmean(self._shares)
        between = max(self._variance(share, self._difficulty), TINY)
        answers = share * (1 - share) / (_NEGLIGIBLE_NOISE * between) * (self._topic.max() + 1)
        return float(math.ceil(answers / self.study.items_each))

    def trial(self, study: Study, rng: np.random.Generator) -> StudyTrial:
        model, (rater, item) = self._difficulty, self._assignment(study)
        ease = draw_ease(self._topic, replace(model, center=0), rng) + self._centers[self._model]
        skill = rng.normal(0, model.rater_sd, study.participants_needed)
        right = rng.random(len(item)) < share_right(ease[item] + skill[rater], self._chance[item])
        groups = tuple(study.settings.rater_group.groups)
        balance = settle_balance(parse_balance(study.settings.analysis.balance), groups)
        group = np.arange(study.participants_needed) // study.quota
        balanced = apply_balance(
            Answers(rater, item, right.astype(float)), group, groups, balance, 0
        )
        shares = shares_of(balanced, self._topic, self._chance)
        truth = sums(self._topic, true_shares(ease, self._chance, model.rater_sd)) / np.bincount(
            self._topic
        )
        low, high = shares.interval()
        return StudyTrial(
            squared_error=float(np.nanmean((shares.mean - truth) ** 2)),
            half_width=float(np.nanmean(high - low)) / 2,
            shown=self._shown(shares),
        )

    def _shown(self, shares: SharesRight) -> dict[str, bool]:
        topics = [own[shares.n[own] > 0] for own in self._topics]
        shown = dict.fromkeys(self.claims, False)
        try:
            chances = [
                p_above(over_topics(shares, own), shares.chance[own].mean()) for own in topics
            ]
            shown["chance"] = max(chances) < ALPHA
            if len(topics) > 1:
                shown["difference"] = over_topics(shares, topics[0], topics[1]).p_value < ALPHA
        except TooLittleData:
            pass
        return shown

    def _assignment(self, study: Study) -> tuple[Integers, Integers]:
        """Give each answer's rater and item. One draw serves all runs of a design."""
        if study.quota not in self._pages:
            task, rng, given = Intrusion(study), Random(0), []
            for rater in range(study.participants_needed):
                if rater % study.quota == 0:  # The next rater group begins.
                    counts = [0] * len(study.items)
                for page in task.pages_with_gold(counts, rng):
                    for index in page.items:
                        counts[index] += 1
                        given.append((rater, index))
            raters, items = np.array(given).T
            kept = self._tested[items]
            self._pages[study.quota] = raters[kept], (np.cumsum(self._tested) - 1)[items[kept]]
        return self._pages[study.quota]

    def _learn(self, pilot: Dataset) -> tuple[float, float]:
        """Fit the spread of topics to a pilot. Returns its share, and its models' difference."""
        results = analyze_answers(pilot, Options("none"))
        topics, means = results.topic_scores, results.group_means.set_index("item_group")["mean"]
        share = float(topics["mean"].mean())
        if len(topics) < _FEWEST_TOPICS or topics["n"].min() < 2:
            self.cautions = ("The pilot is too small to show how much topics differ.",)
        else:
            noise = topics["mean"] * (1 - topics["mean"]) / (topics["n"] - 1)
            spread = topics["mean"] - topics["item_group"].map(means)
            variance = (spread**2).sum() / max(len(topics) - len(means), 1) - noise.mean()
            candidates = [replace(self._difficulty, topic_sd=sd / 10) for sd in range(31)]
            self._difficulty = min(
                candidates, key=lambda c: abs(self._variance(share, c) - variance)
            )
        if len(self._models) > 1 and set(self._models[:2]) <= set(means.index):
            return share, float(means[self._models[0]] - means[self._models[1]])
        return share, _USUAL_DIFFERENCE

    def _share(self, model: Difficulty) -> float:
        """The share right over all topics, intruders and raters."""
        spread = math.hypot(model.topic_sd, model.intruder_sd, model.rater_sd)
        return float(true_shares(np.array([model.center]), self._chance.mean(), spread)[0])

    def _center(self, share: float, model: Difficulty) -> float:
        """Find the log odds that give a share, or the nearest one that is possible."""
        share = min(max(share, self._chance.mean() + 1e-4), 1 - 1e-4)
        return float(
            brentq(lambda c: self._share(replace(model, center=c)) - share, -_FARTHEST, _FARTHEST)
        )

    def _variance(self, share: float, model: Difficulty) -> float:
        """The variance of topics' true shares, if their mean is `share`."""
        ease = np.random.default_rng(0).normal(self._center(share, model), model.topic_sd, 2000)
        spread = math.hypot(model.intruder_sd, model.rater_sd)
        return float(true_shares(ease, self._chance.mean(), spread).var())
