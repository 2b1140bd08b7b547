"""In pairs and best-worst: how often a model orders two items as a rater did."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from crowdval.analysis.inference import Estimate, Floats, Integers, TooLittleData, compact, sums
from crowdval.analysis.validation.crowd import Preferences
from crowdval.analysis.validation.uncertainty import (
    Clusters,
    added_up,
    effective_number,
    pair_codes,
)


def same_order(pairs: Preferences, predicted: Floats) -> Floats:
    """Give 1 where a model scores the winner higher, 0 where lower, and a half for a tie."""
    return np.asarray((np.sign(predicted[pairs.winner] - predicted[pairs.loser]) + 1) / 2)


@dataclass(frozen=True, eq=False)
class ChoiceScorer:
    """Means over preferences. One stands for as many pairs as its two items' weights make."""

    pairs: Preferences
    clusters: Clusters

    @cached_property
    def _weight(self) -> Floats:
        weight = self.clusters.weight[self.pairs.winner] * self.clusters.weight[self.pairs.loser]
        return np.asarray(weight / weight.sum())

    @property
    def size(self) -> float:
        return effective_number(self._weight)

    @cached_property
    def _ends(self) -> tuple[Integers, Integers, Integers]:
        """Each preference's two clusters, and the preferences whose two differ."""
        cluster = self.clusters.of_items[0]
        one, other = cluster[self.pairs.winner], cluster[self.pairs.loser]
        return np.minimum(one, other), np.maximum(one, other), np.flatnonzero(one != other)

    @cached_property
    def _codes(self) -> tuple[Integers, ...]:
        low, high, apart = self._ends
        rater, end = compact(self.pairs.rater)[0], np.concatenate([low, high[apart]])
        both = pair_codes(low, high)
        own_end = pair_codes(np.concatenate([rater, rater[apart]]), end)
        return rater, end, both, own_end, pair_codes(rater, both)

    def mean(self, values: Floats, as_other: Floats | None = None) -> Estimate:
        """Give the mean of one value a preference.

        Two preferences go together if they share an item's cluster (Aronow, Samii and Assenova
        2015) or a rater. The squared totals by cluster count the pairs of preferences that share
        both clusters twice, so those are taken off once. `as_other` is what each preference adds
        to its rater's part, where raters also make the order that the values are scored against.
        """
        if not len(values):
            raise TooLittleData("no page has two items with a prediction")
        weight, apart = self._weight, self._ends[2]
        rater, end, both, own_end, own_both = self._codes
        value = float(weight @ values)
        part = weight * (values - value)

        def at_ends(parts: Floats) -> Floats:
            return np.concatenate([parts, parts[apart]])

        def squares(codes: Integers, parts: Floats) -> float:
            return float(np.sum(sums(codes, parts) ** 2))

        share = sums(end, at_ends(weight))
        of_items = float(np.sum(sums(end, at_ends(part)) ** 2 / np.maximum(1 - share, 0.25)))
        of_items = max(of_items - squares(both[apart], part[apart]), squares(both, part))
        # With G clusters, their own differences show 4/G too small. Half of that is made up above.
        n_clusters = max(effective_number(share), 2)
        parts = [(of_items / max(1 - 2 / n_clusters, 0.5), n_clusters - 1)]
        if self.clusters.allows_for_raters:
            if as_other is not None:
                part = part + weight * (as_other - weight @ as_other)
            counted = squares(own_end, at_ends(part)) - squares(own_both[apart], part[apart])
            n_raters = max(effective_number(sums(rater, weight)), 2)
            shared = (squares(rater, part) * n_raters / (n_raters - 1)) - counted
            parts.append((max(shared, 0), n_raters - 1))
        return added_up(value, parts)
