"""How far the consensus's evidence is trusted. That sets its probabilities, never its label.

    P(label k)  is proportional to  exp(trust * score[k]),    trust = 1 / (1 + m * overlap)

Raters of one item are misled by the same things, so its m answers say less than m independent
ones, as in a design effect. What the answers show of that is in `overlap`. A mistake that most
raters share looks like agreement, and only gold items show it.
"""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize, minimize_scalar
from scipy.special import softmax

from crowdval.analysis.inference import Flags, Floats, Integers

FEWEST_GOLD_TO_CALIBRATE = 20

# Normal priors on the logarithms. They matter where items have two or three answers.
_USUAL_OVERLAP, _OVERLAP_SD = 0.15, 0.7
_SHARPENING_SD = 0.5
_GOLD_SD = 0.7
_LEAST_CHANCE = 0.003


@dataclass(frozen=True, eq=False)
class HeldOut:
    """Answers to predict from their items' other answers: a row an answer, a column a label.

    Attributes:
        scores: Each label's log score from the other answers.
        chances: The answer's chance if the item has that label, by its rater's table.
        others: How many other answers there are.
        accuracy: Its rater's share right.
    """

    scores: Floats
    chances: Floats
    others: Integers
    accuracy: Floats


def fitted_overlap(held_out: HeldOut, usual: Floats) -> float:
    """Find the overlap under which answers are best predicted. `usual` has the labels' shares.

    The tables were learned as if raters erred independently, so they blame raters for what is
    doubtful in the items. Left so, they would hide the overlap. They are therefore sharpened, by
    a factor that is fitted with it, and that makes no rater better than flawless:

        P(answer) = blind + sharpening * (sum over k of P(label k) * chance[k] - blind)

    `blind` is the answer's chance when nothing is known of the item.
    """
    blind = held_out.chances @ usual
    guess = 1 / len(usual)
    most_sharpening = 1 / np.maximum((held_out.accuracy - guess) / (1 - guess), 0.01)

    def surprise(logs: Floats) -> float:
        overlap, sharpening = np.exp(logs)
        beliefs = softmax(held_out.scores / (1 + held_out.others[:, None] * overlap), axis=1)
        told = (beliefs * held_out.chances).sum(axis=1) - blind
        chance = blind + np.minimum(sharpening, most_sharpening) * told
        # Halved, since each pair of answers is used twice: either one predicts the other.
        misfit = -np.log(chance.clip(_LEAST_CHANCE, 1 - _LEAST_CHANCE)).sum() / 2
        z = np.array([np.log(overlap / _USUAL_OVERLAP) / _OVERLAP_SD, logs[1] / _SHARPENING_SD])
        return float(misfit + z @ z / 2)

    start = np.array([np.log(_USUAL_OVERLAP), 0])
    best = minimize(surprise, start, bounds=[(-6, 1), (-1, 1)], tol=1e-6)
    return float(np.exp(best.x[0]))


def trust_left_by_gold(scores: Floats, is_right: Flags) -> float:
    """Give the factor on the gold items' scores that best predicts which are labeled rightly.

    It is at most 1. Gold items are often chosen for being easy, so success on them says little of
    the other items, while failure says much.
    """
    if len(is_right) < FEWEST_GOLD_TO_CALIBRATE:
        return 1.0

    def surprise(log_factor: float) -> float:
        stated = softmax(scores * np.exp(log_factor), axis=1).max(axis=1)
        chance = np.where(is_right, stated, 1 - stated).clip(_LEAST_CHANCE)
        return float(-np.log(chance).sum() + (log_factor / _GOLD_SD) ** 2 / 2)

    best = minimize_scalar(surprise, bounds=(-6, 0))
    return float(np.exp(best.x)) if best.fun < surprise(0) else 1.0
