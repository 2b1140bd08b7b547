"""Fit the model of `positions`, by variational EM with normal posteriors.

Each round takes one Newton step for the raters' sharpnesses and one for the items' positions.
"""

import copy
import math

import numpy as np
from scipy.sparse import coo_array
from scipy.special import expit, logit

from crowdval.analysis.inference import Floats, ratio, sums
from crowdval.tasks.comparing.answers import Compared
from crowdval.tasks.comparing.precision import Precision

# Weak priors, each a guess and the number of items or raters that it counts as.
_ITEM_SD, _ITEM_SD_WEIGHT = 1.0, 2
_SHARPNESS_SD, _SHARPNESS_SD_WEIGHT = 0.2, 4
_CARELESS, _CARELESS_WEIGHT = 0.1, 4

_TAILS = 6  # the degrees of freedom of the positions' prior
_LARGEST_ITEM_SD = 5.0  # Answers without a single contradiction would raise it for ever.
_SHARPNESS_RANGE = 0.1, 3.0
_LONGEST_STEP = 2.0
_ROUNDS_BEFORE_RATERS, _MOST_ROUNDS, _ROUNDS_AFTER_NUDGE = 3, 40, 4
_SETTLED = 0.01  # a step, in standard errors


def slot_chances(answers: Compared, utility: Floats) -> Floats:
    """Give each slot's chance to be best and then, with the actual best gone, to be worst."""
    odds = np.empty(answers.is_picked.shape)
    np.exp(utility, out=odds[0])
    if len(odds) > 1:
        np.divide(~answers.is_picked[0], odds[0], out=odds[1])
    odds /= odds.sum(axis=1, keepdims=True)
    return odds


