"""Score a model, and a held-out rater, against the crowd on one set of items."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from crowdval.analysis.inference import Flags, Floats, Integers, TooLittleData, sums
from crowdval.analysis.validation.crowd import CrowdAnswers
from crowdval.analysis.validation.matching import RatedSample
from crowdval.analysis.validation.measures import Measure
from crowdval.analysis.validation.uncertainty import Clusters, Influence

_DECIMALS = 9  # so that means which are equal but for rounding are tied


@dataclass(frozen=True, eq=False)
class CrowdView:
    """What the crowd says, as rows. Each belongs to an `owner`: an item, or an answer.

    An owner has one row, with a `part` of 1, unless labels are tied for the majority. Then each
    has a row and an equal part, which is what breaking the tie at random gives on average.
    """

    owner: Integers
    value: Floats
    part: Floats


def crowd_view(crowd: CrowdAnswers) -> CrowdView:
    """Each item's majority label, mean or position."""
    if crowd.labels:
        return _majorities(label_counts(crowd))
    size = len(crowd.items)
    return CrowdView(np.arange(size), crowd.means.round(_DECIMALS), np.ones(size))


def others_view(crowd: CrowdAnswers) -> CrowdView:
    """For each answer that is not its item's only one, what the crowd says without it."""
    if crowd.labels:
        # Answers of one label to one item leave the same counts, so each pair is worked out once.
        cell = crowd.item * len(crowd.labels) + crowd.value.astype(np.intp)
        cells, of_answer = np.unique(cell, return_inverse=True)
        counts = label_counts(crowd)[cells // len(crowd.labels)]
        counts[np.arange(len(cells)), cells % len(crowd.labels)] -= 1
        is_top = (counts == counts.max(axis=1, keepdims=True)) & (counts > 0)
        owner, label = np.nonzero(is_top[of_answer])
        return CrowdView(owner, label.astype(float), 1 / np.bincount(owner)[owner])
    owner = np.flatnonzero(np.bincount(crowd.item)[crowd.item] > 1)
    mean, share = crowd.means[crowd.item[owner]], crowd.share[owner]
    if crowd.pull is None:
        value = (mean - share * crowd.value[owner]) / (1 - share)
    else:
        value = mean - crowd.pull[owner]
    return CrowdView(owner, value.round(_DECIMALS), np.ones(len(owner)))


def label_counts(crowd: CrowdAnswers) -> Integers:
    """How often each item (a row) was given each label (a column)."""
    size = len(crowd.labels)
    cell = crowd.item * size + crowd.value.astype(np.intp)
    return np.bincount(cell, minlength=len(crowd.items) * size).reshape(-1, size)


def _majorities(counts: Integers) -> CrowdView:
    owner, label = np.nonzero(counts == counts.max(axis=1, keepdims=True))
    return CrowdView(owner, label.astype(float), 1 / np.bincount(owner)[owner])


@dataclass(frozen=True, eq=False)
class Scorer:
    """A sample in which every answer has some weight. `predicted` has one value an item."""

    sample: RatedSample

    @cached_property
    def clusters(self) -> Clusters:
        return Clusters(self.sample)

    @cached_property
    def whole(self) -> CrowdView:
        return crowd_view(self.sample.crowd)

    @cached_property
    def others(self) -> CrowdView:
        return others_view(self.sample.crowd)

    @cached_property
    def _n(self) -> Integers:
        """For each answer, how many its item has."""
        item = self.sample.crowd.item
        return np.bincount(item)[item]

    @property
    def has_others(self) -> Flags:
        """Which items have two answers or more."""
        return np.asarray(np.bincount(self.sample.crowd.item) > 1)

    def against_crowd(self, measure: Measure, predicted: Floats) -> Influence:
        """Score a model against all of each item's raters.

        An answer's part is how much the item's would change without it. An only answer has the
        whole of its item's part.
        """
        item, whole, others = self.sample.crowd.item, self.whole, self.others
        weight, split = self.clusters.weight, len(whole.owner)
        value, influence = measure(
            predicted[np.concatenate([whole.owner, item[others.owner]])],
            np.concatenate([whole.value, others.value]),
            np.concatenate([weight[whole.owner] * whole.part, np.zeros(len(others.owner))]),
        )
        of_item = weight * sums(whole.owner, whole.part * influence[:split])
        without = sums(others.owner, others.part * influence[split:], len(item))
        alone = of_item[item] / self.clusters.others_share
        of_answer = np.where(self._n > 1, -weight[item] * self._within_items(without), alone)
        return Influence(value, of_item, of_answer)

    def against_others(self, measure: Measure, predicted: Floats) -> Influence:
        """Score a model against the very answers that `held_out` scores each rater against."""
        item = self.sample.crowd.item
        value, weight, influence = self._each_answer(measure, predicted[item])
        of_item = sums(item, weight * influence)
        return Influence(value, of_item, -sums(item, weight)[item] * self._within_items(influence))

    def held_out(self, measure: Measure) -> Influence:
        """Score each answer against the other answers to its item.

        A rater counts again as one of the n - 1 others. That adds about 1 / (n - 1) to their part
        in a mean, and twice as much, up to 1, in a majority. As in any statistic of pairs, a rater
        with the share h of the weight shows only 1 - 2h of their part.
        """
        crowd = self.sample.crowd
        value, weight, influence = self._each_answer(measure, crowd.value)
        again = np.minimum((2 if crowd.labels else 1) / np.maximum(self._n - 1, 1), 1)
        twice = (1 + again) / np.maximum(2 * self.clusters.others_share - 1, 1 / 3)
        return Influence(value, sums(crowd.item, weight * influence), weight * influence * twice)

    def _each_answer(self, measure: Measure, given: Floats) -> tuple[float, Floats, Floats]:
        """Give the value, and each answer's weight and influence."""
        crowd, others = self.sample.crowd, self.others
        if not len(others.owner):
            raise TooLittleData("no item has two ratings")
        weight = self.clusters.weight[crowd.item] * crowd.share * (self._n > 1)
        weight /= weight.sum()
        own = weight[others.owner] * others.part
        value, influence = measure(given[others.owner], others.value, own)
        return value, weight, sums(others.owner, others.part * influence, len(weight))

    def _within_items(self, values: Floats) -> Floats:
        item = self.sample.crowd.item
        return np.asarray(values - sums(item, values)[item] / self._n)
