"""The alternative annotator test (Calderon, Reichart and Dror 2025): may a model replace raters?

Each rater is left out in turn. On each of their items, the rater and the model are scored against
the remaining answers, and each wins if its score is at least the other's. A one-sided t-test asks
whether the rater's share of wins exceeds the model's by less than epsilon.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import stdtr
from statsmodels.stats.multitest import fdrcorrection

from crowdval.analysis.inference import ALPHA, TINY, Floats, Integers, TooLittleData, compact, sums
from crowdval.analysis.validation.crowd import CrowdAnswers
from crowdval.analysis.validation.matching import RatedSample
from crowdval.analysis.validation.models import ModelAnswers
from crowdval.analysis.validation.scoring import label_counts
from crowdval.analysis.validation.uncertainty import Clusters, Influence
from crowdval.reporting.wording import count

ITEMS_A_RATER = 30
PASSING_RATE = 0.5
_FEWEST_RATERS = 2
_DESIGN = (
    f"it needs several raters who each answer {ITEMS_A_RATER} items that another rater answers too"
)


@dataclass(frozen=True, eq=False)
class AltTest:
    """Arrays have one entry for each rater who was tested.

    Attributes:
        p_adjusted: By Benjamini and Yekutieli's method. Under 0.05, the model wins.
        advantage: The model's share of wins, averaged over raters.
        clusters: Those of the answers that were used.
    """

    p_adjusted: Floats
    advantage: Influence
    clusters: Clusters

    @property
    def winning_rate(self) -> float:
        """The share of raters whom the model may replace."""
        return float(np.mean(self.p_adjusted <= ALPHA))


def alt_test(sample: RatedSample, model: ModelAnswers, epsilon: float) -> AltTest:
    """Run the test on a sample whose items all have a prediction.

    Items count by their sampling weights. With equal ones, this is the published test.

    Raises:
        TooLittleData: With the reason why it cannot be run, and the design that would allow it.
    """
    crowd = sample.crowd
    if crowd.preferences is not None:
        raise TooLittleData(
            "raters compared items, and gave none an answer of its own; it needs the task likert "
            f"or category, with several raters who each answer {ITEMS_A_RATER} shared items"
        )
    is_shared = np.bincount(crowd.item)[crowd.item] > 1
    workloads = np.bincount(crowd.rater, is_shared)
    is_tested = is_shared & (workloads[crowd.rater] >= ITEMS_A_RATER)
    if not crowd.labels and not model.on_scale:
        raise TooLittleData(
            "the scores are not points of the raters' scale; it needs a model that answers on that "
            "scale, or scores that --prediction-scale maps onto it"
        )
    if not is_shared.any():
        raise TooLittleData(f"no item has two ratings; {_DESIGN}")
    if (enough := np.count_nonzero(workloads >= ITEMS_A_RATER)) < _FEWEST_RATERS:
        most = f"no rater has more than {count(int(workloads.max()), 'such item')}"
        raise TooLittleData(
            f"{_DESIGN}, and {'only one does' if enough else most}; give each rater "
            f"{ITEMS_A_RATER} items or more (items_per_participant), with 3 ratings an item"
        )

    own, of_model = _scores(crowd, model.values[sample.row][crowd.item])
    model_wins = (of_model >= own - 1e-9)[is_tested].astype(float)
    rater_wins = (own >= of_model - 1e-9)[is_tested].astype(float)
    tested = sample.where(is_tested)
    rater = compact(tested.crowd.rater)[0]
    weight = tested.weight[tested.crowd.item]
    weight = weight / sums(rater, weight)[rater]
    p_values = _p_values(rater_wins - model_wins, rater, weight, epsilon)

    advantage = float(sums(rater, weight * model_wins).mean())
    clusters = Clusters(tested)
    part = weight * (model_wins - advantage) / len(p_values)
    influence = Influence(advantage, sums(tested.crowd.item, part), part / clusters.others_share)
    return AltTest(fdrcorrection(p_values, method="negcorr")[1], influence, clusters)


def _scores(crowd: CrowdAnswers, predicted: Floats) -> tuple[Floats, Floats]:
    """Score each answer, and the model in its place, against the item's other answers.

    A label scores the number of those that equal it. A rating is published as scoring minus its
    root mean square distance from them, which orders any two as the distance from their mean does.
    """
    if crowd.labels:
        counts = np.pad(label_counts(crowd), ((0, 0), (0, 1))).astype(float)
        own = counts[crowd.item, crowd.value.astype(np.intp)] - 1
        return own, counts[crowd.item, predicted.astype(np.intp)] - (predicted == crowd.value)
    n_others = np.maximum(np.bincount(crowd.item)[crowd.item] - 1, 1)
    others = (sums(crowd.item, crowd.value)[crowd.item] - crowd.value) / n_others
    return -np.abs(crowd.value - others), -np.abs(predicted - others)


def _p_values(leads: Floats, rater: Integers, weight: Floats, epsilon: float) -> Floats:
    """Test, for each rater, that their mean lead over the model is below epsilon."""
    n, mean = np.bincount(rater), sums(rater, weight * leads)
    variance = sums(rater, (weight * (leads - mean[rater])) ** 2) * n / (n - 1)
    return np.asarray(stdtr(n - 1, (mean - epsilon) / np.sqrt(np.maximum(variance, TINY))))