class ChoiceFit:
    """The estimates so far. Arrays by page have pages on their last axis.

    Two of the estimates are called its parameters: the log of the items' squared scale and, if
    raters are judged, the log odds that one is careless.
    """

    precision: Precision

    def __init__(self, answers: Compared, shares: Floats | None, judges_raters: bool) -> None:
        self.answers, self.shares, self.judges_raters = answers, shares, judges_raters
        self.rater = np.zeros(len(answers), np.intp) if answers.rater is None else answers.rater
        self.pages_of_rater = np.bincount(self.rater)
        self.group_of_rater = np.zeros(len(self.pages_of_rater), np.intp)
        if shares is not None:
            self.group_of_rater[self.rater] = answers.group
        self.ends = tuple(answers.shown[slots].ravel() for slots in answers.slot_pairs)
        self.mean, self.variance = np.zeros(answers.n_items), np.zeros(answers.n_items)
        self.item_variance = _ITEM_SD**2
        self.attentive = np.ones(len(self.pages_of_rater))
        self.sharpness = np.ones(len(self.pages_of_rater))
        self.sharpness_variance, self.careless = _SHARPNESS_SD**2, _CARELESS

    def settle(self) -> None:
        """Take rounds until the positions stop moving."""
        for number in range(_MOST_ROUNDS):
            step = self._round(self.judges_raters and number >= _ROUNDS_BEFORE_RATERS)
            self._update_parameters()
            if step < _SETTLED and number > _ROUNDS_BEFORE_RATERS + 1:
                break
        self._predict()
        self._weigh()

    def nudged(self, steps: Floats) -> "ChoiceFit":
        """Move the parameters by these steps, hold them there, and let all else follow."""
        other = copy.copy(self)
        other.item_variance *= math.exp(steps[0])
        if self.judges_raters:
            other.careless = float(expit(logit(self.careless) + steps[1]))
        for _ in range(_ROUNDS_AFTER_NUDGE):
            other._round(self.judges_raters)
        return other

    def parameter_slopes(self) -> Floats:
        """Give the slope of the log posterior in each parameter. At the estimate, they are 0."""
        squares, items = self._item_squares()
        careless, raters = self._careless_count()
        slopes = (squares / self.item_variance - items) / 2, careless - self.careless * raters
        return np.array(slopes if self.judges_raters else slopes[:1])

    def prior_information(self) -> Floats:
        """Give the curvature of the log prior in each parameter."""
        both = _ITEM_SD_WEIGHT / 2, _CARELESS_WEIGHT * _CARELESS * (1 - _CARELESS)
        return np.array(both if self.judges_raters else both[:1])

    @property
    def kept(self) -> float:
        """The share of a true position that the prior leaves, on average."""
        return float(np.mean(1 - self.variance * self.precision.prior))

    def _round(self, with_raters: bool) -> float:
        """Update raters and items. Returns the items' typical step, in standard errors."""
        self._predict()
        if with_raters:
            self._judge_raters()
        # The positions must follow the new weights at once: `_judge_raters` takes out what a
        # rater added to them by those weights, and would otherwise swing back and forth.
        self._weigh()
        return self._move_items()

    def _update_parameters(self) -> None:
        squares, items = self._item_squares()
        self.item_variance = min(squares / items, _LARGEST_ITEM_SD**2)
        if (self.attentive < 1).any():
            careless, raters = self._careless_count()
            self.careless = careless / raters

    def _item_squares(self) -> tuple[float, float]:
        """MacKay's terms: the sum of squares, and how many positions the answers settle."""
        pull = self._prior()[0]
        squares = float(self.mean @ pull) * self.item_variance + _ITEM_SD_WEIGHT * _ITEM_SD**2
        return squares, self.kept * len(self.mean) + _ITEM_SD_WEIGHT

    def _prior(self) -> tuple[Floats, Floats]:
        """Give the prior's pull toward 0 on each position, and its curvature there.

        For Student's t with n degrees of freedom and the squared scale t, the pull at x is
        (n + 1) x / (n t + x^2). Far out, its slope turns negative; it is kept just above 0.
        """
        room = _TAILS * self.item_variance + self.mean**2 + self.variance
        weight = (_TAILS + 1) / room
        return weight * self.mean, weight * np.maximum(1 - 2 * self.mean**2 / room, 0.05)

    def _careless_count(self) -> tuple[float, float]:
        """Count the careless raters and all raters, with those of the prior."""
        careless = (1 - self.attentive)[self.pages_of_rater > 0]
        return careless.sum() + _CARELESS_WEIGHT * _CARELESS, len(careless) + _CARELESS_WEIGHT

    def _predict(self) -> None:
        """Compute the chances of each page's picks, and the slopes that follow from them."""
        answers, (first, second) = self.answers, self.answers.slot_pairs
        sharpness = self.sharpness[self.rater]
        self.places, self.doubts = self.mean[answers.shown], self.variance[answers.shown]
        # Doubt about the positions flattens the chances: for d ~ Normal(m, v), the mean of
        # logistic(d) is close to logistic(m / sqrt(1 + pi v / 8)).
        flattening = np.sqrt(1 + math.pi / 8 * sharpness**2 * 2 * self.doubts.mean(axis=0))
        self.chances = slot_chances(answers, self.places * (sharpness / flattening))
        self.surprise = answers.is_picked[0] - self.chances[0]
        if len(self.chances) > 1:
            self.surprise -= answers.is_picked[1] - self.chances[1]
        # The curvature of a page's log likelihood is a sum over its pairs of slots.
        self.curvature = np.zeros((len(first), len(answers)))
        for pair, (one, other) in enumerate(zip(first, second, strict=True)):
            self.curvature[pair] = (self.chances[:, one] * self.chances[:, other]).sum(axis=0)
        self.curvature /= flattening

    def _weigh(self) -> None:
        """Give each page its pull on the positions, and its part in their precision.

        A rater who is attentive with probability a pulls with the weight a. By Louis's (1982)
        identity, the doubt about that leaves about a^2 of their pages' information.
        """
        size, weight = self.answers.n_items, self._weights() * self.sharpness
        self.pull = self.surprise * weight[self.rater]
        strengths = self.curvature * (weight * self.sharpness * self.attentive)[self.rater]
        links = coo_array((strengths.ravel(), self.ends), shape=(size, size))
        self.precision = Precision(links, self._prior()[1])

    def _move_items(self) -> float:
        slope = self.answers.by_item(self.pull) - self._prior()[0]
        pages = self.attentive * self.pages_of_rater
        # With a^2 in the precision and a in the pull, a whole step would overshoot.
        step = self.precision.solve(slope, 0.05) * (pages @ self.attentive / pages.sum())
        step -= step.mean()
        step *= min(1, _LONGEST_STEP / max(np.abs(step).max(), 1e-9))
        self.mean = self.mean + step
        self.mean -= self.mean.mean()
        self.variance = self.precision.rough_variances()
        return float(np.sqrt(np.mean(step**2 / self.variance)))

    def _judge_raters(self) -> None:
        """Update each rater's sharpness, and the probability that they are attentive."""
        answers, (first, second) = self.answers, self.answers.slot_pairs
        old, prior = self.sharpness, self.sharpness_variance

        def total(by_page: Floats) -> Floats:
            return sums(self.rater, by_page)

        spread, doubt = np.zeros(len(answers)), np.zeros(len(answers))
        for curvature, one, other in zip(self.curvature, first, second, strict=True):
            spread += curvature * (self.places[one] - self.places[other]) ** 2
            doubt += curvature * (self.doubts[one] + self.doubts[other])
        spread, doubt = total(spread), total(doubt)
        # The doubt term keeps a rater from gaining by positions that their own answers set.
        slope = total((self.surprise * self.places).sum(axis=0)) - old * doubt - (old - 1) / prior
        variance = 1 / (spread + 1 / prior)
        new = np.clip(old + slope / (spread + doubt + 1 / prior), *_SHARPNESS_RANGE)

        # The log Bayes factor of attentive against careless has three parts: the likelihood,
        # less what the rater's own answers added to it, integrated over their sharpness.
        chance = (self.chances * answers.is_picked).sum(axis=1).prod(axis=0)
        by_luck = 1 / math.perm(len(answers.shown), len(answers.picked))
        evidence = total(np.log(chance / by_luck))
        own_pull = old**2 * total((self.surprise**2 * self.doubts).sum(axis=0))
        evidence -= self.attentive * own_pull
        # The best sharpness must stay in its range, or picking in reverse would count as attention.
        step = np.clip(old + slope * variance, *_SHARPNESS_RANGE) - old
        evidence += slope * step - step**2 / variance / 2
        evidence += (np.log(variance / prior) - (old - 1) ** 2 / prior) / 2
        self.attentive = np.maximum(expit(evidence - logit(self.careless)), 1e-6)

        # Sharpness averages 1 in each rater group. That fixes the scale, and favors no group.
        group, counted = self.group_of_rater, self.attentive * (self.pages_of_rater > 0)
        average = ratio(sums(group, counted * new), sums(group, counted))
        self.sharpness = new / np.nan_to_num(average, nan=1.0)[group]
        squares = counted @ (self.sharpness - 1) ** 2 + _SHARPNESS_SD_WEIGHT * _SHARPNESS_SD**2
        settled = counted @ (1 - variance / prior)
        self.sharpness_variance = float(squares / (settled + _SHARPNESS_SD_WEIGHT))

    def _weights(self) -> Floats:
        """Weigh each rater's pages, so that each group's attentive answers have its share.

        Unequal weights lose information, so they are scaled to Kish's effective sample size.
        """
        if self.shares is None:
            return self.attentive
        pages = sums(self.group_of_rater, self.attentive * self.pages_of_rater, len(self.shares))
        weight = np.nan_to_num(ratio(self.shares, pages))
        weight *= (weight @ pages) / (weight**2 @ pages)
        return np.asarray(self.attentive * weight[self.group_of_rater])
